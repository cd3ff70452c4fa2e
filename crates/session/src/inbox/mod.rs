//! Holds events until the agent takes them, and says when they are worth a wake.
//!
//! Every route to the agent drains the same inbox, so each event is delivered once.

mod frame;
mod pack;
mod queue;
mod wake;

pub use frame::{Frame, Notification, PREAMBLE};

use crate::{Task, TaskId};
use queue::Queue;
use std::time::Instant;
use tailcue_stream::{Event, Urgency};

/// The most characters in a delivery, unless the route has a limit of its own.
pub const DELIVERY_CHARS: usize = 8000;

/// The shape of a delivery.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Layout {
    /// How notifications are marked off.
    pub frame: Frame,
    /// The most characters. One notification with no output goes out even if it is longer.
    pub max_chars: usize,
}

impl Default for Layout {
    fn default() -> Self {
        Layout { frame: Frame::Xml, max_chars: DELIVERY_CHARS }
    }
}

/// Which monitors a wait or a delivery is about.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Scope {
    /// All of the session's.
    #[default]
    All,
    /// One.
    Task(TaskId),
}

/// Text for the agent.
#[derive(Clone, Debug)]
pub struct Delivery {
    /// The preamble, then the notifications.
    pub text: String,
    /// Each monitor in it, and the numbers of the lines shown.
    pub lines: Vec<(TaskId, Vec<u64>)>,
}

/// What a monitor's stream has done besides yielding events.
#[derive(Clone, Copy, Debug, Default)]
pub struct Activity {
    /// The command has just written something.
    pub had_output: bool,
    /// The stream's open digest: its urgency, and when it could join a delivery.
    pub pending_digest: Option<(Urgency, Instant)>,
}

/// The undelivered events and endings of a session. Time is an argument.
#[derive(Default)]
pub struct Inbox {
    /// Longest unserved first.
    queues: Vec<Queue>,
}

impl Inbox {
    /// Makes room for a new monitor.
    pub fn open(&mut self, task: &Task, now: Instant) {
        self.queues.push(Queue::new(task.clone(), now));
    }

    /// Adds a monitor's events, and says whether that brought its wake nearer.
    pub fn post(&mut self, id: TaskId, events: impl Iterator<Item = Event>, activity: Activity, now: Instant) -> bool {
        let Some(queue) = self.queue_mut(id) else { return false };
        let before = queue.due();
        events.for_each(|event| queue.push(event, now));
        if activity.had_output && activity.pending_digest.is_some() {
            queue.clock.activity(now);
        }
        queue.clock.set_open_digest(activity.pending_digest, now);
        queue.due().is_some_and(|due| before.is_none_or(|before| due < before))
    }

    /// Adds a word from tailcue itself. It rides along with the next delivery.
    pub fn notice(&mut self, id: TaskId, text: &str) {
        if let Some(queue) = self.queue_mut(id) {
            queue.notice(text);
        }
    }

    /// Adds a monitor's ending, after its last event.
    pub fn end(&mut self, task: &Task, now: Instant) {
        if let Some(queue) = self.queue_mut(task.task_id) {
            queue.task = task.clone();
            queue.clock.event(Urgency::Immediate, now);
        }
    }

    /// When the agent should next be woken, if anything pending is worth it.
    pub fn next_wake(&self, scope: &Scope) -> Option<Instant> {
        self.within(scope).filter_map(Queue::due).min()
    }

    /// Takes what is pending, as much as fits. The rest stays for the next call.
    pub fn take(&mut self, scope: &Scope, layout: Layout, now: Instant) -> Option<Delivery> {
        let mut pending: Vec<&Queue> = self.within(scope).filter(|queue| queue.is_pending()).collect();
        pending.sort_by_cached_key(|queue| queue.rank());
        let packed = pack::pack(&pending, layout, layout.max_chars.saturating_sub(PREAMBLE.len()));
        let ids: Vec<TaskId> = pending.iter().map(|queue| queue.task.task_id).collect();
        let mut delivery = Delivery { text: PREAMBLE.into(), lines: Vec::new() };
        for (id, rendered) in ids.into_iter().zip(packed) {
            let mut queue = self.queues.remove(self.queues.iter().position(|queue| queue.task.task_id == id)?);
            queue.delivered(&rendered, now);
            if queue.task.ending.is_none() {
                self.queues.push(queue);
            }
            delivery.text.extend(["\n", &rendered.text]);
            delivery.lines.push((id, rendered.lines));
        }
        (!delivery.lines.is_empty()).then_some(delivery)
    }

    pub(crate) fn has_running(&self, scope: &Scope) -> bool {
        self.within(scope).any(|queue| queue.task.ending.is_none())
    }

    pub(crate) fn has_digest_waiting(&self, id: TaskId, scope: &Scope) -> bool {
        self.within(scope).any(|queue| queue.task.task_id == id && queue.clock.has_open_digest())
    }

    fn within(&self, scope: &Scope) -> impl Iterator<Item = &Queue> {
        self.queues.iter().filter(move |queue| match scope {
            Scope::All => true,
            Scope::Task(id) => queue.task.task_id == *id,
        })
    }

    fn queue_mut(&mut self, id: TaskId) -> Option<&mut Queue> {
        self.queues.iter_mut().find(|queue| queue.task.task_id == id)
    }
}
