//! Codex: a hook while the agent works, its app-server or its queue when it is idle, and a waiting
//! `Stop` hook when it is headless. Each thread has a server of its own, and commands run in its sandbox.
//!
//! Once Codex knows the tools, it starts a later thread's server only at that thread's first call.

mod adapter;
mod app_server;
mod config;
mod frontend;
mod greeting;
mod limits;
mod presence;
mod required_rules;
mod requirements;
mod rules;
mod sandbox;
mod wake;

use super::dialog::{Dialog, Size};
use super::grant::Grant;
use super::limits::{Limits, LimitsError, Sources};
use super::setup::{Check, Step, Target, command_hook};
use super::{Adapter, HookReply, Integration, hook};
use config::Config;
use serde_json::{Map, Value, json};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;
use tailcue::Session;

const MARKETPLACE: &str = "tailcue";
const PLUGIN: &str = "tailcue@tailcue";

/// Each hook's event, and its time limit in seconds.
const HOOKS: [(&str, u32); 5] =
    [("SessionStart", 10), ("PostToolUse", 10), ("UserPromptSubmit", 10), ("Interrupt", 3), ("Stop", 58)];

/// The hooks that can add to the model's next request.
const CONTEXT_EVENTS: [&str; 3] = ["PostToolUse", "UserPromptSubmit", "SessionStart"];

/// Codex counts a hook's context in tokens of four bytes, and a character takes four bytes at most.
const CONTEXT_TOKENS: usize = tailcue_session::DELIVERY_CHARS;

/// Codex withholds the environment from a server. Without these it would miss the user's rules and state.
const FORWARDED: [&str; 11] = [
    "TAILCUE_STATE_DIR",
    "XDG_CACHE_HOME",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "XDG_RUNTIME_DIR",
    "XDG_STATE_HOME",
    "CLAUDE_CONFIG_DIR",
    "CODEX_HOME",
    "GEMINI_CLI_HOME",
    "OPENCODE_CONFIG_DIR",
    "QWEN_HOME",
];

/// Longer than the longest `task_wait`, and than a question stays open.
const CALL_SECONDS: u32 = 660;

pub struct Codex;

fn home(target: &Target) -> PathBuf {
    target.variable_or_home("CODEX_HOME", ".codex")
}

fn plugin_files(target: &Target) -> Vec<Step> {
    let marketplace = json!({"name": MARKETPLACE, "plugins": [{"name": "tailcue", "source": "./plugin"}]});
    let manifest = json!({
        "name": "tailcue",
        "version": env!("CARGO_PKG_VERSION"),
        "description": env!("CARGO_PKG_DESCRIPTION"),
        "mcpServers": "./mcp.json",
        "hooks": "./hooks.json",
    });
    // Codex would prompt for every `monitor` call. The server asks instead, when the command calls for it.
    let mut server = target.mcp_server("ask");
    server["default_tools_approval_mode"] = "approve".into();
    server["env_vars"] = json!(FORWARDED);
    // Otherwise the model gets these tools only if it thinks of searching for them.
    server["omit_tools_from"] = json!(["deferred"]);
    server["tool_timeout_sec"] = CALL_SECONDS.into();
    let mut hooks = Map::new();
    for (event, seconds) in HOOKS {
        let mut hook = command_hook(&target.hook_command(), None, seconds);
        if CONTEXT_EVENTS.contains(&event) {
            hook[0]["hooks"][0]["additionalContextLimit"] = CONTEXT_TOKENS.into();
        }
        hooks.insert(event.into(), hook);
    }
    vec![
        Step::json_file(target.folder.join(".agents/plugins/marketplace.json"), &marketplace),
        Step::json_file(target.folder.join("plugin/.codex-plugin/plugin.json"), &manifest),
        Step::json_file(target.folder.join("plugin/mcp.json"), &json!({"mcpServers": {"tailcue": server}})),
        Step::json_file(target.folder.join("plugin/hooks.json"), &json!({"hooks": hooks})),
    ]
}

