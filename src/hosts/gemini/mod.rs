//! Gemini CLI: a hook while the agent works, a background command that exits when it is idle, and a
//! waiting `AfterAgent` hook when it is headless.

mod adapter;
mod approval;
mod compression;
mod limits;
mod policies;
mod prompts;
mod waiter;

use super::limits::{Limits, LimitsError, Sources};
use super::setup::{Check, Step, Target, command_hook};
use super::{Adapter, HookReply, Host, Integration, hook};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use tailcue::Session;

const TOOL_PREFIX: &str = "mcp_tailcue_";
/// The tool that runs a subagent.
const DELEGATE: &str = "invoke_agent";

pub struct Gemini;

fn home(target: &Target) -> PathBuf {
    target.variable_or_home("GEMINI_CLI_HOME", "").join(".gemini")
}

fn settings_file(target: &Target) -> PathBuf {
    home(target).join("settings.json")
}

fn extension(target: &Target) -> PathBuf {
    home(target).join("extensions/tailcue")
}

/// With these, a background command that exits starts a turn.
fn waking_settings() -> [(&'static [&'static str], Value); 2] {
    [
        (&["experimental", "modelSteering"], true.into()),
        (&["tools", "shell", "backgroundCompletionBehavior"], "inject".into()),
    ]
}

/// Whether those settings are on. The first file that has a setting decides it.
fn has_opted_in(target: &Target, files: &[&Path]) -> bool {
    let files: Vec<Value> = files.iter().map(|file| target.read_json(file)).collect();
    waking_settings().iter().all(|(keys, wanted)| {
        let mut values = files.iter().map(|file| keys.iter().fold(file, |value, key| &value[key]));
        values.find(|value| !value.is_null()) == Some(wanted)
    })
}

/// Gemini CLI ignores an extension's own allow rules, so ours go beside the user's.
fn policy(target: &Target, name: &str, rules: &str) -> Step {
    let text = format!("# Written by `tailcue install gemini`. Your own rules of a higher priority win.\n{rules}");
    target.drop_in(&home(target).join("policies"), name, "toml", text)
}

fn waiter_policy(target: &Target) -> Step {
    policy(target, "tailcue-waiter", &waiter::rule(target))
}

impl Integration for Gemini {
    fn is_client(&self, name: &str) -> bool {
        name == "gemini-cli-mcp-client"
    }

    fn oldest_version(&self) -> &'static str {
        "0.72.0"
    }

    fn install(&self, target: &Target) -> Vec<Step> {
        let run = target.hook_command();
        let manifest = json!({
            "name": "tailcue",
            "version": env!("CARGO_PKG_VERSION"),
            "mcpServers": {"tailcue": target.mcp_server("host")},
        });
        let mut hooks = json!({"hooks": {
            "BeforeTool": command_hook(&run, Some(&format!("^({TOOL_PREFIX}monitor|{DELEGATE})$")), 10_000),
            "Notification": command_hook(&run, None, 10_000),
            "AfterTool": command_hook(&run, None, 10_000),
            "BeforeAgent": command_hook(&run, None, 10_000),
            // With the trigger `auto` it fires before every request, whether or not anything is compressed.
            "PreCompress": command_hook(&run, Some("manual"), 10_000),
            "BeforeModel": command_hook(&run, None, 10_000),
            "AfterAgent": command_hook(&run, None, 58_000),
        }});
        // Its message to the user is labelled with this, or else with the whole command line.
        hooks["hooks"]["AfterAgent"][0]["hooks"][0]["name"] = "tailcue".into();
        // Gemini CLI loads what is in this folder. Its install command would ask to trust the source
        // folder, and with --consent would also trust the working directory for good.
        let mut steps = vec![
            Step::json_file(extension(target).join("gemini-extension.json"), &manifest),
            Step::json_file(extension(target).join("hooks/hooks.json"), &hooks),
            policy(target, "tailcue", &approval::rules()),
        ];
        if target.experimental {
            steps.extend(waking_settings().map(|(keys, value)| Step::set(settings_file(target), keys, value)));
        }
        if target.experimental || has_opted_in(target, &[&settings_file(target)]) {
            steps.push(waiter_policy(target));
        } else {
            steps.push(Step::note(
                "Events cannot wake an idle agent, so it is told to call task_wait. \
                 To turn on the settings that let them, repeat with --experimental.",
            ));
        }
        steps.push(Step::note(format!(
            "A headless run cannot prompt. To let it monitor commands that are not read-only, add: \
             --allowed-tools {TOOL_PREFIX}monitor"
        )));
        steps
    }

    fn limits(&self, sources: &Sources<'_>) -> Result<Limits, LimitsError> {
        limits::read(sources)
    }

    fn diagnose(&self, target: &Target) -> Vec<Check> {
        let wakes = Check::new(
            has_opted_in(target, &[&settings_file(target)]) && waiter_policy(target).is_done(),
            "events wake an idle agent",
            "run: tailcue install gemini --experimental",
        );
        vec![
            Check::new(
                target.read_json(&settings_file(target))["hooksConfig"]["enabled"] != false,
                "events arrive while the agent works",
                "remove hooksConfig.enabled from Gemini CLI's settings.json",
            ),
            wakes.optional(),
        ]
    }

    fn call_timeout(&self) -> Option<Duration> {
        Some(Duration::from_secs(600))
    }

    fn adapter(&self, session: Arc<Session>, installed: bool) -> Arc<dyn Adapter> {
        let can_wake = |target: &Target| {
            let project = Path::new(".gemini/settings.json");
            installed && has_opted_in(target, &[project, &settings_file(target)]) && waiter_policy(target).is_done()
        };
        let waiter = Target::of(Host::Gemini).ok().filter(can_wake).map(|target| waiter::Waiter::new(&target));
        // An extension that an earlier version installed has no hook for prompts.
        let hears_prompts = Target::of(Host::Gemini).is_ok_and(|target| {
            target.read_json(&extension(&target).join("hooks/hooks.json"))["hooks"]["Notification"].is_array()
        });
        Arc::new(adapter::GeminiAdapter::new(&session, waiter, hears_prompts))
    }

    fn hook(&self, mut input: Value) -> HookReply {
        match (hook::event(&input), hook::our_tool(&input, TOOL_PREFIX)) {
            (waiter::EVENT, _) => return waiter::wait(&input),
            // Decided here and not by the server, whose socket can approve nothing.
            ("BeforeTool", Some("monitor")) => return approval::before_monitor(input).into(),
            ("AfterTool", Some("monitor" | "task_list")) if input["tool_response"]["error"].is_null() => {
                input[adapter::RESULT] = input["tool_response"]["returnDisplay"].clone();
            }
            ("BeforeTool", None) => input["agent_type"] = input["tool_input"]["agent_name"].clone(),
            ("BeforeModel", _) => compression::shrink(&mut input),
            _ => {}
        }
        hook::reply(&input)
    }
}
