//! Holds events until the agent takes them, and says when they are worth a wake.
//!
//! Every route to the agent drains the same inbox, so each event is delivered once.

mod frame;
mod pack;
mod queue;
mod wake;

pub use frame::{Frame, Notification, PREAMBLE};

use crate::{Task, TaskId, Wake};
use queue::Queue;
use std::sync::Arc;
use std::time::Instant;
use tailcue_stream::{Masker, Reason, Stream};

/// The most characters in a delivery, unless the route has a limit of its own.
pub const DELIVERY_CHARS: usize = 8000;

/// Past this many, the oldest are left to the log.
const MOST_REPEATS: usize = 32;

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
    /// Those of one agent, where a host's subagents or chats share the session.
    Agent(String),
}

impl Scope {
    /// The monitors that were not started [for](crate::Launch::for_agent) any other agent.
    pub fn main_agent() -> Self {
        Scope::Agent(String::new())
    }

    fn holds(&self, id: TaskId, agent: &str) -> bool {
        match self {
            Scope::All => true,
            Scope::Task(only) => id == *only,
            Scope::Agent(only) => agent == only,
        }
    }
}

/// Text for the agent.
#[derive(Clone, Debug)]
pub struct Delivery {
    /// The preamble, then the notifications.
    pub text: String,
    /// Each monitor in it, and the numbers of the lines shown.
    pub lines: Vec<(TaskId, Vec<u64>)>,
    agent: String,
    /// It has been put back before.
    repeated: bool,
}

impl Delivery {
    fn is_in(&self, scope: &Scope) -> bool {
        self.lines.iter().any(|(id, _)| scope.holds(*id, &self.agent))
    }
}

/// A delivery that may not have arrived.
struct Repeat {
    delivery: Delivery,
    /// When it is worth a wake. It is worth only one, so that a route which always fails cannot spin.
    wake: Option<Instant>,
}

/// The undelivered events and endings of a session. Time is an argument.
#[derive(Default)]
pub struct Inbox {
    /// Longest unserved first.
    queues: Vec<Queue>,
    repeats: Vec<Repeat>,
}

impl Inbox {
    /// Makes room for a new monitor.
    pub fn open(&mut self, task: &Task, agent: String, wake: Wake, masker: Arc<Masker>, now: Instant) {
        self.queues.push(Queue::new(task.clone(), agent, wake, masker, now));
    }

    /// Takes over what a monitor's stream has yielded, and says whether that brought its wake nearer.
    pub fn post(&mut self, id: TaskId, stream: &mut Stream, now: Instant) -> bool {
        let Some(queue) = self.queue_mut(id) else { return false };
        let before = queue.due();
        queue.absorb(stream, now);
        queue.due().is_some_and(|due| before.is_none_or(|before| due < before))
    }

    /// Adds a word from tailcue itself. Without a `reason` for a wake, it rides along with the next delivery.
    pub fn notice(&mut self, id: TaskId, text: &str, reason: Option<Reason>, now: Instant) {
        if let Some(queue) = self.queue_mut(id) {
            queue.notice(text, reason, now);
        }
    }

    /// Adds a monitor's ending, after its last event.
    pub fn end(&mut self, task: &Task, now: Instant) {
        if let Some(queue) = self.queue_mut(task.task_id) {
            queue.end(task, now);
        }
    }

    /// When the agent should next be woken, if anything pending is worth it.
    pub fn next_wake(&self, scope: &Scope) -> Option<Instant> {
        let repeats =
            self.repeats.iter().filter(|repeat| repeat.delivery.is_in(scope)).filter_map(|repeat| repeat.wake);
        self.within(scope).filter_map(Queue::due).chain(repeats).min()
    }

    /// Takes what is pending, as much as fits. The rest stays for the next call.
    pub fn take(&mut self, scope: &Scope, layout: Layout, now: Instant) -> Option<Delivery> {
        let mut repeat = None;
        for (at, waiting) in self.repeats.iter_mut().enumerate().filter(|(_, repeat)| repeat.delivery.is_in(scope)) {
            if waiting.delivery.text.chars().count() <= layout.max_chars {
                repeat = Some(at);
                break;
            }
            // It waits for a route with more room.
            waiting.wake = None;
        }
        match repeat {
            Some(at) => Some(self.repeats.remove(at).delivery),
            None => self.take_fresh(scope, layout, now),
        }
    }

    /// Keeps a delivery that may not have arrived, to be made again.
    pub fn put_back(&mut self, mut delivery: Delivery, now: Instant) {
        let wake = (!std::mem::replace(&mut delivery.repeated, true)).then_some(now);
        delivery.text = delivery.text.replacen(PREAMBLE, frame::REPEAT_PREAMBLE, usize::from(wake.is_some()));
        self.repeats.drain(..self.repeats.len().saturating_sub(MOST_REPEATS - 1));
        self.repeats.push(Repeat { delivery, wake });
    }

    pub(crate) fn hand_over(&mut self, from: &str, to: &str) {
        let repeats = self.repeats.iter_mut().map(|repeat| &mut repeat.delivery.agent);
        self.queues
            .iter_mut()
            .map(|queue| &mut queue.agent)
            .chain(repeats)
            .filter(|agent| *agent == from)
            .for_each(|agent| *agent = to.into());
    }

    /// Every agent that has a monitor or a repeat, some more than once.
    pub(crate) fn agents(&self) -> impl Iterator<Item = &str> {
        let repeats = self.repeats.iter().map(|repeat| &*repeat.delivery.agent);
        self.queues.iter().map(|queue| &*queue.agent).chain(repeats)
    }

    pub(crate) fn agent_of(&self, id: TaskId) -> Option<String> {
        self.within(&Scope::Task(id)).next().map(|queue| queue.agent.clone())
    }

    pub(crate) fn next_ending(&self, scope: &Scope) -> Option<Instant> {
        self.within(scope).filter(|queue| queue.task.ending.is_some()).filter_map(Queue::due).min()
    }

    fn take_fresh(&mut self, scope: &Scope, layout: Layout, now: Instant) -> Option<Delivery> {
        let mut pending: Vec<&Queue> = self.within(scope).filter(|queue| queue.is_pending()).collect();
        pending.sort_by_cached_key(|queue| queue.rank());
        let packed = pack::pack(&pending, layout, layout.max_chars.saturating_sub(PREAMBLE.len()));
        let ids: Vec<TaskId> = pending.iter().map(|queue| queue.task.task_id).collect();
        let agent = pending.first()?.agent.clone();
        let mut delivery = Delivery { text: PREAMBLE.into(), lines: Vec::new(), agent, repeated: false };
        for (id, rendered) in ids.into_iter().zip(packed) {
            let mut queue = self.queues.remove(self.queues.iter().position(|queue| queue.task.task_id == id)?);
            queue.delivered(&rendered, now);
            if queue.task.ending.is_none() {
                self.queues.push(queue);
            }
            delivery.text.extend(["\n", &rendered.text]);
            delivery.lines.push((id, rendered.lines));
        }
        Some(delivery)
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
        self.queues.iter().filter(move |queue| scope.holds(queue.task.task_id, &queue.agent))
    }

    fn queue_mut(&mut self, id: TaskId) -> Option<&mut Queue> {
        self.queues.iter_mut().find(|queue| queue.task.task_id == id)
    }
}
