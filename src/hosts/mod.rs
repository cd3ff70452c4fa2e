//! The agent hosts. Each has a folder with the same two jobs: its set-up, and a thin adapter
//! that carries deliveries from the session's one inbox to the model.

mod callers;
mod claude;
mod codex;
pub mod dialog;
mod gemini;
mod hold;
mod hook;
pub mod limits;
pub mod lineage;
mod opencode;
mod qwen;
pub mod setup;

pub use claude::relay;
pub use hook::HookReply;

use dialog::{Dialog, Size};
use limits::{Limits, Sources};
use serde_json::{Map, Value};
use setup::{Check, Step, Target};
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use tailcue::Session;
use tailcue_session::Collector;

/// The tools that start nothing, and so need no approval.
const TASK_TOOLS: [&str; 4] = ["task_wait", "task_list", "task_output", "task_stop"];

/// What a model is told where nothing can wake it.
pub const BY_WAITING: &str = "nothing here can wake you, so call task_wait when you are ready for them.";
const BY_PUSH: &str = "they reach you by themselves, while you work or after you end your turn. Do not poll or sleep.";
const WHEN_IDLE: &str = "they wake you after you end your turn. To hear of them sooner, call task_wait.";
const WHILE_WORKING: &str = "they reach you by themselves while you work. With nothing else to do, call task_wait.";

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Host {
    /// Qwen Code
    Qwen,
    /// Codex
    Codex,
    /// Claude Code
    Claude,
    /// OpenCode
    Opencode,
    /// Gemini CLI
    Gemini,
}

impl Host {
    pub fn integration(self) -> &'static dyn Integration {
        match self {
            Host::Qwen => &qwen::Qwen,
            Host::Codex => &codex::Codex,
            Host::Claude => &claude::Claude,
            Host::Opencode => &opencode::Opencode,
            Host::Gemini => &gemini::Gemini,
        }
    }

    /// Its name on the command line, which is also that of its program.
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// The host that introduces itself to an MCP server by this name.
    pub fn of_client(name: &str) -> Option<Host> {
        <Host as clap::ValueEnum>::value_variants().iter().copied().find(|host| name.starts_with(&host.name()))
    }
}

/// All that tailcue knows about one host.
pub trait Integration: Sync {
    /// What connects tailcue to the host. Each step must be safe to repeat.
    fn install(&self, target: &Target) -> Vec<Step>;

    /// The host's own commands that disconnect it. Files and settings are undone for it.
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
    fn limits(&self, sources: &Sources<'_>) -> Result<Limits, String>;

    /// How it shows the server's question in a terminal of this size, if it shows one.
    fn dialog(&self, _terminal: Size) -> Option<Dialog> {
        None
    }

    /// The server's side. Without `installed` only the MCP server is configured, so no hook will call.
    fn adapter(&self, session: Arc<Session>, installed: bool) -> Arc<dyn Adapter>;

    /// What `tailcue hook` does with the host's input.
    fn hook(&self, input: Value) -> HookReply {
        hook::forward(&input).into()
    }
}

/// A host's part in a running server. As a [`Collector`] it answers that host's hooks.
pub trait Adapter: Collector {
    /// How events will arrive, for the reply to `monitor`.
    fn arrival(&self) -> &'static str;

    /// Whether the host has no user to put a question to, though it says that it can ask.
    fn is_unattended(&self) -> bool {
        false
    }

    /// Hears of each tool call, and says who made it. An `Err` refuses the call.
    fn caller(&self, call: &mut Call<'_>) -> Result<Caller, String>;
}

/// A tool call as the host sent it.
pub struct Call<'a> {
    pub tool: &'a str,
    /// An adapter removes any argument that its own plugin added.
    pub arguments: &'a mut Map<String, Value>,
    pub meta: &'a Map<String, Value>,
}

/// Who made a call.
#[derive(Clone, Debug, Default)]
pub struct Caller {
    /// Which of the agents that share this server. Empty for the main one.
    pub agent: String,
    /// The program and arguments that run a command inside the host's sandbox.
    pub sandbox: Vec<OsString>,
    /// The host let this call through without its prompt, so the call carries no approval. Says what to do.
    pub unasked: Option<&'static str>,
}
