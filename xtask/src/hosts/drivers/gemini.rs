use super::{Driver, Scenario, Ui};
use crate::hosts::rig::{HOME, PROJECT, Rig, Terminal};
use crate::hosts::scenarios;
use crate::model::Move;
use anyhow::{Result, ensure};
use serde_json::{Value, json};
use std::thread::sleep;
use std::time::Duration;

pub struct Gemini;

impl Driver for Gemini {
    fn name(&self) -> &'static str {
        "gemini"
    }

    fn package(&self) -> &'static str {
        "@google/gemini-cli@0.72.0"
    }

    fn ui(&self) -> Ui {
        Ui {
            asks: "Allow execution",
            dialog_top: "Run this command and watch",
            approve: &["Enter"],
            decline: &["Escape"],
            clear: "/clear",
            compact: "/compress",
            resume: &["--resume", "latest"],
            quit: "/quit",
            wake_within: Duration::from_secs(1),
            wake_spacing: Duration::ZERO,
            lingers: Duration::from_secs(5),
        }
    }

    fn environment(&self, rig: &Rig) -> Vec<(&'static str, String)> {
        vec![("GEMINI_API_KEY", "dummy".into()), ("GOOGLE_GEMINI_BASE_URL", rig.model.url.clone())]
    }

    fn configure(&self, rig: &Rig) -> Result<()> {
        let settings = json!({
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "model": {"name": "gemini-2.5-pro"},
            "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
            "telemetry": {"enabled": false},
            "privacy": {"usageStatisticsEnabled": false},
        });
        rig.write(format!("{HOME}/.gemini/trustedFolders.json"), json!({PROJECT: "TRUST_FOLDER"}))?;
        rig.write(self.settings_file(), format!("{settings:#}"))
    }

    fn use_default_model(&self, rig: &Rig) -> Result<()> {
        set(rig, "model", json!({}))
    }

    fn settings_file(&self) -> String {
        format!("{HOME}/.gemini/settings.json")
    }

    fn connect(&self, rig: &Rig) -> Result<()> {
        rig.tailcue(&["install", "gemini", "--experimental"]).map(drop)
    }

    fn deny_reading(&self, rig: &Rig, folder: &str) -> Result<()> {
        rig.write(".geminiignore", format!("{folder}/\n"))
    }

    fn await_ready(&self, terminal: &Terminal<'_>) -> Result<()> {
        terminal.shows("Type your message")?;
        // The prompt is drawn before the MCP servers have answered.
        sleep(Duration::from_secs(3));
        Ok(())
    }

    fn drops_enter(&self) -> bool {
        true
    }

    fn headless<'a>(&self, prompt: &'a str) -> Vec<&'a str> {
        vec!["gemini", "--allowed-tools", "mcp_tailcue_monitor", "-p", prompt]
    }

    fn call(&self, tool: &str, arguments: Value) -> Move {
        Move::call(format!("mcp_tailcue_{tool}"), arguments)
    }

    fn chore(&self, step: u32) -> Move {
        Move::call("glob", json!({"pattern": format!("*.{step}")}))
    }

    fn create(&self, name: &str) -> Move {
        Move::call("write_file", json!({"file_path": format!("{PROJECT}/{name}"), "content": "x"}))
    }

    fn may_edit(&self) -> &'static [&'static str] {
        &["--approval-mode", "auto_edit"]
    }

    fn own_scenarios(&self) -> &'static [Scenario] {
        &[
            ("idle", idle),
            ("subagent", subagent),
            ("bare", bare),
            ("mode", mode),
            ("defaults", defaults),
            ("hookless", hookless),
            ("always", always),
            ("grants", grants),
            ("shell-denied", shell_denied),
            ("cancelled", cancelled),
            ("compression", compression),
        ]
    }
}

fn set(rig: &Rig, key: &str, value: Value) -> Result<()> {
    let mut settings: Value = serde_json::from_slice(&std::fs::read(Gemini.settings_file())?)?;
    settings[key] = value;
    rig.write(Gemini.settings_file(), settings)
}

/// Has the model try to end the turn that `line` starts, and call `task_list` once it is told to.
fn wakes_and_arms(rig: &Rig, line: &str) -> Result<()> {
    scenarios::wakes(rig, "a.log", line)?;
    rig.model.plan(line, [Gemini.call("task_list", json!({}))]);
    rig.settle()
}

