//! The monitors that other sessions run. Each session is asked over its socket.

use crate::shared::Shared;
use crate::task::label;
use crate::{Owner, Request, Task};
use std::path::Path;

/// Those in `project`. It is quick, and their ports and memory are left out.
pub(crate) fn listed(shared: &Shared, project: &Path) -> Vec<Task> {
    ask_all(shared, Some(project), true)
}

/// Those in `project`, or else in any, with their ports and memory.
pub(crate) fn surveyed(shared: &Shared, project: Option<&Path>) -> Vec<Task> {
    ask_all(shared, project, false)
}

fn ask_all(shared: &Shared, project: Option<&Path>, is_brief: bool) -> Vec<Task> {
    let request = Request::List { project: project.map(|path| path.display().to_string()), is_brief };
    let mut tasks = Vec::new();
    for owner in Owner::all(&shared.store).iter().filter(|owner| !owner.is_named(&shared.name)) {
        tasks.extend(owner.list(&request));
    }
    // An older version lists those of every project, and a takeover may have come between.
    tasks.retain(|task| project.is_none_or(|project| task.project == project));
    tasks.retain(|task| shared.table().running(task.task_id).is_none());
    for task in &mut tasks {
        // This session's agent did not write the command, which may hold a secret.
        task.description = label(&masked_description(shared, task));
    }
    tasks.sort_by_key(|task| task.started_ms);
    tasks
}

fn masked_description(shared: &Shared, task: &Task) -> String {
    // The default description is the start of the command, and may end in the middle of a secret.
    let text = if task.description == label(&task.command) { &task.command } else { &task.description };
    shared.masker_of(task.task_id).mask(text).into_owned()
}
