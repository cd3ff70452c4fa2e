//! Calls a tool by name, and adds the pending events to what it says.

use crate::approver::AskCaller;
use crate::call::{Call, Output};
use crate::caller::Caller;
use crate::failure::Failure;
use crate::unblock::unblock;
use crate::{catalog, others, tasks};
use serde_json::Value;
use std::sync::Arc;
use tailcue_session::{Frame, Lease, Session, hosting};

/// A refusal may quote a long command or regex.
const MAX_REFUSAL_CHARS: usize = 4000;

/// The tools of one session.
#[derive(Clone)]
pub struct Tools {
    session: Arc<Session>,
}

/// A tool's result, for the model.
#[derive(Debug)]
#[must_use = "dropping a reply puts its events back"]
pub struct Reply {
    /// The result, with any events that were pending.
    pub text: String,
    /// Whether the call was refused. The text says why.
    pub is_error: bool,
    /// The events in the text. They come again unless this is confirmed.
    pub lease: Option<Lease>,
}

impl Reply {
    fn with_events(mut text: String, lease: Option<Lease>) -> Self {
        text.extend(lease.iter().flat_map(|lease| ["\n\n", lease.text()]));
        Reply { text, is_error: false, lease }
    }

    /// The text, for a caller that is sure to pass it on.
    pub fn confirm(self) -> String {
        if let Some(lease) = self.lease {
            lease.confirm();
        }
        self.text
    }
}

/// A call that has no result for the model.
#[derive(Debug, thiserror::Error)]
pub enum CallError {
    /// The name is not among the [`definitions`](crate::definitions).
    #[error("There is no tool named {0:?}.")]
    UnknownTool(String),
    /// The MCP server has a question for its client first. [`Tools`] never gives this.
    #[error("The call was deferred.")]
    Deferred(Value),
}

impl Tools {
    /// The tools that start and read `session`'s monitors.
    pub fn new(session: impl Into<Arc<Session>>) -> Self {
        Tools { session: session.into() }
    }

    /// The session, for waking an idle model.
    pub fn session(&self) -> &Arc<Session> {
        &self.session
    }

    /// What `task_list` says.
    pub fn task_list(&self) -> String {
        tasks::listing(&self.session, hosting::workspace(&self.session).root())
    }

    /// Calls a tool with a JSON object of arguments, and blocks until it is done.
    pub fn call(&self, name: &str, arguments: Value, caller: &dyn Caller) -> Result<Reply, CallError> {
        pollster::block_on(self.call_async(name, arguments, caller))
    }

    /// Like [`Tools::call`], under any executor. Dropping the future cancels the call:
    /// no event is lost, and a monitor that it has started is stopped.
    pub async fn call_async(&self, name: &str, arguments: Value, caller: &dyn Caller) -> Result<Reply, CallError> {
        dispatch(&Call { session: &self.session, caller, approver: &AskCaller(caller) }, name, arguments).await
    }
}

/// Calls the tool of this name.
pub async fn dispatch(call: &Call<'_>, name: &str, arguments: Value) -> Result<Reply, CallError> {
    let tool = catalog::find(name).ok_or_else(|| CallError::UnknownTool(name.into()))?;
    Ok(match (tool.call)(call, arguments).await {
        Ok(Output::Text(text)) => with_pending(call, text).await,
        Ok(Output::Started(text, monitor, _reservation)) => {
            let reply = with_pending(call, text).await;
            monitor.announce();
            reply
        }
        Ok(Output::Events(lease)) => Reply { text: lease.text().into(), is_error: false, lease: Some(lease) },
        Ok(Output::WithEvents(text, lease)) => Reply::with_events(text, lease),
        Err(Failure::Refused(message)) => {
            let message = tailcue_stream::cut(&message, MAX_REFUSAL_CHARS);
            Reply { is_error: true, ..with_pending(call, message).await }
        }
        Err(Failure::Deferred(request)) => return Err(CallError::Deferred(request)),
    })
}

async fn with_pending(call: &Call<'_>, mut text: String) -> Reply {
    if !hosting::knows_of_others(call.session) {
        let (session, project) = (Arc::clone(call.session), call.project());
        if let Ok(Some(line)) = unblock(move || others::introduction(&session, &project, Frame::Xml)).await {
            text = format!("{text}\n{line}");
        }
    }
    text += &others::postponed(call.session);
    let lease = call.events_after(&text).await;
    Reply::with_events(text, lease)
}
