//! What hooks have in common: finding their server, and the replies that most hosts share.
//!
//! A hook only carries its input to the server, whose adapter decides. Any failure is silence.

use super::limits::{self, Ruling};
use super::{Host, lineage};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use tailcue::{Frame, Layout, Scope, Session, Store};
use tailcue_session::{Collected, Owner};

/// For text that a host escapes `<` in.
pub const PLAIN: Layout = Layout { frame: Frame::Plain, max_chars: tailcue_session::DELIVERY_CHARS };

/// What a hook prints, and its exit status.
#[derive(Debug, Default)]
pub struct HookReply {
    pub stdout: String,
    pub stderr: String,
    pub status: u8,
}

impl From<Option<Value>> for HookReply {
    fn from(reply: Option<Value>) -> Self {
        let stdout = reply.filter(|reply| !reply.is_null()).map(|reply| format!("{reply}\n")).unwrap_or_default();
        HookReply { stdout, ..Default::default() }
    }
}

/// Asks the servers that this hook's host started. `None` if no server took it up.
pub fn forward(input: &Value) -> Option<Value> {
    replies(input).next()
}

/// The reply of each such server that takes it up. A server is asked only when its reply is wanted.
pub fn replies(input: &Value) -> impl Iterator<Item = Value> {
    let mut owners = Owner::all(&Store::from_env());
    let group = (!owners.is_empty()).then(lineage::host_pid).flatten().map(|pid| pid.to_string());
    owners.retain(|owner| group.as_ref().is_some_and(|group| owner.is_in_group(group)));
    let input = slimmed(input);
    owners.into_iter().filter_map(move |owner| owner.collect(&input).ok().flatten())
}

/// A tool's whole response can be megabytes, and no adapter reads it.
fn slimmed(input: &Value) -> Value {
    let fields = input.as_object().into_iter().flatten();
    let is_bulk =
        |name: &str| matches!(name, "tool_response" | "tool_calls" | "last_assistant_message" | "prompt_response");
    let ours = input["tool_name"].as_str().is_some_and(|name| name.contains("tailcue"));
    let wanted = fields.filter(|(name, _)| !is_bulk(name) && (ours || *name != "tool_input"));
    wanted.map(|(name, value)| (name.clone(), value.clone())).collect()
}

pub fn event(input: &Value) -> &str {
    input["hook_event_name"].as_str().unwrap_or_default()
}

/// The subagent that a hook fired in. Empty for the main agent.
pub fn agent(input: &Value) -> String {
    input["agent_id"].as_str().unwrap_or_default().into()
}

/// Adds what is pending to the model's next request.
pub fn add_context(session: &Session, scope: &Scope, layout: Layout, event: &str) -> Collected {
    Collected::of(
        session.take(scope, layout),
        |text| json!({"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}),
    )
}

/// The server's verdict on the call to `monitor` in a hook's input. `None` if the call cannot be read.
/// The project is the hook's working directory, unless it is given.
pub fn ruling(host: Host, input: &Value, project: Option<PathBuf>) -> Option<Ruling> {
    let arguments = &input["tool_input"];
    let directory = arguments["directory"].as_str().filter(|directory| !directory.is_empty()).map(Path::new);
    let project = project.unwrap_or_else(|| input["cwd"].as_str().unwrap_or(".").into());
    Some(limits::ruling(Some(host), vec![project], arguments["command"].as_str()?, directory))
}
