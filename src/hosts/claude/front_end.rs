//! Asks through Claude Code's own permission prompt where a program or an editor drives it.
//!
//! Such a front end may decline the server's question unseen, but it must answer a permission prompt. So the hook
//! before the call asks for one, and the server, which then gets that call only after a yes, does not ask again.

use crate::hosts::limits::Ruling;
use crate::hosts::{Call, Host, hook, lineage};
use serde_json::{Value, json};
use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};
use tailcue_session::Answer;

/// In a hook's input: the question about its call.
const QUESTION: &str = "tailcue_question";
/// A call that the user declined never arrives, so old notes must give way.
const MAX_ASKED: usize = 32;

/// Whether a program streams prompts in, in place of a person at a terminal.
pub fn is_driven() -> bool {
    lineage::flag_values(lineage::host_arguments(), &["--input-format"]).contains(&"stream-json")
}

fn shows_permission_prompts() -> bool {
    lineage::host_has_flag(&["--permission-prompt-tool"])
}

/// The hook's part: adds the question to its input, if the call is to `monitor` and needs one.
pub fn add_question(input: &mut Value) {
    let is_monitor = hook::event(input) == "PreToolUse" && super::our_tool(input) == Some("monitor");
    if is_monitor
        && shows_permission_prompts()
        && let Some(Ruling::Ask(prompt)) = hook::ruling(Host::Claude, input, super::project(input))
    {
        input[QUESTION] = prompt.text(None).unwrap_or_default().into();
    }
}

/// The calls that the host was told to prompt for, each by its id and with its arguments.
#[derive(Default)]
pub struct Prompted(Arc<Mutex<VecDeque<(Value, Value)>>>);

impl Prompted {
    /// The reply that makes the host prompt, if the hook's input has a question. It counts once the hook has printed it.
    pub fn ask(&self, input: &Value) -> Option<Answer> {
        let question = input[QUESTION].as_str().filter(|_| shows_permission_prompts())?;
        let reply = json!({"hookSpecificOutput": {
            "hookEventName": "PreToolUse", "permissionDecision": "ask", "permissionDecisionReason": question,
        }});
        let (calls, call) = (Arc::clone(&self.0), (input["tool_use_id"].clone(), input["tool_input"].clone()));
        let note = move || {
            let mut calls = calls.lock().unwrap_or_else(PoisonError::into_inner);
            calls.truncate(MAX_ASKED - 1);
            calls.push_front(call);
        };
        Some(Answer { reply, on_passed: Some(Box::new(note)) })
    }

    /// Whether the user has said yes to this very call. The note stays, since a call that asks for roots comes twice.
    pub fn covers(&self, id: &str, call: &Call<'_>) -> bool {
        let calls = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        calls.iter().any(|(asked, arguments)| asked == id && arguments.as_object() == Some(call.arguments))
    }
}
