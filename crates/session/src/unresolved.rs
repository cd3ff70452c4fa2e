//! The monitors that have ended by themselves, and that a check must not pass over.

use crate::task::label;
use crate::{Agent, Task, TaskId};

/// It counts until its agent stops it or starts it again.
pub(crate) struct Unresolved {
    pub(crate) id: TaskId,
    pub(crate) owner: Agent,
    /// It was a watcher or a server. A job that failed counts only until the agent has heard of that.
    pub(crate) was_watching: bool,
}

/// Whether `later` is `ended` started again: after its end, under the name that it was given, or as the same command
/// in the same folder. `npm run dev` in another package is another program.
pub(crate) fn is_restart(later: &Task, ended: &Task) -> bool {
    let is_later = later.task_id != ended.task_id && ended.ending.is_some_and(|end| later.started_ms >= end.at_ms);
    let has_its_name = later.description == ended.description && ended.description != label(&ended.command);
    let is_same_command = later.command == ended.command && later.directory == ended.directory;
    is_later && later.project == ended.project && (has_its_name || is_same_command)
}
