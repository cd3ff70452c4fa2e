//! Calls a tool by name, and adds the pending events to what it says.

use super::call::{Failure, Output};
use super::caller::Caller;
use super::unblock::unblock;
use super::{catalog, tasks};
use crate::{Layout, Lease, Scope, Session};
use serde_json::Value;
use std::sync::Arc;
use tailcue_session::DELIVERY_CHARS;

/// Pending events ride on a result only if it leaves this much room for them.
pub(super) const LEAST_RIDE_CHARS: usize = 1000;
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
        self.lease.map(Lease::confirm);
        self.text
    }
}

/// A call that has no result for the model.
#[derive(Debug, thiserror::Error)]
pub enum CallError {
    /// The name is not among the [`definitions`](super::definitions).
    #[error("There is no tool named {0:?}.")]
    UnknownTool(String),
    /// The caller's own [`Failure::Deferred`].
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
        tasks::listing(&self.session)
    }

    /// Calls a tool with a JSON object of arguments, and blocks until it is done.
    pub fn call(&self, name: &str, arguments: Value, caller: &dyn Caller) -> Result<Reply, CallError> {
        pollster::block_on(self.call_async(name, arguments, caller))
    }

    /// Like [`Tools::call`], under any executor. Dropping the future cancels the call:
    /// no event is lost, and a monitor that it has started is stopped.
    pub async fn call_async(&self, name: &str, arguments: Value, caller: &dyn Caller) -> Result<Reply, CallError> {
        let tool = catalog::find(name).ok_or_else(|| CallError::UnknownTool(name.into()))?;
        Ok(match (tool.call)(&self.session, caller, arguments).await {
            Ok(Output::Text(text)) => self.with_pending(text, caller).await,
            Ok(Output::Started(text, monitor, _reservation)) => {
                let reply = self.with_pending(text, caller).await;
                monitor.announce();
                reply
            }
            Ok(Output::Events(lease)) => Reply { text: lease.text().into(), is_error: false, lease: Some(lease) },
            Ok(Output::WithEvents(text, lease)) => Reply::with_events(text, lease),
            Err(Failure::Refused(message)) => {
                let message = tailcue_stream::cut(&message, MAX_REFUSAL_CHARS);
                Reply { is_error: true, ..self.with_pending(message, caller).await }
            }
            Err(Failure::Deferred(request)) => return Err(CallError::Deferred(request)),
        })
    }

    async fn with_pending(&self, text: String, caller: &dyn Caller) -> Reply {
        let max_chars = DELIVERY_CHARS.saturating_sub(text.chars().count() + 2);
        let receiver = self.session.receiver(Scope::Agent(caller.agent()));
        let mut lease = None;
        if max_chars >= LEAST_RIDE_CHARS {
            lease = unblock(move || receiver.lease(Layout { max_chars, ..Layout::XML })).await.unwrap_or_default();
        }
        Reply::with_events(text, lease)
    }
}
