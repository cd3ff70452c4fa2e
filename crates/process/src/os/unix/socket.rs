//! Local sockets, private because their folder is.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::time::Duration;

/// A socket's address holds 108 bytes on Linux and 104 on macOS.
const LONGEST_ADDRESS: usize = 100;

#[derive(Debug)]
pub(crate) struct Listener(UnixListener);

pub(crate) type Connection = UnixStream;

impl Listener {
    pub fn bind(path: &Path) -> io::Result<Self> {
        let listener = by_short_path(path, |path| UnixListener::bind(path))?;
        fs::set_permissions(path, Permissions::from_mode(0o600))?;
        Ok(Listener(listener))
    }

    pub fn may_outlive_refusal(pid: u32) -> bool {
        let pid = i32::try_from(pid).ok().and_then(rustix::process::Pid::from_raw);
        pid.is_some_and(|pid| rustix::process::test_kill_process(pid).is_ok())
    }

    pub fn accept(&self) -> io::Result<Connection> {
        Ok(self.0.accept()?.0)
    }

    pub fn interrupt(&self) {
        let _ = rustix::net::shutdown(&self.0, rustix::net::Shutdown::Both);
    }
}

/// On Linux a blocking connect waits for as long as the listener's backlog is full.
#[cfg(target_os = "linux")]
pub(crate) fn connect(path: &Path) -> io::Result<Connection> {
    use rustix::net::{AddressFamily, SocketAddrUnix, SocketFlags, SocketType, socket_with};
    let socket =
        socket_with(AddressFamily::UNIX, SocketType::STREAM, SocketFlags::CLOEXEC | SocketFlags::NONBLOCK, None)?;
    by_short_path(path, |path| Ok(rustix::net::connect(&socket, &SocketAddrUnix::new(path)?)?))?;
    let connection = UnixStream::from(socket);
    connection.set_nonblocking(false)?;
    Ok(connection)
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn connect(path: &Path) -> io::Result<Connection> {
    by_short_path(path, |path| UnixStream::connect(path))
}

pub(crate) fn set_timeout(connection: &Connection, limit: Option<Duration>) -> io::Result<()> {
    match connection.set_read_timeout(limit).and_then(|()| connection.set_write_timeout(limit)) {
        // macOS says this once the peer has closed. What it sent can still be read, and nothing can block any more.
        Err(error) if error.raw_os_error() == Some(libc::EINVAL) => Ok(()),
        result => result,
    }
}

/// Reaches a folder whose path is too long through a link that lasts only for the call.
fn by_short_path<T>(path: &Path, open: impl Fn(&Path) -> io::Result<T>) -> io::Result<T> {
    match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) if path.as_os_str().len() > LONGEST_ADDRESS => {
            let link = tempfile::Builder::new().prefix("tailcue-").make_in("/tmp", |link| symlink(folder, link))?;
            open(&link.path().join(name))
        }
        _ => open(path),
    }
}
