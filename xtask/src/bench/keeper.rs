//! What it costs that a monitor can outlive its server.

use super::floods::{Flood, Reader};
use super::shapes::SHAPES;
use super::{Lab, median, ms};
use crate::client::Client;
use crate::proc;
use anyhow::{Result, ensure};
use serde_json::json;
use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::thread::sleep;
use std::time::{Duration, Instant};

const WAYS: [(Reader, &str); 3] =
    [(Reader::Mcp, "With no keeper"), (Reader::Kept, "Under a host"), (Reader::TakenOver, "After a takeover")];
const SAMPLES: usize = 20;
const IDLE: Duration = Duration::from_secs(10);

const MOST_CALL_MS: f64 = 15.0;
const MOST_WAKE_MS: f64 = 45.0;
const MOST_KB: u64 = 4000;
const MOST_FLOOD_RATIO: f64 = 1.1;

pub fn report(lab: &Lab) -> Result<()> {
    println!(
        "\n| Monitor | Handshake, ms | `monitor` call, ms | Wake, ms | Flood, CPU s per GB |\n| --- | --: | --: | --: | --: |"
    );
    let floods = floods(lab)?;
    let mut is_met = true;
    for ((way, name), flood) in WAYS.into_iter().zip(&floods) {
        let mut samples = Vec::new();
        for _ in 0..SAMPLES {
            samples.push(delays(way, &lab.tailcue, tempfile::tempdir_in(&lab.folder)?.path())?);
        }
        let [handshake, call, wake] = [0, 1, 2].map(|at| median(samples.iter().map(|sample| sample[at]).collect()));
        println!("| {name} | {handshake:.1} | {call:.1} | {wake:.1} | {flood:.2} |");
        is_met &= call < MOST_CALL_MS && wake < MOST_WAKE_MS && *flood <= floods[0] * MOST_FLOOD_RATIO;
    }
    at_rest(&lab.tailcue, tempfile::tempdir_in(&lab.folder)?.path())?;
    ensure!(is_met, "a target is missed");
    Ok(())
}

/// The median cost of each way. They take turns, so that a noisy spell falls on all of them.
fn floods(lab: &Lab) -> Result<Vec<f64>> {
    let file = SHAPES[0].write(&lab.folder)?;
    let flood = Flood { shape: &SHAPES[0], file: &file, copies: 10, tty: false };
    let mut costs = vec![Vec::new(); WAYS.len()];
    for _ in 0..7 {
        for ((way, _), costs) in WAYS.into_iter().zip(&mut costs) {
            costs.push(flood.through(way, lab)?.cpu_per_gb);
        }
    }
    Ok(costs.into_iter().map(median).collect())
}

/// The times of the last server's start, of the `monitor` call, and from a failure line to the reply of `task_wait`.
fn delays(way: Reader, tailcue: &Path, folder: &Path) -> Result<[f64; 3]> {
    let start = || {
        let start = if way == Reader::Mcp { Client::start } else { Client::as_host };
        let began = Instant::now();
        start(tailcue, folder).map(|client| (client, began.elapsed().as_secs_f64() * 1000.0))
    };
    let mut log = File::create(folder.join("a.log"))?;
    let (mut client, mut handshake) = start()?;
    let call = ms(|| client.monitor(json!({"command": "tail -f a.log", "description": "log"})))?;
    if way == Reader::TakenOver {
        drop(client);
        (client, handshake) = start()?;
    }
    sleep(Duration::from_millis(300));
    let wake = ms(|| {
        log.write_all(b"ERROR disk full\n")?;
        ensure!(client.call("task_wait", json!({}))?.contains("disk full"));
        Ok(())
    })?;
    client.call("task_stop", json!({"task_id": "log"}))?;
    Ok([handshake, call, wake])
}

/// One silent monitor, while it waits for a successor and when it has one.
fn at_rest(tailcue: &Path, folder: &Path) -> Result<()> {
    println!("\n| A silent monitor | Memory of its keeper and guardian, MB | Wake-ups in 10 s |\n| --- | --: | --: |");
    let mut first = Client::as_host(tailcue, folder)?;
    let (id, _) = first.monitor(json!({"command": "sleep 600"}))?;
    let kept = proc::with_children(first.owner());
    drop(first);
    rest("With no server", &kept, &[])?;
    let mut second = Client::as_host(tailcue, folder)?;
    rest("After a takeover", &kept, &second.processes())?;
    ensure!(second.call("task_stop", json!({"task_id": id}))?.contains("Its processes are gone"));
    Ok(())
}

fn rest(name: &str, kept: &[u32], successor: &[u32]) -> Result<()> {
    // The runtime lets its spare threads go after ten seconds.
    sleep(IDLE + Duration::from_secs(1));
    let wakeups = || kept.iter().chain(successor).map(|&pid| proc::context_switches(pid)).sum::<u64>();
    let before = wakeups();
    sleep(IDLE);
    let wakeups = wakeups().abs_diff(before);
    let kb = kept.iter().map(|&pid| proc::status(pid, "RssAnon")).sum::<Result<u64>>()?;
    println!("| {name} | {:.1} | {wakeups} |", kb as f64 / 1000.0);
    ensure!(kb <= MOST_KB && wakeups == 0, "a kept monitor costs too much");
    Ok(())
}
