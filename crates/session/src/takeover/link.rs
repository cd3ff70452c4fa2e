//! The successor's end of a link. It stands in for the monitor's pump.

use super::protocol::{Order, Report};
use crate::command::Receipt;
use crate::shared::Shared;
use crate::{Cause, TaskId, read_message, write_message};
use std::io::{self, BufReader};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Instant;
use tailcue_process::Connection;

const KEEPER_DIED: &str = "The process that ran it for an earlier session was killed, and the command with it.";

/// Sends orders to the keeper that has a monitor's pump. Nothing here blocks.
#[derive(Clone)]
pub(crate) struct Link {
    orders: mpsc::Sender<(Order, Option<Receipt>)>,
    is_giving_back: Arc<AtomicBool>,
}

impl Link {
    /// Acknowledges the handover, and starts the link's two threads. The caller must hold the table until the monitor
    /// is in it.
    pub(super) fn open(shared: &Arc<Shared>, id: TaskId, connection: Connection) -> io::Result<Self> {
        let (orders, unsent) = mpsc::channel::<(Order, Option<Receipt>)>();
        let (sent, unanswered) = mpsc::channel();
        let reading = Arc::new(connection);
        let writing = Arc::clone(&reading);
        thread::Builder::new().name("orders".into()).spawn(move || {
            for (order, receipt) in unsent {
                if !matches!(order, Order::Ack) {
                    let _ = sent.send(receipt);
                }
                let _ = write_message(&*writing, &order);
            }
        })?;
        let shared = Arc::clone(shared);
        thread::Builder::new().name("link".into()).spawn(move || take_reports(&shared, id, &reading, &unanswered))?;
        let link = Link { orders, is_giving_back: Arc::default() };
        link.send(Order::Ack, None);
        Ok(link)
    }

    /// The `receipt` is dropped once the order has been carried out. It is first sent on if a run is due.
    pub(crate) fn send(&self, order: Order, receipt: Option<Receipt>) {
        let _ = self.orders.send((order, receipt));
    }

    /// Begins to return the monitor to its keeper. A repeat does nothing.
    pub(super) fn give_back(&self) {
        if !self.is_giving_back.swap(true, Ordering::Relaxed) {
            self.send(Order::Pause, None);
        }
    }
}

/// Does for the session what a pump of its own would, until the monitor has ended or has been given back.
fn take_reports(shared: &Shared, id: TaskId, connection: &Connection, unanswered: &mpsc::Receiver<Option<Receipt>>) {
    let mut reports = BufReader::new(connection);
    loop {
        match read_message(&mut reports) {
            Ok(Report::Batch(batch)) => {
                let mut table = shared.table();
                table.set_snapshot(id, batch.snapshot.clone());
                if table.post(id, *batch) {
                    shared.notify();
                }
            }
            Ok(Report::Done { is_run_due }) => {
                if let Ok(Some(receipt)) = unanswered.try_recv()
                    && is_run_due
                {
                    let _ = receipt.send(());
                }
            }
            Ok(Report::Ended { task, was_watching }) => break shared.table().end(&task, was_watching),
            Ok(Report::Paused) => break give_back(shared, id, connection),
            Err(_) => break end_without_keeper(shared, id),
        }
    }
    shared.notify();
}

fn give_back(shared: &Shared, id: TaskId, mut connection: &Connection) {
    let undelivered = shared.table_without_drafts().inbox.take_out(id, Instant::now());
    if let Some(undelivered) = undelivered
        && write_message(connection, &Order::GiveBack(Box::new(undelivered))).is_ok()
    {
        // The keeper closes the connection once it has the monitor on offer.
        let _ = io::copy(&mut connection, &mut io::sink());
    }
    // This comes last, since this process may exit once it has no monitors.
    shared.table().running.retain(|running| running.task.task_id != id);
}

fn end_without_keeper(shared: &Shared, id: TaskId) {
    let mut table = shared.table();
    let Some(mut task) = table.running(id).map(|running| running.task.clone()) else { return };
    task.end(Cause::OwnerExited, 0);
    task.notes = vec![KEEPER_DIED.into()];
    table.end(&task, true);
}
