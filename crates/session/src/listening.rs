//! The reader's side of a session: waiting for a wake, and taking what is pending.

use crate::shared::{Running, Table, lock};
use crate::{Delivery, Layout, Scope, Session, TaskId};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// Why [`Session::wait`] returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Woken {
    /// Something is worth a wake.
    Due,
    /// No monitor in the scope is running.
    NothingRuns,
    /// Time is up, or the wait was cancelled.
    TimedOut,
}

/// While one exists, [`Session::wait_to_push`] leaves one agent's events to its holder.
pub struct Attention<'a>(&'a Session, &'a str);

impl Drop for Attention<'_> {
    fn drop(&mut self) {
        let mut table = self.0.shared.table();
        if let Some(at) = table.attending.iter().position(|agent| agent == self.1) {
            table.attending.swap_remove(at);
        }
        self.0.shared.notify();
    }
}

impl Session {
    /// Blocks until something in `scope` is worth a wake, nothing in it runs, or `timeout` passes.
    /// It takes nothing from the inbox.
    pub fn wait(&self, scope: &Scope, timeout: Option<Duration>) -> Woken {
        self.wait_unless(scope, timeout, &AtomicBool::new(false))
    }

    /// Like [`Session::wait`], but [`Session::cancel`] on the same flag ends it early.
    pub fn wait_unless(&self, scope: &Scope, timeout: Option<Duration>, cancelled: &AtomicBool) -> Woken {
        self.wait_until(timeout, cancelled, |table| (table.inbox.next_wake(scope), table.inbox.has_running(scope)))
    }

    /// Like [`Session::wait_unless`], but only an ending is worth a wake.
    pub fn wait_for_ending(&self, scope: &Scope, timeout: Duration, cancelled: &AtomicBool) -> Woken {
        self.wait_until(Some(timeout), cancelled, |table| {
            (table.inbox.next_ending(scope), table.inbox.has_running(scope))
        })
    }

    /// For a route that pushes: blocks until a wake is due and no tool call is waiting for it,
    /// also while nothing runs. Returns `false` if it was cancelled first.
    pub fn wait_to_push(&self, scope: &Scope, cancelled: &AtomicBool) -> bool {
        self.wait_until(None, cancelled, |table| (next_push(table, scope), true)) == Woken::Due
    }

    /// Like [`Session::wait_to_push`] for all the agents that are `reachable`, and says whose wake is due.
    /// `reachable` must not use the session. Call [`Session::look_again`] when its answer changes.
    pub fn wait_to_push_any(&self, reachable: impl Fn(&str) -> bool, cancelled: &AtomicBool) -> Option<String> {
        let mut first = None;
        let woken = self.wait_until(None, cancelled, |table| {
            let due = |agent: &str| Some((next_push(table, &Scope::Agent(agent.into()))?, agent.to_owned()));
            first = table.inbox.agents().filter(|agent| reachable(agent)).filter_map(due).min();
            (first.as_ref().map(|(due, _)| *due), true)
        });
        first.filter(|_| woken == Woken::Due).map(|(_, agent)| agent)
    }

    /// Makes every wait check its conditions.
    pub fn look_again(&self) {
        let _table = self.shared.table();
        self.shared.notify();
    }

    /// Says that a tool call is waiting for `agent`'s events. A push would reach it only after that call.
    pub fn attend<'a>(&'a self, agent: &'a str) -> Attention<'a> {
        self.shared.table().attending.push(agent.into());
        Attention(self, agent)
    }

    /// Ends the waits that were given this flag.
    pub fn cancel(&self, cancelled: &AtomicBool) {
        self.shared.cancel(cancelled);
    }

    /// Takes what is pending in `scope`, as much as fits `layout`. Each event is taken once.
    pub fn take(&self, scope: &Scope, layout: Layout) -> Option<Delivery> {
        let streams: Vec<_> = {
            let table = self.shared.table();
            let waiting = |running: &Running| {
                let id = running.task.task_id;
                Some((id, Arc::clone(&running.stream), table.inbox.is_due(id, scope, Instant::now())?))
            };
            table.running.iter().filter_map(waiting).collect()
        };
        for (id, stream, is_due) in streams {
            // Under many floods, waiting for each pump in turn would take a quarter of a second.
            let stream = if is_due { Some(lock(&stream)) } else { stream.try_lock().ok() };
            let Some(mut stream) = stream else { continue };
            let now = Instant::now();
            stream.hurry(now);
            self.shared.post(id, &mut stream, now);
        }
        let delivery = self.shared.table().inbox.take(scope, layout, Instant::now())?;
        delivery.lines.iter().for_each(|(id, lines)| self.store().mark_given(*id, lines));
        Some(delivery)
    }

    /// Returns a delivery that may not have reached the model. It is delivered again, marked as a possible repeat.
    pub fn put_back(&self, delivery: Delivery) {
        self.shared.put_back(delivery);
    }

    /// The agent that gets a monitor's events, for as long as any are to come.
    pub fn agent_of(&self, id: TaskId) -> Option<String> {
        self.shared.table().inbox.agent_of(id)
    }

    /// Gives one agent's monitors and pending events to another, as when a subagent has finished.
    pub fn hand_over(&self, from: &str, to: &str) {
        self.shared.table().inbox.hand_over(from, to);
        self.shared.notify();
    }

    /// `look` says when a wake is due, and whether one could still come.
    fn wait_until(
        &self,
        timeout: Option<Duration>,
        cancelled: &AtomicBool,
        mut look: impl FnMut(&Table) -> (Option<Instant>, bool),
    ) -> Woken {
        let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        let mut table = self.shared.table();
        loop {
            let (now, (due, more_to_come)) = (Instant::now(), look(&table));
            if cancelled.load(Ordering::Relaxed) {
                return Woken::TimedOut;
            } else if due.is_some_and(|due| due <= now) {
                return Woken::Due;
            } else if due.is_none() && !more_to_come {
                return Woken::NothingRuns;
            } else if deadline.is_some_and(|deadline| deadline <= now) {
                return Woken::TimedOut;
            }
            table = self.shared.sleep(table, due.into_iter().chain(deadline).min());
        }
    }
}

/// When a wake is due in `scope`, unless a tool call is waiting for it.
fn next_push(table: &Table, scope: &Scope) -> Option<Instant> {
    let attended = match scope {
        Scope::Agent(agent) => table.attending.contains(agent),
        Scope::All | Scope::Task(_) => !table.attending.is_empty(),
    };
    table.inbox.next_wake(scope).filter(|_| !attended)
}
