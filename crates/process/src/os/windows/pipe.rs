//! Named pipes in the role of local sockets. An empty file at the socket's path makes one findable.
//!
//! All I/O is overlapped: only so can a wait time out, and one thread read while another writes.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::path::{Path, PathBuf};
use std::ptr::{null, null_mut};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use parking_lot::Mutex;
use windows_sys::Win32::Foundation::{ERROR_IO_PENDING, ERROR_PIPE_BUSY, ERROR_PIPE_CONNECTED, HANDLE, WAIT_OBJECT_0};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_FLAG_FIRST_PIPE_INSTANCE, FILE_FLAG_OVERLAPPED, PIPE_ACCESS_DUPLEX, ReadFile, SECURITY_IDENTIFICATION,
    WriteFile,
};
use windows_sys::Win32::System::IO::{CancelIoEx, GetOverlappedResult, OVERLAPPED};
use windows_sys::Win32::System::Pipes::{
    ConnectNamedPipe, CreateNamedPipeW, PIPE_REJECT_REMOTE_CLIENTS, PIPE_UNLIMITED_INSTANCES, WaitNamedPipeW,
};
use windows_sys::Win32::System::Threading::{INFINITE, WaitForSingleObject};

use super::private::{for_this_user, private_file};
use super::{checked, event, owned, wide};

const BUFFER_BYTES: u32 = 64 << 10;
const BUSY_WAIT_MS: u32 = 1000;

#[derive(Debug)]
pub(crate) struct Listener {
    name: PathBuf,
    /// The instance that the next client gets. There is always one, so the name is never free to be taken.
    waiting: Mutex<Arc<OwnedHandle>>,
}

#[derive(Debug)]
pub(crate) struct Connection {
    pipe: Arc<OwnedHandle>,
    timeout_ms: AtomicU32,
}

impl Listener {
    /// A busy pipe makes a client wait, so only a missing one refuses.
    pub fn may_outlive_refusal(_pid: u32) -> bool {
        false
    }

    pub fn bind(path: &Path) -> io::Result<Self> {
        let name = pipe_name(path);
        let waiting = Mutex::new(instance(&name, FILE_FLAG_FIRST_PIPE_INSTANCE)?);
        private_file().open(path)?;
        Ok(Listener { name, waiting })
    }

    pub fn accept(&self) -> io::Result<Connection> {
        let pipe = Arc::clone(&self.waiting.lock());
        let connection = Connection { pipe, timeout_ms: INFINITE.into() };
        // SAFETY: `complete` gives an open pipe and a structure that outlives the operation.
        let connected = connection.complete(|pipe, overlapped| unsafe { ConnectNamedPipe(pipe, overlapped) });
        *self.waiting.lock() = instance(&self.name, 0)?;
        match connected {
            Err(error) if !has_code(&error, ERROR_PIPE_CONNECTED) => Err(error),
            _ => Ok(connection),
        }
    }

    pub fn interrupt(&self) {
        // SAFETY: the handle is open, and null means every operation on it.
        unsafe { CancelIoEx(self.waiting.lock().as_raw_handle(), null()) };
    }
}

pub(crate) fn connect(path: &Path) -> io::Result<Connection> {
    let name = pipe_name(path);
    let mut options = File::options();
    // The server may learn who we are, and may not act as us.
    options.read(true).write(true).custom_flags(FILE_FLAG_OVERLAPPED).security_qos_flags(SECURITY_IDENTIFICATION);
    loop {
        match options.open(&name) {
            Ok(pipe) => return Ok(Connection { pipe: Arc::new(pipe.into()), timeout_ms: INFINITE.into() }),
            Err(error) if error.kind() == ErrorKind::NotFound => return Err(ErrorKind::ConnectionRefused.into()),
            Err(error) if has_code(&error, ERROR_PIPE_BUSY) => {
                // SAFETY: the name ends in NUL.
                checked(unsafe { WaitNamedPipeW(wide(&name).as_ptr(), BUSY_WAIT_MS) })?
            }
            Err(error) => return Err(error),
        }
    }
}

pub(crate) fn set_timeout(connection: &Connection, limit: Option<Duration>) -> io::Result<()> {
    connection.timeout_ms.store(limit.and_then(|limit| limit.as_millis().try_into().ok()).unwrap_or(INFINITE), Relaxed);
    Ok(())
}

impl Connection {
    /// Starts an operation and waits until it is over, so that no buffer outlives its borrow.
    fn complete(&self, start: impl FnOnce(HANDLE, *mut OVERLAPPED) -> i32) -> io::Result<usize> {
        let (pipe, done) = (self.pipe.as_raw_handle(), event()?);
        let mut overlapped = OVERLAPPED { hEvent: done.as_raw_handle(), ..Default::default() };
        let (overlapped, mut bytes) = (&raw mut overlapped, 0);
        match checked(start(pipe, overlapped)) {
            Err(error) if !has_code(&error, ERROR_IO_PENDING) => return Err(error),
            _ => {}
        }
        // SAFETY: the handles are open, and the last call returns only once the system has let go of the structure.
        unsafe {
            let late = WaitForSingleObject(done.as_raw_handle(), self.timeout_ms.load(Relaxed)) != WAIT_OBJECT_0;
            if late {
                CancelIoEx(pipe, overlapped);
            }
            let result = checked(GetOverlappedResult(pipe, overlapped, &raw mut bytes, 1));
            result.map(|()| bytes as usize).map_err(|error| if late { ErrorKind::TimedOut.into() } else { error })
        }
    }
}

impl Read for &Connection {
    fn read(&mut self, buf: &mut [u8]) -> io::Result<usize> {
        let length = buf.len().min(BUFFER_BYTES as usize) as u32;
        // SAFETY: the buffer holds `length` bytes, and `complete` waits until the system is done with it.
        let read = |pipe, overlapped| unsafe { ReadFile(pipe, buf.as_mut_ptr(), length, null_mut(), overlapped) };
        match self.complete(read) {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(0),
            result => result,
        }
    }
}

impl Write for &Connection {
    fn write(&mut self, buf: &[u8]) -> io::Result<usize> {
        let length = buf.len().min(BUFFER_BYTES as usize) as u32;
        // SAFETY: the buffer holds `length` bytes, and `complete` waits until the system is done with it.
        self.complete(|pipe, overlapped| unsafe { WriteFile(pipe, buf.as_ptr(), length, null_mut(), overlapped) })
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A path that is a pipe's already, such as a host's, stands as it is.
fn pipe_name(path: &Path) -> PathBuf {
    match path.to_string_lossy() {
        text if text.starts_with(r"\\.\pipe\") || text.starts_with(r"\\?\pipe\") => path.into(),
        _ => format!(r"\\.\pipe\tailcue-{}", path.file_name().unwrap_or_default().display()).into(),
    }
}

fn instance(name: &Path, flags: u32) -> io::Result<Arc<OwnedHandle>> {
    let (name, mode) = (wide(name), PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED | flags);
    let (kind, most) = (PIPE_REJECT_REMOTE_CLIENTS, PIPE_UNLIMITED_INSTANCES);
    // SAFETY: the name ends in NUL, the attributes are valid for the call, and the handle is new.
    let create = |attributes| unsafe {
        owned(CreateNamedPipeW(name.as_ptr(), mode, kind, most, BUFFER_BYTES, BUFFER_BYTES, 0, attributes))
    };
    for_this_user(create).map(Arc::new)
}

fn has_code(error: &io::Error, code: u32) -> bool {
    error.raw_os_error() == Some(code.cast_signed())
}
