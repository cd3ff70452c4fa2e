//! The settings that an organization gives Claude Code by device management: a profile on macOS, the registry on Windows.

use crate::hosts::limits::{LimitsError, Settings};

#[cfg(not(windows))]
pub fn layers() -> Result<Vec<Settings>, LimitsError> {
    crate::hosts::profiles::read("com.anthropic.claudecode")
}

/// The user's policy, then the machine's.
#[cfg(windows)]
pub fn layers() -> Result<Vec<Settings>, LimitsError> {
    let hives = [("HKCU", windows_registry::CURRENT_USER), ("HKLM", windows_registry::LOCAL_MACHINE)];
    hives
        .into_iter()
        .filter_map(|(name, hive)| policy(name, hive, r"SOFTWARE\Policies\ClaudeCode").transpose())
        .collect()
}

#[cfg(windows)]
fn policy(hive_name: &str, hive: &windows_registry::Key, key: &str) -> Result<Option<Settings>, LimitsError> {
    /// `ERROR_FILE_NOT_FOUND`, as an `HRESULT`.
    const MISSING: i32 = 0x8007_0002_u32.cast_signed();
    let name = format!(r"{hive_name}\{key}");
    match hive.open(key).and_then(|key| key.get_string("Settings")) {
        Ok(text) => Settings::parse(&name, &text).map(Some),
        Err(error) if error.code().0 == MISSING => Ok(None),
        Err(error) => Err(LimitsError::unreadable(name, error)),
    }
}

#[cfg(all(test, windows))]
mod tests {
    #[test]
    fn a_policy_in_the_registry_is_read_as_settings() {
        let (hive, key) = (windows_registry::CURRENT_USER, format!(r"SOFTWARE\tailcue-test-{}", std::process::id()));
        let missing = super::policy("HKCU", hive, &key);
        hive.create(&key).unwrap().set_string("Settings", r#"{"permissions": {"deny": ["Read(a)"]}}"#).unwrap();
        let found = super::policy("HKCU", hive, &key);
        hive.remove_tree(&key).unwrap();
        assert!(missing.unwrap().is_none());
        assert_eq!(found.unwrap().unwrap().list("/permissions/deny").unwrap(), ["Read(a)"]);
    }
}
