use super::{Driver, Facts};
use crate::hosts::rig::{PROJECT, Rig};
use crate::hosts::scenarios;
use crate::model::Move;
use anyhow::{Result, ensure};
use serde_json::json;

pub struct Qwen;

impl Driver for Qwen {
    fn facts(&self) -> Facts {
        Facts {
            name: "qwen",
            package: "@qwen-code/qwen-code@0.35.1",
            settings_file: "/tmp/home/.qwen/settings.json",
            tool_prefix: "mcp__tailcue__",
            headless: &["qwen", "--allowed-tools", "mcp__tailcue__monitor", "-p"],
            may_edit: &["--approval-mode", "auto-edit"],
            asks: "Do you want to proceed",
            compact: "/compress",
            ready: "Type your message",
            own_scenarios: &[
                ("subagent", subagent),
                ("shell-less", shell_less),
                ("bare", bare),
                ("mode", mode),
                ("always", always),
                ("hookless", hookless),
            ],
            ..Facts::USUAL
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
        rig.write(rig.host.settings_file, format!("{settings:#}"))
    }

    fn deny_reading(&self, rig: &Rig, folder: &str) -> Result<()> {
        rig.write(".qwenignore", format!("{folder}/\n"))
    }

    fn chore(&self, step: u32) -> Move {
        Move::call("glob", json!({"pattern": format!("*.{step}"), "path": PROJECT}))
    }

    fn create(&self, name: &str) -> Move {
        Move::call("write_file", json!({"file_path": format!("{PROJECT}/{name}"), "content": "x"}))
    }
}

fn subagent(rig: &Rig) -> Result<()> {
    let arguments = json!({"description": "help", "prompt": "a job", "subagent_type": "general-purpose", "run_in_background": false});
    scenarios::subagent(rig, Move::call("agent", arguments), Move::done())
}

fn shell_less(rig: &Rig) -> Result<()> {
    let job = json!({"description": "help", "prompt": "a job", "subagent_type": "reader", "run_in_background": false});
    scenarios::shell_less(
        rig,
        ".qwen/agents/reader.md",
        "disallowedTools:\n  - run_shell_command",
        Move::call("agent", job),
    )
}

/// With only the MCP server configured, the inbox still wakes an idle agent.
fn bare(rig: &Rig) -> Result<()> {
    let server = json!({"command": rig.tailcue, "args": ["mcp"], "trust": true, "alwaysLoadTools": true});
    rig.set("mcpServers", json!({"tailcue": server}))?;
    rig.open("a", &[])?.turn("watch the log", [rig.tail("a.log")?])?;
    scenarios::wakes(rig, "a.log", "ERROR without hooks")?;
    let tasks = rig.tasks()?;
    ensure!(tasks[0]["host"] == "qwen", "the client was not recognised: {tasks:?}");
    Ok(())
}

/// With hooks off the host prompts for the tool. No hook confirms a push, and each still comes, once.
fn hookless(rig: &Rig) -> Result<()> {
    rig.driver.connect(rig)?;
    rig.set("disableAllHooks", true.into())?;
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
    let terminal = rig.start_watching(&[])?;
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
    rig.driver.connect(rig)?;
    rig.write(".qwen/settings.json", json!({"permissions": {"allow": ["mcp__tailcue__monitor"]}}))?;
    let terminal = rig.open("a", &[])?;
    for (name, keys) in [("approved", rig.host.approve), ("declined", rig.host.decline)] {
        terminal.turn(&format!("this is {name}"), [rig.monitor(&format!("touch {name}"))])?;
        ensure!(!terminal.shows(rig.host.asks)?.contains("Always allow") && !rig.exists(name));
        terminal.press(keys);
        rig.settle()?;
    }
    ensure!(rig.exists("approved") && !rig.exists("declined"));
    Ok(())
}
