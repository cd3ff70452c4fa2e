//! The same monitors pass through many servers, and at last no server comes.

use super::footprint::{Footprint, compare};
use crate::client::Client;
use crate::proc;
use crate::project::wait_for;
use anyhow::{Result, ensure};
use serde_json::json;
use std::path::Path;
use std::time::Instant;

const COMMANDS: [&str; 3] = [
    "sleep 86400",
    "while :; do echo \"ERROR job $RANDOM failed\"; sleep 0.05; done",
    "yes '2026-01-01 INFO a worker handled a request in 12ms'",
];
/// How long a monitor may outlive its last server.
const MOST_SECONDS_ALONE: u64 = 90;

pub fn soak(tailcue: &Path, takeovers: usize) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let mut client = Client::as_host(tailcue, folder.path())?;
    let mut ids = Vec::new();
    for command in COMMANDS {
        ids.push(client.monitor(json!({"command": command, "persistent": true}))?.0);
    }
    let keeper = client.owner();
    let mut warm = None;
    for round in 0..takeovers {
        let earlier = client.owner();
        if round % 2 == 0 {
            client.server.kill()?;
        }
        drop(client);
        client = Client::as_host(tailcue, folder.path())?;
        // Only a monitor's own session may update it.
        let mut is_own = |id: &String| client.call("task_update", json!({"task_id": id, "persistent": true})).is_ok();
        wait_for("the takeover", 10, || ids.iter().all(&mut is_own).then_some(()))?;
        client.call("task_wait", json!({"timeout_ms": 20}))?;
        if earlier != keeper {
            wait_for("the last successor to exit", 10, || proc::is_gone(earlier).then_some(()))?;
        }
        if round == takeovers / 5 {
            warm = Some(Footprint::of(keeper)?);
        }
    }
    let last = Footprint::of(keeper)?;
    ensure!(last.children == COMMANDS.len(), "a monitor has ended");
    compare(&format!("{takeovers} takeovers"), warm.unwrap_or(last), last)?;

    let commands = proc::children(keeper).into_iter().flat_map(proc::children);
    let all: Vec<u32> = commands.chain(proc::with_children(keeper)).chain(client.processes()).collect();
    let left = Instant::now();
    drop(client);
    wait_for("every process to end", MOST_SECONDS_ALONE, || all.iter().all(|&pid| proc::is_gone(pid)).then_some(()))?;
    println!("with no successor, all {} processes were gone after {} s", all.len(), left.elapsed().as_secs());
    Ok(())
}
