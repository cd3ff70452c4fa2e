//! What `/proc` says about a process.

use anyhow::{Context, Result};
use std::fs;

/// A number from `/proc/PID/status`, such as `VmHWM` in kB or `Threads`.
pub fn status(pid: u32, name: &str) -> Result<u64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status"))?;
    let value = status.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':')).context("no such field")?;
    Ok(value.trim_end_matches("kB").trim().parse()?)
}

pub fn descriptors(pid: u32) -> Result<usize> {
    Ok(fs::read_dir(format!("/proc/{pid}/fd"))?.count())
}

/// Zombies included.
pub fn children(pid: u32) -> Vec<u32> {
    let threads = fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
    let lists: String = threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok()).collect();
    lists.split_whitespace().filter_map(|child| child.parse().ok()).collect()
}

pub fn with_children(pid: u32) -> Vec<u32> {
    [vec![pid], children(pid)].concat()
}

/// Whether it has exited, even if nobody has waited for it.
pub fn is_gone(pid: u32) -> bool {
    fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default().is_empty()
}

/// User and system time of all its threads, past and present, but not of its children.
pub fn cpu_seconds(pid: u32) -> Result<f64> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat"))?;
    let times = stat.rsplit(") ").next().unwrap_or_default().split(' ').skip(11).take(2);
    Ok(times.map(str::parse::<u64>).sum::<Result<u64, _>>()? as f64 / rustix::param::clock_ticks_per_second() as f64)
}

/// How often its threads have been taken off a CPU.
pub fn context_switches(pid: u32) -> u64 {
    let threads = fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
    let ids = threads.filter_map(|thread| thread.file_name().to_str()?.parse().ok());
    ids.flat_map(|id| {
        ["voluntary_ctxt_switches", "nonvoluntary_ctxt_switches"].map(|name| status(id, name).unwrap_or(0))
    })
    .sum()
}
