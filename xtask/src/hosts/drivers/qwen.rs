use super::{Driver, Scenario, Ui};
use crate::hosts::rig::{HOME, PROJECT, Rig, Terminal};
use crate::hosts::scenarios;
use crate::model::Move;
use anyhow::{Result, ensure};
use serde_json::{Value, json};
use std::time::Duration;

pub struct Qwen;

impl Driver for Qwen {
    fn name(&self) -> &'static str {
        "qwen"
    }

    fn package(&self) -> &'static str {
        "@qwen-code/qwen-code@0.35.1"
    }

    fn ui(&self) -> Ui {
        Ui {
            asks: "Do you want to proceed",
            dialog_top: "Run this command and watch",
            approve: &["Enter"],
            decline: &["Escape"],
            clear: "/clear",
            compact: "/compress",
            resume: &["--continue"],
            quit: "/quit",
            wake_within: Duration::from_secs(1),
            wake_spacing: Duration::ZERO,
            lingers: Duration::from_secs(5),
        }
    }

    fn environment(&self, rig: &Rig) -> Vec<(&'static str, String)> {
        vec![
            ("OPENAI_API_KEY", "dummy".into()),
            ("OPENAI_MODEL", "mock".into()),
            ("OPENAI_BASE_URL", format!("{}/v1", rig.model.url)),
        ]
    }

    fn configure(&self, rig: &Rig) -> Result<()> {
        let settings = json!({
            "$version": 4,
            "security": {"auth": {"selectedType": "openai"}},
            "general": {"enableAutoUpdate": false},
            "telemetry": {"enabled": false},
            "privacy": {"usageStatisticsEnabled": false},
            "ui": {"enableFollowupSuggestions": false},
            "memory": {"enableManagedAutoMemory": false, "enableManagedAutoDream": false, "enableAutoSkill": false},
            "tools": {"approvalMode": "default"},
            "permissions": {"allow": ["agent"]},
        });
        rig.write(self.settings_file(), format!("{settings:#}"))
    }

    fn settings_file(&self) -> String {
        format!("{HOME}/.qwen/settings.json")
    }

    fn deny_reading(&self, rig: &Rig, folder: &str) -> Result<()> {
        rig.write(".qwenignore", format!("{folder}/\n"))
    }

    fn await_ready(&self, terminal: &Terminal<'_>) -> Result<()> {
        terminal.shows("Type your message")?;
        // The prompt is drawn before the MCP servers have answered.
        std::thread::sleep(Duration::from_secs(3));
        Ok(())
    }

    fn headless<'a>(&self, prompt: &'a str) -> Vec<&'a str> {
        vec!["qwen", "--allowed-tools", "mcp__tailcue__monitor", "-p", prompt]
    }

    fn call(&self, tool: &str, arguments: Value) -> Move {
        Move::call(format!("mcp__tailcue__{tool}"), arguments)
    }

    fn chore(&self, step: u32) -> Move {
        Move::call("glob", json!({"pattern": format!("*.{step}"), "path": PROJECT}))
    }

    fn create(&self, name: &str) -> Move {
        Move::call("write_file", json!({"file_path": format!("{PROJECT}/{name}"), "content": "x"}))
    }

    fn may_edit(&self) -> &'static [&'static str] {
        &["--approval-mode", "auto-edit"]
    }

    fn own_scenarios(&self) -> &'static [Scenario] {
        &[("subagent", subagent), ("bare", bare), ("mode", mode), ("always", always), ("hookless", hookless)]
    }
}

fn subagent(rig: &Rig) -> Result<()> {
    let arguments = json!({"description": "help", "prompt": "a job", "subagent_type": "general-purpose", "run_in_background": false});
    scenarios::subagent(rig, Move::call("agent", arguments), Move::done())
}

/// With only the MCP server configured, the inbox still wakes an idle agent.
fn bare(rig: &Rig) -> Result<()> {
    let mut settings: Value = serde_json::from_slice(&std::fs::read(Qwen.settings_file())?)?;
    settings["mcpServers"]["tailcue"] =
        json!({"command": rig.tailcue, "args": ["mcp"], "trust": true, "alwaysLoadTools": true});
    rig.write(Qwen.settings_file(), settings)?;
    rig.open("a", &[])?.turn("watch the log", [rig.tail("a.log")?])?;
    scenarios::wakes(rig, "a.log", "ERROR without hooks")?;
    let tasks: Value = serde_json::from_str(&rig.tailcue(&["tasks", "--json"])?)?;
    ensure!(tasks[0]["host"] == "qwen", "the client was not recognised: {tasks}");
    Ok(())
}

/// With hooks off the host prompts for the tool. No hook confirms a push, and each still comes, once.
fn hookless(rig: &Rig) -> Result<()> {
    Qwen.connect(rig)?;
    let mut settings: Value = serde_json::from_slice(&std::fs::read(Qwen.settings_file())?)?;
    settings["disableAllHooks"] = true.into();
    rig.write(Qwen.settings_file(), settings)?;
    let terminal = rig.open("a", &[])?;
    terminal.turn("watch the log", [rig.tail("a.log")?])?;
    terminal.shows("Allow execution")?;
    Qwen.approve(&terminal);
    rig.hear("id: mon_", 30)?;
    scenarios::wakes(rig, "a.log", "ERROR first-without-hooks")?;
    scenarios::wakes(rig, "a.log", "FATAL second-without-hooks")?;
    rig.settle()?;
    scenarios::arrived_once(rig, &["first-without-hooks", "second-without-hooks"])
}

fn mode(rig: &Rig) -> Result<()> {
    Qwen.connect(rig)?;
    let terminal = rig.open("a", &[])?;
    terminal.turn("watch the log", [rig.tail("a.log")?])?;
    rig.settle()?;
    terminal.enter("/plan")?;
    terminal.shows("plan mode")?;
    scenarios::wakes(rig, "a.log", "ERROR in the planning")?;
    rig.settle()?;
    ensure!(
        terminal.screen().lines().rev().filter(|line| !line.is_empty()).take(4).any(|line| line.contains("plan mode")),
        "the push left plan mode"
    );
    Ok(())
}

/// The rule that "always allow" saves does not let a second command through, and the dialog no longer offers it.
fn always(rig: &Rig) -> Result<()> {
    Qwen.connect(rig)?;
    rig.write(".qwen/settings.json", json!({"permissions": {"allow": ["mcp__tailcue__monitor"]}}))?;
    let terminal = rig.open("a", &[])?;
    for (name, keys) in [("approved", Qwen.ui().approve), ("declined", Qwen.ui().decline)] {
        terminal
            .turn(&format!("this is {name}"), [Qwen.call("monitor", json!({"command": format!("touch {name}")}))])?;
        ensure!(!terminal.shows(Qwen.ui().asks)?.contains("Always allow") && !rig.exists(name));
        terminal.press(keys);
        rig.settle()?;
    }
    ensure!(rig.exists("approved") && !rig.exists("declined"));
    Ok(())
}
