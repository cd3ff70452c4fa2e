//! The program's part in a tool call.

use std::pin::Pin;
use std::time::Duration;
use tailcue_policy::Question;
use tailcue_session::{Agent, Launch};

/// The future of [`Caller::ask`]. Make one with `Box::pin(async move { .. })`.
pub type BoxFuture<'a, T> = Pin<Box<dyn Future<Output = T> + Send + 'a>>;

/// What a model is told where nothing can wake it.
pub const BY_WAITING: &str = "nothing here can wake you, so call task_wait for them.";

/// What came of a question to the user.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    /// The command may run, this once.
    Yes,
    /// It may not.
    No,
    /// There is no user to ask.
    NotAsked,
}

/// Who makes a tool call, and how its user is asked.
///
/// A closure from a [`Question`] to `bool` is a caller. It runs on the thread that makes the call.
pub trait Caller: Sync {
    /// Puts a question to the user. By default there is none, and only what the policy allows runs.
    fn ask<'a>(&'a self, _question: &'a Question) -> BoxFuture<'a, Answer> {
        Box::pin(async { Answer::NotAsked })
    }

    /// Which of the agents that share the session is calling.
    fn agent(&self) -> Agent {
        Agent::MAIN
    }

    /// The checkout that the agent works in, where it can move to another. `task_check` leaves out the others' monitors.
    fn project(&self) -> Option<&std::path::Path> {
        None
    }

    /// How events will reach the model, for the reply to `monitor`. Override it if you push them.
    fn arrival(&self) -> &str {
        BY_WAITING
    }

    /// Whether events have been pushed that the host shows the model only after this call. `task_wait` then returns at once.
    fn has_queued_events(&self) -> bool {
        false
    }

    /// How long a call may last before it is aborted. A tool that waits returns before then.
    fn call_timeout(&self) -> Option<Duration> {
        None
    }

    /// Gets each approved command before it starts, as to run it [inside](Launch::inside) a sandbox.
    fn before_start(&self, launch: Launch) -> Launch {
        launch
    }
}

impl<F: Fn(&Question) -> bool + Sync> Caller for F {
    fn ask<'a>(&'a self, question: &'a Question) -> BoxFuture<'a, Answer> {
        Box::pin(async move { if self(question) { Answer::Yes } else { Answer::No } })
    }
}
