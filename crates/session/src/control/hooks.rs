//! Answers a host's hooks.

use crate::{Lease, Receiver, Woken};
use serde_json::Value;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

/// Answers hooks on a session's behalf. It is given no way to start or approve a command.
pub trait HookHandler: Send + Sync {
    /// Takes a hook's input; `None` says that it is for another session. It may block, for as long as the hook waits.
    fn answer(&self, input: &Value, hangup: &Hangup) -> Option<HookAnswer>;

    /// An earlier session of the same host has monitors to be taken over.
    fn take_over(&self);

    /// What `doctor` says about this session, a line each.
    fn diagnose(&self) -> Vec<String>;
}

/// Tells whether a hook has gone away. When it does, the session reports a change, so that waits look again.
#[derive(Debug, Default)]
pub struct Hangup(AtomicBool);

impl Hangup {
    /// Whether the hook has gone.
    pub fn has_happened(&self) -> bool {
        self.0.load(Ordering::Acquire)
    }

    /// Like [`Receiver::wait`], but ends early if the hook goes away.
    pub fn wait(&self, receiver: &Receiver, timeout: Option<Duration>) -> Woken {
        receiver.wait_unless(timeout, || self.has_happened())
    }

    pub(crate) fn signal(&self) {
        self.0.store(true, Ordering::Release);
    }
}

/// A [`HookHandler`]'s answer.
#[derive(Default)]
pub struct HookAnswer {
    /// What the hook is sent. Null for nothing.
    pub reply: Value,
    /// Called once the hook has passed the reply on to its host. If the hook never does, this is dropped.
    pub on_passed: Option<Box<dyn FnOnce() + Send>>,
}

impl HookAnswer {
    /// A reply that carries the text of `lease`, if there is one.
    pub fn carrying(reply: Value, lease: Option<Lease>) -> Self {
        let confirm = |lease: Lease| Box::new(move || drop(lease.confirm())) as Box<dyn FnOnce() + Send>;
        HookAnswer { reply, on_passed: lease.map(confirm) }
    }
}

impl From<Value> for HookAnswer {
    fn from(reply: Value) -> Self {
        HookAnswer { reply, on_passed: None }
    }
}
