//! Claude Code: a hook while the agent works, a plugin monitor when it is idle, an `asyncRewake`
//! hook where plugin monitors do not start, and a waiting `Stop` hook when it is headless.

mod adapter;
mod batches;
mod front_end;
mod limits;
mod managed;
pub mod relay;

use super::dialog::{Dialog, Size};
use super::limits::{Limits, LimitsError, Ruling, Sources};
use super::setup::{Check, Step, Target, command_hook};
use super::{Adapter, HookReply, Host, INPUT_TOOL, Integration, NO_INPUT, TASK_TOOLS, checkout, hook};
use serde_json::{Value, json};
use std::path::PathBuf;
use std::sync::Arc;
use tailcue::Session;

/// The plugin's name, then its marketplace's.
const PLUGIN: &str = "tailcue@tailcue";
const TOOL_PREFIX: &str = "mcp__plugin_tailcue_tailcue__";
/// The time limit of a waiting rewake hook: about the longest that fits a JavaScript timer.
const WAITER_SECONDS: u32 = 21 * 24 * 3600;

pub struct Claude;

fn home(target: &Target) -> PathBuf {
    target.variable_or_home("CLAUDE_CONFIG_DIR", ".claude")
}

fn settings_file(target: &Target) -> PathBuf {
    home(target).join("settings.json")
}

fn knows_marketplace(target: &Target) -> bool {
    !target.read_json(&home(target).join("plugins/known_marketplaces.json"))["tailcue"].is_null()
}

fn has_plugin(target: &Target) -> bool {
    !target.read_json(&home(target).join("plugins/installed_plugins.json"))["plugins"][PLUGIN].is_null()
}

fn is_enabled(target: &Target) -> bool {
    has_plugin(target) && target.read_json(&settings_file(target))["enabledPlugins"][PLUGIN] == true
}

/// Claude Code lets every tool through, since the server asks about a command itself and refuses if it cannot.
fn allow_rules(target: &Target) -> impl Iterator<Item = Step> {
    let allow =
        |tool| Step::add_to_list(settings_file(target), &["permissions", "allow"], &format!("{TOOL_PREFIX}{tool}"));
    std::iter::once("monitor").chain(TASK_TOOLS).map(allow)
}

/// A marketplace that holds one plugin.
fn files(target: &Target) -> Vec<Step> {
    let run = target.hook_command();
    let waiter =
        json!({"type": "command", "command": target.rewake_command(), "asyncRewake": true, "timeout": WAITER_SECONDS});
    let with_waiter = |timeout| json!([command_hook(&run, None, timeout)[0], {"hooks": [waiter]}]);
    let hooks = json!({"hooks": {
        "SessionStart": [{"hooks": [waiter]}, command_hook(&run, Some("compact|clear"), 10)[0]],
        "Notification": [{"matcher": "idle_prompt", "hooks": [waiter]}],
        "UserPromptSubmit": with_waiter(10),
        "PreToolUse": command_hook(&run, Some(&format!("^{TOOL_PREFIX}.*")), 10),
        "PostToolBatch": command_hook(&run, None, 10),
        "SubagentStop": command_hook(&run, None, 10),
        "Stop": with_waiter(58),
    }});
    let marketplace = json!({"name": "tailcue", "owner": {"name": "tailcue"}, "plugins": [{"name": "tailcue", "source": "./plugin"}]});
    let manifest =
        json!({"name": "tailcue", "version": env!("CARGO_PKG_VERSION"), "description": env!("CARGO_PKG_DESCRIPTION")});
    let monitors =
        json!([{"name": "events", "description": "tailcue events", "command": target.command(&["relay", "stream"])}]);
    let files = [
        (".claude-plugin/marketplace.json", marketplace),
        ("plugin/.claude-plugin/plugin.json", manifest),
        ("plugin/.mcp.json", json!({"mcpServers": {"tailcue": target.mcp_server("ask")}})),
        ("plugin/hooks/hooks.json", target.with_shell_named(hooks)),
        ("plugin/monitors/monitors.json", monitors),
    ];
    files.iter().map(|(path, content)| Step::json_file(target.folder.join(path), content)).collect()
}

