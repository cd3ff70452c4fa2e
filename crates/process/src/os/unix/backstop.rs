//! The owner's hold on its guardians, and the sweep it does for one that was killed.

use std::collections::HashSet;
use std::io;
use std::process::Command;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rustix::io::retry_on_intr;
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, WaitOptions, getpid, kill_process, waitid, waitpid};

use super::multiplexer;
use super::sweep::{self, KILL_TIMEOUT, SCAN_INTERVAL, SweepStep, Sweeper};
use super::tree::{self, Process};
use crate::os::sys;
use crate::{Exit, Outcome, Sweep};

/// Tells this process's own children from the orphans that it has adopted.
struct Registry {
    may_adopt: bool,
    adopting: bool,
    guardians: Vec<Pid>,
    /// Children that are not to be swept: those from before the adoption began, and daemons that a sweep spared.
    spared: Vec<Pid>,
    /// How many sweeps the owner is doing in place of killed guardians.
    owner_sweeps: usize,
}

static REGISTRY: Mutex<Registry> = Mutex::new(Registry {
    may_adopt: false,
    adopting: false,
    guardians: Vec::new(),
    spared: Vec::new(),
    owner_sweeps: 0,
});

pub(crate) fn adopt_orphans() {
    REGISTRY.lock().may_adopt = true;
}

impl Registry {
    /// Picks the orphans among this process's children. No process can join another session,
    /// so a child in ours never came from a guardian.
    fn orphan_test(&self) -> impl Fn(&Process) -> bool {
        let owner = getpid();
        let session = tree::own_session();
        move |process| {
            process.parent == owner
                && process.session != session
                && !self.guardians.contains(&process.pid)
                && !self.spared.contains(&process.pid)
        }
    }

    /// Exempts the current orphans from later sweeps. Not during a sweep by the owner, whose targets would be among them.
    fn spare_present_orphans(&mut self) {
        if self.owner_sweeps == 0 {
            let orphans: Vec<_> = sys::processes().into_iter().filter(self.orphan_test()).collect();
            self.spared.extend(orphans.iter().map(|orphan| orphan.pid));
        }
    }
}

/// A guardian that has not been reaped, so that its id, and its session's, stay reserved.
#[derive(Debug)]
pub(super) struct GuardianHandle {
    pid: Pid,
    sweep: Sweep,
    grace: Duration,
}

impl GuardianHandle {
    pub fn spawn(command: &mut Command, sweep: Sweep, grace: Duration) -> io::Result<Self> {
        // Held across the spawn, or another thread's sweep could take the newcomer for an orphan.
        let mut registry = REGISTRY.lock();
        if sys::HAS_SUBREAPER && registry.may_adopt && !registry.adopting && sweep == Sweep::Tree {
            sys::become_subreaper()?;
            registry.adopting = true;
            if has_children() {
                registry.spare_present_orphans();
            }
        }
        let pid = Pid::from_child(&command.spawn()?);
        registry.guardians.push(pid);
        Ok(Self { pid, sweep, grace })
    }

    pub fn pid(&self) -> Pid {
        self.pid
    }

    pub fn grace(&self) -> Duration {
        self.grace
    }

    /// Reaps a guardian whose sweep is done, and which may have `spared` a multiplexer.
    pub fn dismiss(self, spared: bool) {
        self.kill();
        let mut registry = REGISTRY.lock();
        if registry.adopting && (spared || self.sweep == Sweep::Group) {
            registry.spare_present_orphans();
        }
        registry.spared.retain(|&pid| !try_reap(pid));
        try_reap(self.pid);
        registry.guardians.retain(|&pid| pid != self.pid);
    }

    /// Kills a guardian that has not swept, and begins the sweep in its place.
    pub fn sweep_instead(&self, shell: Option<Pid>) -> OwnerSweep {
        REGISTRY.lock().owner_sweeps += 1;
        self.kill();
        let mut search =
            Search { session: self.pid, shell, sweep: self.sweep, known: HashSet::new(), spared: Vec::new() };
        let members = search.scan();
        let group = if members.iter().any(|member| member.group == shell) { shell } else { None };
        let sweeper = Sweeper::start(&members, group, self.grace);
        let mut outcome = Outcome::new(Exit::Lost);
        sweep::record(&mut outcome, members.iter());
        OwnerSweep { search, sweeper, outcome, due: Instant::now() }
    }

