//! Qwen Code: a hook while the agent works, the session's inbox socket when it is idle, and a
//! waiting `Stop` hook when it is headless.

mod adapter;
mod approval;
mod inbox;
mod limits;

use super::limits::{Limits, LimitsError, Sources};
use super::setup::{Check, Step, Target, command_hook};
use super::{Adapter, HookReply, Integration, TASK_TOOLS, hook};
use serde_json::{Value, json};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;
use tailcue::Session;

const TOOL_PREFIX: &str = "mcp__tailcue__";

pub struct Qwen;

fn home(target: &Target) -> PathBuf {
    target.variable_or_home("QWEN_HOME", ".qwen")
}

fn settings_file(target: &Target) -> PathBuf {
    home(target).join("settings.json")
}

fn is_registered(target: &Target) -> bool {
    home(target).join("extensions/tailcue").exists()
}

impl Integration for Qwen {
    fn is_client(&self, name: &str) -> bool {
        name.starts_with("qwen-cli-mcp-client")
    }

    fn oldest_version(&self) -> &'static str {
        "0.24.4"
    }

    fn install(&self, target: &Target) -> Vec<Step> {
        let run = target.hook_command();
        let ours = format!("^{TOOL_PREFIX}");
        // Qwen Code cannot show the server's question, so our hook asks.
        let mut server = target.mcp_server("host");
        server["alwaysLoadTools"] = true.into();
        let manifest =
            json!({"name": "tailcue", "version": env!("CARGO_PKG_VERSION"), "mcpServers": {"tailcue": server}});
        let hooks = json!({"hooks": {
            "PermissionRequest": command_hook(&run, Some(&ours), 10),
            "PreToolUse": command_hook(&run, Some(&ours), 10),
            "PostToolBatch": command_hook(&run, None, 10),
            "UserPromptSubmit": command_hook(&run, None, 10),
            "Notification": command_hook(&run, None, 10),
            // What `SessionStart` adds stays in the system prompt, where a list of monitors would go stale.
            "PostCompact": command_hook(&run, None, 10),
            "SubagentStart": command_hook(&run, None, 10),
            "SubagentStop": command_hook(&run, None, 10),
            "Stop": command_hook(&run, None, 58),
        }});
        let folder = target.folder.to_string_lossy();
        let mut steps = vec![
            Step::json_file(target.folder.join("qwen-extension.json"), &manifest),
            Step::json_file(target.folder.join("hooks/hooks.json"), &target.with_shell_named(hooks)),
        ];
        // Qwen Code keeps a copy of the folder, and refuses to install over one.
        if !is_registered(target) || steps.iter().any(|step| !step.is_done()) {
            steps.extend(self.uninstall(target));
            steps.push(Step::run(&["qwen", "extensions", "install", &folder, "--consent"]));
        }
        // A headless run refuses what it would prompt for, without asking our hook.
        for tool in TASK_TOOLS {
            let rule = format!("{TOOL_PREFIX}{tool}");
            steps.push(Step::add_to_list(settings_file(target), &["permissions", "allow"], &rule));
        }
        steps.push(Step::note(format!(
            "A headless run cannot prompt. To let it start monitors, add: --allowed-tools {TOOL_PREFIX}monitor"
        )));
        if target.replace_builtin {
            steps.push(Step::add_to_list(settings_file(target), &["tools", "disabled"], "monitor"));
        } else {
            steps.push(Step::note(
                "Qwen Code's own monitor tool stays on. To turn it off, repeat with --replace-builtin.",
            ));
        }
        steps
    }

    fn uninstall(&self, target: &Target) -> Vec<Step> {
        if is_registered(target) {
            vec![Step::run(&["qwen", "extensions", "uninstall", "tailcue"])]
        } else {
            Vec::new()
        }
    }

    fn settings_file(&self, target: &Target) -> Option<PathBuf> {
        Some(settings_file(target))
    }

    fn limits(&self, sources: &Sources<'_>) -> Result<Limits, LimitsError> {
        limits::read(sources)
    }

    fn diagnose(&self, target: &Target) -> Vec<Check> {
        let settings = target.read_json(&settings_file(target));
        vec![
            Check::new(is_registered(target), "the extension is installed", "run: tailcue install qwen"),
            Check::new(
                settings["disableAllHooks"] != true,
                "events arrive while the agent works",
                "remove disableAllHooks from Qwen Code's settings.json",
            ),
            inbox::check(&settings, cfg!(windows)),
        ]
    }

    fn call_timeout(&self) -> Option<Duration> {
        Some(Duration::from_secs(300))
    }

    fn adapter(&self, session: Arc<Session>, installed: bool) -> Arc<dyn Adapter> {
        Arc::new(adapter::QwenAdapter::start(session, installed))
    }

    fn hook(&self, input: Value) -> HookReply {
        // Decided here and not by the server, whose socket can approve nothing.
        match hook::event(&input) {
            "PermissionRequest" => approval::on_permission_request(&input).into(),
            "PreToolUse" => approval::before_tool(input).into(),
            _ => hook::reply(&input),
        }
    }
}
