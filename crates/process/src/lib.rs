//! Runs a command for tailcue under a guardian that leaves no process behind.
//!
//! [`spawn`] takes a [`Spec`] and returns a [`Child`], which yields the output and then the
//! ending, and a [`Stopper`], which ends the command from any thread.
//!
//! The process that calls [`spawn`] is the *owner*. It may be killed at any moment, so clean-up
//! lives in a *guardian*: a second run of the same binary, in a session of its own, that starts
//! bash and adopts every orphan below it. The two share a socket, the *lifeline*. When the command
//! exits or the lifeline closes, the guardian *sweeps* what is left, reports and exits. If the
//! guardian is killed, the owner sweeps in its place; see [`adopt_orphans`]. On Windows a Job Object
//! does all of that, and there is no guardian.
//!
//! ```no_run
//! use tailcue_process::{Activity, Spec, guardian_entry, spawn};
//!
//! guardian_entry();
//! let (mut child, _stopper) = spawn(&Spec::new("echo hello", "/tmp"))?;
//! let mut buf = [0; 65536];
//! let outcome = loop {
//!     match child.next(&mut buf, None) {
//!         Activity::Output(n) => print!("{}", String::from_utf8_lossy(&buf[..n])),
//!         Activity::Quiet => {}
//!         Activity::Ended(outcome) => break outcome,
//!     }
//! };
//! println!("{:?}", outcome.exit);
//! # Ok::<(), tailcue_process::SpawnError>(())
//! ```

mod environment;
mod error;
mod exit_watch;
mod input;
mod memory;
mod os;
mod ports;
mod socket;
mod types;

use std::io;
use std::time::Duration;

pub use environment::Environment;
pub use error::SpawnError;
pub use exit_watch::ExitWatch;
pub use input::Input;
pub use memory::MemoryGauge;
pub use ports::{Holder, Listeners};
pub use socket::{Connection, Listener};
pub use types::{Activity, Confinement, Exit, Outcome, Shell, Spec, Sweep};

/// Becomes the guardian and never returns if this process was started as one; else returns at once.
///
/// Call it first in `main`, before any thread starts or any argument is parsed.
pub fn guardian_entry() {
    os::guardian_entry();
}

/// Lets this process catch everything that a killed guardian leaves behind.
///
/// From the next [`Sweep::Tree`] spawn on, orphans are re-parented to this process. When a
/// guardian is killed, every child in another session that is not a guardian is killed too, so
/// call this only in a program that starts no sessions of its own. Without it, the owner can
/// find only the processes in the dead guardian's session and their descendants.
pub fn adopt_orphans() {
    os::adopt_orphans();
}

/// The best shell that this system has. It is the same for as long as this process runs.
pub fn shell() -> Shell {
    os::shell()
}

/// Whether a command in `directory` gets bash 3.2, as on a Mac with no newer one installed.
pub fn bash_is_old(directory: &std::path::Path) -> bool {
    os::bash_is_old(directory)
}

/// The `PATH` that the shell searches when it is started with `path`. Git Bash puts its own folders first.
pub fn search_path(path: std::ffi::OsString) -> std::ffi::OsString {
    os::search_path(path)
}

/// Starts the command, and returns once bash is running.
pub fn spawn(spec: &Spec) -> Result<(Child, Stopper), SpawnError> {
    let (child, stopper) = os::spawn(spec)?;
    Ok((Child(child), Stopper(stopper)))
}

/// Runs this program again with these arguments, outside this process's tree and process group, so that whoever
/// kills either does not reach it. Its three standard streams are the pipes of the child that is returned. That child
/// is only a go-between, which exits at once.
pub fn spawn_detached(arguments: &[std::ffi::OsString]) -> io::Result<std::process::Child> {
    os::spawn_detached(arguments)
}

/// A running command. Dropping it stops the command and waits until its processes are gone.
#[derive(Debug)]
pub struct Child(os::Child);

impl Child {
    /// Waits for output or the ending, for at most `timeout`, or without limit on `None`.
    ///
    /// Available output wins over [`Activity::Quiet`], even with a zero timeout.
    /// [`Activity::Ended`] comes once; later calls return `Quiet` at once. An empty `buf` gets
    /// `Output(0)`.
    pub fn next(&mut self, buf: &mut [u8], timeout: Option<Duration>) -> Activity {
        if buf.is_empty() {
            return Activity::Output(0);
        }
        self.0.next(buf, timeout)
    }

    /// What types into the command, if it is [interactive](Spec::interactive).
    pub fn input(&self) -> Option<Input> {
        self.0.input()
    }

    /// The process id of the shell.
    pub fn id(&self) -> u32 {
        self.0.id()
    }

    /// The id of the process that all of the command's processes descend from, for [`Listeners::ports_below`].
    /// That is the guardian, or on Windows the shell.
    pub fn root_id(&self) -> u32 {
        #[cfg(unix)]
        return self.0.guardian_id();
        #[cfg(windows)]
        return self.id();
    }
}

/// Ends a command from any thread. It holds no descriptor once the [`Child`] is dropped.
#[derive(Debug, Clone)]
pub struct Stopper(os::Stopper);

impl Stopper {
    /// Asks for SIGTERM now and SIGKILL 200 ms later, or up to [`Spec::stop_grace`] later while a process
    /// is handling the signal. It does not block, and a repeat does nothing.
    pub fn stop(&self) {
        self.0.stop();
    }

    /// Makes the [`Child::next`] that is waiting, or else the next one, return [`Activity::Quiet`], even if there is
    /// output. It does not block or touch the command. While the command is stopping, it may take 100 ms.
    pub fn interrupt(&self) {
        self.0.interrupt();
    }
}

/// The name of signal `n`, such as `SIGTERM`, or `SIG40` for one that has no name.
pub fn signal_name(n: i32) -> String {
    os::signal_name(n).map_or_else(|| format!("SIG{n}"), str::to_owned)
}

/// Calls `f` on a thread of its own with the number of each SIGINT, SIGTERM or SIGHUP received.
/// One that this process was started with ignored, as under `nohup`, stays ignored.
pub fn on_termination(f: impl FnMut(i32) + Send + 'static) -> io::Result<()> {
    os::on_termination(f)
}

/// Blocks until the reader of this process's stdout is gone: for ever, if stdout is a file.
pub fn wait_for_stdout_closed() {
    os::wait_for_stdout_closed();
}

/// Options that open a file for writing, creating it so that only this user can open it.
pub fn private_file() -> std::fs::OpenOptions {
    os::private_file()
}

/// Makes a folder, and any missing above it, that only this user can enter.
/// One that belongs to another user is an error.
pub fn create_private_dir(path: &std::path::Path) -> io::Result<()> {
    os::create_private_dir(path)
}

/// Whether this process has a controlling terminal that a program reads key by key, as a full-screen UI does.
/// On Windows, where hosts give a server a hidden console of its own, that of the process `host` counts too.
pub fn terminal_shows_ui(host: Option<u32>) -> bool {
    os::terminal_shows_ui(host)
}

/// Gives memory that has been freed back to the system, where the allocator would not by itself.
pub fn release_free_memory() {
    os::release_free_memory();
}
