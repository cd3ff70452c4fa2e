//! The keeper's end of a link.

use super::protocol::{Entry, Handover, Order, Phase, Report};
use crate::command::send_and_wait;
use crate::inbox::Undelivered;
use crate::shared::Shared;
use crate::{Cause, Monitor, TaskId, read_message, write_message};
use event_listener::Listener;
use std::io::{self, BufRead, BufReader};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;
use tailcue_process::Connection;

/// Hands an unclaimed monitor to the successor on `connection`, and serves it for as long as it has the monitor.
/// If the monitor is not unclaimed, as when another successor was first, the connection is only closed.
pub(crate) fn lend(shared: &Arc<Shared>, id: TaskId, connection: &Connection) -> io::Result<()> {
    connection.set_timeout(None)?;
    let Some((handover, unclaimed_since)) = take_out(shared, id) else { return Ok(()) };
    let mut orders = BufReader::new(connection);
    let answer = write_message(connection, &handover).and_then(|()| read_message(&mut orders));
    if !matches!(answer, Ok(Order::Ack)) {
        take_back(shared, handover.undelivered, unclaimed_since);
        return Ok(());
    }
    tracing::info!(task = %id, "lent");
    drop(handover);
    let is_over = AtomicBool::new(false);
    let given_back = std::thread::scope(|scope| {
        let send = || send_reports(shared, id, connection, &is_over);
        let sender = std::thread::Builder::new().name("reports".into()).spawn_scoped(scope, send);
        let given_back = sender.ok().and_then(|_| obey(shared, id, &mut orders));
        is_over.store(true, Ordering::Release);
        shared.notify();
        given_back
    });
    if let Some(undelivered) = given_back {
        tracing::info!(task = %id, "given back");
        take_back(shared, undelivered, Instant::now());
        return Ok(());
    }
    let mut table = shared.table();
    table.custody.lent.remove(&id);
    if let Some(running) = table.running_mut(id) {
        running.stop(Cause::OwnerExited);
    }
    shared.notify();
    Ok(())
}

/// From here on, the monitor's batches go to its outbox. Also returns since when it was unclaimed.
fn take_out(shared: &Shared, id: TaskId) -> Option<(Handover, Instant)> {
    let mut table = shared.table_without_drafts();
    let since = table.custody.unclaimed.remove(&id)?;
    let mut undelivered = match table.inbox.take_out(id, Instant::now()) {
        Some(undelivered) => undelivered,
        None => Undelivered::nothing(table.task(id)?.clone(), table.owner_of(id)),
    };
    undelivered.agent = table.family.top_of(&undelivered.agent);
    let phase = match table.running(id) {
        Some(running) => Phase::Running(Box::new(Entry::of(running))),
        None => Phase::Ended { was_watching: table.was_watching(id) },
    };
    table.custody.lent.insert(id, Default::default());
    Some((Handover { undelivered, phase }, since))
}

/// Makes the monitor unclaimed again, with its older news and all that has come since.
fn take_back(shared: &Shared, undelivered: Undelivered, unclaimed_since: Instant) {
    let (id, now) = (undelivered.task.task_id, Instant::now());
    let mut table = shared.table();
    table.inbox.put_in(undelivered, now);
    for report in table.custody.lent.remove(&id).into_iter().flatten() {
        match report {
            Report::Batch(batch) => _ = table.inbox.post(id, *batch, now),
            Report::Ended { task, .. } => table.inbox.end(&task, now),
            Report::Done { .. } | Report::Paused => {}
        }
    }
    table.custody.unclaimed.insert(id, unclaimed_since);
    shared.notify();
}

/// Empties the outbox into the connection, up to the last report.
fn send_reports(shared: &Shared, id: TaskId, connection: &Connection, is_over: &AtomicBool) {
    loop {
        let change = shared.next_change();
        if is_over.load(Ordering::Acquire) {
            return;
        }
        let next = shared.table().custody.outbox(id).and_then(|outbox| outbox.pop_front());
        let Some(report) = next else {
            change.wait();
            continue;
        };
        if write_message(connection, &report).is_err() || matches!(report, Report::Ended { .. } | Report::Paused) {
            return;
        }
    }
}

/// Carries out the successor's orders. Returns what it gives back, or `None` once the connection has closed.
fn obey(shared: &Arc<Shared>, id: TaskId, orders: &mut impl BufRead) -> Option<Undelivered> {
    loop {
        let order = read_message(orders).ok()?;
        let pump = shared.table().running(id).map(|running| running.pump.clone());
        let mut answer = Report::Done { is_run_due: false };
        match (order, pump) {
            (Order::GiveBack(undelivered), _) => return Some(*undelivered).filter(|it| it.task.task_id == id),
            (Order::Pause, _) => answer = Report::Paused,
            (Order::Refresh(refresh), Some(pump)) => send_and_wait([(pump, refresh)]),
            (Order::Update(changes), _) => drop(Monitor { shared: Arc::clone(shared), id }.update(changes)),
            (Order::Stop(cause), _) => {
                if let Some(running) = shared.table().running_mut(id) {
                    running.stop(cause);
                }
            }
            (Order::LookAtFiles, Some(pump)) => pump.look_at_files(),
            (Order::RunNow(since), Some(pump)) => answer = Report::Done { is_run_due: pump.run_now(since) },
            (Order::Ack, _) | (_, None) => {}
        }
        shared.table().custody.outbox(id)?.push_back(answer);
        shared.notify();
    }
}
