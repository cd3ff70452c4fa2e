//! Sleeps until a file may have lost its name. Writes to it wake nobody.

use rustix::fs::inotify::{self, CreateFlags, WatchFlags};
use std::io;
use std::os::fd::OwnedFd;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

pub(super) struct Changes {
    inotify: OwnedFd,
    watches: Vec<i32>,
    closed: AtomicBool,
}

impl Changes {
    pub(super) fn of(paths: &[&Path]) -> io::Result<Self> {
        let inotify = inotify::init(CreateFlags::CLOEXEC)?;
        let mut watches = Vec::new();
        for path in paths {
            // Deleting a file that is still open shows only as a change in its count of links.
            let changes = WatchFlags::ATTRIB | WatchFlags::MOVE_SELF | WatchFlags::DELETE_SELF;
            watches.push(inotify::add_watch(&inotify, *path, changes)?);
            // The path may be a link that is pointed elsewhere, or its folder may be moved.
            watches.extend(inotify::add_watch(&inotify, *path, changes | WatchFlags::DONT_FOLLOW));
            watches.extend(
                path.parent().and_then(|folder| inotify::add_watch(&inotify, folder, WatchFlags::MOVE_SELF).ok()),
            );
        }
        Ok(Changes { inotify, watches, closed: AtomicBool::new(false) })
    }

    /// Blocks until it is time to look. `false` once closed.
    pub(super) fn wait(&self) -> bool {
        let read = rustix::io::retry_on_intr(|| rustix::io::read(&self.inotify, &mut [0; 1024]));
        read.is_ok() && !self.closed.load(Ordering::Acquire)
    }

    /// Removing a watch is an event too, which ends the wait.
    pub(super) fn close(&self) {
        self.closed.store(true, Ordering::Release);
        for watch in &self.watches {
            let _ = inotify::remove_watch(&self.inotify, *watch);
        }
    }
}
