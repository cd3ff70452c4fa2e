//! Starts a process that is not this one's descendant.

use std::ffi::OsString;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

/// The child that is returned has only forked and exited. The process stays in this session, and so keeps the terminal.
#[allow(unsafe_code)]
pub(crate) fn spawn_detached(arguments: &[OsString]) -> io::Result<Child> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args(arguments);
    // SAFETY: the closure runs between fork and exec in a process with one thread, and calls only `fork` and `_exit`,
    // which are async-signal-safe.
    unsafe {
        command.pre_exec(|| match libc::fork() {
            -1 => Err(io::Error::last_os_error()),
            0 => Ok(()),
            _ => libc::_exit(0),
        });
    }
    command.process_group(0).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()
}
