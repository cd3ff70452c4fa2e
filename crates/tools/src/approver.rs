//! Turns the arguments of `monitor` into a command that may start.

use crate::caller::{Answer, BoxFuture, Caller};
use crate::failure::Failure;
use crate::unblock::unblock;
use std::sync::Arc;
use tailcue_session::{Clearance, Launch, MonitorArgs, Prepared, Session, Task, hosting};

/// What a model is told of the user's no.
pub const NOT_APPROVED: &str =
    "The user did not approve this command, so nothing was started. Do not try it again unasked.";

/// A command that may start.
#[derive(Debug)]
pub struct Approved {
    /// What to start.
    pub launch: Launch,
    /// Anything more that the reply should tell the model.
    pub hints: Vec<String>,
}

/// Checks a command, and asks the user if the policy says to.
pub trait Approver: Sync {
    /// A no, in any form, is the `Err`.
    fn approve<'a>(&'a self, session: &'a Arc<Session>, args: MonitorArgs) -> BoxFuture<'a, Result<Approved, Failure>>;

    /// What the same rules and limits say of a monitor that another session has started.
    fn clearance(&self, session: &Arc<Session>, task: Task) -> BoxFuture<'_, Result<Clearance, Failure>>;
}

/// What a model is told of a command that nobody could be asked about. `reason` is why it needs approval.
pub fn not_asked(reason: &str) -> String {
    format!("This command needs the user's approval, and the user was not asked. {reason}\nNothing was started.")
}

/// Approves by the session's policy and [`Caller::ask`].
pub(crate) struct AskCaller<'a>(pub(crate) &'a dyn Caller);

impl Approver for AskCaller<'_> {
    fn approve<'a>(&'a self, session: &'a Arc<Session>, args: MonitorArgs) -> BoxFuture<'a, Result<Approved, Failure>> {
        let (session, AskCaller(caller)) = (Arc::clone(session), self);
        Box::pin(async move {
            let launch = match unblock(move || session.prepare(args)).await?? {
                Prepared::Ready(launch) => launch,
                Prepared::NeedsApproval(unapproved) => match caller.ask(unapproved.question()).await {
                    Answer::Yes => unapproved.approve(),
                    Answer::No => return Err(Failure::Refused(NOT_APPROVED.into())),
                    Answer::NotAsked => return Err(Failure::Refused(not_asked(unapproved.question().reason()))),
                },
            };
            Ok(Approved { launch: caller.before_start(launch), hints: Vec::new() })
        })
    }

    fn clearance(&self, session: &Arc<Session>, task: Task) -> BoxFuture<'_, Result<Clearance, Failure>> {
        let session = Arc::clone(session);
        let judge = move || {
            let workspace = hosting::workspace_of(&session, &task);
            hosting::clearance(&session, &task, &workspace, Default::default())
        };
        Box::pin(async { Ok(unblock(judge).await?) })
    }
}
