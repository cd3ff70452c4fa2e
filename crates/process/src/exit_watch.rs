//! Waits for the exit of a process that is not a child.

use std::io;
use waitpid_any::WaitHandle;

/// A hold on one process, which a later one with the same id does not inherit.
#[derive(Debug)]
pub struct ExitWatch(WaitHandle);

impl ExitWatch {
    /// Fails if there is no such process, and on Linux before 5.3.
    pub fn open(pid: u32) -> io::Result<Self> {
        WaitHandle::open(pid.cast_signed()).map(ExitWatch)
    }

    /// Blocks until it has exited.
    pub fn wait(mut self) {
        while self.0.wait().is_err_and(|error| error.kind() == io::ErrorKind::Interrupted) {}
    }
}
