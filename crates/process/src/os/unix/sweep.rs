//! The course of a sweep, for the guardian and the owner alike: SIGTERM, a grace, then SIGKILL.

use std::collections::HashSet;
use std::os::fd::OwnedFd;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process, test_kill_process};

use super::tree::{self, Process, SigtermAction};
use crate::Outcome;
use crate::os::sys;

/// The least time between SIGTERM and SIGKILL.
const MIN_GRACE: Duration = Duration::from_millis(200);

/// How long to keep killing. What lasts longer is another user's, or is stuck in the kernel.
pub(super) const KILL_TIMEOUT: Duration = Duration::from_secs(3);

/// The pause between two looks at the process table.
pub(super) const SCAN_INTERVAL: Duration = Duration::from_millis(10);

/// The pause while a slow shutdown is waited for, which needs the processor more than we do.
const SLOW_SCAN_INTERVAL: Duration = Duration::from_millis(50);

/// What to do about the processes that are left.
pub(super) enum SweepStep {
    Wait(Duration),
    Kill,
    /// None is left, or none of them can be killed.
    Finish,
}

/// A sweep that has sent SIGTERM.
#[derive(Debug)]
pub(super) struct Sweeper {
    started: Instant,
    grace: Duration,
    signalled: HashSet<Pid>,
    /// Those that were not ignoring SIGTERM when it came. One that outlives it is handling it, whether
    /// by a handler, `sigwait` or `signalfd`, and whatever it has done to its masks since.
    not_ignoring: HashSet<Pid>,
    /// Whether any had a handler, which may leave its work to a new process and exit.
    had_handler: bool,
    /// Those that read a handler's output, such as `tee`. They get SIGTERM only once the handlers are gone.
    readers: HashSet<Pid>,
    /// Keeps the end of input from the readers, which would take half of a dump for the whole.
    held_inputs: Vec<OwnedFd>,
    /// When a handler was last seen at work.
    last_busy: Instant,
    first_kill: Option<Instant>,
    /// Whether a process was alive to be killed. One that has just exited is still a member until it is reaped.
    killed: bool,
}

impl Sweeper {
    /// Sends SIGTERM, once each, to `group` and to the `members` outside it.
    pub fn start(members: &[Process], group: Option<Pid>, grace: Duration) -> Self {
        let reachable = members.iter().filter(|member| test_kill_process(member.pid).is_ok());
        let actions: Vec<_> = reachable.map(|member| (member, sys::sigterm_action(member.pid))).collect();
        let handlers = actions.iter().filter(|(_, action)| *action == SigtermAction::Catch).map(|(member, _)| *member);
        let readers = readers_of(handlers.collect(), members);
        let held_inputs = readers.iter().filter_map(|reader| sys::hold_input(*reader)).collect();
        // A signal to the whole group would reach the readers too.
        let group = if readers.is_empty() { group } else { None };
        let strays = members.iter().filter(|member| group.is_none() || member.group != group);
        terminate(group, strays.map(|stray| stray.pid).filter(|pid| !readers.contains(pid)));
        let not_ignoring =
            actions.iter().filter(|(_, action)| *action != SigtermAction::Ignore).map(|(member, _)| member.pid);
        Self {
            started: Instant::now(),
            grace,
            signalled: members.iter().map(|member| member.pid).collect(),
            not_ignoring: not_ignoring.collect(),
            had_handler: actions.iter().any(|(_, action)| *action == SigtermAction::Catch),
            readers,
            held_inputs,
            last_busy: Instant::now(),
            first_kill: None,
            killed: false,
        }
    }

    /// While one process handles the signal none is killed, since it may need the others: PostgreSQL's
    /// checkpointer ignores SIGTERM, and saves when its parent tells it to.
    pub fn step(&mut self, members: &[Process]) -> SweepStep {
        let elapsed = self.started.elapsed();
        if !self.readers.is_empty() && elapsed < self.grace {
            self.release_readers(members);
            return SweepStep::Wait(if elapsed < MIN_GRACE { SCAN_INTERVAL } else { SLOW_SCAN_INTERVAL });
        }
        match self.first_kill {
            Some(first) if first.elapsed() >= KILL_TIMEOUT => SweepStep::Finish,
            Some(_) => SweepStep::Kill,
            None if elapsed < MIN_GRACE => SweepStep::Wait(SCAN_INTERVAL),
            None if elapsed < self.grace && members.iter().any(|member| self.is_handling(member, members)) => {
                SweepStep::Wait(SLOW_SCAN_INTERVAL)
            }
            None => {
                self.first_kill = Some(Instant::now());
                self.killed = members.iter().any(|member| member.alive);
                SweepStep::Kill
            }
        }
    }

    /// Whether SIGKILL was needed.
    pub fn killed(&self) -> bool {
        self.killed
    }

    /// Signals the readers once the handlers are gone, and they have had a moment to pass on the last lines.
    fn release_readers(&mut self, members: &[Process]) {
        if members.iter().any(|member| !self.readers.contains(&member.pid) && self.is_handling(member, members)) {
            self.last_busy = Instant::now();
        } else if self.last_busy.elapsed() >= SLOW_SCAN_INTERVAL {
            let readers = std::mem::take(&mut self.readers);
            terminate(None, members.iter().map(|member| member.pid).filter(|pid| readers.contains(pid)));
            self.held_inputs.clear();
        }
    }

    fn is_handling(&self, process: &Process, members: &[Process]) -> bool {
        let was_left_by_a_handler = || {
            self.had_handler
                && !self.signalled.contains(&process.pid)
                && sys::sigterm_action(process.pid) != SigtermAction::Ignore
                && members.iter().all(|member| member.pid != process.parent)
        };
        process.alive && (self.not_ignoring.contains(&process.pid) || was_left_by_a_handler())
    }
}

fn terminate(group: Option<Pid>, others: impl Iterator<Item = Pid> + Clone) {
    // A suspended process acts on SIGTERM only once it is continued.
    for signal in [Signal::TERM, Signal::CONT] {
        if let Some(group) = group {
            tree::signal_group(group, signal);
        }
        for pid in others.clone() {
            let _ = kill_process(pid, signal);
        }
    }
}

/// The later stages of the pipelines that these `writers` are in. Without them, a handler that prints would die of SIGPIPE.
fn readers_of<'a>(mut writers: Vec<&'a Process>, members: &'a [Process]) -> HashSet<Pid> {
    let mut readers = HashSet::new();
    while let Some(writer) = writers.pop() {
        // A program's own children are its to stop, and a parent that reads from one has no pipeline with it.
        let is_stage =
            |member: &&Process| member.pid != writer.pid && member.parent != writer.pid && member.pid != writer.parent;
        for reader in members.iter().filter(is_stage).filter(|member| sys::reads_from(member, writer)) {
            if readers.insert(reader.pid) {
                writers.push(reader);
            }
        }
    }
    readers
}

/// Counts and names `swept` in `outcome`.
pub(super) fn record<'a>(outcome: &mut Outcome, swept: impl Iterator<Item = &'a Process>) {
    let alive: Vec<_> = swept.filter(|process| process.alive).collect();
    outcome.swept = u32::try_from(alive.len()).unwrap_or(u32::MAX);
    outcome.swept_names = tree::names(alive.iter().map(|process| process.name.as_str()));
}
