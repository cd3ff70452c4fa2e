//! Keeps the model and the user aware of the monitors: after compaction, `/clear` or a resume, and at a turn's end.

mod text;

use super::hook;
use parking_lot::Mutex;
use serde_json::Value;
use std::collections::HashMap;
use std::sync::Arc;
use tailcue::{Agent, Frame, Session, Store, Task, TaskId};
use tailcue_session::{Conversation, HookAnswer, Routing, hosting};
use tailcue_stream::Masker;

#[derive(Clone)]
pub struct Reminders {
    session: Arc<Session>,
    agents: Arc<Mutex<HashMap<Agent, AgentNotes>>>,
}

#[derive(Default)]
struct AgentNotes {
    due: Option<Due>,
    /// The running monitors that the user was last shown, with their states.
    shown: Vec<(TaskId, Option<tailcue::State>)>,
}

/// What the model has to be told.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Due {
    /// Its conversation is new to this server, and may have had monitors under another.
    Endings,
    /// Its context has been cut or replaced, so it has lost the running monitors too.
    Everything,
}

/// Text for the model. Dropped without [`Reminder::confirm`], it is due again.
pub struct Reminder {
    pub text: String,
    ended: Ended,
    due_again: Option<(Reminders, Agent, Due)>,
}

/// The monitors whose endings a conversation has missed.
#[derive(Default)]
struct Ended {
    conversation: Option<Conversation>,
    tasks: Vec<Task>,
}

impl Reminders {
    pub fn new(session: &Arc<Session>) -> Self {
        Reminders { session: Arc::clone(session), agents: Arc::default() }
    }

    /// Notes which conversation `agent` is in. A change is a `/clear` or a resume, even if no hook announced it.
    pub fn follow(&self, agent: &Agent, conversation: &str) {
        let routing = Routing::of(&self.session);
        let due = if routing.conversation_of(agent).is_some() { Due::Everything } else { Due::Endings };
        if routing.join(agent, Conversation::new(self.session.store(), conversation)) {
            self.make_due(agent, due);
        }
    }

    /// Notes that the model no longer knows of its monitors.
    pub fn compacted(&self, agent: &Agent) {
        self.make_due(agent, Due::Everything);
    }

    /// What `agent` must be reminded of, if anything.
    pub fn take(&self, agent: &Agent, frame: Frame) -> Option<Reminder> {
        let due = self.agents.lock().get_mut(agent)?.due.take()?;
        let routing = Routing::of(&self.session);
        let mut ended = routing.conversation_of(agent).map(Ended::of).unwrap_or_default();
        // The inbox still holds these endings, and will deliver them.
        ended.tasks.retain(|task| routing.agent_of(task.task_id).is_none());
        let running = if due == Due::Everything { self.running(agent) } else { Vec::new() };
        let own = text::reminder(&running, &ended.tasks, hosting::masker(&self.session), frame);
        let others = tailcue_tools::introduction(&self.session, hosting::workspace(&self.session).root(), frame);
        let parts: Vec<String> = own.into_iter().chain(others).collect();
        if parts.is_empty() {
            return None;
        }
        Some(Reminder { text: parts.join("\n"), ended, due_again: Some((self.clone(), agent.clone(), due)) })
    }

    /// A line for the user that names what runs, if that has changed since the last.
    pub fn status(&self, agent: &Agent) -> Option<String> {
        let running = self.running(agent);
        let ids: Vec<_> = running.iter().map(|task| (task.task_id, task.state)).collect();
        let shown = std::mem::replace(&mut self.agents.lock().entry(agent.clone()).or_default().shown, ids.clone());
        (shown != ids).then(|| text::status(&running, hosting::masker(&self.session)))
    }

    fn make_due(&self, agent: &Agent, due: Due) {
        let mut agents = self.agents.lock();
        let known = agents.entry(agent.clone()).or_default();
        known.due = known.due.max(Some(due));
    }

    fn running(&self, agent: &Agent) -> Vec<Task> {
        let (routing, mut tasks) = (Routing::of(&self.session), self.session.tasks());
        tasks.retain(|task| task.ending.is_none() && routing.agent_of(task.task_id).as_ref() == Some(agent));
        tasks
    }
}

impl Ended {
    fn of(conversation: Conversation) -> Self {
        Ended { tasks: conversation.unreported(), conversation: Some(conversation) }
    }
}

impl Reminder {
    /// For a prompt that no server accepted, because none has started yet or, under Codex, none knows its thread yet.
    pub fn without_server(input: &Value) -> Option<Self> {
        let is_prompt = matches!(hook::event(input), "UserPromptSubmit" | "BeforeAgent");
        let id = input["session_id"].as_str().filter(|_| is_prompt && hook::agent(input).is_main())?;
        let ended = Ended::of(Conversation::new(&Store::from_env(), id));
        let text = text::reminder(&[], &ended.tasks, &Masker::new(std::env::vars_os()), Frame::Xml)?;
        Some(Reminder { text, ended, due_again: None })
    }

    /// The host has been given it.
    pub fn confirm(mut self) {
        self.due_again = None;
        if let Some(conversation) = &self.ended.conversation {
            for task in &self.ended.tasks {
                conversation.mark_reported(task.task_id);
            }
        }
    }

    /// An answer with only this reminder, in the reply that `wrap` makes.
    pub fn answer(self, wrap: impl FnOnce(&str) -> Value) -> HookAnswer {
        HookAnswer { reply: wrap(&self.text), on_passed: Some(Box::new(move || self.confirm())) }
    }
}

impl Drop for Reminder {
    fn drop(&mut self) {
        if let Some((reminders, agent, due)) = self.due_again.take() {
            reminders.make_due(&agent, due);
        }
    }
}
