//! `on_change` in a tree of 100,000 files: how soon it starts and reacts, and what it costs at rest.

use super::{Lab, median};
use crate::client::Client;
use crate::proc;
use anyhow::{Result, ensure};
use serde_json::json;
use std::fs;
use std::path::Path;
use std::thread::sleep;
use std::time::{Duration, Instant, SystemTime};

const FILES: usize = 100_000;
const FILES_IN_A_FOLDER: usize = 10;
const SAVES: usize = 20;

pub fn report(lab: &Lab) -> Result<()> {
    println!(
        "\n| Files not ignored | The `monitor` call | A save to its run: median (worst) | `task_check` after a save | \
         Server's RSS | Wake-ups in 5 s |\n| --: | --: | --: | --: | --: | --: |"
    );
    for watched in [FILES / 10, FILES] {
        let folder = tempfile::tempdir_in(&lab.folder)?;
        let project = folder.path().join("project");
        make_tree(&project, watched)?;
        measure(&lab.tailcue, &project, watched)?;
    }
    Ok(())
}

/// The files that are not `watched` are in `node_modules` and `target`.
fn make_tree(project: &Path, watched: usize) -> Result<()> {
    for first in (0..FILES).step_by(FILES_IN_A_FOLDER) {
        let top = if first < watched { "src" } else { ["node_modules", "target"][first / 1000 % 2] };
        let folder = project.join(format!("{top}/{}/{first}", first / 1000));
        fs::create_dir_all(&folder)?;
        for n in 0..FILES_IN_A_FOLDER {
            fs::write(folder.join(format!("{n}.rs")), "")?;
        }
    }
    Ok(fs::write(project.join(".gitignore"), "node_modules/\ntarget/\n")?)
}

fn measure(tailcue: &Path, project: &Path, watched: usize) -> Result<()> {
    let mut client = Client::start(tailcue, project)?;
    let ms = |time: Duration| time.as_secs_f64() * 1000.0;
    let start = Instant::now();
    client.monitor(json!({"command": ": >../began", "on_change": "*.rs"}))?;
    let call = ms(start.elapsed());
    let (mut to_run, mut to_answer) = (Vec::new(), Vec::new());
    for n in 0..2 * SAVES {
        sleep(Duration::from_millis(500));
        let saved = SystemTime::now();
        fs::write(project.join("src/0/0/0.rs"), n.to_string())?;
        if n < SAVES {
            sleep(Duration::from_millis(400));
            to_run.push(ms(fs::metadata(project.join("../began"))?.modified()?.duration_since(saved)?));
        } else {
            ensure!(client.call("task_check", json!({}))?.starts_with("Passing (1 monitor)."));
            to_answer.push(ms(saved.elapsed()?));
        }
    }
    // The runtime lets its spare threads go after ten seconds.
    sleep(Duration::from_secs(11));
    let pid = client.server.id();
    let before = proc::context_switches(pid);
    sleep(Duration::from_secs(5));
    let wakeups = proc::context_switches(pid).abs_diff(before);
    let mb = proc::status(pid, "VmHWM")? as f64 / 1000.0;
    let (worst, to_run, to_answer) = (to_run.iter().copied().fold(0.0, f64::max), median(to_run), median(to_answer));
    println!("| {watched} | {call:.0} ms | {to_run:.0} ({worst:.0}) ms | {to_answer:.0} ms | {mb:.1} MB | {wakeups} |");
    // A tree with nothing ignored is beyond the targets for the start and for memory.
    let is_small = watched == FILES || (call < 1000.0 && mb < 30.0);
    ensure!(is_small && to_run < 150.0 && wakeups == 0, "a target is missed");
    Ok(())
}
