//! The same flood through Qwen Code's own monitor tool, isolated and against the scripted model.

use super::floods::{Cost, Flood, Started};
use super::shapes::SHAPES;
use crate::hosts::drivers::Qwen;
use crate::hosts::rig::{PROJECT, Rig};
use crate::model::Move;
use crate::{project, sandbox};
use anyhow::{Result, ensure};
use serde_json::json;
use std::path::{Path, PathBuf};
use std::process::Stdio;

/// The version that the goals for speed are set against.
const BASELINE: &str = "@qwen-code/qwen-code@0.24.4";

pub fn measure(log: &Path) -> Result<Cost> {
    let path = format!("{}:{}", project::npm_install("baseline", BASELINE)?.display(), project::node_path()?);
    let mut command = sandbox::isolated(
        &std::env::current_exe()?,
        &log.with_file_name("qwen"),
        &path,
        &["bench", "--isolated", &log.to_string_lossy()],
    )?;
    let output = command.stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "Qwen Code could not be measured");
    let (cpu_per_gb, peak_kb) = serde_json::from_slice(&output.stdout)?;
    Ok(Cost { cpu_per_gb, peak_kb })
}

pub fn isolated(log: &Path) -> Result<()> {
    sandbox::enter()?;
    let rig = Rig::new(&Qwen, PathBuf::new())?;
    let flood = Flood { shape: &SHAPES[0], file: log, copies: 10, tty: false };
    let start = json!({"name": "monitor", "arguments": {"command": flood.command()}});
    // The model thinks throughout, so no turn is counted against the host.
    rig.model.plan("", [Move::call("tool_call", start), Move::done().after(300_000)]);
    let _host = Started(
        rig.command("qwen")
            .args(["--approval-mode", "yolo", "-p", "go"])
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?,
    );
    project::wait_for("the monitor's result", 90, || (rig.model.moves_left() == 0).then_some(()))?;
    let is_node = |words: &str| words.split(' ').next().is_some_and(|program| program.ends_with("node"));
    let nodes = || sandbox::processes().into_iter().filter(|(_, words)| is_node(words)).map(|(pid, _)| pid).collect();
    let cost = flood.measure(Path::new(PROJECT), nodes)?;
    println!("{}", json!([cost.cpu_per_gb, cost.peak_kb]));
    Ok(())
}
