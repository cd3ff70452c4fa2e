//! What the `tailcue` command needs of a session, and an agent that embeds one does not.
//!
//! These are functions and not methods, so that they stay out of the `tailcue` library, which re-exports the types.

use crate::task::label;
use crate::{Event, HookHandler, Launch, MonitorArgs, Prepared, Session, SessionBuilder, StartError};
use std::sync::Weak;
use tailcue_policy::{Approved, ReadLimits, Workspace};
use tailcue_stream::Masker;

/// Gives the session a number by which hooks find its socket, such as their host's process id.
pub fn in_group(builder: SessionBuilder, group: Option<u32>) -> SessionBuilder {
    SessionBuilder { group, ..builder }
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

/// Looks which ports the commands listen on, so that [`Session::tasks`] knows of a server that is silent.
pub fn look_at_ports(session: &Session) {
    session.shared.look_at_ports();
}

/// The policy's findings on a command that may run.
pub fn approval(launch: &Launch) -> &Approved {
    &launch.approved
}

/// An event with its reason and rows, as its stream yielded it.
pub fn source(event: &Event) -> &tailcue_stream::Event {
    &event.source
}
