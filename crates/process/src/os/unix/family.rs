//! The guardian's descendants: reaping, finding and killing them.

use std::collections::HashSet;

use rustix::io::Errno;
use rustix::process::{Pid, Signal, WaitOptions, getpgid, getpid, kill_process, test_kill_process_group, wait};

use super::multiplexer::{self, Spared};
use super::tree::{self, Process};
use crate::os::sys;
use crate::{Exit, Sweep};

/// The shell and whatever must end with it.
pub(super) struct Family {
    /// The shell's id, which is also that of its group.
    shell: Pid,
    sweep: Sweep,
    exit: Option<Exit>,
    childless: bool,
    /// Once the group has been seen empty, its id may be given to a stranger.
    group_gone: bool,
    /// What the last scan found. Without a subreaper, nothing else leads to one whose parent has died since.
    known: HashSet<Pid>,
    spared: Spared,
}

impl Family {
    pub fn new(shell: Pid, sweep: Sweep) -> Self {
        Self {
            shell,
            sweep,
            exit: None,
            childless: false,
            group_gone: false,
            known: HashSet::new(),
            spared: Spared::default(),
        }
    }

    /// How the shell ended, as of the last [`reap`](Self::reap).
    pub fn exit(&self) -> Option<Exit> {
        self.exit
    }

    /// The shell's group, while it exists.
    pub fn group(&self) -> Option<Pid> {
        (!self.group_gone).then_some(self.shell)
    }

    /// The multiplexers that the last [`scan`](Self::scan) left out.
    pub fn spared(&self) -> &[String] {
        &self.spared.names
    }

    /// Whether nothing is left, as far as that is known without a scan, as of the last [`reap`](Self::reap).
    pub fn is_empty(&self) -> bool {
        // Without a subreaper, orphans are not our children, and have to be looked for.
        (self.childless && sys::HAS_SUBREAPER) || (self.sweep == Sweep::Group && self.group_gone)
    }

    /// The processes to sweep, or `None` once there are none.
    pub fn scan(&mut self) -> Option<Vec<Process>> {
        if self.is_empty() {
            return None;
        }
        let guardian = getpid();
        let mut members = tree::below(sys::processes(), |process| {
            let is_ours = process.parent == guardian || process.session == Some(guardian);
            process.pid != guardian && (is_ours || self.known.contains(&process.pid))
        });
        match self.sweep {
            Sweep::Tree => self.spared = multiplexer::spare(&mut members, guardian),
            Sweep::Group => members.retain(|member| member.group == Some(self.shell) || member.pid == self.shell),
        }
        self.known = members.iter().map(|member| member.pid).collect();
        // A process that forks and exits in a loop can slip through a scan, but is still our child.
        let may_hide = self.sweep == Sweep::Tree
            && sys::HAS_SUBREAPER
            && (self.spared.pids.is_empty() || self.unspared_children().next().is_some());
        (self.exit.is_none() || may_hide || tree::any_alive(&members)).then_some(members)
    }

    /// Collects every child that has exited.
    pub fn reap(&mut self) {
        loop {
            match wait(WaitOptions::NOHANG) {
                Ok(Some((pid, status))) if pid == self.shell && self.exit.is_none() => {
                    let signal = status.terminating_signal().map(Exit::Signal);
                    self.exit = status.exit_status().map(Exit::Code).or(signal);
                }
                Ok(Some(_)) | Err(Errno::INTR) => {}
                Ok(None) => break,
                Err(_) => {
                    self.childless = true;
                    break;
                }
            }
        }
        if self.exit.is_some() && !self.group_gone {
            self.group_gone = test_kill_process_group(self.shell) == Err(Errno::SRCH);
        }
    }

    /// One round of killing. The children of the dead come to this process for the next round.
    pub fn kill(&self, members: &[Process]) {
        if let Some(group) = self.group() {
            tree::signal_group(group, Signal::KILL);
        }
        if self.sweep == Sweep::Tree {
            // A process that forks and exits in a loop has moved on before a full scan ends.
            for child in self.unspared_children() {
                let _ = kill_process(child, Signal::KILL);
                if let Ok(group) = getpgid(Some(child)) {
                    tree::signal_group(group, Signal::KILL);
                }
            }
        }
        tree::kill_all(members);
    }

    fn unspared_children(&self) -> impl Iterator<Item = Pid> {
        sys::own_children().into_iter().filter(|child| !self.spared.pids.contains(child))
    }
}
