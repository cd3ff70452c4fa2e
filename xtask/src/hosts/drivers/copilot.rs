use super::{Driver, Scenario, Ui};
use crate::hosts::rig::{HOME, PROJECT, Rig, Terminal};
use crate::hosts::scenarios;
use crate::model::Move;
use crate::project::wait_for;
use anyhow::{Result, ensure};
use serde_json::{Value, json};
use std::time::Duration;

pub struct Copilot;

impl Driver for Copilot {
    fn name(&self) -> &'static str {
        "copilot"
    }

    fn package(&self) -> &'static str {
        "@github/copilot@1.0.102"
    }

    fn ui(&self) -> Ui {
        Ui {
            asks: "Yes, once",
            dialog_top: "Run this command and watch its output?",
            approve: &["Enter"],
            decline: &["Escape"],
            clear: "/clear",
            compact: "/compact",
            resume: &["--continue"],
            quit: "/exit",
            wake_within: Duration::from_secs(1),
            wake_spacing: Duration::ZERO,
            lingers: Duration::from_secs(8),
        }
    }

    fn environment(&self, rig: &Rig) -> Vec<(&'static str, String)> {
        vec![
            ("COPILOT_OFFLINE", "true".into()),
            ("COPILOT_AUTO_UPDATE", "false".into()),
            ("COPILOT_PROVIDER_BASE_URL", format!("{}/v1", rig.model.url)),
            ("COPILOT_PROVIDER_API_KEY", "dummy".into()),
            ("COPILOT_MODEL", "scripted".into()),
        ]
    }

    fn configure(&self, rig: &Rig) -> Result<()> {
        rig.write(format!("{HOME}/.copilot/config.json"), json!({"trustedFolders": [PROJECT]}))?;
        rig.write(self.settings_file(), json!({"banner": "never"}))
    }

    fn settings_file(&self) -> String {
        format!("{HOME}/.copilot/settings.json")
    }

    /// Copilot CLI has no such setting, so the rule is tailcue's own.
    fn deny_reading(&self, rig: &Rig, folder: &str) -> Result<()> {
        super::pi::Pi.deny_reading(rig, folder)
    }

    fn connect(&self, rig: &Rig) -> Result<()> {
        rig.tailcue(&["install", "copilot", "--experimental"]).map(drop)
    }

    fn await_ready(&self, terminal: &Terminal<'_>) -> Result<()> {
        // It asks about the extension, unless everything is allowed.
        let asks = || terminal.screen().contains("elevated permissions");
        let allows_all = || terminal.screen().contains("Allow All");
        wait_for("the question about the extension", 60, || (asks() || allows_all()).then_some(()))?;
        if asks() {
            terminal.press(&["Enter"]);
        }
        std::thread::sleep(Duration::from_secs(4));
        Ok(())
    }

    fn headless<'a>(&self, prompt: &'a str) -> Vec<&'a str> {
        vec!["copilot", "--allow-all-tools", "-p", prompt]
    }

    fn call(&self, tool: &str, arguments: Value) -> Move {
        Move::call(format!("tailcue_{tool}"), arguments)
    }

    fn chore(&self, step: u32) -> Move {
        Move::call("glob", json!({"pattern": format!("step-{step}*")}))
    }

    fn create(&self, name: &str) -> Move {
        Move::call("create", json!({"path": format!("{PROJECT}/{name}"), "file_text": "x"}))
    }

    fn may_edit(&self) -> &'static [&'static str] {
        &["--allow-tool", "write"]
    }

    fn own_scenarios(&self) -> &'static [Scenario] {
        &[
            ("idle", idle),
            ("permissive", permissive),
            ("subagent", subagent),
            ("mode", mode),
            ("outside", outside),
            ("token", token),
        ]
    }
}

/// A failure wakes an idle agent, and cannot attach a file. `/clear` restarts the extension, which ends its monitors.
fn idle(rig: &Rig) -> Result<()> {
    Copilot.connect(rig)?;
    rig.write("note.txt", "text of the note")?;
    let terminal = rig.open("a", &[])?;
    terminal.turn("watch the log", [rig.tail("a.log")?])?;
    scenarios::wakes(rig, "a.log", "ERROR first-while-idle")?;
    scenarios::wakes(rig, "a.log", "FATAL second-while-idle @note.txt now")?;
    rig.settle()?;
    scenarios::arrived_once(rig, &["first-while-idle", "second-while-idle"])?;
    ensure!(rig.model.first_with("text of the note").is_none(), "the output attached a file");
    terminal.enter(Copilot.ui().clear)?;
    wait_for("the monitor to end", 20, || (rig.running_monitors().ok() == Some(0)).then_some(()))
}

/// Allowing every tool does not answer tailcue's question, with or without a user.
fn permissive(rig: &Rig) -> Result<()> {
    Copilot.connect(rig)?;
    let touch = || Copilot.call("monitor", json!({"command": "touch made"}));
    rig.model.plan("first run", [touch()]);
    rig.run(120, &Copilot.headless("first run"))?;
    rig.hear("Nothing was started", 0)?;
    let terminal = rig.open("a", &["--allow-all", "--autopilot"])?;
    terminal.turn("second run", [touch(), Move::done()])?;
    let is_settled = || terminal.screen().contains(Copilot.ui().asks) || rig.model.moves_left() == 0;
    wait_for("a question or a refusal", 30, || is_settled().then_some(()))?;
    std::thread::sleep(Duration::from_secs(2));
    ensure!(rig.trace().matches("call tool=\"monitor\"").count() >= 2, "the second call did not reach tailcue");
    ensure!(!rig.exists("made"), "it ran with no prompt");
    Ok(())
}

fn subagent(rig: &Rig) -> Result<()> {
    let job = json!({"name": "helper", "description": "help", "prompt": "a job", "agent_type": "general-purpose"});
    scenarios::subagent(rig, Move::call("task", job), Move::done())
}

/// A wake leaves plan mode as it is, and there the agent cannot type into a monitor.
fn mode(rig: &Rig) -> Result<()> {
    Copilot.connect(rig)?;
    let terminal = rig.open("a", &["--plan"])?;
    terminal.turn("watch the log", [rig.tail("a.log")?])?;
    rig.settle()?;
    rig.model.plan("in the planning", [Copilot.call("task_input", json!({"task_id": "tail -f a.log", "text": "y"}))]);
    rig.append("a.log", "ERROR in the planning")?;
    rig.hear("task_input is refused in plan mode", 30).map(drop)
}

/// A file outside the project, which Copilot CLI would ask about, is asked about.
fn outside(rig: &Rig) -> Result<()> {
    Copilot.connect(rig)?;
    let terminal = rig.open("a", &[])?;
    terminal.turn("read it", [Copilot.call("monitor", json!({"command": "tail -f /var/log/none.log"}))])?;
    terminal.shows(Copilot.ui().asks)?;
    terminal.shows("path permissions").map(drop)
}

/// Copilot CLI keeps its token from extensions. A monitor gets it all the same, as a shell command does.
fn token(rig: &Rig) -> Result<()> {
    Copilot.connect(rig)?;
    rig.write(format!("{HOME}/.config/tailcue/config.toml"), "permissions.allow = ['Monitor(sh length.sh)']")?;
    rig.write("length.sh", "echo token-of-${#GITHUB_TOKEN}")?;
    rig.model.plan("", [Copilot.call("monitor", json!({"command": "sh length.sh"}))]);
    rig.run(120, &[&["env", "GITHUB_TOKEN=dummy"], &Copilot.headless("watch it")[..]].concat())?;
    rig.hear("token-of-5", 0).map(drop)
}