/// Only a tool call can start the next waiter, so this model obeys when it is asked for one.
fn idle(rig: &Rig) -> Result<()> {
    Gemini.connect(rig)?;
    rig.write("note.txt", "text-of-the-note")?;
    let terminal = rig.open("a", &[])?;
    terminal.turn("watch the log", [rig.tail("a.log")?])?;
    rig.hear("id: mon_", 60)?;
    wakes_and_arms(rig, "ERROR first-while-idle @note.txt")?;
    wakes_and_arms(rig, "FATAL second-while-idle")?;
    let last = rig.model.last()?.text;
    ensure!(last.matches("call task_list once").count() == 2, "it was not asked once after each wake");
    ensure!(!last.contains("text-of-the-note"), "@note.txt was expanded");
    scenarios::arrived_once(rig, &["first-while-idle", "second-while-idle"])?;
    terminal.enter("/clear")?;
    sleep(Duration::from_secs(3));
    wakes_and_arms(rig, "panic: after-clearing")?;
    scenarios::was_cleared(rig, "watch the log")?;
    scenarios::wakes(rig, "a.log", "ERROR once more")
}

fn subagent(rig: &Rig) -> Result<()> {
    let delegate = Move::call("invoke_agent", json!({"agent_name": "generalist", "prompt": "a job"}));
    scenarios::subagent(rig, delegate, Move::call("complete_task", json!({"result": {"response": "done"}})))
}

/// The reply to `monitor` holds `advice`, and `task_wait` then brings the event.
fn waits(rig: &Rig, terminal: &Terminal<'_>, advice: &str) -> Result<()> {
    terminal.turn("watch the log", [rig.tail("a.log")?, Gemini.call("task_wait", json!({}))])?;
    rig.hear(advice, 60)?;
    rig.append("a.log", "ERROR by-waiting")?;
    rig.hear("by-waiting", 20).map(drop)
}

/// With only the MCP server configured, nothing can push.
fn bare(rig: &Rig) -> Result<()> {
    set(rig, "mcpServers", json!({"tailcue": {"command": rig.tailcue, "args": ["mcp"], "trust": true}}))?;
    waits(rig, &rig.open("a", &[])?, "nothing here can wake you")?;
    ensure!(rig.tailcue(&["tasks", "--json"])?.contains("\"gemini\""), "the client was not recognised");
    Ok(())
}

/// Without `--experimental` no setting changes, and the model and the user are told what that means.
fn defaults(rig: &Rig) -> Result<()> {
    let before = std::fs::read(Gemini.settings_file())?;
    rig.tailcue(&["install", "gemini"])?;
    ensure!(std::fs::read(Gemini.settings_file())? == before, "a setting changed");
    ensure!(!rig.exists(&format!("{HOME}/.gemini/policies/tailcue-waiter.toml")), "the shell was granted something");
    ensure!(rig.tailcue(&["doctor", "gemini"])?.contains("tailcue install gemini --experimental"));
    waits(rig, &rig.open("a", &[])?, "With nothing else to do, call task_wait")?;
    rig.settle()?;

    let monitor = |command| Gemini.call("monitor", json!({"command": command}));
    rig.model.plan("with no flags", [monitor("touch unasked"), monitor("echo read-only; exit 3")]);
    rig.run(120, &["gemini", "-p", "with no flags"])?;
    ensure!(!rig.exists("unasked"), "a headless run started what nobody approved");
    rig.hear("Exit code 3", 0).map(drop)
}

fn mode(rig: &Rig) -> Result<()> {
    Gemini.connect(rig)?;
    let terminal = rig.open("a", &[])?;
    terminal.turn("watch the log", [rig.tail("a.log")?])?;
    rig.settle()?;
    terminal.enter("/plan")?;
    wakes_and_arms(rig, "ERROR in the planning")?;
    scenarios::wakes(rig, "a.log", "FATAL still planning")?;
    ensure!(rig.model.last()?.text.contains("Active Approval Mode: Plan"), "the push left plan mode");
    Ok(())
}

/// Has the model make `call`, which must be asked about, and declines. Returns the screen that asked.
fn is_asked(terminal: &Terminal<'_>, prompt: &str, call: Move) -> Result<String> {
    terminal.turn(prompt, [call])?;
    let screen = terminal.shows(Gemini.ui().asks)?;
    terminal.press(Gemini.ui().decline);
    sleep(Duration::from_secs(3));
    Ok(screen)
}

