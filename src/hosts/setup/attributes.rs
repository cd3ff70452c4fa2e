//! What a host's own commands can lose of a settings file. Qwen Code replaces a symlink with a plain
//! file when it updates the format of its settings, and Codex resets the mode.

#[cfg(unix)]
use std::os::unix::fs::symlink;
#[cfg(windows)]
use std::os::windows::fs::symlink_file as symlink;
use std::path::PathBuf;
use std::{fs, io};

pub struct Attributes {
    path: PathBuf,
    link: Option<PathBuf>,
    permissions: Option<fs::Permissions>,
}

impl Attributes {
    pub fn of(path: PathBuf) -> Self {
        let permissions = path.metadata().ok().map(|file| file.permissions());
        Attributes { link: path.read_link().ok(), permissions, path }
    }

    /// Puts the link and the mode back, and keeps the file's new text.
    pub fn restore(self) -> io::Result<()> {
        let Attributes { path, link, permissions } = self;
        let Ok(now) = path.metadata() else { return Ok(()) };
        if let Some(link) = link.filter(|_| !path.is_symlink()) {
            tailcue_policy::replace_file(&path.with_file_name("").join(&link), &fs::read_to_string(&path)?)?;
            fs::remove_file(&path)?;
            symlink(link, &path)?;
        }
        match permissions {
            Some(old) if old != now.permissions() => fs::set_permissions(path, old),
            _ => Ok(()),
        }
    }
}