    /// Kills the guardian and waits until it is a zombie. Only then have its children been re-parented.
    fn kill(&self) {
        let _ = kill_process(self.pid, Signal::KILL);
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
        let _ = retry_on_intr(|| waitid(WaitId::Pid(self.pid), options));
    }
}

/// The owner's sweep. It goes in steps, so that the output is read between them.
#[derive(Debug)]
pub(super) struct OwnerSweep {
    search: Search,
    sweeper: Sweeper,
    outcome: Outcome,
    due: Instant,
}

impl OwnerSweep {
    /// When [`step`](Self::step) next has something to do.
    pub fn due(&self) -> Instant {
        self.due
    }

    /// Returns the outcome once the sweep is over.
    pub fn step(&mut self) -> Option<Outcome> {
        if Instant::now() < self.due {
            return None;
        }
        let members = self.search.scan();
        let adopted: Vec<_> = members.iter().filter(|member| member.parent == getpid()).collect();
        for child in &adopted {
            try_reap(child.pid);
        }
        // A child that was just reaped may have left children of its own that this scan missed.
        let is_clear = !tree::any_alive(&members) && adopted.is_empty();
        let step = if is_clear { SweepStep::Finish } else { self.sweeper.step(&members) };
        let pause = match step {
            SweepStep::Wait(pause) => pause,
            SweepStep::Kill => {
                self.outcome.killed |= tree::any_alive(&members);
                tree::kill_all(&self.search.freeze(members));
                SCAN_INTERVAL
            }
            SweepStep::Finish => return Some(Outcome { spared: self.search.spared.clone(), ..self.outcome.clone() }),
        };
        self.due = Instant::now() + pause;
        None
    }

    /// Sweeps to the end, for a command whose output nobody wants.
    pub fn finish(mut self) {
        while self.step().is_none() {
            std::thread::sleep(SCAN_INTERVAL);
        }
    }
}

impl Drop for OwnerSweep {
    fn drop(&mut self) {
        REGISTRY.lock().owner_sweeps -= 1;
    }
}

/// Finds what a killed guardian left.
#[derive(Debug)]
struct Search {
    session: Pid,
    shell: Option<Pid>,
    sweep: Sweep,
    /// What the last scan found. Unless orphans are adopted, nothing else leads to one in another session.
    known: HashSet<Pid>,
    spared: Vec<String>,
}

impl Search {
    fn scan(&mut self) -> Vec<Process> {
        let in_session = |process: &Process| process.session == Some(self.session) && process.pid != self.session;
        if self.sweep == Sweep::Group {
            let mut members = sys::processes();
            members.retain(|process| in_session(process) && (self.shell.is_none() || process.group == self.shell));
            return members;
        }
        let mut members = {
            let registry = REGISTRY.lock();
            let is_adopted = registry.orphan_test();
            // A multiplexer that was spared earlier hands the orphans of its windows to this process too.
            let is_orphan = |process: &Process| {
                is_adopted(process) && (registry.spared.is_empty() || !multiplexer::began_in_a_window(process.pid))
            };
            tree::below(sys::processes(), |process| {
                in_session(process) || self.known.contains(&process.pid) || (registry.adopting && is_orphan(process))
            })
        };
        self.spared = multiplexer::spare(&mut members, self.session).names;
        self.known = members.iter().map(|member| member.pid).collect();
        members
    }

    /// Suspends `members` and what they have started since, and returns them all. Killing a parent
    /// first would cut the only trail to a new child in another session.
    fn freeze(&mut self, mut members: Vec<Process>) -> Vec<Process> {
        let give_up = Instant::now() + KILL_TIMEOUT;
        let mut frozen = HashSet::new();
        while !REGISTRY.lock().adopting && Instant::now() < give_up {
            let count = frozen.len();
            for member in members.iter().filter(|member| frozen.insert(member.pid)) {
                let _ = kill_process(member.pid, Signal::STOP);
            }
            if frozen.len() == count {
                break;
            }
            members = self.scan();
        }
        members
    }
}

/// Reaps `pid` if it has exited, and says whether it is no longer a child.
fn try_reap(pid: Pid) -> bool {
    !matches!(waitpid(Some(pid), WaitOptions::NOHANG), Ok(None))
}

fn has_children() -> bool {
    waitid(WaitId::All, WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT).is_ok()
}
