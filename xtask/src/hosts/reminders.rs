//! What the model and the user are told of the monitors after compaction, `/clear` and a resume.

use super::rig::{Rig, Terminal};
use super::scenarios::{nothing_is_left, was_cleared};
use crate::model::Move;
use anyhow::{Context, Result, ensure};
use serde_json::json;
use std::thread::sleep;
use std::time::Duration;

const RUNNING: &str = "monitors of yours are still running";
const ENDED: &str = "ended while this conversation was away";

/// The user is shown what runs, and the model is reminded of it once after compaction and once after `/clear`.
pub fn reminder(rig: &Rig) -> Result<()> {
    let terminal = rig.start(flags(rig))?;
    let id = watch(rig, &terminal)?;
    ensure!(rig.model.first_with(RUNNING).is_none(), "it was reminded of what it knew");

    terminal.enter(rig.host.compact)?;
    sleep(Duration::from_secs(6));
    let told = say(rig, &terminal, "go on after compacting")?;
    ensure!(told.matches(RUNNING).count() == 1 && follows(&told, RUNNING, &id), "no reminder after compaction");
    ensure!(say(rig, &terminal, "go on once more")?.matches(RUNNING).count() == 1, "it was reminded again");
    ensure!(rig.model.first_with("tailcue is watching").is_none(), "the model was sent the user's status");

    terminal.enter(rig.host.clear)?;
    sleep(Duration::from_secs(4));
    // Copilot CLI starts the extension anew, and asks about it again.
    if rig.host.name == "copilot" {
        rig.driver.await_ready(&terminal)?;
    }
    let told = say(rig, &terminal, "go on after clearing")?;
    was_cleared(rig, "go on once more")?;
    let times = match rig.host.name {
        // The old thread has it until Codex unloads that.
        "codex" => told.matches("other sessions run these").count(),
        "copilot" => told.matches("taken over from an earlier session").count(),
        _ => told.matches(RUNNING).count(),
    };
    ensure!(times == 1 && told.contains(&id), "it was told {times} times after clearing");
    Ok(())
}

/// A resumed conversation is told once what ended, and reads its log. A new one gets neither.
pub fn resume(rig: &Rig) -> Result<()> {
    let first = rig.start(flags(rig))?;
    let id = watch(rig, &first)?;
    let quit = |terminal: &Terminal<'_>| {
        terminal.enter(rig.host.quit)?;
        terminal.shows("HOST-EXITED")?;
        nothing_is_left(rig)
    };
    quit(&first)?;
    // No event carries the line's number.
    let read = |terminal: &Terminal<'_>, prompt| -> Result<String> {
        terminal.turn(prompt, [rig.driver.call("task_output", json!({"task_id": id})), Move::done()])?;
        rig.settle()?;
        Ok(rig.model.last()?.text)
    };

    let resumed = rig.open("b", &[rig.host.resume, flags(rig)].concat())?;
    let told = read(&resumed, "read the old log")?;
    ensure!(told.contains("watch the log"), "the conversation was not resumed");
    ensure!(follows(&rig.hear("read the old log", 0)?.text, ENDED, &id), "the first request has no notice");
    ensure!(told.matches(ENDED).count() == 1 && told.contains("Owner exited"), "it was not told once");
    ensure!(told.contains("1: from-before"), "the log was not read");
    quit(&resumed)?;

    let told = read(&rig.open("c", flags(rig))?, "read a log of another")?;
    ensure!(!told.contains(ENDED) && !told.contains("from-before"), "another conversation got it");
    Ok(())
}

/// Codex's daemon keeps a thread, and so its monitors, for a minute after a quit.
fn flags(rig: &Rig) -> &'static [&'static str] {
    if rig.host.name == "codex" { &["--no-daemon"] } else { &[] }
}

/// Starts a monitor, sees it named to the user, and returns its id.
fn watch(rig: &Rig, terminal: &Terminal<'_>) -> Result<String> {
    rig.write("a.log", "from-before\n")?;
    let start = rig.driver.call("monitor", json!({"command": "tail -f a.log", "description": "app log"}));
    // A host declines to compact what is no longer than its summary.
    let filler = (0..400).map(|word| format!("word{word} ")).collect();
    terminal.turn("watch the log", [start, Move::Say(filler)])?;
    terminal.shows("tailcue is watching: app log")?;
    rig.settle()?;
    let tasks = rig.tasks()?;
    Ok(tasks[0]["task_id"].as_str().context("no monitor is listed")?.into())
}

/// The last request of a turn with this prompt.
fn say(rig: &Rig, terminal: &Terminal<'_>, prompt: &str) -> Result<String> {
    terminal.turn(prompt, [])?;
    rig.settle()?;
    Ok(rig.model.last()?.text)
}

fn follows(text: &str, heading: &str, id: &str) -> bool {
    text.split_once(heading).is_some_and(|(_, rest)| rest.contains(&format!("| {id}")))
}
