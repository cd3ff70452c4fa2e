//! The agent hosts. Each has a folder with the same two jobs: its set-up, and a thin adapter
//! that carries deliveries from the session's one inbox to the model.

mod agents;
mod announced;
pub mod checkout;
mod claude;
mod codex;
mod copilot;
mod delivery;
pub mod dialog;
mod dispatch;
mod edits;
mod extension;
mod gemini;
pub mod grant;
mod hook;
mod keep_alive;
pub mod limits;
pub mod lineage;
mod list;
mod opencode;
mod pi;
mod profiles;
mod qwen;
mod reminders;
pub mod setup;

pub use agents::KIND as AGENT_KIND;
pub use claude::relay;
pub use hook::HookReply;
pub use list::Host;

use delivery::Driver;
use dialog::{Dialog, Size};
use limits::{Limits, LimitsError, Sources};
use serde_json::{Map, Value};
use setup::{Check, Step, Target};
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;
use tailcue::{Agent, Session, StartError, Task};
use tailcue_session::hosting::{self, Agents};
use tailcue_session::{Hangup, HookAnswer, HookHandler};
use tailcue_tools::BY_WAITING;

/// The tools that start nothing, and so need no approval. Approving an interactive monitor also allows typing.
const TASK_TOOLS: [&str; 7] =
    ["task_check", "task_wait", "task_list", "task_output", "task_stop", "task_update", INPUT_TOOL];
/// The only one of them that can change anything, so a plan or read-only mode refuses it.
const INPUT_TOOL: &str = "task_input";
const NO_INPUT: &str = "task_input can change things, so it is refused in a plan or read-only mode. Nothing was typed.";

/// How the reply to `monitor` says that events will arrive. [`BY_WAITING`] is the fourth case.
const BY_PUSH: &str = "they reach you by themselves, while you work or after you end your turn. Do not poll or sleep.";
const WHEN_IDLE: &str = "they wake you after you end your turn. To hear of them sooner, call task_wait.";
const WHILE_WORKING: &str = "they reach you by themselves while you work. With nothing else to do, call task_wait.";

/// All that tailcue knows about one host.
pub trait Integration: Sync {
    /// Whether an MCP client of this name is the host.
    fn is_client(&self, name: &str) -> bool;

    /// The oldest version of it on which tailcue has been tried.
    fn oldest_version(&self) -> &'static str;

    /// What connects tailcue to the host. Each step must be safe to repeat.
    fn install(&self, target: &Target) -> Vec<Step>;

    /// The host's own commands that disconnect it. Files and settings are undone from the receipt.
    fn uninstall(&self, _target: &Target) -> Vec<Step> {
        Vec::new()
    }

    /// The file of the user's that the host's own commands may rewrite.
    fn settings_file(&self, _target: &Target) -> Option<PathBuf> {
        None
    }

    /// What `doctor` says beyond whether the host is there and the files are current.
    fn diagnose(&self, target: &Target) -> Vec<Check>;

    /// The limits on reading, and the sandbox, that the user has set in the host. An `Err` names the file at fault.
    fn limits(&self, sources: &Sources<'_>) -> Result<Limits, LimitsError>;

    /// What an approved command gets, where the host's sandbox holds every monitor. `meta` came with the call.
    fn grant(&self, _meta: &Map<String, Value>) -> Option<grant::Grant> {
        None
    }

    /// Why it may decline the server's question at once, without showing it.
    fn declines_unasked(&self) -> Option<&'static str> {
        None
    }

    /// How it shows the server's question in a terminal of this size, if it shows one.
    fn dialog(&self, _terminal: Size) -> Option<Dialog> {
        None
    }

    /// How long it lets a tool call run before it aborts it, if a `task_wait` could last that long.
    fn call_timeout(&self) -> Option<Duration> {
        None
    }

    /// The process that is the host from one server to the next. Monitors do not outlive it.
    fn lasting_process(&self) -> Option<u32> {
        lineage::host_pid()
    }

    /// Creates the host's part of a server. Without `installed`, only the MCP server is configured and no hook will call.
    fn adapter(&self, session: Arc<Session>, installed: bool) -> Arc<dyn Adapter>;

    /// What `tailcue hook` does with the host's input.
    fn hook(&self, input: Value) -> HookReply {
        hook::reply(&input)
    }
}

/// A host's part in a running server.
pub trait Adapter: Send + Sync {
    fn driver(&self) -> &Driver;

