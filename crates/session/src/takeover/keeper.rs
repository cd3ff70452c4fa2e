//! An abandoned session: it offers its monitors, and ends those that nobody claims.

use super::protocol::VERSION;
use crate::command::PumpHandle;
use crate::shared::Shared;
use crate::table::Table;
use crate::{Cause, Offer, Offers, Owner, Session, Task, TaskId};
use event_listener::Listener;
use std::sync::Arc;
use std::time::{Duration, Instant};

const GIVE_BACK_TIMEOUT: Duration = Duration::from_secs(2);

/// Says that the session's server has gone. It answers no more hooks, and delivers nothing more.
pub fn abandon(session: &Session) {
    let mut table = session.shared.table();
    table.custody.is_abandoned = true;
    // A dead server must count in the successor's checks too, even if its ending has been heard.
    table.custody.unclaimed = table.unresolved().map(|task| (task.task_id, Instant::now())).collect();
    sort_out(&mut table);
    drop(table);
    session.starter.control.release_hooks();
}

/// Keeps an [abandoned](abandon) session's monitors for a successor. One that has waited for `patience` is ended,
/// unless a successor has only postponed it. Returns when the session has nothing left, or has been closed.
pub fn keep(session: &Session, patience: Duration) {
    let shared = &session.shared;
    let mut announced = None;
    loop {
        let change = shared.next_change();
        let mut table = shared.table();
        sort_out(&mut table);
        let has_monitors = table.starting > 0 || !table.running.is_empty() || !table.custody.lent.is_empty();
        if table.closed || (!has_monitors && table.custody.unclaimed.is_empty()) {
            return;
        }
        let oldest = table.custody.unclaimed.values().min().copied();
        let newest = table.custody.unclaimed.values().max().copied();
        drop(table);
        if newest > announced {
            announced = newest;
            // Someone may have deleted the state folder, and the socket with it.
            session.starter.control.listen();
            let shared = Arc::clone(shared);
            let _ = std::thread::Builder::new().name("announce".into()).spawn(move || announce(&shared));
        }
        match oldest {
            Some(since) if since.elapsed() >= patience => end_expired(shared, patience),
            Some(since) => drop(change.wait_deadline(since + patience)),
            None => change.wait(),
        }
    }
}

/// Ends the monitors that have waited for `patience`, after a last call for a successor.
fn end_expired(shared: &Shared, patience: Duration) {
    let postponed = announce(shared);
    let mut table = shared.table();
    let is_expired = |_: &TaskId, since: &mut Instant| since.elapsed() >= patience;
    let expired: Vec<_> = table.custody.unclaimed.extract_if(is_expired).collect();
    for (id, _) in expired {
        if postponed.contains(&id) {
            table.custody.unclaimed.insert(id, Instant::now());
            continue;
        }
        tracing::info!(task = %id, "no successor came");
        table.inbox.take_out(id, Instant::now());
        if let Some(running) = table.running_mut(id) {
            running.stop(Cause::OwnerExited);
        }
    }
}

/// Marks each monitor in the inbox as unclaimed, or begins to give it back if it was itself taken over.
fn sort_out(table: &mut Table) {
    let ids: Vec<TaskId> = table.inbox.tasks().map(|task| task.task_id).collect();
    let unresolved: Vec<TaskId> = table.unresolved().map(|task| task.task_id).collect();
    // A hook may have confirmed an ending since.
    table.custody.unclaimed.retain(|id, _| ids.contains(id) || unresolved.contains(id));
    for id in ids {
        match table.running(id).map(|running| &running.pump) {
            Some(PumpHandle::Linked(link)) => link.give_back(),
            _ => _ = table.custody.unclaimed.entry(id).or_insert_with(Instant::now),
        }
    }
}

/// Tells the host's other sessions, since the successor may be running already. The newest is the likeliest to be
/// that, and is asked first. Returns the monitors that they have postponed.
fn announce(shared: &Shared) -> Vec<TaskId> {
    let mut postponed = Vec::new();
    for owner in Owner::siblings(&shared.store, &shared.name) {
        if shared.table().custody.unclaimed.is_empty() {
            break;
        }
        postponed.extend(owner.announce());
    }
    postponed
}

/// The unclaimed monitors. It first waits for those that are being given back, so that their keepers have them on offer.
pub(crate) fn offers(shared: &Shared) -> Offers {
    let is_giving_back = |table: &Table| {
        table.custody.is_abandoned && table.running.iter().any(|it| matches!(it.pump, PumpHandle::Linked(_)))
    };
    let table = shared.table_after(GIVE_BACK_TIMEOUT, is_giving_back);
    let mut monitors = Vec::new();
    for task in table.custody.unclaimed.keys().filter_map(|id| table.task(*id)) {
        let (was_asked, was_watching) = (table.asked.contains(&task.task_id), table.was_watching(task.task_id));
        monitors.push(Offer { task: task.clone(), was_asked, was_watching });
    }
    monitors.sort_by_key(|offer| offer.task.started_ms);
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
    shared.table().task(id).cloned()
}
