//! `tailcue stop`

use super::Outcome;
use std::io::Write;
use std::process::ExitCode;
use tailcue::Store;

/// Stop a monitor and every process it started. Its agent is told, without being woken
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tailcue stop 3fa2")]
pub struct Stop {
    /// A monitor's id, or the start of one
    id: String,
}

impl Stop {
    pub fn main(self) -> Outcome {
        let store = Store::from_env();
        let id = store.resolve(&self.id)?;
        let task = store.task(id).or_else(|| store.live_tasks().into_iter().find(|task| task.task_id == id));
        let task = task.ok_or_else(|| format!("the record of {id} is damaged, and no session is running it."))?;
        let already = if task.ending.is_some() { "had already ended: " } else { "" };
        let task = match task.ending {
            Some(_) => task,
            None => store.stop(&task).map_err(|error| {
                format!(
                    "process {}, which owns {id}, does not answer ({error}). Ending it ends the monitor.",
                    task.owner_pid
                )
            })?,
        };
        let ending = task.ending.ok_or_else(|| format!("{id} was told to stop and has not finished yet."))?;
        writeln!(std::io::stdout(), "{id} {already}{} ({})", task.status(), ending.cause)?;
        Ok(ExitCode::SUCCESS)
    }
}