    /// Whether a route will be there to wake the agent when it is idle.
    fn can_wake(&self) -> bool;

    /// Answers one of the host's hooks; `None` says that it is for another server.
    fn answer(&self, input: &Value, hangup: &Hangup) -> Option<HookAnswer>;

    /// How events will arrive, for the reply to `monitor`. It goes by what has been seen to work.
    fn arrival(&self) -> &'static str {
        match (self.can_wake(), self.driver().has_hooks()) {
            (true, true) => BY_PUSH,
            (true, false) => WHEN_IDLE,
            (false, true) => WHILE_WORKING,
            (false, false) => BY_WAITING,
        }
    }

    /// Whether the host has no user to put a question to, though it says that it can ask.
    fn is_unattended(&self) -> bool {
        false
    }

    /// Now that this server has gone, does what it takes for the host to start the next. Says whether one may come.
    fn invite_successor(&self) -> bool {
        true
    }

    /// Whether this server may take over the monitors that an earlier one has left.
    fn is_successor(&self) -> bool {
        true
    }

    /// The `_meta` of the last call, where the host says in that what the agent may do. A takeover is judged by it.
    fn last_meta(&self) -> Map<String, Value> {
        Map::new()
    }

    /// Is given each tool call, and says who made it.
    fn caller(&self, call: &mut McpCall<'_>) -> Result<CallOrigin, CallRefusal>;
}

/// Passes what reaches a session's socket to its adapter.
pub struct Hooks {
    pub session: Arc<Session>,
    pub host: Host,
    pub adapter: Arc<dyn Adapter>,
    pub folders: checkout::Folders,
}

impl HookHandler for Hooks {
    fn answer(&self, input: &Value, hangup: &Hangup) -> Option<HookAnswer> {
        if let Some(ms) = input[edits::EDIT_AGE].as_u64() {
            self.adapter.driver().routing().note_edit(Duration::from_millis(ms));
        }
        let answer = self.adapter.answer(input, hangup)?;
        self.folders.note(input);
        let event = hook::event(input);
        if !event.is_empty() {
            tracing::debug!(event = tailcue_stream::cut(event, 40), replied = !answer.reply.is_null(), "hook");
        }
        Some(answer)
    }

    fn take_over(&self) {
        let agents = if self.adapter.driver().wakes_every_agent() { Agents::Same } else { Agents::Main };
        let clearance =
            |task: &Task| limits::clearance(Some(self.host), &self.session, task, &self.adapter.last_meta());
        hosting::take_over(&self.session, agents, || self.adapter.is_successor(), clearance);
    }

    fn diagnose(&self) -> Vec<String> {
        let heading = format!("{} (process {})", self.host.name(), lineage::server_pid());
        std::iter::once(heading).chain(self.adapter.driver().diagnose()).collect()
    }
}

/// A tool call as the host sent it.
pub struct McpCall<'a> {
    pub tool: &'a str,
    /// An adapter removes any argument that its own plugin added.
    pub arguments: &'a mut Map<String, Value>,
    pub meta: &'a Map<String, Value>,
}

/// Why an adapter refuses a call.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum CallRefusal {
    #[error("{NO_INPUT}")]
    NoInput,
    #[error("{0} belongs to another conversation.")]
    OtherConversation(String),
    #[error(
        "Codex gave this thread the tailcue server of another, so their events would mix. \
         Nothing was done. Ask the user to update tailcue."
    )]
    SharedServer,
    #[error(
        "Codex did not say how its sandbox is set up, and tailcue runs no command outside it. \
         Nothing was started. Ask the user to update Codex."
    )]
    UnknownSandbox,
    #[error("This call does nothing but start the server.")]
    Invitation,
    #[error("{}", StartError::PoolFull)]
    PoolFull,
}

/// Who made a call.
#[derive(Clone, Debug, Default)]
pub struct CallOrigin {
    /// Which of the agents that share this server.
    pub agent: Agent,
    /// The value for [`AGENT_KIND`], where a hook has said it.
    pub kind: Option<Value>,
    /// The program and arguments that run a command inside the host's sandbox.
    pub sandbox: Vec<OsString>,
    /// The host let this call through without its prompt, so it carries no approval. Holds advice for the model.
    pub unasked: Option<&'static str>,
    /// The host has put our question to the user, who said yes.
    pub was_asked: bool,
}
