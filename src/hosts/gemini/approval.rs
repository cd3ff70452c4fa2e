//! Spares a read-only command the host's prompt, in a way that fails closed.
//!
//! A hook cannot lift a prompt, but it can change a call's arguments before the policy rules see them.
//! Ours marks a `monitor` call that needs no approval, and a rule allows marked calls. The server takes
//! the mark to mean that nobody was asked, so one that the model wrote itself gains it nothing.
//! With no hook there is no mark, and the host prompts.

use crate::hosts::{TASK_TOOLS, hook};
use crate::visible::visible;
use serde_json::{Value, json};
use std::path::Path;

pub const MARK: &str = "needs_no_approval";
/// The prompt has one line for the command, and cuts it to the terminal's width.
const SHOWN_CHARS: usize = 40;

/// Plan mode keeps its own verdict on `monitor`, since a command that the user allowed may write.
pub fn rules() -> String {
    let task_tools = json!(TASK_TOOLS);
    format!(
        r#"
[[rule]]
mcpName = "tailcue"
toolName = {task_tools}
decision = "allow"
priority = 1

# tailcue refuses a call with this argument if its command needs approval.
[[rule]]
mcpName = "tailcue"
toolName = "monitor"
argsPattern = '\x00"{MARK}":true\x00'
modes = ["default", "autoEdit", "yolo"]
decision = "allow"
priority = 1
"#
    )
}

/// The reply to the hook that precedes a `monitor` call. It makes no decision, which would override the user's rules.
pub fn before_monitor(input: &Value) -> Option<Value> {
    let given = &input["tool_input"];
    let mut arguments = given.as_object()?.clone();
    let mut reply = json!({});
    if hook::needs_no_approval("monitor", given, Path::new(input["cwd"].as_str()?)) {
        arguments.insert(MARK.into(), true.into());
    } else {
        arguments.remove(MARK);
        let command = given["command"].as_str().unwrap_or_default();
        let shown = visible(command);
        if shown != command || shown.chars().count() > SHOWN_CHARS {
            reply["systemMessage"] = format!("The command to monitor, in full:\n    {shown}").into();
        }
    }
    if given.as_object() != Some(&arguments) {
        reply["hookSpecificOutput"] = json!({"hookEventName": "BeforeTool", "tool_input": arguments});
    }
    Some(reply)
}
