//! pi: one extension starts the server, offers its tools, shows its questions, and adds events to the conversation.

use super::dialog::{Dialog, Size};
use super::limits::{Limits, LimitsError, Sources};
use super::setup::{Check, Step, Target};
use super::{Adapter, Integration, extension};
use std::path::PathBuf;
use std::sync::Arc;
use tailcue::Session;

pub struct Pi;

fn home(target: &Target) -> PathBuf {
    target.expand_home(&target.variable_or_home("PI_CODING_AGENT_DIR", ".pi/agent").to_string_lossy())
}

impl Integration for Pi {
    fn is_client(&self, name: &str) -> bool {
        name == "pi"
    }

    fn oldest_version(&self) -> &'static str {
        "1.11.0"
    }

    fn install(&self, target: &Target) -> Vec<Step> {
        let text = extension::source("pi", target, include_str!("extension.js"));
        vec![
            target.drop_in(&home(target).join("extensions"), "tailcue", "js", text),
            Step::note("pi loads the extension when it next starts."),
            Step::note("`pi -p` cannot prompt. To let it start a command that may write, use: tailcue allow"),
        ]
    }

    /// pi has no settings that limit what it reads.
    fn limits(&self, _: &Sources<'_>) -> Result<Limits, LimitsError> {
        Ok(Limits::default())
    }

    /// The choices, the reason and the footer take the other rows.
    fn dialog(&self, terminal: Size) -> Option<Dialog> {
        Some(Dialog::Text(terminal.less(4, 18)))
    }

    fn diagnose(&self, target: &Target) -> Vec<Check> {
        let file = home(target).join("mcp.json");
        let server = &target.read_json(&file)["mcpServers"]["tailcue"];
        vec![Check::new(
            !server.is_object() || server["enabled"] == false,
            "no MCP entry doubles the extension's tools",
            format!("remove mcpServers.tailcue from {}", file.display()),
        )]
    }

    fn adapter(&self, session: Arc<Session>, installed: bool) -> Arc<dyn Adapter> {
        Arc::new(extension::ExtensionAdapter::new(&session, installed, false))
    }
}
