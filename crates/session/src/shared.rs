//! The state that a session's callers and its pump threads share.
//!
//! Lock order: a monitor's stream, then the table.

use crate::access::Family;
use crate::args::Defaults;
use crate::control::Control;
use crate::conversations::Conversations;
use crate::outbox::Outbox;
use crate::runner::Remote;
use crate::{Agent, Cause, HookHandler, Inbox, MonitorArgs, Status, Store, Task, TaskId};
use event_listener::{Event, EventListener, Listener};
use std::cell::LazyCell;
use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};
use std::time::{Duration, Instant};
use tailcue_process::Listeners;
use tailcue_stream::{Masker, Stream};

/// How many finished monitors a session remembers. The store keeps the rest.
const FINISHED_KEPT: usize = 100;
/// A stop outlasts its grace period only if a process cannot be killed.
const STOP_TIMEOUT: Duration = Duration::from_secs(10);

pub(crate) struct Shared {
    table: Mutex<Table>,
    /// Signalled when a start finishes, a monitor ends or a wake comes nearer.
    changed: Event,
    pub(crate) store: Store,
    pub(crate) masker: Arc<Masker>,
    /// The name of the session's socket.
    pub(crate) name: String,
    control: Mutex<Option<Control>>,
    pub(crate) hook_handler: OnceLock<Weak<dyn HookHandler>>,
}

#[derive(Default)]
pub(crate) struct Table {
    pub(crate) running: Vec<Running>,
    pub(crate) finished: VecDeque<Task>,
    /// Places in the pool held by starts under way.
    pub(crate) starting: usize,
    pub(crate) closed: bool,
    /// The agent of each tool call that is waiting for events.
    pub(crate) reserved: Vec<Agent>,
    /// The watchers and servers that have ended by themselves, until they are started again or stopped.
    pub(crate) lost: Vec<TaskId>,
    /// When the last check returned.
    pub(crate) last_check: Option<Instant>,
    pub(crate) inbox: Inbox,
    pub(crate) conversations: Conversations,
    pub(crate) family: Family,
    /// For the logs of earlier sessions, if their commands had other variables than this session has.
    pub(crate) adopted_masker: Option<Arc<Masker>>,
    /// Those of the monitors with an environment of their own. A log can be read long after its ending, so they stay.
    pub(crate) maskers: HashMap<TaskId, Arc<Masker>>,
}

pub(crate) struct Running {
    pub(crate) task: Task,
    pub(crate) args: MonitorArgs,
    pub(crate) defaults: Defaults,
    pub(crate) stream: Arc<Mutex<Stream>>,
    pub(crate) remote: Remote,
    /// Whether its ports are worth a look.
    pub(crate) may_listen: bool,
    /// The monitors whose place it has taken, one after the other.
    pub(crate) replaces: Vec<TaskId>,
    pub(crate) outbox: Option<Outbox>,
    pub(crate) stop_grace: Duration,
    /// Why a stop was asked for, if one was.
    pub(crate) stop_cause: Option<Cause>,
}