/// The project in which the server will judge the call that a hook announces.
fn project(input: &Value) -> Option<PathBuf> {
    let started = std::env::var_os("CLAUDE_PROJECT_DIR").map_or_else(|| ".".into(), PathBuf::from);
    Some(input["cwd"].as_str().map_or(started.clone(), |cwd| checkout::project_now(&started, cwd.as_ref())))
}

/// Why a call is refused in plan mode: it types, or starts something that is not known to only read.
/// In that mode Claude Code prompts for every monitor, whatever a rule or a hook allows, so the server's
/// question would be the second.
fn plan_mode_refusal(input: &Value) -> Option<&'static str> {
    if hook::event(input) != "PreToolUse" || input["permission_mode"] != "plan" {
        return None;
    }
    match hook::our_tool(input, TOOL_PREFIX)? {
        "monitor" => match hook::ruling(Host::Claude, input, project(input)) {
            Some(Ruling::Allow(command)) if command.read_only() => None,
            _ => Some("In plan mode, monitor runs only commands that tailcue knows to be read-only."),
        },
        INPUT_TOOL => Some(NO_INPUT),
        _ => None,
    }
}

impl Integration for Claude {
    fn is_client(&self, name: &str) -> bool {
        name == "claude-code"
    }

    fn oldest_version(&self) -> &'static str {
        "2.1.358"
    }

    fn install(&self, target: &Target) -> Vec<Step> {
        let mut steps = files(target);
        // Claude Code keeps a copy of the plugin, and does not renew it while the version is the same.
        if !is_enabled(target) || !knows_marketplace(target) || steps.iter().any(|step| !step.is_done()) {
            steps.extend(self.uninstall(target));
            steps.push(Step::run(&["claude", "plugin", "marketplace", "add", &target.folder.to_string_lossy()]));
            steps.push(Step::run(&["claude", "plugin", "install", PLUGIN]));
        }
        steps.extend(allow_rules(target));
        steps.push(Step::note("Nobody can be asked under `claude -p`. Allow its commands first with: tailcue allow"));
        if target.replace_builtin {
            steps.push(Step::add_to_list(settings_file(target), &["permissions", "deny"], "Monitor"));
        } else {
            steps.push(Step::note(
                "Claude Code's own Monitor tool stays on. To turn it off, repeat with --replace-builtin.",
            ));
        }
        steps
    }

    fn uninstall(&self, target: &Target) -> Vec<Step> {
        let plugin = has_plugin(target).then(|| Step::run(&["claude", "plugin", "uninstall", PLUGIN]));
        let marketplace =
            knows_marketplace(target).then(|| Step::run(&["claude", "plugin", "marketplace", "remove", "tailcue"]));
        plugin.into_iter().chain(marketplace).collect()
    }

    fn settings_file(&self, target: &Target) -> Option<PathBuf> {
        Some(settings_file(target))
    }

    fn limits(&self, sources: &Sources<'_>) -> Result<Limits, LimitsError> {
        limits::read(sources)
    }

    /// It shows three lines of a message, and as many fields as fit. One of those is the answer.
    fn dialog(&self, terminal: Size) -> Option<Dialog> {
        let fields = (terminal.less(0, 14).rows / 3).max(2) - 1;
        Some(Dialog::Folded(Size { rows: 1 + 2 * fields, ..terminal.less(24, 0) }, 3))
    }

    fn diagnose(&self, target: &Target) -> Vec<Check> {
        let install = "run: tailcue install claude";
        let unprompted = allow_rules(target).all(|rule| rule.is_done());
        vec![
            Check::new(is_enabled(target), "the plugin is installed and enabled", install),
            Check::new(
                target.read_json(&settings_file(target))["disableAllHooks"] != true,
                "events arrive by themselves",
                "remove disableAllHooks from Claude Code's settings.json",
            ),
            Check::new(unprompted, "a command gets one prompt at most", install).optional(),
        ]
    }

    fn adapter(&self, session: Arc<Session>, _installed: bool) -> Arc<dyn Adapter> {
        Arc::new(adapter::ClaudeAdapter::new(&session))
    }

    fn declines_unasked(&self) -> Option<&'static str> {
        front_end::is_driven().then_some("the program that runs Claude Code shows no questions")
    }

    fn hook(&self, mut input: Value) -> HookReply {
        front_end::add_question(&mut input);
        match plan_mode_refusal(&input) {
            Some(reason) => Some(hook::permission("deny", reason)).into(),
            None => hook::reply(&input),
        }
    }
}
