//! Starts a process that is not this one's descendant. A second run of this binary starts it, and exits.

use std::ffi::OsString;
use std::io;
use std::os::windows::io::AsRawHandle;
use std::os::windows::process::CommandExt;
use std::process::{Child, Command, Stdio};

use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};
use windows_sys::Win32::System::Threading::{CREATE_BREAKAWAY_FROM_JOB, CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW};

/// The first argument of that second run. The process's own follow it.
pub(super) const MARKER: &str = "--tailcue-detach";

pub(crate) fn spawn_detached(arguments: &[OsString]) -> io::Result<Child> {
    // If the process inherited this one's pipes, their reader would not see this one exit.
    for handle in [io::stdin().as_raw_handle(), io::stdout().as_raw_handle(), io::stderr().as_raw_handle()] {
        // SAFETY: the call takes no pointer, and fails on a handle that is not open.
        unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0) };
    }
    let mut command = Command::new(std::env::current_exe()?);
    command.arg(MARKER).args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let flags = CREATE_NO_WINDOW | CREATE_NEW_PROCESS_GROUP;
    // A job may forbid leaving it. The process then ends with that job.
    command.creation_flags(flags | CREATE_BREAKAWAY_FROM_JOB).spawn().or_else(|_| command.creation_flags(flags).spawn())
}

/// The second run.
pub(super) fn run(arguments: impl Iterator<Item = OsString>) -> i32 {
    let spawned = std::env::current_exe().and_then(|program| Command::new(program).args(arguments).spawn());
    i32::from(spawned.is_err())
}
