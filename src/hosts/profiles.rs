//! The settings that an organization gives a program on macOS by device management.

use super::limits::{LimitsError, Settings};

#[cfg(not(target_os = "macos"))]
pub fn read(_domain: &str) -> Result<Vec<Settings>, LimitsError> {
    Ok(Vec::new())
}

/// The user's profile, then the device's.
#[cfg(target_os = "macos")]
pub fn read(domain: &str) -> Result<Vec<Settings>, LimitsError> {
    let device = std::path::Path::new("/Library/Managed Preferences");
    let folders =
        crate::hosts::limits::variable("USER").map(|user| device.join(user)).into_iter().chain([device.into()]);
    folders.filter_map(|folder| profile(&folder.join(format!("{domain}.plist"))).transpose()).collect()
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
}
