//! The program's part in a tool call.

use super::call::{BoxFuture, Failure};
use super::unblock::unblock;
use crate::{Agent, Launch, MonitorArgs, Prepared, Question, Session};
use std::sync::Arc;
use std::time::Duration;

/// What a model is told where nothing can wake it.
pub const BY_WAITING: &str = "nothing here can wake you, so call task_wait when you are ready for them.";
/// What a model is told of the user's no.
pub const NOT_APPROVED: &str =
    "The user did not approve this command, so nothing was started. Do not try it again unasked.";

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

/// A command that may start.
#[derive(Debug)]
pub struct Approved {
    /// What to start.
    pub launch: Launch,
    /// Anything more that the reply should tell the model.
    pub hints: Vec<String>,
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

    /// Checks a command, and [asks](Caller::ask) if the policy says to.
    /// Override it to add workspace folders, limits or a sandbox to one call.
    fn approve<'a>(&'a self, session: &'a Arc<Session>, args: MonitorArgs) -> BoxFuture<'a, Result<Approved, Failure>> {
        let session = Arc::clone(session);
        Box::pin(async move {
            let launch = match unblock(move || session.prepare(args)).await?.map_err(|refusal| refusal.to_string())? {
                Prepared::Ready(launch) => launch,
                Prepared::NeedsApproval(unapproved) => match self.ask(unapproved.question()).await {
                    Answer::Yes => unapproved.approve(),
                    Answer::No => return Err(Failure::Refused(NOT_APPROVED.into())),
                    Answer::NotAsked => {
                        let reason = unapproved.question().reason();
                        return Err(Failure::Refused(format!(
                            "This command needs the user's approval, and the user was not asked. {reason}\n\
                             Nothing was started."
                        )));
                    }
                },
            };
            Ok(Approved { launch, hints: Vec::new() })
        })
    }
}

/// `wanted`, or as much of it as the caller allows.
pub(super) fn allowed_wait(caller: &dyn Caller, wanted: Duration) -> Duration {
    // The host's clock started before ours, and the reply has yet to travel.
    caller.call_timeout().map_or(wanted, |limit| wanted.min(limit - limit / 20))
}

impl<F: Fn(&Question) -> bool + Sync> Caller for F {
    fn ask<'a>(&'a self, question: &'a Question) -> BoxFuture<'a, Answer> {
        Box::pin(async move { if self(question) { Answer::Yes } else { Answer::No } })
    }
}
