//! Which monitors belong to one of a host's conversations, which can outlive many sessions.
//!
//! Each has a file named for the conversation, which is empty until the conversation is told of its ending.
//! The record stays as it is, and the file is pruned with the log.

use super::{Store, hashed_name};
use crate::{Task, TaskId};
use std::io::Write;
use std::path::PathBuf;
use tailcue_process::private_file;

/// The monitors of one conversation. A failure to save costs only the notice on resuming, and passes in silence.
#[derive(Clone, Debug)]
pub struct Conversation {
    store: Store,
    file_name: String,
}

impl PartialEq for Conversation {
    fn eq(&self, other: &Self) -> bool {
        self.file_name == other.file_name
    }
}

impl Conversation {
    /// The conversation that its host knows by `id`, which may be any text.
    pub fn new(store: &Store, id: &str) -> Self {
        Conversation { store: store.clone(), file_name: format!("conversation-{}", hashed_name(id)) }
    }

    /// Whether a monitor belongs to it.
    pub fn has(&self, id: TaskId) -> bool {
        self.file(id).exists()
    }

    /// Its monitors that have ended without its being told, the latest first.
    pub fn unreported(&self) -> Vec<Task> {
        let is_unreported = |id: &TaskId| self.file(*id).metadata().is_ok_and(|file| file.len() == 0);
        let tasks = self.store.ids().into_iter().filter(is_unreported).filter_map(|id| self.store.task(id));
        let mut ended: Vec<Task> = tasks.filter(|task| task.ending.is_some()).collect();
        ended.sort_by_key(|task| std::cmp::Reverse(task.started_ms));
        ended
    }

    /// Notes that it has been told of a monitor's ending.
    pub fn mark_reported(&self, id: TaskId) {
        let _ = private_file().open(self.file(id)).and_then(|mut file| file.write_all(b"reported\n"));
    }

    pub(crate) fn add(&self, id: TaskId) {
        let _ = private_file().open(self.file(id));
    }

    fn file(&self, id: TaskId) -> PathBuf {
        self.store.task_dir(id).join(&self.file_name)
    }
}
