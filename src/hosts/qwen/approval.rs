//! Puts the question in the dialog of a `PreToolUse` hook, in place of Qwen Code's prompt for an MCP tool.
//!
//! That prompt leaves out the command, and its "always allow" covers every later one. A hook's dialog shows
//! our text, has no "always", and comes whatever the rules allow.

use super::{TOOL_PREFIX, limits};
use crate::hosts::agents::KIND_QUERY;
use crate::hosts::dialog::Size;
use crate::hosts::limits::{Ruling, Settings};
use crate::hosts::setup::Target;
use crate::hosts::{Host, INPUT_TOOL, NO_INPUT, TASK_TOOLS, hook, lineage};
use serde_json::{Value, json};
use std::path::Path;

/// Set in a hook's input when the user is asked about the call, or has chosen not to be.
pub const USER_IS_ASKED: &str = "tailcue_covered";

fn types_in_plan_mode(input: &Value) -> bool {
    hook::our_tool(input, TOOL_PREFIX) == Some(INPUT_TOOL) && input["permission_mode"] == "plan"
}

/// Skips the host's own prompt, but only once the server knows. It then refuses what the next hook did not ask about.
pub fn on_permission_request(input: &Value) -> Option<Value> {
    let tool = hook::our_tool(input, TOOL_PREFIX)?;
    if (tool != "monitor" && !TASK_TOOLS.contains(&tool)) || types_in_plan_mode(input) {
        return None;
    }
    hook::ask(input)?;
    Some(json!({"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}}}))
}

pub fn before_tool(mut input: Value) -> Option<Value> {
    if types_in_plan_mode(&input) {
        return Some(hook::permission("deny", NO_INPUT));
    }
    let is_monitor = hook::our_tool(&input, TOOL_PREFIX) == Some("monitor");
    if is_monitor && let Some(id) = input["agent_id"].as_str() {
        let kind = hook::ask(&json!({"hook_event_name": KIND_QUERY, "agent_id": id})).map(|reply| reply.value);
        // No definition is found for an id, so a subagent of no known kind asks.
        input["agent_type"] = kind.filter(Value::is_string).unwrap_or_else(|| id.into());
    }
    let ruling = if is_monitor { hook::ruling(Host::Qwen, &input, None) } else { None };
    let Some(Ruling::Ask(prompt)) = ruling else {
        // The server still has to learn which agent is calling.
        hook::ask(&input);
        return None;
    };
    input[USER_IS_ASKED] = true.into();
    let terminal = hook::ask(&input).and_then(|reply| serde_json::from_value(reply.value).ok());
    let allows_all = input["permission_mode"] == "yolo" || lineage::host_allows(&format!("{TOOL_PREFIX}monitor"));
    if allows_all && !prompt.each_time {
        return None;
    }
    Some(match prompt.text(Some(terminal.unwrap_or_else(Size::of_terminal).less(12, 18))) {
        Ok(question) => hook::permission("ask", &question),
        Err(refusal) => hook::permission("deny", &refusal.to_string()),
    })
}

/// Whether the settings let a call through with no prompt, as they do after an "always allow".
pub fn is_always_allowed(root: &Path) -> bool {
    let covers = |rule: &String| {
        let rule = rule.trim_end_matches('*');
        rule.starts_with("mcp__") && format!("{TOOL_PREFIX}monitor").starts_with(rule)
    };
    let allows = |layer: &Settings| layer.list("/permissions/allow").is_ok_and(|rules| rules.iter().any(covers));
    let layers = Target::of(Host::Qwen).ok().and_then(|target| limits::layers(&target, root).ok());
    layers.is_none_or(|layers| layers.iter().any(allows))
}
