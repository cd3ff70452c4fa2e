//! Spares a read-only command the host's prompt, in a way that fails closed.
//!
//! A hook cannot lift a prompt, but it can change a call's arguments before the policy rules see them.
//! Ours marks a `monitor` call that needs no approval, and a rule allows marked calls. The server takes
//! the mark to mean that nobody was asked, so one that the model wrote itself gains it nothing.
//! With no hook there is no mark, and the host prompts.

use super::{TOOL_PREFIX, limits, policies};
use crate::hosts::agents::KIND_QUERY;
use crate::hosts::dialog::Size;
use crate::hosts::limits::{Ruling, Sources};
use crate::hosts::setup::Target;
use crate::hosts::{Host, INPUT_TOOL, TASK_TOOLS, hook, lineage};
use serde_json::{Map, Value, json};
use tailcue_policy::Workspace;

pub const MARK: &str = "needs_no_approval";
/// In a hook's input, whether the call must be prompted for.
pub const NEEDS_PROMPT: &str = "tailcue_needs_prompt";

/// Plan mode keeps its own verdict on `monitor` and on typing, since a command that the user allowed may write.
pub fn rules() -> String {
    let task_tools = Value::from_iter(TASK_TOOLS.into_iter().filter(|tool| *tool != INPUT_TOOL));
    format!(
        r#"
[[rule]]
mcpName = "tailcue"
toolName = {task_tools}
decision = "allow"
priority = 1

[[rule]]
mcpName = "tailcue"
toolName = "{INPUT_TOOL}"
modes = ["default", "autoEdit", "yolo"]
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

/// The reply to the hook that precedes a `monitor` call.
pub fn before_monitor(mut input: Value) -> Option<Value> {
    let given = input["tool_input"].as_object()?.clone();
    let mut arguments = given.clone();
    let mut reply = json!({});
    if let Some(kinds) = hook::ask(&json!({"hook_event_name": KIND_QUERY})).filter(|kinds| !kinds.value.is_null()) {
        input["agent_type"] = kinds.value.clone();
    }
    if let Ruling::Ask(prompt) = hook::ruling(Host::Gemini, &input, None)? {
        arguments.remove(MARK);
        let needs_prompt = prompt.each_time || !lineage::host_allows(&format!("{TOOL_PREFIX}monitor"));
        input[NEEDS_PROMPT] = needs_prompt.into();
        // The server answers with the terminal's size, and with nothing if there is no UI to prompt in.
        let terminal = hook::ask(&input).and_then(|reply| serde_json::from_value::<Size>(reply.value).ok());
        if needs_prompt && let Some(terminal) = terminal {
            reply = match prompt.text(Some(terminal.less(8, 18))) {
                Err(refusal) => return Some(json!({"decision": "deny", "reason": refusal.to_string()})),
                // Only "ask" puts the text in the dialog. But it would override a rule that denies the call.
                Ok(question) if is_denied(&input) == Some(false) => {
                    json!({"decision": "ask", "systemMessage": question})
                }
                Ok(question) => json!({"systemMessage": question}),
            };
        }
    } else {
        // The server allows or refuses it, so there is nothing to ask.
        arguments.insert(MARK.into(), true.into());
    }
    if given != arguments {
        reply["hookSpecificOutput"] = json!({"hookEventName": "BeforeTool", "tool_input": arguments});
    }
    Some(reply)
}

/// Whether a rule of the user's may deny this call. `None` if the rules cannot be read.
fn is_denied(input: &Value) -> Option<bool> {
    let target = Target::of(Host::Gemini).ok()?;
    let workspace = Workspace::new(vec![input["cwd"].as_str()?.into()]).ok()?;
    let sources =
        Sources { target: &target, workspace: &workspace, arguments: lineage::host_arguments(), meta: &Map::new() };
    let rules =
        policies::rules_for(&format!("{TOOL_PREFIX}monitor"), &sources, &limits::layers(&sources).ok()?).ok()?;
    // This is the text that the host matches a rule against.
    let mut pairs: Vec<String> =
        input["tool_input"].as_object()?.iter().map(|(name, value)| format!("\0{}:{value}\0", json!(name))).collect();
    pairs.sort();
    let text = format!("{{{}}}", pairs.join(","));
    let may_match = |pattern: &str| regex::Regex::new(pattern).ok().is_none_or(|regex| regex.is_match(&text));
    Some(rules.iter().any(|rule| rule.decision == "deny" && rule.args_pattern.as_deref().is_none_or(may_match)))
}
