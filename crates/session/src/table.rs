//! All that a session knows of its monitors. One lock guards it, and nothing slow is done under that lock.

use crate::access::Family;
use crate::args::Defaults;
use crate::batch::Snapshot;
use crate::command::PumpHandle;
use crate::conversations::Conversations;
use crate::inbox::Inbox;
use crate::runner::Ports;
use crate::{Agent, Cause, MAX_MONITORS, MonitorArgs, StartError, Status, Task, TaskId};
use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};
use tailcue_stream::Masker;

/// How many finished monitors a session remembers. The store keeps the rest.
const FINISHED_KEPT: usize = 100;

#[derive(Default)]
pub(crate) struct Table {
    pub(crate) running: Vec<Running>,
    finished: VecDeque<Task>,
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
    pub(crate) pump: PumpHandle,
    /// From its pump's last batch.
    pub(crate) snapshot: Snapshot,
    pub(crate) ports: Ports,
    /// The monitors whose place it has taken, one after the other.
    pub(crate) replaces: Vec<TaskId>,
    pub(crate) stop_grace: Duration,
    /// Why a stop was asked for, if one was.
    pub(crate) stop_cause: Option<Cause>,
}

impl Table {
    pub(crate) fn running(&self, id: TaskId) -> Option<&Running> {
        self.running.iter().find(|running| running.task.task_id == id)
    }

    pub(crate) fn running_mut(&mut self, id: TaskId) -> Option<&mut Running> {
        self.running.iter_mut().find(|running| running.task.task_id == id)
    }

    /// The running monitors, then the most recently finished.
    pub(crate) fn tasks(&self) -> impl Iterator<Item = &Task> {
        self.running.iter().map(|running| &running.task).chain(self.finished.iter().rev())
    }

    pub(crate) fn check_room(&self) -> Result<(), StartError> {
        if self.closed {
            Err(StartError::Closed)
        } else if self.running.len() + self.starting >= MAX_MONITORS {
            Err(StartError::PoolFull)
        } else {
            Ok(())
        }
    }

    pub(crate) fn set_snapshot(&mut self, id: TaskId, snapshot: Snapshot) {
        if let Some(running) = self.running_mut(id) {
            running.task.tally = snapshot.tally;
            running.task.state = snapshot.state;
            running.task.parts.clone_from(&snapshot.parts);
            running.snapshot = snapshot;
        }
    }

    /// Moves a monitor to the finished ones, and gives the inbox its ending.
    pub(crate) fn end(&mut self, task: &Task) {
        self.inbox.end(task, Instant::now());
        self.running.retain(|running| running.task.task_id != task.task_id);
        if self.finished.len() == FINISHED_KEPT
            && let Some(oldest) = self.finished.pop_front()
        {
            self.forget_loss(oldest.task_id);
        }
        self.finished.push_back(task.clone());
    }

    /// Whether `agent` may stop, replace, update or type into a monitor.
    /// An ended monitor stands for the one that has replaced it, since replacing it again would stop that one.
    pub(crate) fn may_control(&self, agent: &Agent, id: TaskId) -> bool {
        let mut affected = self.running.iter().filter(|it| it.task.task_id == id || it.replaces.contains(&id));
        affected.all(|running| {
            let owner = self.inbox.agent_of(running.task.task_id).unwrap_or(const { &Agent::MAIN });
            self.family.may_control(agent, owner)
        })
    }

    /// After `close`, endings are not marked as reported: the host may be gone.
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
}

impl Running {
    pub(crate) fn stop(&mut self, cause: Cause) {
        self.stop_cause.get_or_insert(cause);
        self.pump.remote.stop();
    }
}
