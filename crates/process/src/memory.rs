//! How much memory a command takes.

use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System};

/// The resident bytes of all the processes of the command with this [root](crate::Child::root_id). Pages that
/// several of them share count for each.
pub fn memory_below(root: u32) -> u64 {
    let mut family = crate::os::descendants(root);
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