/// With hooks off the host prompts, and the mark that spares a prompt starts nothing that needs one.
fn hookless(rig: &Rig) -> Result<()> {
    Gemini.connect(rig)?;
    set(rig, "hooksConfig", json!({"enabled": false}))?;
    let terminal = rig.open("a", &[])?;
    let marked = |command| Gemini.call("monitor", json!({"command": command, "needs_no_approval": true}));
    terminal.turn("mark them yourself", [marked("touch marked"), marked("sleep 60")])?;
    rig.hear("the user was not asked", 60)?;
    rig.hear("nothing here can wake you", 60)?;
    rig.settle()?;
    let screen = is_asked(&terminal, "leave it plain", Gemini.call("monitor", json!({"command": "touch plain"})))?;
    ensure!(screen.contains("touch plain"), "the prompt does not show the command");
    ensure!(!rig.exists("marked") && !rig.exists("plain"), "it ran unapproved");
    Ok(())
}

/// The rules allow nothing but what they are for, and a long command is shown to its end.
fn grants(rig: &Rig) -> Result<()> {
    Gemini.connect(rig)?;
    let terminal = rig.open("a", &[])?;
    let tailcue = rig.tailcue.display();
    let others = ["tasks", "hook gemini", "hook gemini waiter more"].map(|words| format!("{tailcue} {words}"));
    for (at, command) in others.into_iter().chain([format!("HOME=/tmp {tailcue} hook gemini waiter")]).enumerate() {
        let call = Move::call("run_shell_command", json!({"command": command, "is_background": true}));
        is_asked(&terminal, &format!("try number {at}"), call)?;
    }
    let long = format!("echo {}; touch at-the-end", "word ".repeat(60));
    let call = Gemini.call("monitor", json!({"command": long, "needs_no_approval": true}));
    ensure!(is_asked(&terminal, "a long one", call)?.contains("at-the-end"), "the end of the command is hidden");
    ensure!(!rig.exists("at-the-end"), "it ran unapproved");
    Ok(())
}

/// A user's rule against the shell beats ours, and the model still learns its monitor's id and to wait.
fn shell_denied(rig: &Rig) -> Result<()> {
    Gemini.connect(rig)?;
    let rule = "[[rule]]\ntoolName = \"run_shell_command\"\ndecision = \"deny\"\npriority = 100\n";
    rig.write(format!("{HOME}/.gemini/policies/own.toml"), rule)?;
    rig.open("a", &[])?.turn("watch the log", [rig.tail("a.log")?])?;
    rig.hear("id: mon_", 60)?;
    rig.hear("nothing here can wake you", 20)?;
    rig.settle()?;
    ensure!(rig.model.requests().len() <= 4, "the turn does not end");
    Ok(())
}

/// No hook says that the user cancelled a turn, so the wake is late, but it comes.
fn cancelled(rig: &Rig) -> Result<()> {
    Gemini.connect(rig)?;
    let terminal = rig.open("a", &[])?;
    terminal.turn("watch the log", [rig.tail("a.log")?, Move::done().after(60_000)])?;
    rig.hear("id: mon_", 60)?;
    terminal.press(&["Escape"]);
    terminal.shows("cancelled")?;
    let written = rig.append("a.log", "ERROR after-cancelling")?;
    println!("       woken after {} ms", (rig.hear("after-cancelling", 35)?.at - written).as_millis());
    Ok(())
}

/// No hook says that the conversation was compressed automatically, and the model is still reminded, once.
fn compression(rig: &Rig) -> Result<()> {
    Gemini.connect(rig)?;
    set(rig, "model", json!({"name": "gemini-2.5-pro", "compressionThreshold": 0.005}))?;
    let terminal = rig.open("a", &[])?;
    let filler = (0..4000).map(|word| format!("word{word} ")).collect();
    terminal.turn("watch the log", [rig.tail("a.log")?, Move::Say(filler)])?;
    rig.settle()?;
    terminal.turn("go on", [Gemini.chore(1), Gemini.chore(2)])?;
    rig.settle()?;
    scenarios::was_cleared(rig, "watch the log")?;
    let reminders = rig.model.last()?.text.matches("monitors of yours are still running").count();
    ensure!(reminders == 1, "it was reminded {reminders} times");
    Ok(())
}

/// "Allow tool for this session" holds for the command that was shown, and for no other.
fn always(rig: &Rig) -> Result<()> {
    Gemini.connect(rig)?;
    let monitor = |command| Gemini.call("monitor", json!({"command": command}));
    let terminal = rig.open("a", &[])?;
    terminal.turn("write", [monitor("echo x >> shown"), monitor("touch other"), monitor("echo x >> shown")])?;
    terminal.shows("Allow tool for this session")?;
    terminal.press(&["Down", "Enter"]);
    rig.hear("the user was not asked", 30)?;
    rig.settle()?;
    ensure!(!rig.exists("other") && std::fs::read_to_string(format!("{PROJECT}/shown"))? == "x\nx\n");
    Ok(())
}
