//! Refuses a start whose `port` is taken, and says by what.

use crate::runner::Ports;
use crate::shared::Shared;
use crate::task::label;
use crate::{StartError, others};
use tailcue_process::Listeners;

const IF_OWN: &str = "Use that one, or pass its id as replace to restart it.";
const IF_OTHER_SESSION: &str = "Use that one or another port. Only that session or the user can stop it.";
const IF_STRANGER: &str = "Use another port, or ask the user before you end that program.";

pub(crate) fn check_free(shared: &Shared, port: Option<u16>) -> Result<(), StartError> {
    let Some(port) = port else { return Ok(()) };
    let taken = |holder, advice| Err(StartError::PortTaken { port, holder, advice });
    let listeners = Listeners::now();
    let monitors: Vec<_> =
        shared.table().running.iter().map(|it| (it.task.clone(), it.args.port, it.snapshot.root_pid)).collect();
    for (task, named, root_pid) in monitors {
        // One that has named the port may not have opened it yet.
        if named == Some(port) || Ports::Any.open(root_pid, &listeners).contains(&port) {
            return taken(format!("the monitor {} (\"{}\")", task.task_id, task.description), IF_OWN);
        }
    }
    if !listeners.is_open(port) {
        return Ok(());
    }
    if let Some(task) = others::surveyed(shared, None).iter().find(|task| task.ports.contains(&port)) {
        return taken(
            format!("another session's monitor {} (\"{}\")", task.task_id, task.description),
            IF_OTHER_SESSION,
        );
    }
    match listeners.holder(port) {
        Some(holder) => taken(format!("pid {} ({})", holder.pid, label(&holder.name)), IF_STRANGER),
        None => taken("a container or another user's program".into(), IF_STRANGER),
    }
}
