//! The one rule for what an agent may do with a monitor.
//!
//! Any agent of the session may list a monitor and read its log. To stop, replace, update or type into one, the agent
//! must own it, or be above its owner. The owner is the agent that gets its events.
//!
//! A monitor of another session in the project can be listed, and never controlled. Whether its log can be read, or
//! the monitor taken over, depends on this session's [`Clearance`] for its command.

use crate::Agent;
use std::collections::HashMap;
use tailcue_policy::Verdict;

/// What this session's rules and limits say of a command that another session has started.
#[derive(Debug)]
pub enum Clearance {
    /// Nothing, beyond the approval that any command needs which can change things.
    Clear,
    /// The user must be asked, for this reason.
    Limited(String),
    /// It is refused, for this reason.
    Denied(String),
    /// The rules or limits cannot be read, for this reason.
    Unknown(String),
}

impl Clearance {
    pub(crate) fn of(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Deny(refusal) => Clearance::Denied(refusal.to_string()),
            Verdict::Ask(question) if question.is_from_limit() => Clearance::Limited(question.reason().into()),
            Verdict::Ask(_) | Verdict::Allow(_) => Clearance::Clear,
        }
    }

    /// Why the monitor is barred, if it is. `was_asked` if the user has said yes to it for this session's use.
    pub fn obstacle(self, was_asked: bool) -> Option<String> {
        match self {
            Clearance::Denied(why) | Clearance::Unknown(why) => Some(why),
            Clearance::Limited(why) if !was_asked => Some(why),
            Clearance::Limited(_) | Clearance::Clear => None,
        }
    }
}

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

    /// The topmost agent that is known to be above `agent`, or else that one.
    pub(crate) fn top_of(&self, agent: &Agent) -> Agent {
        std::iter::successors(Some(agent), |agent| self.parents.get(agent)).last().unwrap_or(agent).clone()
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
