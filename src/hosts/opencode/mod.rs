//! OpenCode: one plugin starts the server, offers its tools, shows its questions, and pushes
//! events into the session that they belong to.

mod adapter;
mod chats;

use super::setup::{Finding, Site, Step};
use super::{Adapter, Integration};
use serde_json::json;
use std::path::PathBuf;
use std::sync::Arc;
use tailcue::Session;

const PLUGIN: &str = include_str!("plugin.js");

pub struct Opencode;

fn home(site: &Site) -> PathBuf {
    site.variable_or_home("XDG_CONFIG_HOME", ".config").join("opencode")
}

impl Integration for Opencode {
    fn install(&self, site: &Site) -> Vec<Step> {
        let text = PLUGIN.replacen("\"@PROGRAM@\"", &json!(site.program).to_string(), 1);
        vec![
            Step::Write { path: home(site).join("plugins/tailcue.js"), text },
            Step::tell("OpenCode loads the plugin when it next starts."),
            Step::tell("`opencode run` cannot prompt. To let it start a command that may write, use: tailcue allow"),
        ]
    }

    fn uninstall(&self, _: &Site) -> Vec<Step> {
        Vec::new()
    }

    fn examine(&self, site: &Site) -> Vec<Finding> {
        let has_server = |name: &&str| {
            let server = &site.read_json(&home(site).join(name))["mcp"]["tailcue"];
            server.is_object() && server["enabled"] != false
        };
        let twin = ["opencode.json", "opencode.jsonc", "config.json"].into_iter().find(has_server);
        vec![Finding::check(
            twin.is_none(),
            "no MCP entry hides the plugin's tools",
            format!("remove mcp.tailcue from {}", home(site).join(twin.unwrap_or_default()).display()),
        )]
    }

    fn adapter(&self, session: Arc<Session>, installed: bool) -> Arc<dyn Adapter> {
        Arc::new(adapter::OpencodeAdapter::new(session, installed))
    }
}
