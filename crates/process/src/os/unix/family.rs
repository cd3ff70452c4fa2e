//! The guardian's descendants: reaping, counting and signalling them.

use rustix::io::Errno;
use rustix::process::{Pid, Signal, WaitOptions, getpgid, getpid, kill_process, test_kill_process_group, wait};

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
}

impl Family {
    pub fn new(shell: Pid, sweep: Sweep) -> Self {
        Self { shell, sweep, exit: None, childless: false, group_gone: false }
    }

    /// How the shell ended, as of the last [`reap`](Self::reap).
    pub fn exit(&self) -> Option<Exit> {
        self.exit
    }

    /// Whether nothing is left to sweep, as of the last [`reap`](Self::reap).
    pub fn is_gone(&self) -> bool {
        // Without a subreaper, orphans are not our children, and have to be looked for.
        let all_gone = self.childless && (sys::HAS_SUBREAPER || tree::count_alive(&self.members()) == 0);
        all_gone || (self.sweep == Sweep::Group && self.group_gone)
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

    /// Asks everything to end, and returns how many processes count as swept.
    pub fn terminate(&self) -> u32 {
        let members = self.members();
        let strays: Vec<_> = members.iter().filter(|member| member.group != Some(self.shell)).copied().collect();
        // A suspended process acts on SIGTERM only once it is continued.
        for signal in [Signal::TERM, Signal::CONT] {
            self.signal_group(signal);
            for stray in &strays {
                let _ = kill_process(stray.pid, signal);
            }
        }
        tree::count_alive(if self.exit.is_some() { &members } else { &strays })
    }

    /// One round of killing. The children of the dead come to this process for the next round.
    pub fn kill(&mut self) {
        self.signal_group(Signal::KILL);
        if self.sweep == Sweep::Tree {
            // A process that forks and exits in a loop has moved on before a full scan ends.
            for child in sys::own_children() {
                let _ = kill_process(child, Signal::KILL);
                if let Ok(group) = getpgid(Some(child)) {
                    tree::signal_group(group, Signal::KILL);
                }
            }
        }
        let members = self.members();
        tree::kill_all(&members);
        // The zombie of a spared parent keeps the group in being for as long as that parent likes.
        if self.sweep == Sweep::Group && self.exit.is_some() && tree::count_alive(&members) == 0 {
            self.group_gone = true;
        }
    }

    fn signal_group(&self, signal: Signal) {
        if !self.group_gone {
            tree::signal_group(self.shell, signal);
        }
    }

    fn members(&self) -> Vec<Process> {
        let guardian = getpid();
        let mut members = tree::below(sys::processes(), |process| {
            process.pid != guardian && (process.parent == guardian || process.session == Some(guardian))
        });
        if self.sweep == Sweep::Group {
            members.retain(|member| member.group == Some(self.shell) || member.pid == self.shell);
        }
        members
    }
}
