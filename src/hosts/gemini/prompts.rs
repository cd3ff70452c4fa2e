//! Follows which calls Gemini CLI really prompted for.
//!
//! After "allow for this session" it skips the prompt for every command, even when a hook demands one.
//! A notification comes only with a prompt that is shown, so a call without one was not approved.

use serde_json::{Value, json};

#[derive(Default)]
pub struct Prompts {
    /// The calls that a hook has announced, the oldest first, each with whether it was approved or prompted for.
    expected: Vec<(Value, bool)>,
    /// If the prompts stop, this is the command that "allow for this session" was the answer to.
    last_prompted: Option<Value>,
}

fn key(arguments: &Value) -> Value {
    json!([arguments["command"], arguments["directory"]])
}

impl Prompts {
    pub fn expect(&mut self, arguments: &Value, needs_prompt: bool) {
        self.expected.retain(|(earlier, _)| *earlier != key(arguments));
        self.expected.push((key(arguments), !needs_prompt));
    }

    pub fn shown(&mut self) {
        if let Some((call, shown)) = self.expected.iter_mut().find(|(_, shown)| !shown) {
            *shown = true;
            self.last_prompted = Some(call.clone());
        }
    }

    /// A call that was refused never arrives.
    pub fn end_turn(&mut self) {
        self.expected.clear();
    }

    /// Whether the call has come without the prompt that a hook demanded.
    pub fn was_skipped(&mut self, arguments: &Value) -> bool {
        let Some(at) = self.expected.iter().position(|(call, _)| *call == key(arguments)) else { return false };
        let (call, shown) = self.expected.remove(at);
        !shown && self.last_prompted != Some(call)
    }
}
