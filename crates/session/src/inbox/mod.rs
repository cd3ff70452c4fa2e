//! Holds events until the agent takes them, and says when they are worth a wake.
//!
//! Every route to the agent draws on the same inbox, so each event is delivered once. What a route takes is
//! only lent, until the route confirms that it arrived.

mod frame;
mod pack;
mod pending;
mod queue;
mod wake;

pub use frame::{Frame, Notification, PREAMBLE};

use crate::{Agent, Scope, Task, TaskId, Wake};
use queue::Queue;
use std::time::Instant;
use tailcue_stream::{Reason, Stream};

/// The most characters in a delivery, unless the route has a limit of its own.
pub const DELIVERY_CHARS: usize = 8000;

/// Past this many endings that an agent has not heard of, the oldest are only counted.
const MAX_UNHEARD: usize = 100;

/// The shape of a delivery.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Layout {
    /// How notifications are marked off.
    pub frame: Frame,
    /// The most characters. One notification with no output goes out even if it is longer.
    pub max_chars: usize,
}

impl Layout {
    /// The default.
    pub const XML: Layout = Layout { frame: Frame::Xml, max_chars: DELIVERY_CHARS };
    /// For a host that escapes `<`.
    pub const PLAIN: Layout = Layout { frame: Frame::Plain, max_chars: DELIVERY_CHARS };
}

impl Default for Layout {
    fn default() -> Self {
        Layout::XML
    }
}

/// Text for the agent.
#[derive(Clone, Debug, Default)]
pub struct Delivery {
    /// What has happened in a line, the preamble, and then the notifications.
    pub text: String,
    /// Each monitor in it, and the numbers of the lines shown.
    pub lines: Vec<(TaskId, Vec<u64>)>,
}

/// Names a delivery that has not been confirmed yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LeaseId(pub(crate) u64);

/// The undelivered events and endings of a session. Time is an argument.
#[derive(Default)]
pub struct Inbox {
    /// Longest unserved first.
    queues: Vec<Queue>,
    leases: u64,
    /// When an agent last edited a file, as far as its host has said.
    pub(crate) last_edit: Option<Instant>,
}

impl Inbox {
    /// Makes room for a new monitor.
    pub fn open(&mut self, task: &Task, agent: Agent, wake: Wake, now: Instant) {
        self.queues.push(Queue::new(task.clone(), agent, wake, now));
    }

    /// Takes over what a monitor's stream has yielded, and says whether that brought its wake nearer.
    pub fn post(&mut self, id: TaskId, stream: &mut Stream, now: Instant) -> bool {
        let Some(queue) = self.queue_mut(id) else { return false };
        let (before, was_starting) = (queue.due(), queue.started_up.is_none());
        queue.absorb(stream, now);
        queue.due().is_some_and(|due| before.is_none_or(|before| due < before))
            || (was_starting && queue.started_up.is_some())
    }

    /// Adds a word from tailcue itself. Without a `reason` for a wake, it rides along with the next delivery.
    pub fn notice(&mut self, id: TaskId, text: &str, reason: Option<Reason>, now: Instant) {
        if let Some(queue) = self.queue_mut(id) {
            queue.notice(text, reason, now);
        }
    }

    /// Adds a monitor's ending, after its last event.
    pub fn end(&mut self, task: &Task, now: Instant) {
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
            next.count_in(&oldest);
        }
    }

    /// When the agent should next be woken, if anything pending is worth it.
    pub fn next_wake(&self, scope: &Scope) -> Option<Instant> {
        self.within(scope).filter_map(Queue::due).min()
    }

    /// For each monitor with news, its agent and when that is worth a wake.
    pub fn wakes(&self) -> impl Iterator<Item = (&Agent, Instant)> {
        self.queues.iter().filter_map(|queue| Some((&queue.agent, queue.due()?)))
    }

    /// Lends what is pending, as much as fits. The rest stays for the next call.
    pub fn lend(&mut self, scope: &Scope, layout: Layout, now: Instant) -> Option<(LeaseId, Delivery)> {
        self.queues.iter_mut().for_each(|queue| queue.set_age(self.last_edit, now));
        let mut pending: Vec<&Queue> = self.within(scope).filter(|queue| queue.is_deliverable(now)).collect();
        pending.first()?;
        pending.sort_by_cached_key(|queue| queue.rank());
        // The head is no longer for fewer monitors.
        let room = layout.max_chars.saturating_sub(head(&pending, layout.frame).chars().count());
        let packed = pack::pack(&pending, layout, room);
        pending.truncate(packed.len());
        let text = head(&pending, layout.frame);
        let ids: Vec<TaskId> = pending.iter().map(|queue| queue.task.task_id).collect();
        self.leases += 1;
        let (lease, mut delivery) = (LeaseId(self.leases), Delivery { text, lines: Vec::new() });
        for (id, rendered) in ids.into_iter().zip(packed) {
            let mut queue = self.queues.remove(self.queues.iter().position(|queue| queue.task.task_id == id)?);
            queue.lend(lease, &rendered, now);
            self.queues.push(queue);
            delivery.text.extend(["\n", &rendered.text]);
            delivery.lines.push((id, rendered.lines));
        }
        Some((lease, delivery))
    }

    /// Forgets what went out under `lease`, since it has arrived.
    pub fn confirm(&mut self, lease: LeaseId) {
        self.queues.iter_mut().for_each(|queue| queue.confirm(lease));
        self.queues.retain(|queue| !queue.is_done());
    }

    /// Makes pending again what went out under `lease`. `false` if it has been confirmed.
    pub fn take_back(&mut self, lease: LeaseId, now: Instant) -> bool {
        self.queues.iter_mut().fold(false, |any, queue| queue.take_back(lease, now) | any)
    }

    pub(crate) fn hand_over(&mut self, from: &Agent, to: &Agent) {
        self.queues.iter_mut().filter(|queue| queue.agent == *from).for_each(|queue| queue.agent = to.clone());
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
        self.queues.iter().filter(move |queue| scope.holds(queue.task.task_id, &queue.agent, queue.is_urgent()))
    }

    fn queue_mut(&mut self, id: TaskId) -> Option<&mut Queue> {
        self.queues.iter_mut().find(|queue| queue.task.task_id == id)
    }
}

/// What a delivery says before its notifications.
fn head(queues: &[&Queue], frame: Frame) -> String {
    let news: Vec<_> = queues.iter().map(|queue| (&queue.task, queue.reason())).collect();
    format!("{}\n{PREAMBLE}", frame::headline(&news, queues.iter().any(|queue| queue.is_repeat()), frame))
}