/// A panic on one thread must not take the other monitors with it.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Shared {
    pub(crate) fn new(store: Store, name: String, masker: Masker) -> Self {
        Shared {
            table: Mutex::default(),
            changed: Event::new(),
            store,
            masker: Arc::new(masker),
            name,
            control: Mutex::default(),
            hook_handler: OnceLock::new(),
        }
    }

    pub(crate) fn table(&self) -> MutexGuard<'_, Table> {
        lock(&self.table)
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

    /// Makes sure of the socket, or that there is none once the session has closed. Without one,
    /// other processes cannot reach the session, and nothing else is lost.
    pub(crate) fn listen(self: &Arc<Self>) {
        let mut control = lock(&self.control);
        let closed = self.table().closed;
        if closed || !control.as_ref().is_some_and(Control::is_reachable) {
            // The old one goes first, since dropping it removes the path.
            *control = None;
            *control = (!closed).then(|| Control::start(&self.store, &self.name, Arc::downgrade(self)).ok()).flatten();
        }
    }

    /// Lets go of the table until the next change, or until `deadline`.
    fn sleep<'a>(&'a self, table: MutexGuard<'a, Table>, deadline: Instant) -> MutexGuard<'a, Table> {
        let change = self.next_change();
        drop(table);
        change.wait_deadline(deadline);
        self.table()
    }

    /// Stops the chosen monitors, and waits until they have ended.
    pub(crate) fn stop_where(&self, cause: Cause, chosen: impl Fn(&Task) -> bool) {
        let mut table = self.table();
        let grace = table.running.iter().map(|running| running.stop_grace).max().unwrap_or_default();
        let deadline = Instant::now() + grace + STOP_TIMEOUT;
        // A monitor's record is on disk, and can be named in a stop, before its start has finished.
        while table.starting > 0 && !table.tasks().any(&chosen) && Instant::now() < deadline {
            table = self.sleep(table, deadline);
        }
        table.running.iter_mut().filter(|running| chosen(&running.task)).for_each(|running| running.stop(cause));
        while table.running.iter().any(|running| chosen(&running.task)) && Instant::now() < deadline {
            table = self.sleep(table, deadline);
        }
    }

    /// Brings the states up to date with the ports, since a server can come up or die without a word.
    pub(crate) fn look_at_ports(&self) {
        let monitors: Vec<_> = {
            let table = self.table();
            let servers = table.running.iter().filter(|running| running.may_listen);
            servers
                .map(|running| {
                    (running.task.task_id, Arc::clone(&running.stream), running.remote.clone(), running.args.port)
                })
                .collect()
        };
        let listeners = LazyCell::new(Listeners::now);
        for (id, stream, remote, port) in monitors {
            let ports = remote.ports(port, &listeners);
            // A stream that is busy has output, after which its pump looks.
            let Ok(mut stream) = stream.try_lock() else { continue };
            stream.set_ports(&ports, Instant::now());
            self.post(id, &mut stream, Instant::now());
            remote.interrupt();
        }
    }

    /// Moves a stream's events to the inbox. Holding the stream keeps them in order.
    pub(crate) fn post(&self, id: TaskId, stream: &mut Stream, now: Instant) {
        let mut table = self.table();
        table.update_tally(id, stream);
        if table.inbox.post(id, stream, now) {
            self.notify();
        }
    }
}

impl Table {
    pub(crate) fn running_mut(&mut self, id: TaskId) -> Option<&mut Running> {
        self.running.iter_mut().find(|running| running.task.task_id == id)
    }

    pub(crate) fn tasks(&self) -> impl Iterator<Item = &Task> {
        self.running.iter().map(|running| &running.task).chain(self.finished.iter().rev())
    }

    pub(crate) fn update_tally(&mut self, id: TaskId, stream: &Stream) {
        if let Some(running) = self.running_mut(id) {
            running.task.tally = stream.tally();
            running.task.follow(stream);
        }
    }

    /// Once the session has closed, a delivery may reach nobody, so none counts.
    pub(crate) fn save_conversations(&mut self) {
        if !self.closed {
            self.conversations.save(self.running.iter().map(|running| running.task.task_id), &self.inbox);
        }
    }

    /// The ended monitors that a check must not pass over: the lost ones, and failures that the agent has yet to hear of.
    pub(crate) fn losses(&self) -> impl Iterator<Item = &Task> {
        let is_unheard = |task: &Task| task.status() == Status::Failed && self.inbox.agent_of(task.task_id).is_some();
        let is_started_again = |task: &Task| {
            let is_same = |other: &Task| other.description == task.description || other.command == task.command;
            self.tasks().any(|other| other.started_ms > task.started_ms && is_same(other))
        };
        self.finished
            .iter()
            .filter(move |task| (self.lost.contains(&task.task_id) || is_unheard(task)) && !is_started_again(task))
    }

    pub(crate) fn forget_loss(&mut self, id: TaskId) {
        self.lost.retain(|lost| *lost != id);
    }

    pub(crate) fn retire(&mut self, task: Task) {
        self.running.retain(|running| running.task.task_id != task.task_id);
        if self.finished.len() == FINISHED_KEPT
            && let Some(oldest) = self.finished.pop_front()
        {
            self.forget_loss(oldest.task_id);
        }
        self.finished.push_back(task);
    }
}

impl Running {
    pub(crate) fn stop(&mut self, cause: Cause) {
        self.stop_cause.get_or_insert(cause);
        self.remote.stop();
        self.outbox.iter().for_each(Outbox::release);
    }
}
