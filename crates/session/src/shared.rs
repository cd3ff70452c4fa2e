//! What a session's callers and its pumps share: the table, and the signal that it has changed.

use crate::command::{self, Refresh};
use crate::priority::Priority;
use crate::runner::Ports;
use crate::table::Table;
use crate::task::now_ms;
use crate::{Cause, Store, Task, TaskId};
use event_listener::{Event, EventListener, Listener};
use parking_lot::{Mutex, MutexGuard};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};
use tailcue_process::{Listeners, MemoryGauge};
use tailcue_stream::Masker;

/// A stop outlasts its grace period only if a process cannot be killed.
const STOP_TIMEOUT: Duration = Duration::from_secs(10);
/// Most stops are over by then. One that takes its grace period must not hold up the floods.
const QUICK_STOP: Duration = Duration::from_millis(100);
/// A delivery is rendered in milliseconds, unless its thread has panicked.
const DRAFT_TIMEOUT: Duration = Duration::from_secs(5);

pub(crate) struct Shared {
    table: Mutex<Table>,
    /// Signalled when a start finishes, a monitor ends or a wake comes nearer.
    changed: Event,
    pub(crate) priority: Priority,
    pub(crate) store: Store,
    pub(crate) masker: Arc<Masker>,
    /// The name of the session's socket.
    pub(crate) name: String,
    /// The project root that it was opened with.
    pub(crate) root: PathBuf,
    /// When it was opened, in milliseconds since the Unix epoch.
    pub(crate) opened_ms: u64,
}

impl Shared {
    pub(crate) fn new(store: Store, name: String, root: PathBuf, masker: Masker) -> Self {
        Shared {
            table: Mutex::default(),
            changed: Event::new(),
            priority: Priority::default(),
            store,
            masker: Arc::new(masker),
            name,
            root,
            opened_ms: now_ms(),
        }
    }

    pub(crate) fn table(&self) -> MutexGuard<'_, Table> {
        self.table.lock()
    }

    /// The table, once no delivery is being rendered, so that a queue can be taken out whole. For an abandoned session.
    pub(crate) fn table_without_drafts(&self) -> MutexGuard<'_, Table> {
        self.table_after(DRAFT_TIMEOUT, |table| table.inbox.has_draft_out())
    }

    /// The table, once it is no longer `busy` or after `timeout`.
    pub(crate) fn table_after(&self, timeout: Duration, busy: impl Fn(&Table) -> bool) -> MutexGuard<'_, Table> {
        let mut table = self.table();
        let deadline = Instant::now() + timeout;
        while busy(&table) && Instant::now() < deadline {
            self.wait_for_change(&mut table, deadline);
        }
        table
    }

    pub(crate) fn masker_of(&self, id: TaskId) -> Arc<Masker> {
        let table = self.table();
        if let Some(masker) = table.maskers.get(&id) {
            return Arc::clone(masker);
        }
        if table.tasks().any(|task| task.task_id == id && task.owner == self.name) {
            return Arc::clone(&self.masker);
        }
        // Another session started it, with variables of its own.
        let masker = Arc::clone(table.adopted_masker.as_ref().unwrap_or(&self.masker));
        drop(table);
        Arc::new(masker.with_fingerprints(self.store.secrets(id)))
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
    /// Returns what it saw, if any monitor can be a server.
    pub(crate) fn look_at_ports(&self) -> Option<Listeners> {
        let mut servers = Vec::new();
        for running in self.table().running.iter().filter(|running| running.ports != Ports::None) {
            servers.push((running.pump.clone(), running.ports, running.snapshot.root_pid, running.snapshot.is_flooded));
        }
        if servers.is_empty() {
            return None;
        }
        let _claim = self.priority.claim();
        let listeners = Listeners::now();
        // A flood's pump looks by itself, once its output settles.
        servers.retain(|(.., is_flooded)| !is_flooded);
        command::send_and_wait(
            servers.into_iter().map(|(pump, ports, root, _)| (pump, Refresh::SetPorts(ports.open(root, &listeners)))),
        );
        Some(listeners)
    }

    /// The running monitors, with their states, ports and memory as of now.
    pub(crate) fn survey(&self) -> Vec<Task> {
        let _claim = self.priority.claim();
        let listeners = self.look_at_ports();
        let running: Vec<_> =
            self.table().running.iter().map(|it| (it.task.clone(), it.ports, it.snapshot.root_pid)).collect();
        let memory = MemoryGauge::now();
        let mut tasks = Vec::new();
        for (mut task, ports, root_pid) in running {
            if let Some(listeners) = listeners.as_ref().filter(|_| ports != Ports::None) {
                task.ports = Ports::Any.open(root_pid, listeners);
                // The named port may be a container's.
                if matches!(ports, Ports::Only(port) if !task.ports.contains(&port)) {
                    task.ports.extend(ports.open(root_pid, listeners));
                }
            }
            task.memory_bytes = root_pid.map(|root| memory.bytes_below(root));
            tasks.push(task);
        }
        tasks
    }

    fn wait_for_change(&self, table: &mut MutexGuard<'_, Table>, deadline: Instant) {
        let change = self.next_change();
        MutexGuard::unlocked(table, || change.wait_deadline(deadline));
    }
}
