//! The tool calls that hooks have announced.
//!
//! A call does not say which agent made it, or whether the user was asked. The hook that fires just before it does.

use super::{McpCall, hook};
use parking_lot::Mutex;
use serde_json::Value;
use std::collections::VecDeque;
use tailcue::Agent;

/// A call that the user declined never arrives, so the oldest are dropped.
const MAX_CALLS: usize = 32;

#[derive(Default)]
pub struct AnnouncedCalls(Mutex<VecDeque<Announced>>);

#[derive(Clone, Default)]
pub struct Announced {
    id: Value,
    tool: String,
    arguments: Value,
    pub agent: Agent,
    pub kind: Option<Value>,
}

impl Announced {
    pub fn matches(&self, call: &McpCall<'_>) -> bool {
        self.tool.ends_with(call.tool) && self.arguments.as_object() == Some(call.arguments)
    }
}

impl AnnouncedCalls {
    /// Takes the input of the hook that precedes a tool call.
    pub fn add(&self, input: &Value) {
        let mut calls = self.0.lock();
        calls.truncate(MAX_CALLS - 1);
        calls.push_front(Announced {
            id: input["tool_use_id"].clone(),
            tool: input["tool_name"].as_str().unwrap_or_default().into(),
            arguments: input["tool_input"].clone(),
            agent: hook::agent(input),
            kind: input.get("agent_type").cloned(),
        });
    }

    /// The call with this id. It stays in the list, since a call that needs an answer from the client comes twice.
    pub fn get(&self, id: &str) -> Option<Announced> {
        self.0.lock().iter().find(|announced| announced.id == id).cloned()
    }

    /// Removes the latest call with the same tool and arguments.
    pub fn take(&self, call: &McpCall<'_>) -> Option<Announced> {
        let mut calls = self.0.lock();
        let at = calls.iter().position(|announced| announced.matches(call))?;
        calls.remove(at)
    }
}
