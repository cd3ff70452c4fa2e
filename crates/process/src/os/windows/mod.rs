//! Windows needs no guardian. A command is born in a Job Object that only its owner holds, and the
//! system ends the job's processes when that handle closes, however the owner ends.

#![allow(unsafe_code)]

mod child;
mod console;
mod detached;
mod entry;
mod job;
mod keyboard;
mod launch;
mod pipe;
mod private;
mod sandboxed;
mod shell;
mod terminal;
mod tree;

use std::ffi::OsStr;
use std::io;
use std::os::windows::ffi::OsStrExt;
use std::os::windows::io::{FromRawHandle, OwnedHandle};

use windows_sys::Win32::Foundation::{HANDLE, INVALID_HANDLE_VALUE};
use windows_sys::Win32::System::Threading::CreateEventW;

pub(crate) use child::{Child, Stopper};
pub(crate) use console::{on_termination, wait_for_stdout_closed};
pub(crate) use detached::spawn_detached;
pub(crate) use entry::guardian_entry;
pub(crate) use keyboard::{ENTER, line_limit};
pub(crate) use launch::spawn;
pub(crate) use pipe::{Connection, Listener, connect, set_timeout};
pub(crate) use private::{create_private_dir, private_file};
pub(crate) use shell::{bash_is_old, search_path, shell};
pub(crate) use terminal::terminal_shows_ui;
pub(crate) use tree::Table;

pub(crate) fn adopt_orphans() {}

/// No process dies of a signal here.
pub(crate) fn signal_name(_: i32) -> Option<&'static str> {
    None
}

/// `text` as the API takes it.
fn wide(text: impl AsRef<OsStr>) -> Vec<u16> {
    text.as_ref().encode_wide().chain([0]).collect()
}

/// The result of a call that returns zero on failure.
fn checked(result: i32) -> io::Result<()> {
    if result == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// The result of a call that returns a handle.
///
/// # Safety
/// `handle` is what such a call has just returned, and nothing else will close it.
unsafe fn owned(handle: HANDLE) -> io::Result<OwnedHandle> {
    if handle.is_null() || handle == INVALID_HANDLE_VALUE {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the caller's promise.
    Ok(unsafe { OwnedHandle::from_raw_handle(handle) })
}

/// An event that stays set once it is.
fn event() -> io::Result<OwnedHandle> {
    // SAFETY: both pointers may be null, and the handle is new.
    unsafe { owned(CreateEventW(std::ptr::null(), 1, 0, std::ptr::null())) }
}

/// A command has a pipe here, and no window.
pub(crate) fn wide_window(_: &crate::Spec) -> Option<u16> {
    None
}
