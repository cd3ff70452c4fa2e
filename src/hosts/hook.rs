//! What hooks have in common: finding their server, and the replies that most hosts share.
//!
//! A hook only carries its input to the server, whose adapter decides. If anything fails, it prints nothing.

use super::limits::{self, Ruling};
use super::reminders::Reminder;
use super::{Host, edits, lineage};
use serde_json::{Value, json};
use std::io::{self, Write};
use std::path::PathBuf;
use tailcue::{Agent, Store};
use tailcue_session::{Owner, ServerReply};
use tailcue_tools as tools;

/// Fields of a hook's input that can hold megabytes, and that no adapter reads.
const BULKY_FIELDS: [&str; 5] =
    ["tool_response", "tool_calls", "last_assistant_message", "prompt_response", "compact_summary"];

/// What a hook prints.
#[derive(Default)]
pub struct HookReply {
    pub text: String,
    /// The server's reply, to be confirmed once the text is printed.
    pub source: Option<ServerReply>,
    /// Likewise the reminder in the text, where no server replied.
    pub reminder: Option<Reminder>,
}

impl From<Option<Value>> for HookReply {
    fn from(reply: Option<Value>) -> Self {
        match reply {
            None | Some(Value::Null) => HookReply::default(),
            Some(reply) => HookReply { text: format!("{reply}\n"), ..Default::default() },
        }
    }
}

impl HookReply {
    /// Prints it, and only then tells the server that its events have been passed on.
    pub fn print(self) -> io::Result<()> {
        let mut out = io::stdout();
        out.write_all(self.text.as_bytes())?;
        out.flush()?;
        if !self.text.is_empty() && is_stdout_discarded() {
            return Ok(());
        }
        if let Some(source) = self.source {
            source.confirm();
        }
        if let Some(reminder) = self.reminder {
            reminder.confirm();
        }
        Ok(())
    }
}

/// Rust opens the null device in place of a stdout that was closed, and writing to that succeeds.
fn is_stdout_discarded() -> bool {
    cfg!(unix) && same_file::Handle::stdout().ok() == same_file::Handle::from_path("/dev/null").ok()
}

/// What a hook prints: its server's reply, or with no server, which of the conversation's monitors have ended.
pub fn reply(input: &Value) -> HookReply {
    if let Some(mut source) = ask(input) {
        let printed = HookReply::from(Some(source.value.take()));
        return HookReply { source: Some(source), ..printed };
    }
    let reminder = Reminder::without_server(input);
    let printed = HookReply::from(reminder.as_ref().map(|reminder| context(event(input), &reminder.text)));
    HookReply { reminder, ..printed }
}

/// Asks the servers that this hook's host started, until one accepts the input as its own.
pub fn ask(input: &Value) -> Option<ServerReply> {
    replies(input).next()
}

/// The reply of each such server that accepts it. A server is asked only when its reply is wanted.
pub fn replies(input: &Value) -> impl Iterator<Item = ServerReply> {
    let mut owners = Owner::all(&Store::from_env());
    if !owners.is_empty() {
        let host = lineage::host_pid();
        owners.retain(|owner| host.is_some_and(|pid| owner.is_in_group(&pid.to_string())));
    }
    let input = for_server(input);
    owners.into_iter().filter_map(move |owner| owner.ask_as_hook(&input).ok().flatten())
}

/// The input without what the server has no use for, and with the age of any edit that it reports.
fn for_server(input: &Value) -> Value {
    let is_our_tool = input["tool_name"].as_str().is_some_and(|name| name.contains("tailcue"));
    let mut fields = serde_json::Map::new();
    for (name, value) in input.as_object().into_iter().flatten() {
        if !BULKY_FIELDS.contains(&name.as_str()) && (is_our_tool || name != "tool_input") {
            fields.insert(name.clone(), value.clone());
        }
    }
    if let Some(age) = edits::age(input) {
        fields.insert(edits::EDIT_AGE.into(), json!(age.as_millis() as u64));
    }
    fields.into()
}

pub fn event(input: &Value) -> &str {
    input["hook_event_name"].as_str().unwrap_or_default()
}

/// The agent that a hook fired in.
pub fn agent(input: &Value) -> Agent {
    input["agent_id"].as_str().unwrap_or_default().into()
}

/// The reply by which a hook adds `text` to the model's next request.
pub fn context(event: &str, text: &str) -> Value {
    json!({"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}})
}

/// The reply by which a hook at a turn's end gives the model another turn, which starts with `text`.
pub fn another_turn(text: &str) -> Value {
    json!({"decision": "block", "reason": text})
}

/// The reply by which a `PreToolUse` hook has the host `ask` about its call, or `deny` it.
pub fn permission(decision: &str, reason: &str) -> Value {
    json!({"hookSpecificOutput": {
        "hookEventName": "PreToolUse", "permissionDecision": decision, "permissionDecisionReason": reason,
    }})
}

/// Which of our tools a hook is about, where the host puts `prefix` before their names.
pub fn our_tool<'a>(input: &'a Value, prefix: &str) -> Option<&'a str> {
    input["tool_name"].as_str()?.strip_prefix(prefix)
}

/// The server's verdict on the call to `monitor` in a hook's input. `None` if its arguments are refused.
/// The project is the hook's working directory, unless it is given.
pub fn ruling(host: Host, input: &Value, project: Option<PathBuf>) -> Option<Ruling> {
    // Unknown arguments are left out: the server refuses them itself, unless an adapter removes them first.
    let given = |row: &tools::Argument<_>| (row.name, input["tool_input"][row.name].clone());
    let table = tools::monitor_arguments();
    let args = tools::parse(&table, table.iter().map(given).collect()).ok()?;
    let project = project.unwrap_or_else(|| input["cwd"].as_str().unwrap_or(".").into());
    Some(limits::ruling(Some(host), vec![project], input.get("agent_type"), &args))
}
