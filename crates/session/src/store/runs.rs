//! Whether any command under `on_change` has been running in a project, in any session. One may write what another watches.
//!
//! The project has an empty file. Each run holds a shared lock on it, and sets its time when it ends. A failure costs
//! only the guard against a loop between two commands, and passes in silence.

use super::{Store, hashed_name};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use tailcue_process::{create_private_dir, private_file};

#[derive(Clone)]
pub(crate) struct Runs(PathBuf);

/// A run that is under way until this is dropped.
pub(crate) struct Run(File);

impl Runs {
    pub(crate) fn of(store: &Store, project: &Path) -> Self {
        Runs(store.root.join("runs").join(hashed_name(&project.to_string_lossy())))
    }

    pub(crate) fn begin(&self) -> Option<Run> {
        create_private_dir(self.0.parent()?).ok()?;
        let file = private_file().read(true).open(&self.0).ok()?;
        file.try_lock_shared().ok().map(|()| Run(file))
    }

    /// When the last run ended, or `None` while one is under way.
    pub(crate) fn quiet_since(&self) -> Option<SystemTime> {
        let Ok(file) = File::open(&self.0) else { return Some(SystemTime::UNIX_EPOCH) };
        file.try_lock().ok()?;
        let _ = file.unlock();
        file.metadata().ok()?.modified().ok()
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        let _ = self.0.set_modified(SystemTime::now());
        // A child that is being started may still have a copy of the descriptor.
        let _ = self.0.unlock();
    }
}
