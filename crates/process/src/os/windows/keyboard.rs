//! The input of an interactive command, which is a pipe.

use std::fs::File;
use std::io::{self, PipeWriter};
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::ptr::null;

use windows_sys::Win32::System::Pipes::{PIPE_NOWAIT, SetNamedPipeHandleState};

/// What ends a line on a pipe.
pub(crate) const ENTER: u8 = b'\n';

/// A pipe cuts no line short.
pub(crate) fn line_limit(_: &File) -> Option<usize> {
    None
}

/// Makes a write to a full pipe return at once.
pub(super) fn without_blocking(pipe: PipeWriter) -> io::Result<File> {
    // SAFETY: the handle is an open pipe, the mode outlives the call, and null leaves a setting as it is.
    super::checked(unsafe { SetNamedPipeHandleState(pipe.as_raw_handle(), &PIPE_NOWAIT, null(), null()) })?;
    Ok(OwnedHandle::from(pipe).into())
}
