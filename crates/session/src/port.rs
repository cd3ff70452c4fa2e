//! Refuses a start whose `port` is taken, and says by what.

use crate::StartError;
use crate::runner::Ports;
use crate::shared::Shared;
use crate::task::label;
use tailcue_process::Listeners;

const IF_MONITOR: &str = "Use that one, or pass its id as replace to restart it.";
const IF_STRANGER: &str = "Use another port, or ask the user before you end that program.";

pub(crate) fn check_free(shared: &Shared, port: Option<u16>) -> Result<(), StartError> {
    let Some(port) = port else { return Ok(()) };
    let listeners = Listeners::now();
    let monitors: Vec<_> =
        shared.table().running.iter().map(|it| (it.task.clone(), it.args.port, it.pump.remote.clone())).collect();
    // One that has named the port may not have opened it yet.
    let monitor = monitors
        .iter()
        .find(|(_, named, remote)| *named == Some(port) || remote.ports(Ports::Any, &listeners).contains(&port));
    let (holder, advice) = match (monitor, listeners.holder(port)) {
        (Some((task, ..)), _) => (format!("the monitor {} (\"{}\")", task.task_id, task.description), IF_MONITOR),
        (None, Some(holder)) => (format!("pid {} ({})", holder.pid, label(&holder.name)), IF_STRANGER),
        (None, None) if listeners.is_open(port) => ("a container or another user's program".into(), IF_STRANGER),
        (None, None) => return Ok(()),
    };
    Err(StartError::PortTaken { port, holder, advice })
}
