//! What a tool gives back.

use crate::{Lease, Monitor};
use serde_json::Value;
use std::pin::Pin;
use tailcue_session::Reservation;

/// The future of a [`Caller`](super::Caller)'s methods. Make one with `Box::pin(async move { .. })`.
pub type BoxFuture<'a, T> = Pin<Box<dyn Future<Output = T> + Send + 'a>>;

/// Why a tool did nothing.
#[derive(Debug)]
pub enum Failure {
    /// The message is for the model.
    Refused(String),
    /// The caller has to find something out and then call again. It gets this value back, and the model nothing.
    Deferred(Value),
}

impl From<String> for Failure {
    fn from(message: String) -> Self {
        Failure::Refused(message)
    }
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
        self.0.iter().for_each(Monitor::request_stop);
    }
}
