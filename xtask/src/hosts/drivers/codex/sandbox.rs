//! Scenarios of its sandbox and its approval settings.

use super::{Codex, add_settings};
use crate::hosts::drivers::Driver;
use crate::hosts::rig::{HOME, PROJECT, Rig};
use crate::project::wait_for;
use crate::sandbox::processes;
use anyhow::{Result, ensure};
use serde_json::json;

/// Says whether it can reach the scripted model's port.
fn connects(rig: &Rig) -> String {
    let address = rig.model.url.trim_start_matches("http://").replace(':', "/");
    format!("if true 3<>/dev/tcp/{address}; then r=open; else r=closed; fi; echo \"port-$r.\"")
}

/// A yes gives the network and the variables of Codex's own shell, and the question says so.
pub fn network(rig: &Rig) -> Result<()> {
    add_settings(rig, "[shell_environment_policy]\nexclude = ['DROPPED']")?;
    rig.driver.connect(rig)?;
    // An ordinary user cannot read the environment of just any process.
    let start = "setpriv --bounding-set=-sys_ptrace env KEPT=kept DROPPED=leaked codex app-server daemon start";
    rig.run(90, &start.split(' ').collect::<Vec<_>>())?;
    let terminal = rig.open("a", &[])?;
    let command = format!("touch made; {}; echo \"has-$KEPT-$DROPPED.\"", connects(rig));
    terminal.turn("connect", [rig.monitor(&command)])?;
    terminal.shows("It gets the network")?;
    terminal.press(rig.host.approve);
    rig.hear("port-open.", 30)?;
    rig.hear("has-kept-.", 30)?;
    rig.settle()?;
    terminal.turn("ask a daemon", [rig.monitor("systemctl is-active cron")])?;
    terminal.shows(rig.host.asks)?;
    terminal.shows("It gets the network")?;
    terminal.press(rig.host.decline);
    rig.hear("The user did not approve", 30).map(drop)
}

/// An administrator's requirements keep the network closed and forbid a command, whatever the user allows.
pub fn managed(rig: &Rig) -> Result<()> {
    let rule = "rules.prefix_rules = [{ pattern = [{ token = 'ps' }], decision = 'forbidden' }]";
    // The overlay is in the scenario's own mount namespace.
    rig.write("/tmp/etc/codex/requirements.toml", format!("allowed_approval_policies = ['never']\n{rule}"))?;
    rig.run(10, &["mount", "-t", "overlay", "overlay", "-o", "lowerdir=/tmp/etc:/etc", "/etc"])?;
    rig.driver.connect(rig)?;
    rig.write("check.sh", connects(rig))?;
    rig.set_rules("allow", &["Monitor(bash check.sh)"])?;
    let moves = ["ps aux", "bash check.sh", "systemctl is-active cron"].map(|it| rig.monitor(it));
    rig.open("a", &[])?.turn("connect", moves)?;
    rig.hear("port-closed.", 30)?;
    rig.hear("in /etc/codex/requirements.toml", 0)?;
    rig.hear("the sandbox gives. Codex's administrator limits the network", 0)?;
    rig.hear("needs the network, so nothing was started", 30).map(drop)
}

/// Where Codex shows no question, the refusal says so, and the rule that it names lets the command run.
pub fn never(rig: &Rig) -> Result<()> {
    rig.driver.connect(rig)?;
    rig.write("check.sh", format!("{}; echo \"has-$TMUX_PANE-$MOCK_KEY.\"", connects(rig)))?;
    let policy = "shell_environment_policy.exclude=['TMUX_PANE']";
    let terminal = rig.open("a", &["--ask-for-approval", "never", "-c", policy])?;
    let moves = || ["bash check.sh", "systemctl is-active cron"].map(|it| rig.monitor(it));
    terminal.turn("try it", moves())?;
    rig.settle()?;
    let text = rig.model.last()?.text;
    ensure!(text.matches("nobody was asked").count() == 2 && text.contains("tailcue allow 'Monitor(systemctl"));
    rig.set_rules("allow", &["Monitor(bash check.sh)", "Monitor(systemctl is-active cron)"])?;
    terminal.turn("once more", moves())?;
    rig.hear("port-open.", 30)?;
    rig.settle()?;
    let text = rig.model.last()?.text;
    ensure!(text.matches("Monitor started").count() == 2, "a rule did not end the question");
    ensure!(text.contains("has--") && !text.contains("has--."), "it did not get the variables of Codex's shell");
    Ok(())
}

/// A command is confined as Codex's own are, and is otherwise as it would be anywhere.
pub fn sandbox(rig: &Rig) -> Result<()> {
    add_settings(rig, "[shell_environment_policy]\ninherit = 'core'")?;
    rig.set_rules("deny", &["Monitor(uptime)"])?;
    rig.driver.connect(rig)?;
    // The daemon starts in another folder than the project.
    rig.run(90, &["env", "-C", HOME, "codex", "app-server", "daemon", "start"])?;
    rig.write("sub/a.log", "")?;
    let monitor = |arguments| Codex.call("monitor", arguments);
    let terminal = rig.open("a", &[])?;
    let command = format!("touch inside {HOME}/outside; echo \"in $PWD.\"; exit 7");
    let writes = monitor(json!({"command": command, "directory": format!("{PROJECT}/sub")}));
    terminal.turn("write", [writes, Codex.chore(1).after(3000)])?;
    terminal.shows(rig.host.asks)?;
    terminal.press(rig.host.approve);
    let heard = rig.hear("Exit code 7", 30)?.text;
    ensure!(heard.contains("Read-only file system") && heard.contains(&format!("in {PROJECT}/sub.")));
    ensure!(rig.exists("sub/inside") && !rig.exists(&format!("{HOME}/outside")));
    rig.settle()?;

    let follows = monitor(json!({"command": "echo \"root $PWD.\"; tail -f sub/a.log # unlisted-words", "tty": true}));
    terminal.turn("follow", [monitor(json!({"command": "uptime"})), follows])?;
    rig.hear(&format!("root {PROJECT}."), 30)?;
    rig.hear("Monitor(uptime)", 0)?;
    let shows = |text| processes().iter().any(|(_, words)| words.contains(text));
    ensure!(shows("tail -f sub/a.log") && !shows("unlisted-words"), "{:?}", processes());
    rig.settle()?;
    let tasks = rig.tasks()?;
    terminal.turn("stop it", [Codex.call("task_stop", json!({"task_id": tasks[0]["task_id"]}))])?;
    rig.hear("Its processes are gone", 30)?;
    ensure!(!shows("tail -f sub/a.log") && !shows("--sandbox-state-json"), "{:?}", processes());
    Ok(())
}

/// With Codex's approvals and sandbox off, what only reads still runs, and what writes does not run unasked.
pub fn unconfined(rig: &Rig) -> Result<()> {
    let terminal = rig.start(&["--dangerously-bypass-approvals-and-sandbox"])?;
    terminal.turn("read and write", [rig.tail("a.log")?, rig.monitor("touch written")])?;
    let asked = || terminal.screen().contains(rig.host.asks).then_some("asked about");
    let refused = || rig.model.first_with("othing was started").map(|_| "refused");
    println!("       it was {}", wait_for("a question or a refusal", 20, || asked().or_else(refused))?);
    ensure!(rig.running_monitors()? == 1 && !rig.exists("written"));
    Ok(())
}
