//! Whether a full-screen UI has the console.
//!
//! Hosts give a server a hidden console of its own, so the one that tells is the host's. A process can look only at
//! the console that it is attached to, and cannot return to one that it left, so a second run of this binary looks.

use std::ffi::OsString;
use std::os::windows::io::AsRawHandle;
use std::os::windows::process::CommandExt;
use std::process::{Command, Stdio};

use windows_sys::Win32::System::Console::{AttachConsole, ENABLE_LINE_INPUT, GetConsoleMode};
use windows_sys::Win32::System::Threading::DETACHED_PROCESS;

/// The first argument of that second run. The id of a process follows it.
pub(super) const MARKER: &str = "--tailcue-console-of";

/// The second run. Its exit code is 0 for a UI.
pub(super) fn look(mut arguments: impl Iterator<Item = OsString>) -> i32 {
    let id = arguments.next().and_then(|id| id.to_str()?.parse().ok());
    // SAFETY: the call takes no pointer.
    let is_attached = id.is_some_and(|id| unsafe { AttachConsole(id) } != 0);
    if is_attached && reads_keys() { 0 } else { 1 }
}

pub(crate) fn terminal_shows_ui(host: Option<u32>) -> bool {
    reads_keys() || host.and_then(other_reads_keys) == Some(true)
}

fn reads_keys() -> bool {
    let Ok(console) = std::fs::File::options().read(true).write(true).open("CONIN$") else { return false };
    let mut mode = 0;
    // SAFETY: the handle is open, and the pointer is to a local.
    unsafe { GetConsoleMode(console.as_raw_handle(), &raw mut mode) != 0 && mode & ENABLE_LINE_INPUT == 0 }
}

fn other_reads_keys(id: u32) -> Option<bool> {
    let mut look = Command::new(super::entry::own_executable()?);
    look.args([MARKER, &id.to_string()]).creation_flags(DETACHED_PROCESS);
    Some(look.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).status().ok()?.success())
}
