//! A local socket that only this user can reach.

use crate::os;
use std::io::{self, Read, Write};
use std::path::Path;
use std::time::Duration;

/// The listening end. Its file stays until the caller removes it.
#[derive(Debug)]
pub struct Listener(os::Listener);

impl Listener {
    /// Listens at `path`, which may be of any length and must be in a private folder.
    pub fn bind(path: &Path) -> io::Result<Self> {
        os::Listener::bind(path).map(Listener)
    }

    /// Whether a listener of process `pid` may still be there, though it has refused a connection.
    /// macOS refuses them when the backlog is full, as a suspended process's soon is.
    pub fn may_outlive_refusal(pid: u32) -> bool {
        os::Listener::may_outlive_refusal(pid)
    }

    /// Waits for the next client.
    pub fn accept(&self) -> io::Result<Connection> {
        self.0.accept().map(Connection)
    }

    /// Makes a blocked [`Listener::accept`] return, where the system allows it.
    pub fn interrupt(&self) {
        self.0.interrupt();
    }
}

/// One end of a conversation.
#[derive(Debug)]
pub struct Connection(os::Connection);

impl Connection {
    /// Connects to the listener at `path`. It fails rather than wait for one that has stopped accepting.
    /// For `ConnectionRefused`, see [`Listener::may_outlive_refusal`].
    pub fn open(path: &Path) -> io::Result<Self> {
        os::connect(path).map(Connection)
    }

    /// Limits how long a read or a write may wait.
    pub fn set_timeout(&self, limit: Option<Duration>) -> io::Result<()> {
        os::set_timeout(&self.0, limit)
    }
}

impl Read for &Connection {
    fn read(&mut self, buf: &mut [u8]) -> io::Result<usize> {
        (&self.0).read(buf)
    }
}

impl Write for &Connection {
    fn write(&mut self, buf: &[u8]) -> io::Result<usize> {
        (&self.0).write(buf)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
