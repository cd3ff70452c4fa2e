//! The client's end of an `AF_UNIX` socket, which Windows has but the standard library does not offer there.

use std::io::{self, Read, Write};
use std::path::Path;
use std::time::Duration;

/// One end of a conversation.
#[derive(Debug)]
pub struct UnixConnection(uds_windows::UnixStream);

impl UnixConnection {
    /// Connects to the listener at `path`.
    pub fn open(path: &Path) -> io::Result<Self> {
        uds_windows::UnixStream::connect(path).map(Self)
    }

    /// Limits how long a read or a write may wait.
    pub fn set_timeout(&self, limit: Option<Duration>) -> io::Result<()> {
        self.0.set_read_timeout(limit)?;
        self.0.set_write_timeout(limit)
    }
}

impl Read for &UnixConnection {
    fn read(&mut self, buf: &mut [u8]) -> io::Result<usize> {
        (&self.0).read(buf)
    }
}

impl Write for &UnixConnection {
    fn write(&mut self, buf: &[u8]) -> io::Result<usize> {
        (&self.0).write(buf)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
