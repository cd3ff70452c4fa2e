//! The conversation that each of a session's agents is in.

use crate::inbox::Inbox;
use crate::{Agent, Conversation, Task, TaskId};
use std::collections::{HashMap, HashSet};

#[derive(Default)]
pub(crate) struct Conversations(HashMap<Agent, Joined>);

struct Joined {
    conversation: Conversation,
    /// Its monitors in this session whose endings have not been delivered.
    open: HashSet<TaskId>,
}

impl Conversations {
    /// Puts `agent` in `conversation`, and says whether it was in another or in none.
    pub(crate) fn join(&mut self, agent: &Agent, conversation: Conversation) -> bool {
        let is_new = self.0.get(agent).is_none_or(|joined| joined.conversation != conversation);
        if is_new {
            self.0.insert(agent.clone(), Joined { conversation, open: HashSet::new() });
        }
        is_new
    }

    pub(crate) fn of(&self, agent: &Agent) -> Option<&Conversation> {
        self.0.get(agent).map(|joined| &joined.conversation)
    }

    /// Saves which conversation gets each monitor's events, and which endings have been delivered.
    pub(crate) fn save(&mut self, inbox: &Inbox) {
        for id in inbox.tasks().map(|task| task.task_id) {
            let joined = inbox.agent_of(id).and_then(|agent| self.0.get_mut(agent));
            if let Some(Joined { conversation, open }) = joined
                && open.insert(id)
            {
                conversation.add(id);
            }
        }
        for Joined { conversation, open } in self.0.values_mut() {
            for id in open.extract_if(|id| inbox.agent_of(*id).is_none()) {
                conversation.mark_reported(id);
            }
        }
    }

    /// Whether another session's monitor may be read here. One that still runs is that session's alone.
    pub(crate) fn adopt(&self, task: &Task) -> bool {
        task.ending.is_some() && self.0.values().any(|joined| joined.conversation.has(task.task_id))
    }
}
