//! Tells from a hook's input that the agent has just edited a file, so that older events can say that they are older.

use super::delivery::Driver;
use serde_json::Value;
use std::time::Duration;
use tailcue::Agent;

/// In what a hook sends its server: how many milliseconds ago the agent edited a file.
pub const EDIT_AGE: &str = "tailcue_edit_age_ms";
/// Goes with an edit's result, since a push that the host has queued cannot be changed.
const QUEUED_ARE_OLDER: &str = "tailcue: the monitor events that follow this result came before your last edit.";
/// The hosts' tools that edit files, in lower case.
const EDIT_TOOLS: [&str; 11] = [
    "edit",
    "multiedit",
    "notebookedit",
    "write",
    "write_file",
    "replace",
    "apply_patch",
    "patch",
    "create",
    "edit_file",
    "notebook_edit",
];

/// How long ago the last edit was among the tool calls that a hook fires after.
pub fn age(input: &Value) -> Option<Duration> {
    if matches!(input["hook_event_name"].as_str(), Some("PreToolUse" | "BeforeTool" | "PermissionRequest")) {
        return None;
    }
    let batch = input["tool_calls"].as_array().into_iter().flatten();
    batch.chain([input]).filter(|call| is_edit(call)).map(|call| file_age(call).unwrap_or_default()).min()
}

fn is_edit(call: &Value) -> bool {
    call["tool_name"].as_str().is_some_and(|name| EDIT_TOOLS.contains(&name.to_lowercase().as_str()))
}

/// A slow tool may have followed the edit in its batch, so the file's own time is better than the hook's.
fn file_age(call: &Value) -> Option<Duration> {
    let file = std::fs::metadata(call["tool_input"]["file_path"].as_str()?).ok()?;
    file.modified().ok()?.elapsed().ok()
}

/// What to tell the model if this hook follows an edit, and events are queued in the host.
pub fn remark(input: &Value, driver: &Driver, agent: &Agent) -> Option<String> {
    (input.get(EDIT_AGE).is_some() && driver.has_queued_events(agent)).then(|| QUEUED_ARE_OLDER.into())
}
