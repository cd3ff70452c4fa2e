//! Keeps the model and the user aware of the monitors: after compaction, `/clear` or a resume, and at a turn's end.

mod text;

use super::hook;
use serde_json::{Value, json};
use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use tailcue::{Agent, Frame, Layout, Session, Store, Task, TaskId};
use tailcue_session::{Answer, Conversation, Routing, hosting};
use tailcue_stream::Masker;

#[derive(Clone)]
pub struct Reminders {
    session: Arc<Session>,
    agents: Arc<Mutex<HashMap<Agent, Known>>>,
}

#[derive(Default)]
struct Known {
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

    /// Follows a hook's input. Returns the answer if the hook says only that the context was cut.
    pub fn follow_hook(&self, agent: &Agent, input: &Value) -> Option<Answer> {
        // A subagent's hooks carry its parent's conversation.
        if let Some(conversation) = input["session_id"].as_str().filter(|_| agent.is_main()) {
            self.follow(agent, conversation);
        }
        self.after_compaction(agent, input)
    }

    /// The answer to a hook that says that the context was cut. `None` for any other hook.
    pub fn after_compaction(&self, agent: &Agent, input: &Value) -> Option<Answer> {
        match hook::event(input) {
            event @ "SessionStart" => {
                self.compacted(agent);
                let answer = |reminder: Reminder| reminder.answer(|text| hook::context(event, text));
                Some(self.take(agent, Frame::Xml).map(answer).unwrap_or_default())
            }
            // These can add no context, so the next hook that can does.
            "PostCompact" | "PreCompress" => {
                self.compacted(agent);
                Some(Answer::default())
            }
            _ => None,
        }
    }

    /// Notes that the model no longer knows of its monitors.
    pub fn compacted(&self, agent: &Agent) {
        self.make_due(agent, Due::Everything);
    }

    /// What `agent` must be reminded of, if anything.
    pub fn take(&self, agent: &Agent, frame: Frame) -> Option<Reminder> {
        let due = self.agents().get_mut(agent)?.due.take()?;
        let routing = Routing::of(&self.session);
        let mut ended = routing.conversation_of(agent).map(Ended::of).unwrap_or_default();
        // The inbox still holds these endings, and will deliver them.
        ended.tasks.retain(|task| routing.agent_of(task.task_id).is_none());
        let running = if due == Due::Everything { self.running(agent) } else { Vec::new() };
        let text = text::reminder(&running, &ended.tasks, hosting::masker(&self.session), frame)?;
        Some(Reminder { text, ended, due_again: Some((self.clone(), agent.clone(), due)) })
    }

    /// Adds `parts`, any reminder and what is pending to the model's next request.
    pub fn add_context(&self, agent: &Agent, layout: Layout, event: &str, mut parts: Vec<String>) -> Answer {
        let reminder = self.take(agent, layout.frame);
        let taken = reminder.as_ref().map_or(0, |reminder| reminder.text.chars().count() + 1);
        let layout = Layout { max_chars: layout.max_chars.saturating_sub(taken), ..layout };
        let lease = Routing::of(&self.session).receiver(agent).lease(layout);
        parts.extend(reminder.iter().map(|reminder| reminder.text.clone()));
        parts.extend(lease.iter().map(|lease| lease.text().to_owned()));
        if parts.is_empty() {
            return Answer::default();
        }
        let confirm = move || {
            reminder.into_iter().for_each(Reminder::confirm);
            lease.into_iter().for_each(|lease| drop(lease.confirm()));
        };
        Answer { reply: hook::context(event, &parts.join("\n")), on_passed: Some(Box::new(confirm)) }
    }

    /// A line for the user that names what runs, if that has changed since the last.
    pub fn status(&self, agent: &Agent) -> Option<String> {
        let running = self.running(agent);
        let ids: Vec<_> = running.iter().map(|task| (task.task_id, task.state)).collect();
        let shown = std::mem::replace(&mut self.agents().entry(agent.clone()).or_default().shown, ids.clone());
        (shown != ids).then(|| text::status(&running, hosting::masker(&self.session)))
    }

    /// The answer to the hook at a turn's end. Hosts show a `systemMessage` to the user, and not to the model.
    pub fn show_status(&self, agent: &Agent) -> Answer {
        self.status(agent).map(|status| json!({"systemMessage": status}).into()).unwrap_or_default()
    }

    fn make_due(&self, agent: &Agent, due: Due) {
        let mut agents = self.agents();
        let known = agents.entry(agent.clone()).or_default();
        known.due = known.due.max(Some(due));
    }

    fn running(&self, agent: &Agent) -> Vec<Task> {
        let (routing, mut tasks) = (Routing::of(&self.session), self.session.tasks());
        tasks.retain(|task| task.ending.is_none() && routing.agent_of(task.task_id).as_ref() == Some(agent));
        tasks
    }

    fn agents(&self) -> MutexGuard<'_, HashMap<Agent, Known>> {
        self.agents.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Ended {
    fn of(conversation: Conversation) -> Self {
        Ended { tasks: conversation.unreported(), conversation: Some(conversation) }
    }
}

impl Reminder {
    /// For a prompt that no server took up: it has not started yet, or under Codex does not know its thread yet.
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
            self.ended.tasks.iter().for_each(|task| conversation.mark_reported(task.task_id));
        }
    }

    /// An answer that holds it alone, in the reply that `wrap` makes.
    pub fn answer(self, wrap: impl FnOnce(&str) -> Value) -> Answer {
        Answer { reply: wrap(&self.text), on_passed: Some(Box::new(move || self.confirm())) }
    }
}

impl Drop for Reminder {
    fn drop(&mut self) {
        if let Some((reminders, agent, due)) = self.due_again.take() {
            reminders.make_due(&agent, due);
        }
    }
}
