//! Finds the file that a command name stands for.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// The value of `PATH` that a command will run with.
#[derive(Debug, Clone)]
pub struct SearchPath(OsString);

impl SearchPath {
    /// A search path in the platform's `PATH` syntax.
    pub fn new(path: impl Into<OsString>) -> Self {
        Self(path.into())
    }

    /// This process's own `PATH`, which commands inherit.
    pub fn from_env() -> Self {
        Self::new(std::env::var_os("PATH").unwrap_or_default())
    }

    /// The executable that bash would run for `name` in `directory`, with symlinks unresolved.
    pub fn find(&self, name: &str, directory: &Path) -> Option<PathBuf> {
        if name.contains('/') {
            return executable(directory.join(name));
        }
        std::env::split_paths(&self.0).find_map(|folder| executable(directory.join(folder).join(name)))
    }

    /// Whether a relative folder is searched before `name` is found in an absolute one.
    pub fn has_relative_folder_before(&self, name: &str) -> bool {
        for folder in std::env::split_paths(&self.0) {
            if !folder.is_absolute() {
                return true;
            }
            if executable(folder.join(name)).is_some() {
                return false;
            }
        }
        false
    }
}

#[cfg(unix)]
fn executable(path: PathBuf) -> Option<PathBuf> {
    use std::os::unix::fs::PermissionsExt;
    let metadata = path.metadata().ok()?;
    (metadata.is_file() && metadata.permissions().mode() & 0o111 != 0).then_some(path)
}

#[cfg(not(unix))]
fn executable(path: PathBuf) -> Option<PathBuf> {
    [path.clone(), path.with_added_extension("exe")].into_iter().find(|path| path.is_file())
}
