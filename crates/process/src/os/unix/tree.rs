//! Finds and signals families of processes.

use std::collections::HashMap;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

/// How long to keep killing. What lasts longer is another user's, or is stuck in the kernel.
pub(super) const GIVE_UP: Duration = Duration::from_secs(3);

/// The pause between two rounds of killing.
pub(super) const ROUND: Duration = Duration::from_millis(5);

/// One row of the process table.
#[derive(Debug, Clone, Copy)]
pub(in crate::os) struct Process {
    pub pid: Pid,
    pub parent: Pid,
    /// `None` if it began outside this pid namespace, as for `session`.
    pub group: Option<Pid>,
    pub session: Option<Pid>,
    /// False for a zombie.
    pub alive: bool,
}

/// The processes that `is_root` picks and all their descendants, parents first.
pub(super) fn below(table: Vec<Process>, is_root: impl Fn(&Process) -> bool) -> Vec<Process> {
    let (mut found, rest): (Vec<_>, Vec<_>) = table.into_iter().partition(is_root);
    let mut children = HashMap::<Pid, Vec<Process>>::new();
    for process in rest {
        children.entry(process.parent).or_default().push(process);
    }
    let mut next = 0;
    while let Some(process) = found.get(next) {
        found.extend(children.remove(&process.pid).unwrap_or_default());
        next += 1;
    }
    found
}

/// How many of `processes` are not zombies.
pub(super) fn count_alive(processes: &[Process]) -> u32 {
    u32::try_from(processes.iter().filter(|process| process.alive).count()).unwrap_or(u32::MAX)
}

/// Signals a whole group, which no fork can outrun. The caller's own group is left alone.
pub(super) fn signal_group(group: Pid, signal: Signal) {
    // To `kill`, group 1 means every process.
    if !group.is_init() && group.as_raw_nonzero().get() != own_group() {
        let _ = kill_process_group(group, signal);
    }
}

/// Kills each process, and the groups that they are in.
pub(super) fn kill_all(processes: &[Process]) {
    let mut last_group = None;
    for process in processes {
        let _ = kill_process(process.pid, Signal::KILL);
        if let Some(group) = process.group.filter(|&group| Some(group) != last_group) {
            signal_group(group, Signal::KILL);
            last_group = Some(group);
        }
    }
}

/// A bare number, because it is 0 for a group that began outside this pid namespace.
#[allow(unsafe_code)]
fn own_group() -> i32 {
    // SAFETY: the call takes no arguments and cannot fail.
    unsafe { libc::getpgrp() }
}

/// This process's session, unless it began outside this pid namespace.
#[allow(unsafe_code)]
pub(super) fn own_session() -> Option<Pid> {
    // SAFETY: the call takes no pointer, and 0 names this process.
    Pid::from_raw(unsafe { libc::getsid(0) }.max(0))
}
