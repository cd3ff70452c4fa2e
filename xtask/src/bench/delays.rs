//! How long things take, and what doing nothing costs.

use super::floods::Started;
use super::{Lab, median, ms};
use crate::client::{Client, apart};
use crate::proc;
use anyhow::{Context, Result, ensure};
use serde_json::json;
use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::Stdio;
use std::thread::sleep;
use std::time::{Duration, Instant};

const IDLE: Duration = Duration::from_secs(10);
/// Fewer than the throttle's burst, and all of different kinds.
const FAILURES: [&str; 4] = ["ERROR disk full", "FATAL no route", "panic: bad index", "build failed"];

pub fn report(lab: &Lab) -> Result<()> {
    println!("\n| Measure | Result |\n| --- | --: |");
    for measure in [line_delays, at_rest, stop_in_floods, commands] {
        measure(&lab.tailcue, tempfile::tempdir_in(&lab.folder)?.path())?;
    }
    Ok(())
}

fn row(what: &str, times: Vec<f64>) {
    let worst = times.iter().copied().fold(0.0, f64::max);
    println!("| {what}: median (worst) of {} | {:.1} ({worst:.1}) ms |", times.len(), median(times));
}

fn line_delays(tailcue: &Path, folder: &Path) -> Result<()> {
    let (mut to_run, mut to_wait) = (Vec::new(), Vec::new());
    let mut client = Client::start(tailcue, folder)?;
    for _ in 0..10 {
        let mut log = File::create(folder.join("a.log"))?;
        let mut run = Started(apart(tailcue, folder).args(["run", "tail -f a.log"]).stdout(Stdio::piped()).spawn()?);
        let mut lines = BufReader::new(run.0.stdout.take().context("no stdout")?).lines();
        let (id, _) = client.monitor(json!({"command": "tail -f a.log"}))?;
        for failure in FAILURES {
            sleep(Duration::from_millis(100));
            let start = Instant::now();
            log.write_all(format!("{failure}\n").as_bytes())?;
            ensure!(lines.next().context("run ended")?? == failure);
            to_run.push(start.elapsed().as_secs_f64() * 1000.0);
            ensure!(client.call("task_wait", json!({}))?.contains(failure));
            to_wait.push(start.elapsed().as_secs_f64() * 1000.0);
        }
        client.call("task_stop", json!({"task_id": id}))?;
    }
    row("A line, from a file under `tail -f` to `run`'s reader", to_run);
    row("The same to `task_wait`, with settling", to_wait);
    Ok(())
}

fn at_rest(tailcue: &Path, folder: &Path) -> Result<()> {
    row(
        "Start to the handshake's reply",
        (0..40).map(|_| ms(|| Client::start(tailcue, folder))).collect::<Result<_>>()?,
    );
    let mut client = Client::start(tailcue, folder)?;
    let pid = client.server.id();
    println!("| `tools/list` | {} bytes |", client.request("tools/list", json!({}))?.to_string().len());
    let mb = |pid| proc::status(pid, "VmRSS").map(|kb| kb as f64 / 1000.0);
    println!("| RSS of an idle server | {:.1} MB |", mb(pid)?);
    row(
        "The `monitor` call",
        (0..16).map(|_| ms(|| client.monitor(json!({"command": "sleep 600"})))).collect::<Result<_>>()?,
    );
    // The runtime lets its spare threads go after ten seconds.
    sleep(IDLE + Duration::from_secs(1));
    let all = client.processes();
    let wakeups = || all.iter().map(|&pid| proc::context_switches(pid)).sum::<u64>();
    let before = wakeups();
    sleep(IDLE);
    println!(
        "| Wake-ups of the server and its guardians in 10 s, with 16 silent monitors | {} |",
        wakeups().abs_diff(before)
    );
    println!("| RSS of that server | {:.1} MB |", mb(pid)?);
    println!(
        "| RSS of a guardian, and the part that is not shared | {:.1} MB, {:.1} MB |",
        mb(all[1])?,
        proc::status(all[1], "RssAnon")? as f64 / 1000.0
    );
    Ok(())
}

fn stop_in_floods(tailcue: &Path, folder: &Path) -> Result<()> {
    let mut client = Client::as_host(tailcue, folder)?;
    let flood = json!({"command": "seq -f 'INFO request %.0f was handled by a worker in good time' 1e12"});
    let mut ids = (0..16).map(|_| Ok(client.monitor(flood.clone())?.0)).collect::<Result<Vec<_>>>()?;
    sleep(Duration::from_secs(3));
    let (mut times, mut lists) = (Vec::new(), Vec::new());
    for id in &mut ids {
        lists.push(ms(|| client.call("task_list", json!({})))?);
        sleep(Duration::from_millis(300));
        times.push(ms(|| client.call("task_stop", json!({"task_id": id})))?);
        *id = client.monitor(flood.clone())?.0;
        sleep(Duration::from_millis(300));
    }
    row("`task_stop` during 16 floods", times);
    row("`task_list` during 16 floods", lists);
    println!("| Peak RSS of that server | {:.1} MB |", proc::status(client.owner(), "VmHWM")? as f64 / 1000.0);
    for id in ids {
        client.call("task_stop", json!({"task_id": id}))?;
    }
    Ok(())
}

/// Whole runs of the binary, with a full log and 1,000 finished monitors on disk.
fn commands(tailcue: &Path, folder: &Path) -> Result<()> {
    let mut client = Client::start(tailcue, folder)?;
    let (full, _) = client.monitor(json!({"command": "seq 20000000"}))?;
    for started in 1..=1000 {
        client.monitor(json!({"command": "echo done"}))?;
        while started % 10 == 0 && !client.call("task_wait", json!({}))?.starts_with("No monitor") {}
    }
    let mut hooked = apart(tailcue, folder);
    let _hooked = Started(hooked.args(["mcp", "--host", "qwen"]).stdin(Stdio::piped()).stdout(Stdio::null()).spawn()?);
    std::fs::write(folder.join("input"), json!({"hook_event_name": "PostToolBatch"}).to_string())?;
    for (what, arguments) in [
        ("`check` of a loop with a pipeline", &["check", "while :; do tail -n5 a.log | grep -c x; sleep 1; done"][..]),
        ("A hook with nothing to deliver", &["hook", "qwen"]),
        ("`tasks` with 1,000 finished monitors", &["tasks"]),
        ("`logs --lines` in a full log", &["logs", &full, "--lines", "19000000-19000100"]),
        ("`run true`", &["run", "true"]),
    ] {
        let once = || {
            let output = apart(tailcue, folder).args(arguments).stdin(File::open(folder.join("input"))?).output()?;
            ensure!(output.status.success(), "{arguments:?} failed");
            Ok(())
        };
        row(what, (0..30).map(|_| ms(once)).collect::<Result<_>>()?);
    }
    Ok(())
}
