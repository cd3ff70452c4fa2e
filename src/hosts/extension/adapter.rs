//! Answers the extension. Each of the host's sessions has a server of its own.

use super::{Message, MessageKind};
use crate::hosts::delivery::{Confirmation, Driver, Profile, Route};
use crate::hosts::dispatch::Dispatcher;
use crate::hosts::{Adapter, CallOrigin, CallRefusal, McpCall};
use serde_json::{Value, json};
use std::sync::Arc;
use std::time::Duration;
use tailcue::{Layout, Session};
use tailcue_session::{Hangup, HookAnswer};

/// The host reports the end of every run, even an interrupted one, and queues a push that comes during a long step.
static PROFILE: Profile = Profile::new(Duration::from_secs(60), &[&EXTENSION]);

static EXTENSION: Route =
    Route { confirmation: Confirmation::Receipt(Duration::from_secs(600)), ..Route::new("the extension", Layout::XML) };

pub struct ExtensionAdapter {
    installed: bool,
    /// The host has no user, though it tells its extension that it has.
    unattended: bool,
    dispatcher: Dispatcher,
}

impl ExtensionAdapter {
    pub fn new(session: &Arc<Session>, installed: bool, unattended: bool) -> Self {
        ExtensionAdapter { installed, unattended, dispatcher: Dispatcher::new(&PROFILE, session) }
    }

    fn next_push(&self, hangup: &Hangup) -> Option<HookAnswer> {
        let push = self.driver().next_push(&EXTENSION, hangup)?;
        let reply = json!({"text": push.text, "serial": push.number});
        Some(push.by_hook(reply))
    }
}

impl Adapter for ExtensionAdapter {
    fn driver(&self) -> &Driver {
        &self.dispatcher.driver
    }

    fn can_wake(&self) -> bool {
        self.installed
    }

    fn is_unattended(&self) -> bool {
        self.unattended
    }

    fn caller(&self, call: &mut McpCall<'_>) -> Result<CallOrigin, CallRefusal> {
        let agent = call.meta.get("tailcue/subagent").and_then(Value::as_str).unwrap_or_default().into();
        Ok(CallOrigin { agent, ..Default::default() })
    }

    fn answer(&self, input: &Value, hangup: &Hangup) -> Option<HookAnswer> {
        let message = Message::decode(input)?;
        Some(match message.kind {
            MessageKind::Wait => self.next_push(hangup).unwrap_or_default(),
            _ => message.dispatch(&self.dispatcher, self.unattended, hangup),
        })
    }
}
