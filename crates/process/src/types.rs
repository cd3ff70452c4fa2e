//! What to run, and what becomes of it.

use crate::Environment;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use std::time::Duration;

/// A command, and how to run it.
#[derive(Debug, Clone)]
pub struct Spec {
    /// Source for the shell. Under bash it appears in no process's arguments.
    ///
    /// Bash waits for the last program rather than becoming it, and turns its death by signal
    /// into exit code 128+n. Put `exec` before a lone program to get [`Exit::Signal`].
    pub script: String,
    /// The language of the script. Only Windows has a choice.
    pub shell: Shell,
    /// The working directory.
    pub directory: PathBuf,
    /// Its variables. Those that would change what bash runs are removed, and a few that keep output plain are set.
    pub environment: Environment,
    /// Whether stdout and stderr are one raw pseudo-terminal rather than one pipe. Windows always uses a pipe.
    pub tty: bool,
    /// Whether stdin is open and silent rather than at its end.
    pub keep_stdin: bool,
    /// Whether stdin, stdout and stderr are one terminal, with line editing and echo, that [`Input`](crate::Input)
    /// types into. It overrides `tty` and `keep_stdin`. On Linux it is the controlling terminal; on Windows stdin is
    /// a pipe.
    pub interactive: bool,
    /// What it is denied, where the system can: on Linux, by Landlock.
    pub confinement: Option<Confinement>,
    /// Which processes end with the command.
    pub sweep: Sweep,
    /// How long after SIGTERM a process that handles it may go on. Any other gets 200 ms.
    pub stop_grace: Duration,
    /// A program and its arguments that bash is run through, such as a sandbox. It takes the place of
    /// `confinement`, under which a sandbox could not set itself up.
    pub wrapper: Vec<std::ffi::OsString>,
    /// A program that calls [`guardian_entry`](crate::guardian_entry). `None` means this one.
    pub guardian: Option<PathBuf>,
}

impl Spec {
    /// The [`Spec::stop_grace`] of [`Spec::new`].
    pub const DEFAULT_STOP_GRACE: Duration = Duration::from_secs(10);

    /// The width of its pseudo-terminal, if it names a program that needs more than the usual 120 columns.
    pub fn wide_window(&self) -> Option<u16> {
        crate::os::wide_window(self)
    }

    /// Runs `script` on a pipe with stdin closed, and sweeps its whole tree.
    pub fn new(script: impl Into<String>, directory: impl Into<PathBuf>) -> Self {
        Self {
            script: script.into(),
            shell: crate::shell(),
            directory: directory.into(),
            environment: Environment::default(),
            tty: false,
            keep_stdin: false,
            interactive: false,
            confinement: None,
            sweep: Sweep::default(),
            stop_grace: Self::DEFAULT_STOP_GRACE,
            wrapper: Vec::new(),
            guardian: None,
        }
    }
}

/// What a command is denied besides writes. A kernel enforces the part that it knows.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Confinement {
    /// Whether it can neither bind nor connect a TCP socket.
    pub denies_tcp: bool,
    /// A folder, with symlinks resolved, whose files it cannot read. Their names can still be listed.
    ///
    /// The folders above it are closed too, except for the entries that they have at the start.
    pub hidden: Option<PathBuf>,
    /// What stays readable below `hidden`.
    pub readable: Vec<PathBuf>,
}

/// The language that a script is run in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shell {
    /// Bash 3.2 or later; on Windows, Git Bash.
    Bash,
    /// Windows' `cmd`, where Git Bash is not installed or cannot start.
    Cmd,
}

/// Which processes end with the command.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Sweep {
    /// Everything it started, daemons included.
    #[default]
    Tree,
    /// Its process group. What left the group is spared.
    Group,
}

/// What [`Child::next`](crate::Child::next) found.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Activity {
    /// This many bytes of output are at the start of the buffer.
    Output(usize),
    /// The timeout passed with no output, or the wait was [interrupted](crate::Stopper::interrupt).
    Quiet,
    /// All output has been read and the processes are gone.
    Ended(Outcome),
}

/// How a command ended.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outcome {
    /// How the shell ended.
    pub exit: Exit,
    /// Processes that had to be ended after the command's own exit or, on a stop, those that
    /// were outside its process group.
    pub swept: u32,
    /// Whether a stop arrived before the command exited by itself.
    pub stopped: bool,
    /// The first few distinct names among the swept processes.
    pub swept_names: Vec<String>,
    /// Whether the command exited by itself and something that was swept had left its process group.
    pub daemonized: bool,
    /// The terminal multiplexers whose servers were left running.
    pub spared: Vec<String>,
    /// Whether SIGKILL was needed.
    pub killed: bool,
    /// The exit codes of the stages, if the last thing that ran was a pipeline. It is empty if they are
    /// unknown: after `exit`, `exec` or a stop, under a wrapper, and on Windows.
    pub stages: Vec<i32>,
}

impl Outcome {
    /// An ending that nobody asked for, with nothing left behind.
    pub fn new(exit: Exit) -> Self {
        Self { exit, ..Self::default() }
    }
}

/// How the shell ended.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Exit {
    /// It exited with this code.
    Code(i32),
    /// This signal killed it.
    Signal(i32),
    /// Unknown: the guardian died, or the shell could not be killed.
    #[default]
    Lost,
}
