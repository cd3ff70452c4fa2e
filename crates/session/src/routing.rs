//! What a program needs to push events to several agents by routes of its own.

use crate::shared::Shared;
use crate::table::Table;
use crate::{Agent, Conversation, Monitor, Receiver, Reservation, Scope, Session, Task, TaskId, UnknownTask};
use event_listener::{EventListener, Listener};
use std::sync::Arc;
use std::time::{Duration, Instant};
use tailcue_stream::Masker;

/// A session's agents, and when each is to be woken.
#[derive(Clone)]
pub struct Routing(Arc<Shared>);

/// The next change in a session. Make one before looking, so that no change is missed.
pub struct Change(EventListener);

impl Change {
    /// Blocks until the change, or until `deadline`.
    pub fn wait(self, deadline: Option<Instant>) {
        match deadline {
            Some(at) => drop(self.0.wait_deadline(at)),
            None => self.0.wait(),
        }
    }
}

impl Routing {
    /// That of `session`.
    pub fn of(session: &Session) -> Self {
        Routing(Arc::clone(&session.shared))
    }

    /// Like [`Session::monitor`], for an agent that means to stop, replace, update or type into it. That must be one
    /// of its own monitors or its subagents'. Where several have the description, the agent's own is meant.
    pub fn monitor_of(&self, agent: &Agent, name: &str) -> Result<Monitor, UnknownTask> {
        let may_control =
            |table: &Table, id| table.owners_affected(id).iter().all(|owner| table.family.may_control(agent, owner));
        let table = self.0.table();
        let running = table.running.iter().map(|running| &running.task);
        let own = Task::named(running.filter(|task| may_control(&table, task.task_id)).cloned(), name);
        drop(table);
        let monitor = match own {
            Ok(task) => Monitor { shared: Arc::clone(&self.0), id: task.task_id },
            Err(UnknownTask::Missing(_)) => Monitor::find(&self.0, name)?,
            Err(error) => return Err(error),
        };
        if may_control(&self.0.table(), monitor.id) { Ok(monitor) } else { Err(UnknownTask::NotOwn(monitor.id)) }
    }

    /// Waits for and takes one agent's events.
    pub fn receiver(&self, agent: &Agent) -> Receiver {
        Receiver::new(Arc::clone(&self.0), Scope::Agent(agent.clone()))
    }

    /// When each agent that has news is to be woken, less those for which a tool call is waiting.
    pub fn wakes(&self) -> Vec<(Agent, Instant)> {
        let table = self.0.table();
        table
            .inbox
            .wakes()
            .filter(|(agent, _)| !table.reserved.contains(agent) && !table.custody.is_abandoned)
            .map(|(agent, at)| (agent.clone(), at))
            .collect()
    }

    /// Says that a tool call is waiting for `agent`'s events. A push would reach it only after that call.
    pub fn reserve(&self, agent: &Agent) -> Reservation {
        self.0.table().reserved.push(agent.clone());
        Reservation { shared: Arc::clone(&self.0), agent: agent.clone() }
    }

    /// Says that an agent has edited a file this long ago. Events from before that say so.
    pub fn note_edit(&self, age: Duration) {
        let inbox = &mut self.0.table().inbox;
        inbox.last_edit = inbox.last_edit.max(Instant::now().checked_sub(age));
    }

    /// Listens for a wake that comes nearer, an ending, or [`Routing::notify`].
    pub fn next_change(&self) -> Change {
        Change(self.0.next_change())
    }

    /// Makes every wait look again.
    pub fn notify(&self) {
        self.0.notify();
    }

    /// The agent that gets a monitor's events, for as long as any are to come.
    pub fn agent_of(&self, id: TaskId) -> Option<Agent> {
        self.0.table().inbox.agent_of(id).cloned()
    }

    /// Says which conversation `agent` is in, and returns whether that is news. Its monitors are recorded as that
    /// conversation's, and those that the conversation had in earlier sessions can be read by id.
    pub fn join(&self, agent: &Agent, conversation: Conversation) -> bool {
        let mut table = self.0.table();
        let is_new = table.conversations.join(agent, conversation);
        table.save_conversations();
        is_new
    }

    /// The conversation that `agent` last [joined](Routing::join).
    pub fn conversation_of(&self, agent: &Agent) -> Option<Conversation> {
        self.0.table().conversations.of(agent).cloned()
    }

    /// Sets what hides secrets in the logs of earlier sessions, in place of the session's own masker.
    pub fn mask_earlier_logs(&self, masker: Masker) {
        self.0.table().adopted_masker = Some(Arc::new(masker));
    }

    /// Says that `parent` started `subagent`, and so may control its monitors, until they are handed over.
    pub fn set_parent(&self, subagent: Agent, parent: Agent) {
        self.0.table().family.set_parent(subagent, parent);
    }

    /// Gives one agent's monitors and pending events to another, as when a subagent has finished.
    pub fn hand_over(&self, from: &Agent, to: &Agent) {
        self.0.table().hand_over(from, to);
        self.0.notify();
    }
}
