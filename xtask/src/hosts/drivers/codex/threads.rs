//! Scenarios of its threads and terminals, which share a daemon.

use super::{Codex, delegate};
use crate::hosts::drivers::Driver;
use crate::hosts::rig::Rig;
use crate::hosts::scenarios::{self, wakes};
use crate::model::Move;
use crate::project::wait_for;
use anyhow::{Result, ensure};
use serde_json::json;
use std::thread::sleep;
use std::time::{Duration, Instant};

/// `/clear` starts a new thread with a new server, whose own monitors wake it at once.
pub fn idle(rig: &Rig) -> Result<()> {
    let terminal = rig.start_watching(&[])?;
    wakes(rig, "a.log", "ERROR first-while-idle")?;
    wakes(rig, "a.log", "FATAL second-while-idle")?;
    rig.settle()?;
    terminal.turn("still here", [])?;
    wakes(rig, "a.log", "ERROR soon-after-a-prompt")?;
    rig.settle()?;
    terminal.enter("/clear")?;
    Codex.await_ready(&terminal)?;
    terminal.turn("watch anew", [rig.tail("b.log")?])?;
    wakes(rig, "b.log", "panic: after-clearing")?;
    let woken = rig.hear("after-clearing", 0)?.text;
    ensure!(woken.contains("watch anew") && !woken.contains("watch the log"), "it woke the old thread");
    Ok(())
}

/// However many new failures come, a thread that the user has left gets no more turns, and its monitors end.
pub fn quit(rig: &Rig) -> Result<()> {
    let terminal = rig.start_watching(&[])?;
    rig.settle()?;
    ensure!(rig.running_monitors()? == 1);
    terminal.enter("/quit")?;
    terminal.shows("HOST-EXITED")?;
    let (left, before) = (Instant::now(), rig.model.requests().len());
    // Each has words of its own, so that none is a repeat of another.
    for (first, second) in ('a'..='z').flat_map(|first| ('a'..='z').map(move |second| (first, second))) {
        if rig.running_monitors()? == 0 {
            break;
        }
        ensure!(left.elapsed() < rig.host.lingers, "the monitor still runs");
        rig.append("a.log", &format!("ERROR {first}{second}x cannot {second}{first}y"))?;
        sleep(Duration::from_secs(1));
    }
    let turns = rig.model.requests().len() - before;
    println!("       {turns} more turns, and the monitor ended after {} s", left.elapsed().as_secs());
    ensure!(turns == 0, "a turn started with nobody there");
    scenarios::nothing_is_left(rig)
}

/// With no daemon, only the model can have the new thread's server started, and its first prompt tells it to.
pub fn clear_without_daemon(rig: &Rig) -> Result<()> {
    let terminal = rig.start_watching(&["--no-daemon"])?;
    rig.settle()?;
    terminal.enter("/clear")?;
    Codex.await_ready(&terminal)?;
    terminal.turn("begin anew", [Codex.call("task_list", json!({}))])?;
    ensure!(rig.hear("begin anew", 0)?.text.contains("call task_list now"), "it was not told");
    wait_for("the takeover", 90, || rig.trace().contains("taken over").then_some(()))?;
    wakes_the_new_thread(rig)
}

/// Codex starts the server with its thread if it has forgotten the tools. Wakes then begin with the first prompt.
pub fn clear_with_eager_server(rig: &Rig) -> Result<()> {
    let terminal = rig.start_watching(&["--no-daemon", "--disable", "mcp_lazy_stdio_startup"])?;
    rig.settle()?;
    terminal.enter("/clear")?;
    wait_for("the takeover", 90, || rig.trace().contains("taken over").then_some(()))?;
    terminal.turn("begin anew", [])?;
    rig.hear("taken over from an earlier session", 0)?;
    wakes_the_new_thread(rig)
}

fn wakes_the_new_thread(rig: &Rig) -> Result<()> {
    rig.settle()?;
    rig.append("a.log", "ERROR after-clearing")?;
    rig.hear("after-clearing", 30)?;
    scenarios::was_cleared(rig, "watch the log")
}

/// A second terminal is told of the first one's monitor with its first prompt, before it has called any tool.
pub fn neighbour(rig: &Rig) -> Result<()> {
    rig.start_watching(&[])?;
    rig.settle()?;
    let second = rig.open("b", &[])?;
    second.turn("what runs here", [])?;
    ensure!(rig.hear("what runs here", 0)?.text.contains("other sessions run these"), "it was not told");
    rig.settle()?;
    second.turn("watch another", [rig.tail("b.log")?])?;
    rig.settle()?;
    ensure!(rig.model.last()?.text.matches("other sessions run these").count() == 1, "it was not told once");
    Ok(())
}

/// A terminal in which nobody has typed holds no wake back, and does not get the monitors at `/clear` in another.
pub fn unused_terminal(rig: &Rig) -> Result<()> {
    rig.start(&[])?;
    let used = rig.open("b", &[])?;
    used.turn("watch the log", [rig.tail("a.log")?])?;
    wakes(rig, "a.log", "ERROR beside-an-unused-one")?;
    rig.settle()?;
    used.enter("/clear")?;
    wait_for("the takeover", 90, || rig.trace().contains("taken over").then_some(()))?;
    wakes(rig, "a.log", "FATAL after-clearing")?;
    used.shows("A monitor has events").map(drop)
}

/// Of two terminals in one folder, the one that quits gets no turn, and the other is still woken.
pub fn terminals(rig: &Rig) -> Result<()> {
    let stays = rig.start(&[])?;
    stays.turn("watch and stay", [rig.tail("a.log")?])?;
    rig.settle()?;
    let quits = rig.open("b", &[])?;
    quits.turn("watch and quit", [rig.tail("b.log")?])?;
    wakes(rig, "a.log", "ERROR with-both-open")?;
    rig.settle()?;
    quits.enter("/quit")?;
    quits.shows("HOST-EXITED")?;
    rig.append("b.log", "ERROR with-nobody-there")?;
    let written = rig.append("a.log", "FATAL after-the-other-quit")?;
    println!("       woken after {} ms", (rig.hear("after-the-other-quit", 75)?.at - written).as_millis());
    wait_for("the thread that was left to end", 75, || (rig.running_monitors().ok()? == 1).then_some(()))?;
    ensure!(rig.model.first_with("with-nobody-there").is_none(), "a turn started with nobody there");
    wakes(rig, "a.log", "panic: prompt-again")
}

pub fn subagent(rig: &Rig) -> Result<()> {
    scenarios::subagent(rig, delegate(), Move::done())
}

/// A subagent has a server of its own, but not a pool.
pub fn pool(rig: &Rig) -> Result<()> {
    rig.driver.connect(rig)?;
    let tails = (1..16).map(|n| rig.tail(&format!("{n}.log"))).collect::<Result<Vec<_>>>()?;
    rig.model.plan("fill the pool", tails.into_iter().chain([delegate(), Move::done()]));
    rig.model.plan("a job", [rig.tail("last.log")?, rig.tail("extra.log")?, Move::done()]);
    rig.open("a", &[])?.enter("fill the pool")?;
    rig.settle()?;
    let running = rig.running_monitors()?;
    ensure!(running == 16, "{running} are running");
    Ok(())
}
