//! What hooks have in common: finding their server, and the replies that most hosts share.
//!
//! A hook only carries its input to the server, whose adapter decides. Any failure is silence.

use super::delivery::Signal;
use super::limits::{self, Ruling};
use super::reminders::Reminder;
use super::{Host, edits, lineage};
use serde_json::{Value, json};
use std::io::{self, Write};
use std::path::PathBuf;
use tailcue::{Agent, Store};
use tailcue_session::{Owner, Reply};
use tailcue_tools as tools;

/// What a hook prints.
#[derive(Default)]
pub struct HookReply {
    pub text: String,
    /// The server's reply that it comes from, which may hold events.
    pub source: Option<Reply>,
    /// The reminder in it, where no server replied.
    pub reminder: Option<Reminder>,
}

impl From<Option<Value>> for HookReply {
    fn from(reply: Option<Value>) -> Self {
        let text = reply.filter(|reply| !reply.is_null()).map(|reply| format!("{reply}\n")).unwrap_or_default();
        HookReply { text, ..Default::default() }
    }
}

impl From<Option<Reply>> for HookReply {
    fn from(mut source: Option<Reply>) -> Self {
        let printed = HookReply::from(source.as_mut().map(|reply| reply.value.take()));
        HookReply { source, ..printed }
    }
}

impl HookReply {
    /// Prints it, and only then tells the server that its events have been passed on.
    pub fn print(self) -> io::Result<()> {
        let mut out = io::stdout();
        out.write_all(self.text.as_bytes()).and_then(|()| out.flush())?;
        // Rust opens the null device in place of a stdout that was closed, and writing to that succeeds.
        let is_discarded =
            || same_file::Handle::stdout().ok() == same_file::Handle::from_path("/dev/null").ok() && cfg!(unix);
        if self.text.is_empty() || !is_discarded() {
            self.source.into_iter().for_each(Reply::confirm);
            self.reminder.into_iter().for_each(Reminder::confirm);
        }
        Ok(())
    }
}

/// What a hook prints: its server's reply, or with no server, which of the conversation's monitors have ended.
pub fn reply(input: &Value) -> HookReply {
    if let Some(reply) = ask(input) {
        return Some(reply).into();
    }
    let reminder = Reminder::without_server(input);
    let printed = HookReply::from(reminder.as_ref().map(|reminder| context(event(input), &reminder.text)));
    HookReply { reminder, ..printed }
}

/// Asks the servers that this hook's host started. `None` if no server took it up.
pub fn ask(input: &Value) -> Option<Reply> {
    replies(input).next()
}

/// Like [`ask`], for a question whose reply holds no events.
pub fn forward(input: &Value) -> Option<Value> {
    ask(input).map(|reply| reply.value)
}

/// The reply of each such server that takes it up. A server is asked only when its reply is wanted.
pub fn replies(input: &Value) -> impl Iterator<Item = Reply> {
    let mut owners = Owner::all(&Store::from_env());
    let group = (!owners.is_empty()).then(lineage::host_pid).flatten().map(|pid| pid.to_string());
    owners.retain(|owner| group.as_ref().is_some_and(|group| owner.is_in_group(group)));
    let input = slimmed(input);
    owners.into_iter().filter_map(move |owner| owner.ask_as_hook(&input).ok().flatten())
}

/// A tool's whole response can be megabytes, and no adapter reads it.
fn slimmed(input: &Value) -> Value {
    let fields = input.as_object().into_iter().flatten();
    let is_bulk = |name: &str| {
        matches!(
            name,
            "tool_response" | "tool_calls" | "last_assistant_message" | "prompt_response" | "compact_summary"
        )
    };
    let ours = input["tool_name"].as_str().is_some_and(|name| name.contains("tailcue"));
    let wanted = fields.filter(|(name, _)| !is_bulk(name) && (ours || *name != "tool_input"));
    let edit = edits::age(input).map(|age| (edits::EDIT_AGE.to_owned(), json!(age.as_millis() as u64)));
    wanted.map(|(name, value)| (name.clone(), value.clone())).chain(edit).collect()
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

/// The reply by which a `PreToolUse` hook refuses its call.
pub fn denial(reason: &str) -> Value {
    json!({"hookSpecificOutput": {
        "hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason,
    }})
}

/// What a hook that fires in a turn shows. A wake comes to the hook for prompts too, and is not the user's.
pub fn turn_signal(input: &Value) -> Signal {
    let is_typed = input["prompt"].as_str().is_some_and(|prompt| !prompt.contains("task-notification"));
    if is_typed { Signal::Prompted } else { Signal::Working }
}

/// The server's verdict on the call to `monitor` in a hook's input. `None` if its arguments are refused.
/// The project is the hook's working directory, unless it is given.
pub fn ruling(host: Host, input: &Value, project: Option<PathBuf>) -> Option<Ruling> {
    // The server refuses an unknown argument, unless it is one that an adapter takes off first.
    let given = |row: &tools::Argument<_>| (row.name, input["tool_input"][row.name].clone());
    let table = tools::monitor_arguments();
    let args = tools::parse(&table, table.iter().map(given).collect()).ok()?;
    let project = project.unwrap_or_else(|| input["cwd"].as_str().unwrap_or(".").into());
    Some(limits::ruling(Some(host), vec![project], &args))
}
