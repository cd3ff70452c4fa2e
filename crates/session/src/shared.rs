//! What a session's callers and its pumps share: the table, and the signal that it has changed.

use crate::command::{self, Command};
use crate::priority::Priority;
use crate::runner::Ports;
use crate::table::Table;
use crate::{Cause, Store, Task, TaskId};
use event_listener::{Event, EventListener, Listener};
use parking_lot::{Mutex, MutexGuard};
use std::sync::Arc;
use std::time::{Duration, Instant};
use tailcue_process::Listeners;
use tailcue_stream::Masker;

/// A stop outlasts its grace period only if a process cannot be killed.
const STOP_TIMEOUT: Duration = Duration::from_secs(10);
/// Most stops are over by then. One that takes its grace period must not hold up the floods.
const QUICK_STOP: Duration = Duration::from_millis(100);

pub(crate) struct Shared {
    table: Mutex<Table>,
    /// Signalled when a start finishes, a monitor ends or a wake comes nearer.
    changed: Event,
    pub(crate) priority: Priority,
    pub(crate) store: Store,
    pub(crate) masker: Arc<Masker>,
    /// The name of the session's socket.
    pub(crate) name: String,
}

impl Shared {
    pub(crate) fn new(store: Store, name: String, masker: Masker) -> Self {
        Shared {
            table: Mutex::default(),
            changed: Event::new(),
            priority: Priority::default(),
            store,
            masker: Arc::new(masker),
            name,
        }
    }

    pub(crate) fn table(&self) -> MutexGuard<'_, Table> {
        self.table.lock()
    }

    pub(crate) fn masker_of(&self, id: TaskId) -> Arc<Masker> {
        let table = self.table();
        let adopted = || table.adopted_masker.as_ref().filter(|_| table.tasks().all(|task| task.task_id != id));
        Arc::clone(table.maskers.get(&id).or_else(adopted).unwrap_or(&self.masker))
    }

    pub(crate) fn notify(&self) {
        self.changed.notify(usize::MAX);
    }

    pub(crate) fn next_change(&self) -> EventListener {
        self.changed.listen()
    }

    /// Stops the chosen monitors, and waits until they have ended.
    pub(crate) fn stop_where(&self, cause: Cause, chosen: impl Fn(&Task) -> bool) {
        let mut table = self.table();
        let grace = table.running.iter().map(|running| running.stop_grace).max().unwrap_or_default();
        let deadline = Instant::now() + grace + STOP_TIMEOUT;
        // A monitor's record is on disk, and can be named in a stop, before its start has finished.
        while table.starting > 0 && !table.tasks().any(&chosen) && Instant::now() < deadline {
            self.wait_for_change(&mut table, deadline);
        }
        for running in table.running.iter_mut().filter(|running| chosen(&running.task)) {
            running.stop(cause);
        }
        let mut wait_until_ended = |deadline| {
            while table.running.iter().any(|running| chosen(&running.task)) && Instant::now() < deadline {
                self.wait_for_change(&mut table, deadline);
            }
        };
        let claim = self.priority.claim();
        wait_until_ended(Instant::now() + QUICK_STOP);
        drop(claim);
        wait_until_ended(deadline);
    }

    /// Brings the states up to date with the ports, since a server can come up or die without a word.
    pub(crate) fn look_at_ports(&self) {
        let mut servers = Vec::new();
        for running in &self.table().running {
            // A flood's pump looks by itself, once its output settles.
            if running.ports != Ports::None && !running.snapshot.is_flooded {
                servers.push((running.pump.clone(), running.ports));
            }
        }
        if servers.is_empty() {
            return;
        }
        let _claim = self.priority.claim();
        let listeners = Listeners::now();
        command::send_and_wait(servers.into_iter().map(|(pump, wanted)| {
            let ports = pump.remote.ports(wanted, &listeners);
            (pump, Command::SetPorts(ports))
        }));
    }

    fn wait_for_change(&self, table: &mut MutexGuard<'_, Table>, deadline: Instant) {
        let change = self.next_change();
        MutexGuard::unlocked(table, || change.wait_deadline(deadline));
    }
}
