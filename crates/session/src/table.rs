//! All that a session knows of its monitors. One lock guards it. No output is processed or rendered under that lock.

use crate::access::Family;
use crate::args::Defaults;
use crate::batch::{Batch, Snapshot};
use crate::command::PumpHandle;
use crate::conversations::Conversations;
use crate::inbox::{Draft, Inbox};
use crate::runner::Ports;
use crate::takeover::{Custody, Postponed, Report};
use crate::unresolved::{Unresolved, is_restart};
use crate::{Agent, Cause, MAX_MONITORS, MonitorArgs, Scope, StartError, Status, Task, TaskId};
use std::collections::{HashMap, HashSet, VecDeque};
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
    unresolved: Vec<Unresolved>,
    /// When the last check returned.
    pub(crate) last_check: Option<Instant>,
    pub(crate) inbox: Inbox,
    pub(crate) conversations: Conversations,
    pub(crate) family: Family,
    pub(crate) custody: Custody,
    /// The monitors whose commands a person has said yes to.
    pub(crate) asked: HashSet<TaskId>,
    /// Those of an earlier session whose commands this one's rules bar. Their logs are not read here.
    pub(crate) barred: HashSet<TaskId>,
    /// Those of an earlier session that could not be taken over at the last try.
    pub(crate) postponed: Vec<Postponed>,
    /// The agent has been told what other sessions run.
    pub(crate) knows_of_others: bool,
    /// For the logs of earlier sessions, if their commands had other variables than this session has.
    pub(crate) adopted_masker: Option<Arc<Masker>>,
    /// Those of the monitors with an environment of their own. A log can be read long after its ending, so they stay.
    pub(crate) maskers: HashMap<TaskId, Arc<Masker>>,
}

#[derive(Clone)]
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

    /// The inbox may hold an ending for longer than the finished monitors are remembered.
    pub(crate) fn task(&self, id: TaskId) -> Option<&Task> {
        self.tasks().chain(self.inbox.tasks()).find(|task| task.task_id == id)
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

    /// Gives a monitor's batch to the inbox, or to the session that has taken it over. Says whether waits must look again.
    pub(crate) fn post(&mut self, id: TaskId, batch: Batch) -> bool {
        match self.custody.outbox(id) {
            Some(outbox) => {
                outbox.push_back(Report::Batch(Box::new(batch)));
                true
            }
            None => self.inbox.post(id, batch, Instant::now()),
        }
    }

    /// Takes out what is pending for a delivery. A session whose server has gone makes none.
    pub(crate) fn draft(&mut self, scope: &Scope) -> Option<Draft> {
        if self.custody.is_abandoned { None } else { self.inbox.draft(scope, Instant::now()) }
    }

    /// Moves a monitor to the finished ones, and passes on its ending. `was_watching` if it was meant to run on.
    pub(crate) fn end(&mut self, task: &Task, was_watching: bool) {
        match self.custody.outbox(task.task_id) {
            Some(outbox) => outbox.push_back(Report::Ended { task: Box::new(task.clone()), was_watching }),
            None => self.inbox.end(task, Instant::now()),
        }
        self.add_finished(task, self.owner_of(task.task_id), was_watching);
    }

    pub(crate) fn add_finished(&mut self, task: &Task, owner: Agent, was_watching: bool) {
        if task.status() == Status::Failed || (was_watching && task.status() != Status::Cancelled) {
            self.unresolved.push(Unresolved { id: task.task_id, owner, was_watching });
        }
        self.running.retain(|running| running.task.task_id != task.task_id);
        if self.finished.len() == FINISHED_KEPT
            && let Some(oldest) = self.finished.pop_front()
        {
            self.resolve(oldest.task_id);
            self.asked.remove(&oldest.task_id);
        }
        self.finished.push_back(task.clone());
    }

    /// Whether an ended monitor was meant to run on.
    pub(crate) fn was_watching(&self, id: TaskId) -> bool {
        self.unresolved.iter().any(|it| it.id == id && it.was_watching)
    }

    /// The owner of each monitor that acting on `id` would affect. Stopping an ended monitor takes it out of its
    /// owner's checks, and replacing it again stops the one that has taken its place.
    pub(crate) fn owners_affected(&self, id: TaskId) -> Vec<Agent> {
        let running = self.running.iter().filter(|it| it.task.task_id == id || it.replaces.contains(&id));
        let ended = self.unresolved.iter().filter(|it| it.id == id);
        running.map(|it| self.owner_of(it.task.task_id)).chain(ended.map(|it| it.owner.clone())).collect()
    }

    pub(crate) fn owner_of(&self, id: TaskId) -> Agent {
        let of_ended = || self.unresolved.iter().find(|it| it.id == id).map(|it| &it.owner);
        self.inbox.agent_of(id).or_else(of_ended).cloned().unwrap_or_default()
    }

    pub(crate) fn hand_over(&mut self, from: &Agent, to: &Agent) {
        self.inbox.hand_over(from, to);
        for ended in self.unresolved.iter_mut().filter(|it| it.owner == *from) {
            ended.owner = to.clone();
        }
        self.family.remove(from);
        self.save_conversations();
    }

    /// Once the session has closed or lost its server, endings are not marked as reported: nobody may hear them.
    pub(crate) fn save_conversations(&mut self) {
        if !self.closed && !self.custody.is_abandoned {
            self.conversations.save(&self.inbox);
        }
    }

    /// The ended monitors that a check must not pass over.
    pub(crate) fn unresolved(&self) -> impl Iterator<Item = &Task> {
        self.finished.iter().filter(|task| {
            let is_unheard = self.inbox.agent_of(task.task_id).is_some();
            let counts = self.unresolved.iter().any(|it| it.id == task.task_id && (it.was_watching || is_unheard));
            counts && !self.tasks().any(|later| is_restart(later, task))
        })
    }

    /// Takes an ended monitor out of the checks.
    pub(crate) fn resolve(&mut self, id: TaskId) {
        self.unresolved.retain(|it| it.id != id);
    }
}

impl Running {
    pub(crate) fn stop(&mut self, cause: Cause) {
        self.stop_cause.get_or_insert(cause);
        self.pump.stop(cause);
    }
}
