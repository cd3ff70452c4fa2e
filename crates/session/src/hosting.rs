//! What the `tailcue` command needs of a session, and an agent that embeds one does not.
//!
//! These are functions and not methods, so that they stay out of the `tailcue` library, which re-exports the types.

use crate::takeover::Postponed;
use crate::task::label;
use crate::{Clearance, Event, HookHandler, Launch, Monitor, MonitorArgs, Prepared, Session, SessionBuilder};
use crate::{StartError, Task, TaskId, others};
use std::path::Path;
use std::sync::{Arc, Weak};
use tailcue_policy::{Approved, ReadLimits, Workspace};
use tailcue_stream::Masker;

pub use crate::priority::Claim;
pub use crate::takeover::{Agents, abandon, keep, take_over};

/// The process ids of the host that a session serves.
#[derive(Clone, Copy, Debug)]
pub struct HostProcesses {
    /// The one that starts the server and the hooks. It is the *group* by which hooks find the session's socket.
    pub parent: u32,
    /// The one that lasts from one server to the next. Only a session with the same one takes monitors over.
    pub lasting: u32,
}

/// Says whose session it is, so that hooks and later sessions can find it.
pub fn under_host(builder: SessionBuilder, host_processes: Option<HostProcesses>) -> SessionBuilder {
    SessionBuilder { host_processes, ..builder }
}

/// Names the host of the monitors that start from now on.
pub fn set_host(session: &Session, host: &str) {
    *session.starter.host.lock() = label(host);
}

/// Lets `handler` answer hooks on the session's socket, which is opened now and not at the first start.
pub fn listen_for_hooks(session: &Session, handler: Weak<dyn HookHandler>) {
    session.starter.control.set_hook_handler(handler);
    session.starter.control.listen();
}

/// Makes the session's floods wait, so that the caller's work gets the processors.
pub fn claim_priority(session: &Session) -> Claim<'_> {
    session.shared.priority.claim()
}

/// What hides secrets in the session's events.
pub fn masker(session: &Session) -> &Masker {
    &session.shared.masker
}

/// The folders that the session was opened with.
pub fn workspace(session: &Session) -> &Workspace {
    &session.workspace
}

/// [`Session::prepare`], in the `workspace` that the agent has now and under its host's limits.
pub fn prepare(
    session: &Session,
    args: MonitorArgs,
    workspace: &Workspace,
    limits: ReadLimits,
) -> Result<Prepared, StartError> {
    session.prepare_in(args, workspace, limits)
}

/// Like [`Session::tasks`], after a look at the ports and the memory of those that run.
pub fn survey(session: &Session) -> Vec<Task> {
    let mut tasks = session.shared.survey();
    let ended: Vec<Task> = session.tasks().into_iter().filter(|task| task.ending.is_some()).collect();
    // One may have ended during the look.
    tasks.retain(|task| ended.iter().all(|ended| ended.task_id != task.task_id));
    tasks.extend(ended);
    tasks
}

/// The monitors that other sessions run in `project`, with secrets masked in their descriptions.
pub fn others(session: &Session, project: &Path) -> Vec<Task> {
    others::listed(&session.shared, project)
}

/// The same, after a look at their ports and memory.
pub fn survey_others(session: &Session, project: &Path) -> Vec<Task> {
    others::surveyed(&session.shared, Some(project))
}

/// Whether the agent has been told of those.
pub fn knows_of_others(session: &Session) -> bool {
    session.shared.table().knows_of_others
}

/// Notes that it is being told, and returns whether that is news.
pub fn tell_of_others(session: &Session) -> bool {
    !std::mem::replace(&mut session.shared.table().knows_of_others, true)
}

/// A line for each monitor whose takeover has been postponed.
pub fn postponed(session: &Session) -> Vec<String> {
    let line = |it: &Postponed| format!("tailcue: {:?} {}", it.task.description, it.explanation());
    session.shared.table().postponed.iter().map(line).collect()
}

/// Whether the session has started this monitor or taken it over.
pub fn is_own(session: &Session, task: &Task) -> bool {
    task.owner == session.shared.name || session.shared.table().tasks().any(|own| own.task_id == task.task_id)
}

/// A handle by which to read the log of another session's monitor. The caller must have checked its [`clearance`].
pub fn log_of_other(session: &Session, id: TaskId) -> Monitor {
    Monitor { shared: Arc::clone(&session.shared), id }
}

/// The session's workspace as it would be for starting `task`, which may be in another checkout.
pub fn workspace_of(session: &Session, task: &Task) -> Workspace {
    let mut workspace = session.workspace.clone();
    // If the checkout is gone, so is the directory, and that is a refusal.
    let _ = workspace.move_to(&task.project);
    workspace.add(&task.directory);
    workspace
}

/// What the session's rules and its host's `limits` say of another session's monitor, in [its workspace](workspace_of).
pub fn clearance(session: &Session, task: &Task, workspace: &Workspace, limits: ReadLimits) -> Clearance {
    session.clearance(task, workspace, limits)
}

/// The policy's findings on a command that may run.
pub fn approval(launch: &Launch) -> &Approved {
    &launch.approved
}

/// An event with its reason and rows, as its stream yielded it.
pub fn source(event: &Event) -> &tailcue_stream::Event {
    &event.source
}
