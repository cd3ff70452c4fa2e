//! Who has each monitor of a session whose server has gone.

use super::Report;
use crate::TaskId;
use std::collections::{HashMap, VecDeque};
use std::time::Instant;

/// A successor may lag by this many reports before the command is made to wait.
const MAX_UNSENT: usize = 64;

#[derive(Default)]
pub(crate) struct Custody {
    /// The session's server has gone.
    pub(crate) is_abandoned: bool,
    /// The monitors that wait for a successor, and since when.
    pub(super) unclaimed: HashMap<TaskId, Instant>,
    /// Those that a successor has, and what is still to be sent to it.
    pub(super) lent: HashMap<TaskId, VecDeque<Report>>,
}

impl Custody {
    pub(crate) fn is_lent(&self, id: TaskId) -> bool {
        self.lent.contains_key(&id)
    }

    /// Where the reports on a lent monitor go.
    pub(crate) fn outbox(&mut self, id: TaskId) -> Option<&mut VecDeque<Report>> {
        self.lent.get_mut(&id)
    }

    pub(crate) fn is_behind(&self, id: TaskId) -> bool {
        self.lent.get(&id).is_some_and(|outbox| outbox.len() > MAX_UNSENT)
    }
}
