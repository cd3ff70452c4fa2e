//! Holds events until the agent takes them, and says when they are worth a wake.
//!
//! Every route to the agent draws on the same inbox, so each event is delivered once. What a route takes is
//! only lent, until the route confirms that it arrived.

mod content;
mod draft;
mod frame;
mod pack;
mod pending;
mod queue;
mod wake;

pub(crate) use draft::Draft;
pub use frame::{DELIVERY_CHARS, Frame, Layout, Notification, PREAMBLE};
pub use queue::LeaseId;
pub(crate) use queue::Undelivered;

use crate::batch::Batch;
use crate::{Agent, Scope, Task, TaskId, Wake};
use draft::RenderedDraft;
use queue::Queue;
use std::time::Instant;

/// Past this many endings that an agent has not heard of, the oldest are only counted.
const MAX_UNHEARD: usize = 100;

/// Text for the agent.
pub(crate) struct Delivery {
    pub(crate) id: LeaseId,
    /// What has happened in a line, the preamble, and then the notifications.
    pub(crate) text: String,
    /// Each monitor in it, and the numbers of the lines shown.
    pub(crate) lines: Vec<(TaskId, Vec<u64>)>,
}

/// The undelivered events and endings of a session. Time is an argument.
#[derive(Default)]
pub(crate) struct Inbox {
    /// Longest unserved first.
    queues: Vec<Queue>,
    leases: u64,
    /// When an agent last edited a file, as far as its host has said.
    pub(crate) last_edit: Option<Instant>,
}

impl Inbox {
    /// Makes room for a new monitor.
    pub(crate) fn open(&mut self, task: &Task, agent: Agent, wake: Wake, now: Instant) {
        self.queues.push(Queue::new(task.clone(), agent, wake, now));
    }

    /// Takes in a monitor's batch, and says whether that brought its wake nearer.
    pub(crate) fn post(&mut self, id: TaskId, batch: Batch, now: Instant) -> bool {
        let Some(queue) = self.queue_mut(id) else { return false };
        let (before, was_starting) = (queue.due(), queue.started_up.is_none());
        queue.absorb(batch, now);
        queue.due().is_some_and(|due| before.is_none_or(|before| due < before))
            || (was_starting && queue.started_up.is_some())
    }

    /// Adds a monitor's ending, after its last event.
    pub(crate) fn end(&mut self, task: &Task, now: Instant) {
        let Some(queue) = self.queue_mut(task.task_id) else { return };
        queue.end(task, now);
        let agent = queue.agent.clone();
        let is_unheard = |queue: &Queue| queue.agent == agent && queue.is_unheard_ending();
        if self.queues.iter().filter(|queue| is_unheard(queue)).count() <= MAX_UNHEARD {
            return;
        }
        let Some(oldest) = self.queues.iter().position(is_unheard) else { return };
        let oldest = self.queues.remove(oldest);
        if let Some(next) = self.queues.iter_mut().find(|queue| is_unheard(queue)) {
            next.count_ending_of(&oldest);
        }
    }

    /// When the agent should next be woken, if anything pending is worth it.
    pub(crate) fn next_wake(&self, scope: &Scope) -> Option<Instant> {
        self.within(scope).filter_map(Queue::due).min()
    }

    /// For each monitor with news, its agent and when that is worth a wake.
    pub(crate) fn wakes(&self) -> impl Iterator<Item = (&Agent, Instant)> {
        self.queues.iter().filter_map(|queue| Some((&queue.agent, queue.due()?)))
    }

    /// Takes out what is pending, to be rendered and then given to [`Inbox::lend`].
    pub(crate) fn draft(&mut self, scope: &Scope, now: Instant) -> Option<Draft> {
        let ready = self.queues.iter_mut().filter(|queue| is_in(scope, queue) && queue.is_deliverable(now));
        let contents: Vec<_> = ready.map(|queue| queue.draft(self.last_edit, now)).collect();
        (!contents.is_empty()).then_some(Draft(contents))
    }

