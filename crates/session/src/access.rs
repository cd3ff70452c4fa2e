//! The one rule for what an agent may do with a monitor.
//!
//! Any agent of the session may list a monitor and read its log. To stop, replace, update or type into one, the agent
//! must own it, or be above its owner. The owner is the agent that gets its events.

use crate::shared::Table;
use crate::{Agent, TaskId};
use std::collections::HashMap;

/// Who started whom. The main agent is above all others.
#[derive(Default)]
pub(crate) struct Family {
    parents: HashMap<Agent, Agent>,
}

impl Family {
    pub(crate) fn set_parent(&mut self, subagent: Agent, parent: Agent) {
        // A circle would make `is_within` loop for ever.
        if !self.is_within(&parent, &subagent) {
            self.parents.insert(subagent, parent);
        }
    }

    pub(crate) fn remove(&mut self, subagent: &Agent) {
        self.parents.remove(subagent);
    }

    /// Whether `agent` is `head`, or one of its subagents at any depth.
    fn is_within(&self, agent: &Agent, head: &Agent) -> bool {
        let mut ancestors = std::iter::successors(Some(agent), |agent| self.parents.get(agent));
        head.is_main() || ancestors.any(|ancestor| ancestor == head)
    }
}

/// An ended monitor stands for the one that has replaced it, if any, since replacing it again would stop that one.
pub(crate) fn may_control(table: &Table, agent: &Agent, id: TaskId) -> bool {
    let mut affected =
        table.running.iter().filter(|running| running.task.task_id == id || running.replaces.contains(&id));
    affected.all(|running| {
        let owner = table.inbox.agent_of(running.task.task_id).unwrap_or(const { &Agent::MAIN });
        table.family.is_within(owner, agent)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_agent_is_above_its_subagents_and_no_others() {
        let [chat, helper, helpers_helper, other] = ["chat", "helper", "helper's helper", "other"].map(Agent::from);
        let mut family = Family::default();
        family.set_parent(helper.clone(), chat.clone());
        family.set_parent(helpers_helper.clone(), helper.clone());
        family.set_parent(chat.clone(), helpers_helper.clone());
        assert!(family.is_within(&helpers_helper, &chat) && family.is_within(&chat, &chat));
        assert!(family.is_within(&other, &Agent::MAIN));
        assert!(!family.is_within(&chat, &helper) && !family.is_within(&helper, &other));
        assert!(!family.is_within(&Agent::MAIN, &chat));
        family.remove(&helper);
        assert!(!family.is_within(&helper, &chat));
    }
}
