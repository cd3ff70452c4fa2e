//! The owner's hold on its guardians, and the sweep it does for one that was killed.

use std::collections::HashSet;
use std::io;
use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use rustix::io::retry_on_intr;
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, WaitOptions, getpid, kill_process, waitid, waitpid};

use super::tree::{self, GIVE_UP, Process, ROUND};
use crate::Sweep;
use crate::os::sys;

/// Tells this process's own children from the orphans that it has adopted.
struct Registry {
    may_adopt: bool,
    adopting: bool,
    guardians: Vec<Pid>,
    /// Children that no killed guardian left: older ones, and daemons that [`Sweep::Group`] spared.
    spared: Vec<Pid>,
}

static REGISTRY: Mutex<Registry> =
    Mutex::new(Registry { may_adopt: false, adopting: false, guardians: Vec::new(), spared: Vec::new() });

fn registry() -> MutexGuard<'static, Registry> {
    REGISTRY.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn adopt_orphans() {
    registry().may_adopt = true;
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

    fn spare_present_orphans(&mut self) {
        let orphans: Vec<_> = sys::processes().into_iter().filter(self.orphan_test()).collect();
        self.spared.extend(orphans.iter().map(|orphan| orphan.pid));
    }
}

/// A guardian that has not been reaped, so that its id, and its session's, stay reserved.
#[derive(Debug)]
pub(super) struct Guardian {
    pid: Pid,
    sweep: Sweep,
}

impl Guardian {
    pub fn spawn(command: &mut Command, sweep: Sweep) -> io::Result<Self> {
        // Held across the spawn, or another thread's sweep could take the newcomer for an orphan.
        let mut registry = registry();
        if sys::HAS_SUBREAPER && registry.may_adopt && !registry.adopting && sweep == Sweep::Tree {
            sys::become_subreaper()?;
            registry.adopting = true;
            if has_children() {
                registry.spare_present_orphans();
            }
        }
        let pid = Pid::from_child(&command.spawn()?);
        registry.guardians.push(pid);
        Ok(Self { pid, sweep })
    }

    pub fn pid(&self) -> Pid {
        self.pid
    }

    /// Reaps a guardian that has done its own sweep.
    pub fn dismiss(self) {
        self.end();
        let mut registry = registry();
        if registry.adopting && self.sweep == Sweep::Group {
            registry.spare_present_orphans();
        }
        registry.spared.retain(|&pid| !try_reap(pid));
        try_reap(self.pid);
        registry.guardians.retain(|&pid| pid != self.pid);
    }

    /// Sweeps for a guardian that did not, reaps it, and returns how many processes were found.
    pub fn take_over(self, shell: Option<Pid>) -> u32 {
        self.end();
        let adopting = registry().adopting;
        let session = Some(self.pid);
        let swept = match self.sweep {
            Sweep::Tree if adopting => kill_until_gone(|| {
                let registry = registry();
                tree::below(sys::processes(), registry.orphan_test())
            }),
            Sweep::Tree => {
                let frozen = freeze(session);
                kill_until_gone(|| tree::below(sys::processes(), |p| frozen.contains(&p.pid)))
            }
            Sweep::Group => kill_until_gone(|| {
                let mut members = sys::processes();
                members.retain(|p| p.session == session && (shell.is_none() || p.group == shell));
                members
            }),
        };
        self.dismiss();
        swept
    }

    /// Returns once the guardian is a zombie. Its lifeline closes before its children are handed on.
    fn end(&self) {
        let _ = kill_process(self.pid, Signal::KILL);
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
        let _ = retry_on_intr(|| waitid(WaitId::Pid(self.pid), options));
    }
}

/// Suspends a session's members and their descendants. Killing a parent first would cut the only
/// trail to a child in another session.
fn freeze(session: Option<Pid>) -> HashSet<Pid> {
    let give_up = Instant::now() + GIVE_UP;
    let mut frozen = HashSet::new();
    loop {
        let known = frozen.len();
        for process in tree::below(sys::processes(), |process| process.session == session) {
            if Some(process.pid) != session && frozen.insert(process.pid) {
                let _ = kill_process(process.pid, Signal::STOP);
            }
        }
        if frozen.len() == known || Instant::now() >= give_up {
            return frozen;
        }
    }
}

/// Kills and reaps what `find` returns until none is left, and returns how many there were at first.
fn kill_until_gone(find: impl Fn() -> Vec<Process>) -> u32 {
    let give_up = Instant::now() + GIVE_UP;
    let owner = getpid();
    let mut found = find();
    let swept = tree::count_alive(&found);
    while found.iter().any(|p| p.alive || p.parent == owner) && Instant::now() < give_up {
        tree::kill_all(&found);
        for child in found.iter().filter(|process| process.parent == owner) {
            try_reap(child.pid);
        }
        std::thread::sleep(ROUND);
        found = find();
    }
    swept
}

/// Reaps `pid` if it has exited, and says whether it is no longer a child.
fn try_reap(pid: Pid) -> bool {
    !matches!(waitpid(Some(pid), WaitOptions::NOHANG), Ok(None))
}

fn has_children() -> bool {
    waitid(WaitId::All, WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT).is_ok()
}
