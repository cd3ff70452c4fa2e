//! Why an operation on a session was refused.

use crate::TaskId;

/// The most monitors that run in one session.
pub const MAX_MONITORS: usize = 16;

/// An error from one of the crates below, whose types are no part of the library.
type Source = Box<dyn std::error::Error + Send + Sync>;

/// Why a monitor was not started. Each message names the cause and the way out.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StartError {
    /// A number is out of range.
    #[error("{name} must be a whole number from {min} to {max}, not {value}.{advice}")]
    OutOfRange {
        /// The argument.
        name: &'static str,
        /// What was given.
        value: u64,
        /// The smallest value allowed.
        min: u64,
        /// The largest value allowed.
        max: u64,
        /// How to get what was probably wanted.
        advice: &'static str,
    },
    /// A regex does not compile.
    #[error("{name} is not a valid regex. Escape special characters with a backslash.\n{source}")]
    BadPattern {
        /// The argument.
        name: &'static str,
        /// What is wrong with it.
        source: Source,
    },
    /// A glob of `on_change` is unusable.
    #[error("on_change: {0}")]
    BadGlob(Source),
    /// Two arguments exclude each other.
    #[error("{first} and {second} do not go together. {advice}")]
    Conflict {
        /// One of them.
        first: &'static str,
        /// The other.
        second: &'static str,
        /// What to do instead.
        advice: &'static str,
    },
    /// Something already listens on `port`.
    #[error("Port {port} is taken by {holder}, so nothing was started. {advice}")]
    PortTaken {
        /// The port.
        port: u16,
        /// A monitor, or a pid and a program.
        holder: String,
        /// What to do about it.
        advice: &'static str,
    },
    /// The policy refuses the command, its directory or a config file.
    #[error(transparent)]
    Refused(Source),
    /// A rule of a [`SessionPolicy`](crate::SessionPolicy) is unusable.
    #[error("The session's policy has an unusable rule. {0}")]
    BadRule(String),
    /// Other variables were given to a command that nobody has approved.
    #[error("The command is allowed only under the session's variables. For others, the user must confirm it.")]
    NeedsConfirmation,
    /// `replace` names no monitor.
    #[error("replace: {0} Nothing was started.")]
    NothingToReplace(#[from] UnknownTask),
    /// The pool is full.
    #[error("{MAX_MONITORS} monitors are already running, which is the limit. Stop one with task_stop first.")]
    PoolFull,
    /// The session is shutting down.
    #[error("The session is closing and starts no more monitors.")]
    Closed,
    /// The command could not be started.
    #[error(transparent)]
    Spawn(Source),
    /// The system has no thread or no randomness to spare.
    #[error("The system is out of resources: {0}. Stop other work and try again.")]
    Resources(#[from] std::io::Error),
}

impl StartError {
    pub(crate) fn refused(refusal: tailcue_policy::Refusal) -> Self {
        StartError::Refused(refusal.into())
    }
}

/// Why a running monitor was not changed or typed into.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ChangeError {
    /// It is not running.
    #[error("{0} has ended.")]
    Ended(TaskId),
    /// A new argument is unusable.
    #[error(transparent)]
    BadArgument(#[from] StartError),
    /// It was not started with `interactive`.
    #[error("{0} is not interactive, so nothing was typed. Start it again with interactive and replace.")]
    NotInteractive(TaskId),
    /// An earlier session started it, and only that one could type.
    #[error("{0} was taken over from an earlier session, so nothing was typed. Start it again with replace.")]
    TakenOver(TaskId),
    /// The text did not all reach the command.
    #[error("The text could not be typed: {0}.")]
    Typing(#[from] std::io::Error),
}

/// An id or description that names no monitor, several, or another agent's.
#[derive(Debug, thiserror::Error)]
pub enum UnknownTask {
    /// No monitor has it.
    #[error("No monitor has the id {0:?}, or that description.")]
    Missing(String),
    /// Several monitors' ids start with it.
    #[error("{0:?} is the start of {1} monitors' ids. Give more of the id.")]
    Ambiguous(String, usize),
    /// Several running monitors have it as their description.
    #[error("{1} running monitors are called {0:?}. Give an id.")]
    SharedName(String, usize),
    /// It names a monitor that the calling agent may not control.
    #[error("{0} belongs to another agent, so nothing was done.")]
    NotOwn(TaskId),
    /// It names a monitor that another session runs.
    #[error("{0} belongs to another session, so nothing was done. The user can stop it with `tailcue stop {0}`.")]
    OtherSession(TaskId),
}
