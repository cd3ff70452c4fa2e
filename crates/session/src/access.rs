//! The one rule for what an agent may do with a monitor.
//!
//! Any agent of the session may list a monitor and read its log. To stop, replace, update or type into one, the agent
//! must own it, or be above its owner. The owner is the agent that gets its events.

use crate::Agent;
use std::collections::HashMap;

/// Who started whom. The main agent is above all others.
#[derive(Default)]
pub(crate) struct Family {
    parents: HashMap<Agent, Agent>,
}

impl Family {
    pub(crate) fn set_parent(&mut self, subagent: Agent, parent: Agent) {
        // A circle would make `may_control` loop for ever.
        if !self.may_control(&subagent, &parent) {
            self.parents.insert(subagent, parent);
        }
    }

    pub(crate) fn remove(&mut self, subagent: &Agent) {
        self.parents.remove(subagent);
    }

    /// Whether `agent` is `owner`, or above it at any depth.
    pub(crate) fn may_control(&self, agent: &Agent, owner: &Agent) -> bool {
        let mut ancestors = std::iter::successors(Some(owner), |owner| self.parents.get(owner));
        agent.is_main() || ancestors.any(|ancestor| ancestor == agent)
    }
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
        assert!(family.may_control(&chat, &helpers_helper) && family.may_control(&chat, &chat));
        assert!(family.may_control(&Agent::MAIN, &other));
        assert!(!family.may_control(&helper, &chat) && !family.may_control(&other, &helper));
        assert!(!family.may_control(&chat, &Agent::MAIN));
        family.remove(&helper);
        assert!(!family.may_control(&chat, &helper));
    }
}
