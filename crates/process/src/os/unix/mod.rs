//! What Unix systems share.
//!
//! The owner runs `launch`, `child`, `output` and `backstop`. The guardian runs `guardian`,
//! `family`, `shell` and `stages`. They speak `protocol` over the lifeline, and either may run `sweep`.

mod backstop;
mod child;
mod detached;
mod family;
mod guardian;
mod keyboard;
mod launch;
mod multiplexer;
mod output;
mod private;
mod protocol;
mod shell;
mod signals;
mod socket;
mod stages;
mod sweep;
mod terminal;
mod tree;
mod wait;
mod window;

pub(crate) use backstop::adopt_orphans;
pub(crate) use child::{Child, Stopper};
pub(crate) use detached::spawn_detached;
pub(crate) use guardian::guardian_entry;
pub(crate) use keyboard::{ENTER, line_limit};
pub(crate) use launch::spawn;
pub(crate) use private::{create_private_dir, private_file};
pub(super) use protocol::WireConfinement;
pub(crate) use shell::bash_is_old;
pub(crate) use signals::{on_termination, signal_name};
pub(crate) use socket::{Connection, Listener, connect, set_timeout};
pub(crate) use terminal::terminal_shows_ui;
pub(crate) use tree::Table;
pub(super) use tree::{Process, SigtermAction};
pub(crate) use wait::wait_for_stdout_closed;
pub(crate) use window::wide_window;

pub(crate) fn shell() -> crate::Shell {
    crate::Shell::Bash
}

pub(crate) fn search_path(path: std::ffi::OsString) -> std::ffi::OsString {
    path
}
