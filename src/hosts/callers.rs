//! Tells a subagent's tool call from its parent's, where both come down one MCP connection.
//!
//! The call does not say who made it, but the hook that fires just before it does.

use super::{Call, hook};
use serde_json::Value;
use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};
use tailcue::Agent;

/// A call that the user declined never arrives, so old notes must give way.
const MAX_EXPECTED: usize = 32;

#[derive(Default)]
pub struct Callers(Mutex<VecDeque<Expected>>);

struct Expected {
    id: Value,
    tool: String,
    arguments: Value,
    agent: Agent,
}

impl Callers {
    /// Takes the input of the hook that precedes a tool call.
    pub fn expect(&self, input: &Value) {
        let tool = input["tool_name"].as_str().unwrap_or_default().into();
        let mut expected = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        expected.truncate(MAX_EXPECTED - 1);
        let id = input["tool_use_id"].clone();
        expected.push_front(Expected { id, tool, arguments: input["tool_input"].clone(), agent: hook::agent(input) });
    }

    /// The agent that made the call with this id. The note stays, since a call that asks the user comes twice.
    pub fn by_id(&self, id: &str) -> Option<Agent> {
        let expected = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        expected.iter().find(|note| note.id == id).map(|note| note.agent.clone())
    }

    /// The agent that made `call`, if there is a note of it.
    pub fn claim(&self, call: &Call<'_>) -> Option<Agent> {
        let mut expected = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let same =
            |note: &Expected| note.tool.ends_with(call.tool) && note.arguments.as_object() == Some(call.arguments);
        expected.iter().position(same).and_then(|at| expected.remove(at)).map(|note| note.agent)
    }
}
