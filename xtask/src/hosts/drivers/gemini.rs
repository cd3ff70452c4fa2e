use super::{Driver, Facts};
use crate::hosts::rig::{HOME, PROJECT, Rig, Terminal};
use crate::hosts::scenarios;
use crate::model::Move;
use anyhow::{Result, ensure};
use serde_json::json;
use std::thread::sleep;
use std::time::Duration;

pub struct Gemini;

impl Driver for Gemini {
    fn facts(&self) -> Facts {
        Facts {
            name: "gemini",
            package: "@google/gemini-cli@0.72.0",
            settings_file: "/tmp/home/.gemini/settings.json",
            tool_prefix: "mcp_tailcue_",
            headless: &["gemini", "--allowed-tools", "mcp_tailcue_monitor", "-p"],
            install_flags: &["--experimental"],
            may_edit: &["--approval-mode", "auto_edit"],
            drops_enter: true,
            asks: "Allow execution",
            compact: "/compress",
            resume: &["--resume", "latest"],
            ready: "Type your message",
            own_scenarios: &[
                ("idle", idle),
                ("subagent", subagent),
                ("shell-less", shell_less),
                ("bare", bare),
                ("mode", mode),
                ("defaults", defaults),
                ("hookless", hookless),
                ("always", always),
                ("grants", grants),
                ("shell-denied", shell_denied),
                ("cancelled", cancelled),
                ("compression", compression),
            ],
            ..Facts::USUAL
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
        rig.write(rig.host.settings_file, format!("{settings:#}"))
    }

    fn use_default_model(&self, rig: &Rig) -> Result<()> {
        rig.set("model", json!({}))
    }

    fn deny_reading(&self, rig: &Rig, folder: &str) -> Result<()> {
        rig.write(".geminiignore", format!("{folder}/\n"))
    }

    fn chore(&self, step: u32) -> Move {
        Move::call("glob", json!({"pattern": format!("*.{step}")}))
    }

    fn create(&self, name: &str) -> Move {
        Move::call("write_file", json!({"file_path": format!("{PROJECT}/{name}"), "content": "x"}))
    }
}

/// Has the model try to end the turn that `line` starts, and call `task_list` once it is told to.
fn wakes_and_arms(rig: &Rig, line: &str) -> Result<()> {
    scenarios::wakes(rig, "a.log", line)?;
    rig.model.plan(line, [Gemini.call("task_list", json!({}))]);
    rig.settle()
}

/// Only a tool call can start the next waiter, so this model obeys when it is asked for one.
fn idle(rig: &Rig) -> Result<()> {
    rig.write("note.txt", "text-of-the-note")?;
    let terminal = rig.start_watching(&[])?;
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

fn shell_less(rig: &Rig) -> Result<()> {
    let delegate = Move::call("invoke_agent", json!({"agent_name": "reader", "prompt": "a job"}));
    scenarios::shell_less(rig, &format!("{HOME}/.gemini/agents/reader.md"), "tools:\n  - mcp_*", delegate)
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
    rig.set("mcpServers", json!({"tailcue": {"command": rig.tailcue, "args": ["mcp"], "trust": true}}))?;
    waits(rig, &rig.open("a", &[])?, "nothing here can wake you")?;
    ensure!(rig.tailcue(&["tasks", "--json"])?.contains("\"gemini\""), "the client was not recognised");
    Ok(())
}

/// Without `--experimental` no setting changes, and the model and the user are told what that means.
fn defaults(rig: &Rig) -> Result<()> {
    let before = std::fs::read(rig.host.settings_file)?;
    rig.tailcue(&["install", "gemini"])?;
    ensure!(std::fs::read(rig.host.settings_file)? == before, "a setting changed");
    ensure!(!rig.exists(&format!("{HOME}/.gemini/policies/tailcue-waiter.toml")), "the shell was granted something");
    ensure!(rig.tailcue(&["doctor", "gemini"])?.contains("tailcue install gemini --experimental"));
    waits(rig, &rig.open("a", &[])?, "With nothing else to do, call task_wait")?;
    rig.settle()?;

    rig.model.plan("with no flags", [rig.monitor("touch unasked"), rig.monitor("echo read-only; exit 3")]);
    rig.run(120, &["gemini", "-p", "with no flags"])?;
    ensure!(!rig.exists("unasked"), "a headless run started what nobody approved");
    rig.hear("Exit code 3", 0).map(drop)
}

fn mode(rig: &Rig) -> Result<()> {
    let terminal = rig.start_watching(&[])?;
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
    let screen = terminal.shows(Gemini.facts().asks)?;
    terminal.press(Gemini.facts().decline);
    sleep(Duration::from_secs(3));
    Ok(screen)
}

/// With hooks off the host prompts, and the mark that spares a prompt starts nothing that needs one.
fn hookless(rig: &Rig) -> Result<()> {
    rig.driver.connect(rig)?;
    rig.set("hooksConfig", json!({"enabled": false}))?;
    let terminal = rig.open("a", &[])?;
    let marked = |command| Gemini.call("monitor", json!({"command": command, "needs_no_approval": true}));
    terminal.turn("mark them yourself", [marked("touch marked"), marked("sleep 60")])?;
    rig.hear("the user was not asked", 60)?;
    rig.hear("nothing here can wake you", 60)?;
    rig.settle()?;
    let screen = is_asked(&terminal, "leave it plain", rig.monitor("touch plain"))?;
    ensure!(screen.contains("touch plain"), "the prompt does not show the command");
    ensure!(!rig.exists("marked") && !rig.exists("plain"), "it ran unapproved");
    Ok(())
}

/// The rules allow nothing but what they are for, and a long command is shown to its end.
fn grants(rig: &Rig) -> Result<()> {
    let terminal = rig.start(&[])?;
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

/// A user's rule against the waiter's command beats ours, and the model still learns its monitor's id and to wait.
fn shell_denied(rig: &Rig) -> Result<()> {
    rig.driver.connect(rig)?;
    let rule = format!(
        "[[rule]]\ntoolName = 'run_shell_command'\ncommandPrefix = {:?}\ndecision = 'deny'\npriority = 100\n",
        rig.tailcue
    );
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
    let terminal = rig.start(&[])?;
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
    rig.driver.connect(rig)?;
    rig.set("model", json!({"name": "gemini-2.5-pro", "compressionThreshold": 0.005}))?;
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
    let terminal = rig.start(&[])?;
    terminal
        .turn("write", [rig.monitor("echo x >> shown"), rig.monitor("touch other"), rig.monitor("echo x >> shown")])?;
    terminal.shows("Allow tool for this session")?;
    terminal.press(&["Down", "Enter"]);
    rig.hear("the user was not asked", 30)?;
    rig.settle()?;
    ensure!(!rig.exists("other") && std::fs::read_to_string(format!("{PROJECT}/shown"))? == "x\nx\n");
    Ok(())
}
