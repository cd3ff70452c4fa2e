//! The agent's side of a session: waiting for a wake, and taking what is pending.

use crate::shared::{Running, Shared, Table, lock};
use crate::{Agent, Delivery, Hangup, Layout, Lease, Scope};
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
    /// No monitor in the scope is running.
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
enum Step {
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
        !matches!(self.step(None), Step::Return(Woken::NothingRuns))
    }

    /// Blocks until something is worth a wake, nothing runs, or `timeout` passes. It takes nothing.
    pub fn wait(&self, timeout: Option<Duration>) -> Woken {
        self.wait_for_hook(timeout, &Hangup::default())
    }

    /// Like [`Receiver::wait`], but ends early if the hook that is being answered goes away.
    pub fn wait_for_hook(&self, timeout: Option<Duration>, hangup: &Hangup) -> Woken {
        let deadline = deadline(timeout);
        loop {
            let change = self.shared.next_change();
            match self.step(deadline) {
                _ if hangup.has_happened() => return Woken::TimedOut,
                Step::Return(woken) => return woken,
                Step::SleepUntil(Some(at)) => drop(change.wait_deadline(at)),
                Step::SleepUntil(None) => change.wait(),
            }
        }
    }

    /// Like [`Receiver::wait`], under any executor. Dropping the future loses nothing.
    pub async fn wait_async(&self, timeout: Option<Duration>) -> Woken {
        let deadline = deadline(timeout);
        loop {
            let mut change = pin!(self.shared.next_change());
            let mut timer = match self.step(deadline) {
                Step::Return(woken) => return woken,
                Step::SleepUntil(at) => at.map(|at| Delay::new(at.saturating_duration_since(Instant::now()))),
            };
            poll_fn(|context| match timer.as_mut().map(|timer| pin!(timer).poll(context)) {
                Some(Poll::Ready(())) => Poll::Ready(()),
                _ => change.as_mut().poll(context),
            })
            .await;
        }
    }

    /// Takes what is pending, as much as fits `layout`, until the lease is confirmed or dropped.
    pub fn lease(&self, layout: Layout) -> Option<Lease> {
        self.hurry_streams();
        let (id, delivery) = self.shared.table().inbox.lend(&self.scope, layout, Instant::now())?;
        Some(Lease::new(Arc::clone(&self.shared), id, delivery))
    }

    /// Takes what is pending for good, for a caller that cannot lose it. Each event is taken once.
    pub fn take(&self, layout: Layout) -> Option<Delivery> {
        self.lease(layout).map(Lease::confirm)
    }

    /// Lets the digests that are still open join the delivery.
    fn hurry_streams(&self) {
        let streams: Vec<_> = {
            let table = self.shared.table();
            let in_scope = |running: &Running| {
                let id = running.task.task_id;
                Some((id, Arc::clone(&running.stream), table.inbox.is_due(id, &self.scope, Instant::now())?))
            };
            table.running.iter().filter_map(in_scope).collect()
        };
        for (id, stream, is_due) in streams {
            // Under many floods, waiting for each pump in turn would take a quarter of a second.
            let stream = if is_due { Some(lock(&stream)) } else { stream.try_lock().ok() };
            let Some(mut stream) = stream else { continue };
            let now = Instant::now();
            stream.hurry(is_due, now);
            self.shared.post(id, &mut stream, now);
        }
    }

    fn step(&self, deadline: Option<Instant>) -> Step {
        let (Table { inbox, .. }, now) = (&*self.shared.table(), Instant::now());
        let due = match self.awaited {
            Awaited::News => inbox.next_wake(&self.scope),
            Awaited::Ending => inbox.next_ending(&self.scope),
            Awaited::StartUp => inbox.start_up(&self.scope),
        };
        match due {
            Some(due) if due <= now => Step::Return(Woken::Due),
            None if !inbox.has_running(&self.scope) => Step::Return(Woken::NothingRuns),
            _ if deadline.is_some_and(|deadline| deadline <= now) => Step::Return(Woken::TimedOut),
            _ => Step::SleepUntil(due.into_iter().chain(deadline).min()),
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
