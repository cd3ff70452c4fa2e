//! How much memory a command takes.

use crate::os::Table;
use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System};

/// Measures commands as their processes are at one moment.
#[derive(Debug)]
pub struct MemoryGauge(Table);

impl MemoryGauge {
    /// Reads the process table, which takes a few milliseconds.
    pub fn now() -> Self {
        MemoryGauge(Table::now())
    }

    /// The resident bytes of all the processes of the command with this [root](crate::Child::root_id). Pages that
    /// several of them share count for each.
    pub fn bytes_below(&self, root: u32) -> u64 {
        let mut family = self.0.descendants(root);
        if cfg!(unix) {
            // The root is the guardian, and no part of the command.
            family.retain(|pid| *pid != root);
        }
        let pids: Vec<Pid> = family.into_iter().map(Pid::from_u32).collect();
        let mut system = System::new();
        let detail = ProcessRefreshKind::nothing().without_tasks().with_memory();
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&pids), false, detail);
        system.processes().values().map(Process::memory).sum()
    }
}
