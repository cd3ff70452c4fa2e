//! Asks through Claude Code's own permission prompt where a program or an editor drives it.
//!
//! Such a front end may decline the server's question unseen, but it must answer a permission prompt. So the hook
//! before the call asks for one, and the server, which then gets that call only after a yes, does not ask again.

use crate::hosts::announced::AnnouncedCalls;
use crate::hosts::limits::Ruling;
use crate::hosts::{Host, hook, lineage};
use serde_json::Value;
use std::sync::Arc;
use tailcue_session::HookAnswer;

/// In a hook's input: the question about its call.
const QUESTION: &str = "tailcue_question";

/// Whether a program streams prompts in, in place of a person at a terminal.
pub fn is_driven() -> bool {
    lineage::flag_values(lineage::host_arguments(), &["--input-format"]).contains(&"stream-json")
}

fn shows_permission_prompts() -> bool {
    lineage::host_has_flag(&["--permission-prompt-tool"])
}

/// The hook's part: adds the question to its input, if the call is to `monitor` and needs one.
pub fn add_question(input: &mut Value) {
    let is_monitor = hook::event(input) == "PreToolUse" && hook::our_tool(input, super::TOOL_PREFIX) == Some("monitor");
    if is_monitor
        && shows_permission_prompts()
        && let Some(Ruling::Ask(prompt)) = hook::ruling(Host::Claude, input, super::project(input))
    {
        input[QUESTION] = prompt.text(None).unwrap_or_default().into();
    }
}

/// The server's part: the reply that makes the host prompt, if the hook's input has a question.
/// The call is added to `asked` only once the hook has printed that reply.
pub fn ask(input: &Value, asked: &Arc<AnnouncedCalls>) -> Option<HookAnswer> {
    let question = input[QUESTION].as_str().filter(|_| shows_permission_prompts())?;
    let reply = hook::permission("ask", question);
    let (asked, input) = (Arc::clone(asked), input.clone());
    Some(HookAnswer { reply, on_passed: Some(Box::new(move || asked.add(&input))) })
}
