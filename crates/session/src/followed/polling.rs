//! Looks at the files every two seconds, where there is no inotify.

use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

const INTERVAL: Duration = Duration::from_secs(2);

pub(super) struct Changes {
    closed: AtomicBool,
}

impl Changes {
    pub(super) fn of(_paths: &[&Path]) -> io::Result<Self> {
        Ok(Changes { closed: AtomicBool::new(false) })
    }

    /// Blocks until it is time to look. `false` once closed.
    pub(super) fn wait(&self) -> bool {
        std::thread::sleep(INTERVAL);
        !self.closed.load(Ordering::Relaxed)
    }

    pub(super) fn close(&self) {
        self.closed.store(true, Ordering::Relaxed);
    }
}