fn unregister(config: &Config) -> impl Iterator<Item = Step> {
    let plugin = config.has_plugin().then(|| Step::run(&["codex", "plugin", "remove", PLUGIN]));
    let marketplace =
        config.has_marketplace().then(|| Step::run(&["codex", "plugin", "marketplace", "remove", MARKETPLACE]));
    plugin.into_iter().chain(marketplace)
}

impl Integration for Codex {
    fn is_client(&self, name: &str) -> bool {
        name == "codex-mcp-client"
    }

    fn oldest_version(&self) -> &'static str {
        "0.177.4"
    }

    fn install(&self, target: &Target) -> Vec<Step> {
        let config = Config::read(&home(target));
        let mut steps = plugin_files(target);
        // Codex runs a copy of the folder.
        let is_stale = !config.has_plugin() || !config.has_marketplace() || steps.iter().any(|step| !step.is_done());
        if is_stale {
            steps.extend(unregister(&config));
            steps.push(Step::run(&["codex", "plugin", "marketplace", "add", &target.folder.to_string_lossy()]));
            steps.push(Step::run(&["codex", "plugin", "add", PLUGIN]));
        }
        if is_stale || config.trusted_hooks() < HOOKS.len() {
            steps.push(Step::note(
                "Start codex, and trust tailcue's hooks when it asks. Until then no event arrives in mid-turn, \
                 and `codex exec` does not wait for monitors.",
            ));
        }
        steps.push(Step::note("Monitors run in Codex's sandbox. Those that you approve also get the network."));
        steps.push(Step::note("`codex exec` cannot ask. To let it run a command that is not read-only: tailcue allow"));
        steps
    }

    fn uninstall(&self, target: &Target) -> Vec<Step> {
        let config = Config::read(&home(target));
        // First, because Codex's commands rewrite the same file.
        config.forget_hooks().into_iter().chain(unregister(&config)).collect()
    }

    fn settings_file(&self, target: &Target) -> Option<PathBuf> {
        Some(home(target).join("config.toml"))
    }

    fn limits(&self, sources: &Sources<'_>) -> Result<Limits, LimitsError> {
        limits::read(sources)
    }

    fn grant(&self, meta: &Map<String, Value>) -> Option<Grant> {
        sandbox::grant(meta, requirements::network_ban)
    }

    fn declines_unasked(&self) -> Option<&'static str> {
        Some("Codex's approval_policy forbids questions")
    }

    fn dialog(&self, terminal: Size) -> Option<Dialog> {
        Some(Dialog::Text(terminal.less(6, 16)))
    }

    fn diagnose(&self, target: &Target) -> Vec<Check> {
        let config = Config::read(&home(target));
        vec![
            Check::new(config.has_plugin(), "the plugin is installed", "run: tailcue install codex"),
            Check::new(
                !config.is_off(&["plugins", PLUGIN, "enabled"]) && !config.is_off(&["features", "plugins"]),
                "the plugin is switched on",
                "in Codex's config.toml, set features.plugins and the plugin's `enabled` to true",
            ),
            Check::new(
                !config.is_off(&["features", "hooks"]),
                "hooks are switched on",
                "remove features.hooks from Codex's config.toml",
            ),
            Check::new(
                config.trusted_hooks() >= HOOKS.len(),
                "its hooks are trusted, so events arrive while the agent works",
                "start codex, and trust tailcue's hooks under /hooks",
            ),
        ]
    }

    fn call_timeout(&self) -> Option<Duration> {
        Some(Duration::from_secs(300))
    }

    fn adapter(&self, session: Arc<Session>, installed: bool) -> Arc<dyn Adapter> {
        Arc::new(adapter::CodexAdapter::new(session, installed))
    }

    fn hook(&self, input: Value) -> HookReply {
        let reply = hook::reply(&input);
        let is_new_thread = hook::event(&input) == "SessionStart" && input["source"] != "compact";
        if is_new_thread && reply.source.is_none() {
            return greeting::for_thread(&input).map(|text| hook::context("SessionStart", &text)).into();
        }
        reply
    }
}
