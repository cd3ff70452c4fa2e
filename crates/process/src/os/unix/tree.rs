//! Finds and signals families of processes.

use std::collections::{HashMap, HashSet};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

/// The most names that an outcome lists.
const MAX_NAMES: usize = 5;

/// One row of the process table.
#[derive(Debug, Clone)]
pub(in crate::os) struct Process {
    pub pid: Pid,
    pub parent: Pid,
    /// `None` if it began outside this pid namespace, as for `session`.
    pub group: Option<Pid>,
    pub session: Option<Pid>,
    /// False for a zombie.
    pub alive: bool,
    /// The program's name, which the system may have cut short.
    pub name: String,
}

/// What a process has asked to happen on SIGTERM.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::os) enum SigtermAction {
    Default,
    Ignore,
    Catch,
}

impl SigtermAction {
    /// From the masks of the signals that a process ignores and catches.
    pub fn from_masks(ignored: u64, caught: u64) -> Self {
        let bit = 1 << (libc::SIGTERM - 1);
        match (ignored & bit, caught & bit) {
            (0, 0) => Self::Default,
            (0, _) => Self::Catch,
            _ => Self::Ignore,
        }
    }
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

/// The processes of this machine at one moment.
#[derive(Debug)]
pub(crate) struct Table(Vec<Process>);

impl Table {
    pub(crate) fn now() -> Self {
        Table(crate::os::sys::processes())
    }

    /// The ids of the process `root`, of those in its session, and of all their descendants.
    pub(crate) fn descendants(&self, root: u32) -> Vec<u32> {
        let root = Pid::from_raw(root.cast_signed());
        let family = below(self.0.clone(), |process| Some(process.pid) == root || process.session == root);
        family.iter().map(|process| process.pid.as_raw_nonzero().get().cast_unsigned()).collect()
    }
}

/// Whether any of `processes` is not a zombie.
pub(super) fn any_alive(processes: &[Process]) -> bool {
    processes.iter().any(|process| process.alive)
}

/// The first few distinct names, fit to be shown.
pub(super) fn names<'a>(all: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut seen = HashSet::new();
    all.map(|name| name.replace(char::is_control, "?"))
        .filter(|name| seen.insert(name.clone()))
        .take(MAX_NAMES)
        .collect()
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
