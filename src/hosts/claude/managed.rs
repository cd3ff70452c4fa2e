//! The settings that an organization gives Claude Code by device management: a profile on macOS, the registry on Windows.

use crate::hosts::limits::{LimitsError, Settings};

#[cfg(not(any(target_os = "macos", windows)))]
pub fn layers() -> Result<Vec<Settings>, LimitsError> {
    Ok(Vec::new())
}

/// The user's profile, then the device's.
#[cfg(target_os = "macos")]
pub fn layers() -> Result<Vec<Settings>, LimitsError> {
    let device = std::path::Path::new("/Library/Managed Preferences");
    let folders =
        crate::hosts::limits::variable("USER").map(|user| device.join(user)).into_iter().chain([device.into()]);
    folders.filter_map(|folder| profile(&folder.join("com.anthropic.claudecode.plist")).transpose()).collect()
}

#[cfg(any(target_os = "macos", test))]
fn profile(path: &std::path::Path) -> Result<Option<Settings>, LimitsError> {
    if !path.exists() {
        return Ok(None);
    }
    let name = path.display().to_string();
    let value = plist::from_file(path).map_err(|error| LimitsError::unreadable(&name, error))?;
    Ok(Some(Settings { name, value }))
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

#[cfg(test)]
mod tests {
    #[test]
    fn a_profile_is_read_as_settings() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.plist");
        assert!(super::profile(&path).unwrap().is_none());
        let rules = "<dict><key>deny</key><array><string>Read(./customers/**)</string></array></dict>";
        std::fs::write(&path, format!("<plist version=\"1.0\"><dict><key>permissions</key>{rules}</dict></plist>"))
            .unwrap();
        let settings = super::profile(&path).unwrap().unwrap();
        assert_eq!(settings.list("/permissions/deny").unwrap(), ["Read(./customers/**)"]);
        plist::to_file_binary(&path, &settings.value).unwrap();
        assert_eq!(super::profile(&path).unwrap().unwrap().value, settings.value);
        std::fs::write(&path, "<plist><dict>").unwrap();
        assert!(super::profile(&path).is_err_and(|error| error.to_string().contains("a.plist")));
    }

    #[cfg(windows)]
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
