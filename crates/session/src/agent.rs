//! Who a monitor's events are for.

use crate::TaskId;
use serde::{Deserialize, Serialize};
use std::fmt;

/// One of the agents that share a session: the main one, or a subagent or chat with a name.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Agent(String);

impl Agent {
    /// The agent that gets the events of a monitor which was not started [for](crate::Launch::for_agent) another.
    pub const MAIN: Agent = Agent(String::new());

    /// Whether it is [`Agent::MAIN`].
    pub fn is_main(&self) -> bool {
        self.0.is_empty()
    }
}

impl From<String> for Agent {
    /// An empty name is the main agent's, as in the hosts' hooks.
    fn from(name: String) -> Self {
        Agent(name)
    }
}

impl From<&str> for Agent {
    fn from(name: &str) -> Self {
        Agent(name.into())
    }
}

impl fmt::Display for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.is_main() { "main" } else { &self.0 })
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
    /// Those of one agent.
    Agent(Agent),
    /// One, and those of the agent's other monitors that have a failure to report.
    TaskFirst(TaskId, Agent),
}

impl Scope {
    /// The monitors that were not started [for](crate::Launch::for_agent) any other agent.
    pub fn main_agent() -> Self {
        Scope::Agent(Agent::MAIN)
    }

    pub(crate) fn holds(&self, id: TaskId, agent: &Agent, is_urgent: bool) -> bool {
        match self {
            Scope::All => true,
            Scope::Task(only) => id == *only,
            Scope::Agent(only) => agent == only,
            Scope::TaskFirst(first, only) => agent == only && (id == *first || is_urgent),
        }
    }
}
