//! OpenCode: one plugin starts the server, offers its tools, shows its questions, and pushes
//! events into the session that they belong to.

mod adapter;
mod chats;
mod limits;

pub use chats::ChatEvent;

use super::dialog::{Dialog, Size};
use super::limits::{Limits, LimitsError, Sources};
use super::setup::{Check, Step, Target};
use super::{Adapter, Integration, extension};
use std::path::PathBuf;
use std::sync::Arc;
use tailcue::Session;

pub struct Opencode;

fn home(target: &Target) -> PathBuf {
    target.variable_or_home("XDG_CONFIG_HOME", ".config").join("opencode")
}

impl Integration for Opencode {
    fn is_client(&self, name: &str) -> bool {
        name == "opencode"
    }

    fn oldest_version(&self) -> &'static str {
        "1.19.5"
    }

    fn install(&self, target: &Target) -> Vec<Step> {
        let text = extension::source("opencode", target, include_str!("plugin.js"));
        vec![
            target.drop_in(&home(target).join("plugins"), "tailcue", "js", text),
            Step::note("OpenCode loads the plugin when it next starts."),
            Step::note("`opencode run` cannot prompt. To let it start a command that may write, use: tailcue allow"),
        ]
    }

    fn limits(&self, sources: &Sources<'_>) -> Result<Limits, LimitsError> {
        limits::read(sources)
    }

    /// Its dialog has a fixed height, and a wide terminal has a sidebar.
    fn dialog(&self, terminal: Size) -> Option<Dialog> {
        let margin = if terminal.columns > 120 { 56 } else { 14 };
        Some(Dialog::Text(Size { rows: 6, ..terminal.less(margin, 0) }))
    }

    fn diagnose(&self, target: &Target) -> Vec<Check> {
        let has_server = |name: &&str| {
            let server = &target.read_json(&home(target).join(name))["mcp"]["tailcue"];
            server.is_object() && server["enabled"] != false
        };
        let twin = ["opencode.json", "opencode.jsonc", "config.json"].into_iter().find(has_server);
        vec![Check::new(
            twin.is_none(),
            "no MCP entry hides the plugin's tools",
            format!("remove mcp.tailcue from {}", home(target).join(twin.unwrap_or_default()).display()),
        )]
    }

    fn adapter(&self, session: Arc<Session>, installed: bool) -> Arc<dyn Adapter> {
        Arc::new(adapter::OpencodeAdapter::new(session, installed))
    }
}
