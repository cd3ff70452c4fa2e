//! Chooses the platform once. `unix` holds what Unix systems share, and takes the rest from `sys`.

#[cfg(not(target_os = "linux"))]
compile_error!("tailcue-process supports only Linux");

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "linux")]
use linux as sys;

#[cfg(unix)]
mod unix;
#[cfg(unix)]
pub(crate) use unix::{
    Child, Connection, Listener, Stopper, adopt_orphans, connect, create_private_dir, guardian_entry, on_termination,
    private_file, set_patience, signal_name, spawn, terminal_shows_ui, wait_for_stdout_closed,
};