    /// Lends as much of a draft as had room. The rest is pending again.
    pub(crate) fn lend(&mut self, draft: RenderedDraft, now: Instant) -> Delivery {
        self.leases += 1;
        let mut delivery = Delivery { id: LeaseId(self.leases), text: draft.text, lines: Vec::new() };
        for (content, lines) in draft.sent {
            let id = content.task.task_id;
            // A queue with a content out is never removed.
            let Some(at) = self.queues.iter().position(|queue| queue.task.task_id == id) else { continue };
            let mut queue = self.queues.remove(at);
            queue.lend(delivery.id, content, &lines, now);
            self.queues.push(queue);
            delivery.lines.push((id, lines));
        }
        for content in draft.leftovers {
            if let Some(queue) = self.queue_mut(content.task.task_id) {
                queue.return_unsent(content);
            }
        }
        delivery
    }

    /// Forgets what went out under `lease`, since it has arrived.
    pub(crate) fn confirm(&mut self, lease: LeaseId) {
        for queue in &mut self.queues {
            queue.confirm(lease);
        }
        self.queues.retain(|queue| !queue.is_done());
    }

    /// Makes pending again what went out under `lease`. `false` if it has been confirmed.
    pub(crate) fn take_back(&mut self, lease: LeaseId, now: Instant) -> bool {
        let mut was_lent = false;
        for queue in &mut self.queues {
            was_lent |= queue.take_back(lease, now);
        }
        was_lent
    }

    /// The monitors that have anything to say, now or later.
    pub(crate) fn tasks(&self) -> impl Iterator<Item = &Task> {
        self.queues.iter().map(|queue| &queue.task)
    }

    /// Whether a delivery is being rendered. No queue can be taken out meanwhile.
    pub(crate) fn has_draft_out(&self) -> bool {
        self.queues.iter().any(|queue| queue.drafts > 0)
    }

    /// Takes out all that a monitor has to say, for another session.
    pub(crate) fn take_out(&mut self, id: TaskId, now: Instant) -> Option<Undelivered> {
        let at = self.queues.iter().position(|queue| queue.task.task_id == id)?;
        Some(self.queues.remove(at).pack(now))
    }

    pub(crate) fn put_in(&mut self, undelivered: Undelivered, now: Instant) {
        let queue = Queue::unpack(undelivered, now);
        if !queue.is_done() {
            self.queues.push(queue);
        }
    }

    pub(crate) fn hand_over(&mut self, from: &Agent, to: &Agent) {
        for queue in self.queues.iter_mut().filter(|queue| queue.agent == *from) {
            queue.agent = to.clone();
        }
    }

    pub(crate) fn agent_of(&self, id: TaskId) -> Option<&Agent> {
        self.queues.iter().find(|queue| queue.task.task_id == id).map(|queue| &queue.agent)
    }

    pub(crate) fn next_ending(&self, scope: &Scope) -> Option<Instant> {
        self.within(scope).filter(|queue| queue.task.ending.is_some()).filter_map(Queue::due).min()
    }

    pub(crate) fn start_up(&self, scope: &Scope) -> Option<Instant> {
        self.within(scope).filter_map(|queue| queue.started_up).min()
    }

    pub(crate) fn set_wake(&mut self, id: TaskId, wake: Wake) {
        if let Some(queue) = self.queue_mut(id) {
            queue.wake = wake;
        }
    }

    pub(crate) fn has_running(&self, scope: &Scope) -> bool {
        self.within(scope).any(|queue| queue.task.ending.is_none())
    }

    /// Whether this monitor is in `scope`, and if so whether its wake is due.
    pub(crate) fn is_due(&self, id: TaskId, scope: &Scope, now: Instant) -> Option<bool> {
        let queue = self.within(scope).find(|queue| queue.task.task_id == id)?;
        Some(queue.due().is_some_and(|due| due <= now))
    }

    fn within(&self, scope: &Scope) -> impl Iterator<Item = &Queue> {
        self.queues.iter().filter(move |queue| is_in(scope, queue))
    }

    fn queue_mut(&mut self, id: TaskId) -> Option<&mut Queue> {
        self.queues.iter_mut().find(|queue| queue.task.task_id == id)
    }
}

fn is_in(scope: &Scope, queue: &Queue) -> bool {
    scope.holds(queue.task.task_id, &queue.agent, queue.is_urgent())
}

#[cfg(test)]
mod tests;
