//! One call of a tool, and what the tool gives back.

use crate::approver::Approver;
use crate::caller::Caller;
use crate::failure::Failure;
use crate::unblock::unblock;
use std::sync::Arc;
use std::time::Duration;
use tailcue_session::{DELIVERY_CHARS, Layout, Lease, Monitor, Reservation, Routing, Scope, Session, UnknownTask};

/// Pending events ride on a result only if it leaves this much room for them.
const LEAST_RIDE_CHARS: usize = 1000;

/// All that a tool gets besides its arguments.
pub struct Call<'a> {
    /// Whose monitors it is about.
    pub session: &'a Arc<Session>,
    /// Who makes it.
    pub caller: &'a dyn Caller,
    /// Who says whether a command may start.
    pub approver: &'a dyn Approver,
}

impl Call<'_> {
    /// One of the session's monitors.
    pub(crate) async fn monitor(&self, name: &str) -> Result<Monitor, UnknownTask> {
        self.or_other_session(name, self.session.monitor(name)).await
    }

    /// A monitor that the caller may control.
    pub(crate) async fn own_monitor(&self, name: &str) -> Result<Monitor, UnknownTask> {
        self.or_other_session(name, Routing::of(self.session).monitor_of(&self.caller.agent(), name)).await
    }

    /// Says so if a monitor was not `found` because it is another session's.
    async fn or_other_session(&self, name: &str, found: Result<Monitor, UnknownTask>) -> Result<Monitor, UnknownTask> {
        if matches!(found, Err(UnknownTask::Missing(_)))
            && let Ok(Some(task)) = self.other(name).await
        {
            return Err(UnknownTask::OtherSession(task.task_id));
        }
        found
    }

    /// Keeps the caller's events from being pushed, while the call waits for them.
    pub(crate) fn reserve(&self) -> Reservation {
        Routing::of(self.session).reserve(&self.caller.agent())
    }

    /// `wanted`, or as much of it as the caller allows.
    pub(crate) fn allowed_wait(&self, wanted: Duration) -> Duration {
        // The host's clock started before ours, and the reply has yet to travel.
        self.caller.call_timeout().map_or(wanted, |limit| wanted.min(limit - limit / 20))
    }

    /// The caller's pending events, as far as they fit after `text`.
    pub(crate) async fn events_after(&self, text: &str) -> Option<Lease> {
        let max_chars = DELIVERY_CHARS.saturating_sub(text.chars().count() + 2);
        if max_chars < LEAST_RIDE_CHARS {
            return None;
        }
        let receiver = self.session.receiver(Scope::Agent(self.caller.agent()));
        unblock(move || receiver.lease(Layout { max_chars, ..Layout::XML })).await.ok()?
    }
}

pub(crate) fn unknown(error: UnknownTask) -> Failure {
    Failure::Refused(format!("{error} task_list shows this session's monitors."))
}

/// What a tool has to say.
pub(super) enum Output {
    /// Pending events may ride on it.
    Text(String),
    /// The same, from a call that has started a monitor.
    /// The reservation keeps what the call has waited for from going out by another route.
    Started(String, Unannounced, Option<Reservation>),
    /// The pending events themselves.
    Events(Lease),
    /// A text, and the only events that may ride on it.
    WithEvents(String, Option<Lease>),
}

/// A monitor that the model has not been told of. If its call is dropped nobody would know of it, so it is stopped.
pub(super) struct Unannounced(Option<Monitor>);

impl Unannounced {
    pub fn new(monitor: Monitor) -> Self {
        Unannounced(Some(monitor))
    }

    pub fn announce(mut self) {
        self.0 = None;
    }
}

impl Drop for Unannounced {
    fn drop(&mut self) {
        if let Some(monitor) = &self.0 {
            monitor.request_stop();
        }
    }
}
