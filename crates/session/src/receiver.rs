//! The agent's side of a session: waiting for a wake, and taking what is pending.

use crate::command::{self, Refresh};
use crate::shared::Shared;
use crate::{Agent, Layout, Lease, Scope};
use event_listener::Listener;
use futures_timer::Delay;
use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::task::Poll;
use std::time::{Duration, Instant};

/// Why a wait returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Woken {
    /// Something is worth a wake.
    Due,
    /// No monitor in the scope is running, and nothing is pending. A lease that is dropped later makes its events due again.
    NothingRuns,
    /// Time is up, or the caller has gone.
    TimedOut,
}

/// Waits for and takes the events of the monitors in one [`Scope`]. Its waits need no async runtime.
#[derive(Clone)]
pub struct Receiver {
    shared: Arc<Shared>,
    scope: Scope,
    awaited: Awaited,
}

/// What is worth a wake.
#[derive(Clone, Copy)]
enum Awaited {
    News,
    Ending,
    StartUp,
}

/// What a wait does next.
enum Next {
    Return(Woken),
    SleepUntil(Option<Instant>),
}

impl Receiver {
    pub(crate) fn new(shared: Arc<Shared>, scope: Scope) -> Self {
        Receiver { shared, scope, awaited: Awaited::News }
    }

    /// A receiver for which only an ending is worth a wake. It still takes all that is pending.
    #[must_use]
    pub fn only_endings(self) -> Self {
        Receiver { awaited: Awaited::Ending, ..self }
    }

    /// A receiver that waits for a start to be over: the monitor is ready, fails, asks for input or ends.
    #[must_use]
    pub fn only_start_up(self) -> Self {
        Receiver { awaited: Awaited::StartUp, ..self }
    }

    /// Whether a monitor still runs, or a wake is still to come.
    pub fn has_more(&self) -> bool {
        !matches!(self.next(None), Next::Return(Woken::NothingRuns))
    }

    /// Blocks until something is worth a wake, nothing runs, or `timeout` passes. It takes nothing.
    pub fn wait(&self, timeout: Option<Duration>) -> Woken {
        self.wait_unless(timeout, || false)
    }

    /// Like [`Receiver::wait`], but gives up once `is_abandoned`, which is asked at each change in the session.
    pub(crate) fn wait_unless(&self, timeout: Option<Duration>, is_abandoned: impl Fn() -> bool) -> Woken {
        let deadline = deadline(timeout);
        loop {
            let change = self.shared.next_change();
            match self.next(deadline) {
                _ if is_abandoned() => return Woken::TimedOut,
                Next::Return(woken) => return woken,
                Next::SleepUntil(Some(at)) => drop(change.wait_deadline(at)),
                Next::SleepUntil(None) => change.wait(),
            }
        }
    }

    /// Like [`Receiver::wait`], under any executor. Dropping the future loses nothing.
    pub async fn wait_async(&self, timeout: Option<Duration>) -> Woken {
        let deadline = deadline(timeout);
        loop {
            let mut change = pin!(self.shared.next_change());
            let mut timer = match self.next(deadline) {
                Next::Return(woken) => return woken,
                Next::SleepUntil(at) => at.map(|at| Delay::new(at.saturating_duration_since(Instant::now()))),
            };
            poll_fn(|context| match timer.as_mut().map(|timer| pin!(timer).poll(context)) {
                Some(Poll::Ready(())) => Poll::Ready(()),
                _ => change.as_mut().poll(context),
            })
            .await;
        }
    }

    /// Takes what is pending, as much as fits `layout`, until the lease is confirmed or dropped.
    /// It blocks for a moment, while the monitors hand over what they hold.
    pub fn lease(&self, layout: Layout) -> Option<Lease> {
        let _claim = self.shared.priority.claim();
        self.flush_pumps();
        let draft = self.shared.table().draft(&self.scope)?;
        let rendered = draft.render(layout);
        let has_leftovers = rendered.has_leftovers();
        let mut table = self.shared.table();
        let delivery = table.inbox.lend(rendered, Instant::now());
        // A takeover may be waiting for this draft.
        let must_notify = has_leftovers || table.custody.is_abandoned;
        drop(table);
        if must_notify {
            self.shared.notify();
        }
        Some(Lease::new(Arc::clone(&self.shared), delivery))
    }

    /// Lets the digests that are still open join the delivery.
    fn flush_pumps(&self) {
        let mut commands = Vec::new();
        let table = self.shared.table();
        // A monitor that is stopping flushes with its ending.
        for running in table.running.iter().filter(|running| running.stop_cause.is_none()) {
            let Some(is_due) = table.inbox.is_due(running.task.task_id, &self.scope, Instant::now()) else { continue };
            // A flood keeps its digest back unless it is due, so there is no need to wait for its busy pump.
            if is_due || !running.snapshot.is_flooded {
                commands.push((running.pump.clone(), Refresh::Flush { is_due }));
            }
        }
        drop(table);
        command::send_and_wait(commands);
    }

    fn next(&self, deadline: Option<Instant>) -> Next {
        let table = self.shared.table();
        if table.custody.is_abandoned {
            return Next::Return(Woken::NothingRuns);
        }
        let inbox = &table.inbox;
        let now = Instant::now();
        let due = match self.awaited {
            Awaited::News => inbox.next_wake(&self.scope),
            Awaited::Ending => inbox.next_ending(&self.scope),
            Awaited::StartUp => inbox.start_up(&self.scope),
        };
        match due {
            Some(due) if due <= now => Next::Return(Woken::Due),
            None if !inbox.has_running(&self.scope) => Next::Return(Woken::NothingRuns),
            _ if deadline.is_some_and(|deadline| deadline <= now) => Next::Return(Woken::TimedOut),
            _ => Next::SleepUntil(due.into_iter().chain(deadline).min()),
        }
    }
}

fn deadline(timeout: Option<Duration>) -> Option<Instant> {
    timeout.and_then(|timeout| Instant::now().checked_add(timeout))
}

/// While one exists, [`Routing::wakes`](crate::Routing::wakes) leaves an agent's events to its holder.
pub struct Reservation {
    pub(crate) shared: Arc<Shared>,
    pub(crate) agent: Agent,
}

impl Drop for Reservation {
    fn drop(&mut self) {
        let mut table = self.shared.table();
        if let Some(at) = table.reserved.iter().position(|agent| *agent == self.agent) {
            table.reserved.swap_remove(at);
        }
        self.shared.notify();
    }
}
