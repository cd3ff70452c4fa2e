//! Notices when a file that `tail -f` has open is deleted or replaced, after which it would stay silent for ever.

#[cfg(target_os = "linux")]
#[path = "inotify.rs"]
mod changes;
#[cfg(not(target_os = "linux"))]
#[path = "polling.rs"]
mod changes;

use changes::Changes;
use same_file::Handle;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Watches until it is dropped.
pub(crate) struct FollowedFiles(Arc<Changes>);

impl FollowedFiles {
    /// Calls `on_loss` once for each of `paths` that stops being the file that it is now.
    pub(crate) fn watch(paths: &[PathBuf], on_loss: impl Fn(String) + Send + 'static) -> Option<Self> {
        // Opening a named pipe would block.
        let mut files = Vec::new();
        for path in paths.iter().filter(|path| path.is_file()) {
            files.extend(Handle::from_path(path).map(|handle| (path.clone(), handle)));
        }
        if files.is_empty() {
            return None;
        }
        let paths: Vec<&Path> = files.iter().map(|(path, _)| &**path).collect();
        let changes = Arc::new(Changes::of(&paths).ok()?);
        let watched = Arc::clone(&changes);
        let watch = move || {
            while !files.is_empty() && watched.wait() {
                let is_lost = |(path, handle): &mut (PathBuf, Handle)| {
                    !path.is_file() || Handle::from_path(path).is_ok_and(|now| now != *handle)
                };
                for (path, _) in files.extract_if(.., is_lost) {
                    on_loss(notice(&path));
                }
            }
        };
        std::thread::Builder::new().name("followed".into()).spawn(watch).ok()?;
        Some(FollowedFiles(changes))
    }
}

impl Drop for FollowedFiles {
    fn drop(&mut self) {
        self.0.close();
    }
}

fn notice(path: &Path) -> String {
    let name = crate::task::label(&path.file_name().unwrap_or_default().to_string_lossy());
    format!("{name} was deleted or replaced, and `tail -f` still follows the old file. Start again with `tail -F`")
}
