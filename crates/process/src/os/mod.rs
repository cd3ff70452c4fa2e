//! Chooses the platform once. `unix` holds what Unix systems share, and takes the rest from `sys`.

#[cfg(not(any(target_os = "linux", target_os = "macos", windows)))]
compile_error!("tailcue-process supports Linux, macOS and Windows");

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "linux")]
use linux as sys;

#[cfg(target_os = "macos")]
mod macos;
#[cfg(target_os = "macos")]
use macos as sys;

#[cfg(unix)]
mod unix;
#[cfg(unix)]
use unix as platform;

#[cfg(any(windows, test))]
mod windows_shell;

#[cfg(windows)]
mod windows;
#[cfg(windows)]
use windows as platform;

pub(crate) use platform::{
    Child, Connection, ENTER, Listener, Stopper, Table, adopt_orphans, bash_is_old, connect, create_private_dir,
    guardian_entry, line_limit, on_termination, private_file, search_path, set_timeout, shell, signal_name, spawn,
    spawn_detached, terminal_shows_ui, wait_for_stdout_closed, wide_window,
};

#[cfg(target_os = "linux")]
pub(crate) use linux::release_free_memory;

#[cfg(not(target_os = "linux"))]
pub(crate) fn release_free_memory() {}
