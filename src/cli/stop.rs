//! `tailcue stop`

use super::{Outcome, warn};
use crate::table::Cells;
use std::io::{self, Write};
use std::process::ExitCode;
use std::thread;
use tailcue::{Store, Task, TaskId, UnknownTask};

/// Stop a monitor and every process it started. Its agent is told, without being woken
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  tailcue stop 3fa2\n  tailcue stop --all")]
pub struct Stop {
    /// A monitor's id, the start of one, or its description
    #[arg(required_unless_present = "all")]
    id: Option<String>,
    /// Stop every running monitor of this user
    #[arg(long, conflicts_with = "id")]
    all: bool,
}

/// Why a monitor was not stopped.
#[derive(Debug, thiserror::Error)]
pub(super) enum StopError {
    #[error(transparent)]
    Unknown(#[from] UnknownTask),
    #[error("no monitor of this project is called {0:?}. Nothing was started.")]
    NotInProject(String),
    #[error("the record of {0} is damaged, and no session is running it.")]
    Damaged(TaskId),
    #[error("process {owner}, which owns {id}, does not answer ({cause}). Ending it ends the monitor.")]
    Unanswered { id: TaskId, owner: u32, cause: io::Error },
    #[error("{0} was told to stop and has not finished yet.")]
    Unfinished(TaskId),
}

impl Stop {
    pub fn main(self) -> Outcome {
        let store = Store::from_env();
        let Some(id) = &self.id else { return stop_all(&store) };
        writeln!(io::stdout(), "{}", stop(&store, &find(&store, id)?)?)?;
        Ok(ExitCode::SUCCESS)
    }
}

pub(super) fn find(store: &Store, name: &str) -> Result<Task, StopError> {
    let id = store.resolve(name)?;
    let task = store.task(id).or_else(|| store.live_tasks().into_iter().find(|task| task.task_id == id));
    task.ok_or(StopError::Damaged(id))
}

/// Each command may take its grace period to stop, so all are stopped at once.
fn stop_all(store: &Store) -> Outcome {
    let mut tasks = store.all_tasks();
    tasks.retain(|task| task.ending.is_none());
    if tasks.is_empty() {
        writeln!(io::stdout(), "No monitor is running.")?;
    }
    thread::scope(|scope| {
        let start = |task| thread::Builder::new().spawn_scoped(scope, move || stop(store, task));
        let stops = tasks.iter().map(start).collect::<io::Result<Vec<_>>>()?;
        let mut status = ExitCode::SUCCESS;
        for (task, stop) in tasks.iter().zip(stops) {
            match stop.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)) {
                Ok(report) => writeln!(io::stdout(), "{report}: {}", Cells::of(task).description)?,
                Err(error) => {
                    warn(&error.to_string());
                    status = ExitCode::FAILURE;
                }
            }
        }
        Ok(status)
    })
}

/// Stops `task` if it is running, and says how it ended.
pub(super) fn stop(store: &Store, task: &Task) -> Result<String, StopError> {
    let id = task.task_id;
    let unanswered = |cause| StopError::Unanswered { id, owner: task.owner_pid, cause };
    let (already, task) = match task.ending {
        Some(_) => ("had already ended: ", task.clone()),
        None => ("", store.stop(task).map_err(unanswered)?),
    };
    let ending = task.ending.ok_or(StopError::Unfinished(id))?;
    Ok(format!("{id} {already}{} ({})", task.status(), ending.cause))
}
