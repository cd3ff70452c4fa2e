//! A dev server goes on when its host replaces tailcue's server.

use super::rig::{Rig, Terminal};
use super::scenarios::{nothing_is_left, wakes};
use anyhow::{Result, ensure};
use serde_json::json;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::thread::sleep;
use std::time::{Duration, Instant};

const PORT: u16 = 8123;
/// Longer than a monitor waits for a successor.
const LATER: Duration = Duration::from_secs(120);

pub const PROMPT: &str = "start the dev server";

/// Starts a server, and has `replace` make the host start another tailcue server. Two minutes later the dev server
/// answers, and its failure wakes the agent, who can then stop it. Returns the request that was the wake.
pub fn survives(rig: &Rig, flags: &[&str], replace: impl FnOnce(&Terminal<'_>) -> Result<()>) -> Result<String> {
    rig.write("a.log", "")?;
    rig.write("serve.sh", format!("tail -f a.log & exec python3 -m http.server -b 127.0.0.1 {PORT} 2>/dev/null"))?;
    rig.set_rules("allow", &["Monitor(bash serve.sh)"])?;
    let terminal = rig.start(flags)?;
    let serve = json!({"command": "bash serve.sh", "port": PORT, "description": "web"});
    terminal.turn(PROMPT, [rig.driver.call("monitor", serve)])?;
    rig.hear("accepts connections", 30)?;
    rig.settle()?;
    let (start, requests) = (Instant::now(), rig.model.requests().len());
    replace(&terminal)?;
    sleep(LATER.saturating_sub(start.elapsed()));
    ensure!(rig.trace().contains("taken over"), "no server took it over");
    ensure!(rig.model.requests().len() == requests, "the takeover cost a turn");
    answers()?;
    wakes(rig, "a.log", "FATAL after-the-takeover")?;
    let woken = rig.hear("after-the-takeover", 0)?.text;
    ensure!(woken.contains("taken over from an earlier session"), "the model was not told");
    rig.settle()?;
    terminal.turn("stop it", [rig.driver.call("task_stop", json!({"task_id": "web"}))])?;
    rig.hear("Its processes are gone", 30)?;
    ensure!(answers().is_err(), "it still answers");
    rig.settle()?;
    terminal.enter(rig.host.quit)?;
    nothing_is_left(rig)?;
    Ok(woken)
}

/// The same after `/clear`, which must not wake the conversation that was left.
pub fn survives_clear(rig: &Rig) -> Result<()> {
    let woken = survives(rig, &[], |terminal| {
        terminal.enter(rig.host.clear)?;
        rig.driver.await_ready(terminal)
    })?;
    ensure!(!woken.contains(PROMPT), "it woke the old conversation");
    Ok(())
}

fn answers() -> Result<()> {
    let mut connection = TcpStream::connect(("127.0.0.1", PORT))?;
    connection.write_all(b"GET / HTTP/1.0\r\n\r\n")?;
    let mut page = String::new();
    connection.read_to_string(&mut page)?;
    ensure!(page.contains("200 OK"), "{page}");
    Ok(())
}
