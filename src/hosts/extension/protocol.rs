//! What the JavaScript extensions tell their server, through `tailcue hook`.
//!
//! An installed extension is a copy, and an upgrade replaces only the binary. So a message or a reply's field that
//! any release has used must keep its meaning. `tests/e2e/extensions.rs` holds them.

use crate::hosts::delivery::Signal;
use crate::hosts::dispatch::{Dispatcher, Hook, HookEvent};
use crate::hosts::lineage;
use serde::Deserialize;
use serde_json::{Value, json};
use tailcue::Agent;
use tailcue_session::{Hangup, HookAnswer};

#[derive(Deserialize)]
pub struct Message {
    /// The server's process id. One host process can have several servers.
    server: u32,
    /// The agent that it is about: a chat in OpenCode, a subagent elsewhere. `None` for the main agent.
    #[serde(alias = "subagent")]
    pub session: Option<String>,
    #[serde(flatten)]
    pub kind: MessageKind,
}

/// A `serial` is the number of a push.
#[derive(Deserialize)]
#[serde(tag = "is", rename_all = "lowercase")]
pub enum MessageKind {
    /// The extension has started. The reply says whether the host has no user.
    Opened {
        conversation: Option<String>,
    },
    /// Blocks until there is something to push.
    Wait,
    /// A push has joined the conversation.
    Read {
        serial: u64,
    },
    /// The host could not take a push just then.
    Deferred {
        serial: u64,
    },
    /// The model is about to be sent a request, and the reply goes with it. `typed` says that the user spoke.
    Step {
        typed: bool,
    },
    /// A headless run is about to end. Blocks while its monitors are worth waiting for.
    Finishing {
        stop_hook_active: Option<bool>,
    },
    /// The turn is over. The reply may hold a line for the user.
    Idle,
    Compacted,
    /// What only OpenCode reports.
    #[serde(untagged)]
    Chat(crate::hosts::opencode::ChatEvent),
}

impl Message {
    /// `None` if it is for another server, or is no message.
    pub fn decode(input: &Value) -> Option<Self> {
        Message::deserialize(input).ok().filter(|message| message.server == lineage::server_pid())
    }

    /// What it means in any host. Waiting for a push is left to the adapter, which has the route.
    pub fn dispatch(self, dispatcher: &Dispatcher, unattended: bool, hangup: &Hangup) -> HookAnswer {
        let agent = Agent::from(self.session.unwrap_or_default());
        let dispatch = |event, conversation| {
            let hook = Hook { event, name: "Step", agent: agent.clone(), conversation, notes: Vec::new() };
            dispatcher.dispatch(hook, hangup)
        };
        match &self.kind {
            MessageKind::Opened { conversation } => {
                if conversation.is_some() {
                    dispatch(HookEvent::Idle, conversation.as_deref());
                }
                return json!({"unattended": unattended}).into();
            }
            MessageKind::Step { typed } => return dispatch(HookEvent::BeforeRequest { is_typed: *typed }, None),
            MessageKind::Finishing { stop_hook_active } => {
                return dispatch(HookEvent::Finishing { is_first_try: *stop_hook_active == Some(false) }, None);
            }
            MessageKind::Idle => return dispatch(HookEvent::TurnEnded, None),
            MessageKind::Compacted => return dispatch(HookEvent::Compacted, None),
            MessageKind::Read { serial } => dispatcher.driver.signal(&agent, Signal::Read(*serial)),
            MessageKind::Deferred { serial } => dispatcher.driver.signal(&agent, Signal::Deferred(*serial)),
            MessageKind::Wait | MessageKind::Chat(_) => {}
        }
        HookAnswer::default()
    }
}
