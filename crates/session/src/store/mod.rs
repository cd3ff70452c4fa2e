//! The state folder, which all of a user's sessions share.
//!
//! ```text
//! tasks/<id>/record.json           the monitor, as of its start or its end
//! tasks/<id>/running               locked by the owner for as long as the monitor runs, with its counts so far
//! tasks/<id>/<offset>-<line>.log   a segment of the raw output
//! tasks/<id>/given                 the numbers of the lines that the agent was given
//! tasks/<id>/conversation-<hash>   one for each conversation that it belongs to
//! runs/<hash>                      one for each project, locked while a command under `on_change` runs there
//! sockets/<name>                   where a session answers
//! ```

mod conversation;
mod line;
mod log;
mod marks;
mod prune;
mod reader;
mod record;
mod runs;
mod segment;
mod writer;

pub use conversation::Conversation;
pub use line::LogLine;
pub use log::Log;
pub use reader::LogReader;
pub(crate) use runs::{Run, Runs};
pub use writer::LogLimits;
pub(crate) use writer::TaskWriter;

use crate::{Task, TaskId, UnknownTask};
use etcetera::BaseStrategy;
use sha2::{Digest, Sha256};
use std::path::{Path, PathBuf};
use tailcue_stream::Fingerprint;

/// The records and logs of all of a user's monitors.
#[derive(Clone, Debug)]
pub struct Store {
    root: PathBuf,
}

impl Store {
    /// A store in this folder, which is made when first needed.
    pub fn at(root: impl AsRef<Path>) -> Self {
        Store { root: std::path::absolute(&root).unwrap_or_else(|_| root.as_ref().into()) }
    }

    /// `$TAILCUE_STATE_DIR`, else the platform's state folder.
    pub fn from_env() -> Self {
        let chosen = std::env::var_os("TAILCUE_STATE_DIR").filter(|dir| !dir.is_empty()).map(PathBuf::from);
        Store::at(chosen.unwrap_or_else(|| {
            let base =
                etcetera::choose_base_strategy().map(|dirs| dirs.state_dir().unwrap_or_else(|| dirs.cache_dir()));
            base.unwrap_or_else(|_| std::env::temp_dir()).join("tailcue")
        }))
    }

    /// The folder.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The ids of all monitors on disk, in no order.
    pub fn ids(&self) -> Vec<TaskId> {
        let entries = std::fs::read_dir(self.tasks_dir()).into_iter().flatten().flatten();
        entries.filter_map(|entry| TaskId::parse(entry.file_name().to_str()?)).collect()
    }

    /// The one id that starts with `prefix`. The `mon_` may be left out, and a description will do.
    pub fn resolve(&self, prefix: &str) -> Result<TaskId, UnknownTask> {
        let wanted = format!("mon_{}", prefix.strip_prefix("mon_").unwrap_or(prefix));
        let mut ids = self.ids();
        // A description such as `db` may be the start of another monitor's id too.
        if !prefix.starts_with("mon_") {
            match Task::named(ids.iter().filter_map(|id| self.task(*id)), prefix) {
                Err(UnknownTask::Missing(_)) => {}
                named => return named.map(|task| task.task_id),
            }
        }
        ids.retain(|id| !prefix.is_empty() && id.to_string().starts_with(&wanted));
        match ids[..] {
            [id] => Ok(id),
            [] => Err(UnknownTask::Missing(prefix.into())),
            _ => Err(UnknownTask::Ambiguous(prefix.into(), ids.len())),
        }
    }

    /// A monitor as last recorded. One whose owner has died is never running.
    pub fn task(&self, id: TaskId) -> Option<Task> {
        record::read(&self.task_dir(id))
    }

    /// A number that changes when a monitor is added or removed.
    pub fn list_revision(&self) -> u128 {
        stamp(&self.tasks_dir())
    }

    /// What stands for the secret values that a monitor's command was given.
    pub(crate) fn secrets(&self, id: TaskId) -> Vec<Fingerprint> {
        record::secrets(&self.task_dir(id))
    }

    pub(crate) fn sockets_dir(&self) -> PathBuf {
        self.root.join("sockets")
    }

    pub(crate) fn socket(&self, name: &str) -> PathBuf {
        self.sockets_dir().join(name)
    }

    /// Starts a monitor's record and log. Failure costs only those, and leaves a notice.
    pub(crate) fn create(&self, task: &Task, secrets: Vec<Fingerprint>, limits: LogLimits) -> TaskWriter {
        TaskWriter::new(self.clone(), task, secrets, limits)
    }

    fn tasks_dir(&self) -> PathBuf {
        self.root.join("tasks")
    }

    fn task_dir(&self, id: TaskId) -> PathBuf {
        self.tasks_dir().join(id.to_string())
    }
}

/// A file name that stands for any text.
fn hashed_name(text: &str) -> String {
    Sha256::digest(text).iter().take(16).map(|byte| format!("{byte:02x}")).collect()
}

/// A file's time of change plus its size. Appends within one tick of the clock move only the size.
fn stamp(path: &Path) -> u128 {
    let Ok(found) = path.metadata() else { return 0 };
    let changed = found.modified().ok().and_then(|at| at.duration_since(std::time::UNIX_EPOCH).ok());
    changed.unwrap_or_default().as_nanos() + u128::from(found.len())
}
