//! Hands events to a host's hook.

use crate::Delivery;
use serde_json::Value;
use std::sync::atomic::AtomicBool;

/// Answers hooks on a session's behalf. It is given no way to start or approve a command.
pub trait Collector: Send + Sync {
    /// Takes a hook's input; `None` says that it is for another session. It may block, in a wait
    /// that `gone` cancels when the hook hangs up.
    fn collect(&self, input: &Value, gone: &AtomicBool) -> Option<Collected>;
}

/// A [`Collector`]'s answer.
#[derive(Debug, Default)]
pub struct Collected {
    /// What the hook is sent. Null for nothing.
    pub reply: Value,
    /// The delivery in it, which is put back if the hook does not confirm that it arrived.
    pub delivery: Option<Delivery>,
}

impl Collected {
    /// `delivery`, if there is one, in the reply that `wrap` makes of its text.
    pub fn of(delivery: Option<Delivery>, wrap: impl FnOnce(&str) -> Value) -> Self {
        Collected { reply: delivery.as_ref().map_or(Value::Null, |delivery| wrap(&delivery.text)), delivery }
    }
}
