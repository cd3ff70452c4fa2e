use super::{Driver, Facts};
use crate::hosts::rig::{HOME, PROJECT, Rig, Terminal};
use crate::hosts::{scenarios, takeover};
use crate::model::Move;
use crate::project::wait_for;
use anyhow::{Result, ensure};
use serde_json::json;
use std::time::Duration;

pub struct Copilot;

impl Driver for Copilot {
    fn facts(&self) -> Facts {
        Facts {
            name: "copilot",
            package: "@github/copilot@1.0.102",
            settings_file: "/tmp/home/.copilot/settings.json",
            tool_prefix: "tailcue_",
            headless: &["copilot", "--allow-all-tools", "-p"],
            install_flags: &["--experimental"],
            may_edit: &["--allow-tool", "write"],
            asks: "Yes, once",
            dialog_top: "Run this command and watch its output?",
            quit: "/exit",
            lingers: Duration::from_secs(8),
            own_scenarios: &[
                ("idle", idle),
                ("takeover", takeover::survives_clear),
                ("permissive", permissive),
                ("subagent", subagent),
                ("mode", mode),
                ("outside", outside),
                ("token", token),
                ("excluded", excluded),
            ],
            ..Facts::USUAL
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
        rig.write(rig.host.settings_file, json!({"banner": "never"}))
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

    fn chore(&self, step: u32) -> Move {
        Move::call("glob", json!({"pattern": format!("step-{step}*")}))
    }

    fn create(&self, name: &str) -> Move {
        Move::call("create", json!({"path": format!("{PROJECT}/{name}"), "file_text": "x"}))
    }
}

/// A failure wakes an idle agent, and cannot attach a file. `/clear` restarts the extension and its server.
fn idle(rig: &Rig) -> Result<()> {
    rig.write("note.txt", "text of the note")?;
    let terminal = rig.start_watching(&[])?;
    scenarios::wakes(rig, "a.log", "ERROR first-while-idle")?;
    scenarios::wakes(rig, "a.log", "FATAL second-while-idle @note.txt now")?;
    rig.settle()?;
    scenarios::arrived_once(rig, &["first-while-idle", "second-while-idle"])?;
    ensure!(rig.model.first_with("text of the note").is_none(), "the output attached a file");
    terminal.enter(rig.host.clear)?;
    Copilot.await_ready(&terminal)?;
    scenarios::wakes(rig, "a.log", "panic: after-clearing")?;
    scenarios::was_cleared(rig, "watch the log")
}

/// Allowing every tool does not answer tailcue's question, with or without a user.
fn permissive(rig: &Rig) -> Result<()> {
    rig.driver.connect(rig)?;
    let touch = || rig.monitor("touch made");
    rig.model.plan("first run", [touch()]);
    rig.headless(120, "first run")?;
    rig.hear("Nothing was started", 0)?;
    let terminal = rig.open("a", &["--allow-all", "--autopilot"])?;
    terminal.turn("second run", [touch(), Move::done()])?;
    let is_settled = || terminal.screen().contains(rig.host.asks) || rig.model.moves_left() == 0;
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
    rig.start_watching(&["--plan"])?;
    rig.settle()?;
    rig.model.plan("in the planning", [Copilot.call("task_input", json!({"task_id": "tail -f a.log", "text": "y"}))]);
    rig.append("a.log", "ERROR in the planning")?;
    rig.hear("task_input is refused in plan mode", 30).map(drop)
}

/// A file outside the project, which Copilot CLI would ask about, is asked about.
fn outside(rig: &Rig) -> Result<()> {
    let terminal = rig.start(&[])?;
    terminal.turn("read it", [rig.monitor("tail -f /var/log/none.log")])?;
    terminal.shows(rig.host.asks)?;
    terminal.shows("path permissions").map(drop)
}

/// Copilot CLI keeps its token from extensions. A monitor gets it all the same, as a shell command does.
fn token(rig: &Rig) -> Result<()> {
    rig.driver.connect(rig)?;
    rig.set_rules("allow", &["Monitor(sh length.sh)"])?;
    rig.write("length.sh", "echo token-of-${#GITHUB_TOKEN}")?;
    rig.model.plan("", [rig.monitor("sh length.sh")]);
    rig.run(120, &[&["env", "GITHUB_TOKEN=dummy"], rig.host.headless, &["watch it"]].concat())?;
    rig.hear("token-of-5", 0).map(drop)
}

/// Content exclusion needs an organization's account, so the account and the policy are stand-ins. Where the policy
/// has no answer, the real one is asked, which has none either.
fn excluded(rig: &Rig) -> Result<()> {
    const STAND_INS: &str = r#"
        session.rpc.gitHubAuth.getStatus = async () => ({ isAuthenticated: true, copilotPlan: "business" });
        const real = session.rpc.contentExclusion.checkPaths;
        session.rpc.contentExclusion.checkPaths = async ({ paths }) =>
          paths.some((path) => path.endsWith("unknown.txt"))
            ? real({ paths })
            : { available: true, checks: paths.map((path) => ({ path, excluded: path.endsWith(".csv") })) };"#;
    rig.driver.connect(rig)?;
    let extension = format!("{HOME}/.copilot/extensions/tailcue/extension.mjs");
    rig.write(&extension, std::fs::read_to_string(&extension)? + STAND_INS)?;
    rig.write("data/list.csv", "private-row\n")?;
    rig.write("unknown.txt", "private-row\n")?;
    rig.write("open.txt", "public-row\n")?;
    let commands = ["cat data/list.csv", "grep -r row data", "cat data/*", "cat unknown.txt", "cat open.txt"];
    rig.model.plan("", commands.map(|command| rig.monitor(command)));
    rig.headless(120, "read them")?;
    ensure!(rig.model.first_with("private-row").is_none(), "an excluded file reached the model");
    rig.hear("list.csv is excluded", 0)?;
    rig.hear("needs the user's approval", 0)?;
    rig.hear("public-row", 0).map(drop)
}
