//! An abandoned session: it offers its monitors, and ends those that nobody claims.

use super::protocol::VERSION;
use crate::command::PumpHandle;
use crate::shared::Shared;
use crate::table::Table;
use crate::{Cause, Offer, Offers, Owner, Session, Task, TaskId};
use event_listener::Listener;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// Says that the session's server has gone. It answers no more hooks, and delivers nothing more.
pub fn abandon(session: &Session) {
    let mut table = session.shared.table();
    table.custody.is_abandoned = true;
    sort_out(&mut table);
    drop(table);
    session.starter.control.release_hooks();
    // Someone may have deleted the state folder, and the socket with it.
    session.starter.control.listen();
}

/// Keeps an [abandoned](abandon) session's monitors for a successor. One that has waited for `patience` is ended.
/// Returns when the session has nothing left, or has been closed.
pub fn keep(session: &Session, patience: Duration) {
    let shared = &session.shared;
    let mut announced = None;
    loop {
        let change = shared.next_change();
        let mut table = shared.table();
        sort_out(&mut table);
        let is_expired = |_: &TaskId, since: &mut Instant| since.elapsed() >= patience;
        let expired: Vec<_> = table.custody.unclaimed.extract_if(is_expired).collect();
        for (id, _) in expired {
            tracing::info!(task = %id, "no successor came");
            table.inbox.take_out(id, Instant::now());
            if let Some(running) = table.running_mut(id) {
                running.stop(Cause::OwnerExited);
            }
        }
        let has_monitors = table.starting > 0 || !table.running.is_empty() || !table.custody.lent.is_empty();
        if table.closed || (!has_monitors && table.custody.unclaimed.is_empty()) {
            return;
        }
        let oldest = table.custody.unclaimed.values().min().copied();
        let newest = table.custody.unclaimed.values().max().copied();
        drop(table);
        if newest > announced {
            announced = newest;
            announce(shared);
        }
        match oldest {
            Some(since) => drop(change.wait_deadline(since + patience)),
            None => change.wait(),
        }
    }
}

/// Marks each monitor in the inbox as unclaimed, or begins to give it back if it was itself taken over.
fn sort_out(table: &mut Table) {
    let ids: Vec<TaskId> = table.inbox.tasks().map(|task| task.task_id).collect();
    // A hook may have confirmed an ending since.
    table.custody.unclaimed.retain(|id, _| ids.contains(id));
    for id in ids {
        match table.running(id).map(|running| &running.pump) {
            Some(PumpHandle::Linked(link)) => link.give_back(),
            _ => _ = table.custody.unclaimed.entry(id).or_insert_with(Instant::now),
        }
    }
}

/// The successor may be running already. The newest session is asked first, since it is the likeliest to be that.
fn announce(shared: &Arc<Shared>) {
    let shared = Arc::clone(shared);
    let _ = std::thread::Builder::new().name("announce".into()).spawn(move || {
        for owner in Owner::siblings(&shared.store, &shared.name) {
            if shared.table().custody.unclaimed.is_empty() {
                break;
            }
            owner.announce();
        }
    });
}

pub(crate) fn offers(shared: &Shared) -> Offers {
    let table = shared.table();
    let mut monitors = Vec::new();
    for task in table.inbox.tasks().filter(|task| table.custody.unclaimed.contains_key(&task.task_id)) {
        monitors.push(Offer { task: task.clone(), was_asked: table.asked.contains(&task.task_id) });
    }
    Offers { version: VERSION.into(), root: shared.root.display().to_string(), opened_ms: shared.opened_ms, monitors }
}

/// Ends an unclaimed monitor and drops its news. Returns it as it ended, or `None` if it was not unclaimed.
pub(crate) fn end_declined(shared: &Shared, id: TaskId, cause: Cause) -> Option<Task> {
    let mut table = shared.table();
    table.custody.unclaimed.remove(&id)?;
    table.inbox.take_out(id, Instant::now());
    drop(table);
    shared.stop_where(cause, |task| task.task_id == id);
    shared.notify();
    shared.table().tasks().find(|task| task.task_id == id).cloned()
}
