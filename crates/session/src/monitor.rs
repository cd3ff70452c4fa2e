//! A handle on one monitor.

use crate::shared::{Running, Shared, lock};
use crate::{Cause, ChangeError, Changes, KeptLine, LogLine, LogQuery, Receiver, Scope, Task, TaskId, UnknownTask};
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{fmt, io};

/// One monitor, running or finished. Dropping the handle stops nothing.
#[derive(Clone)]
pub struct Monitor {
    pub(crate) shared: Arc<Shared>,
    pub(crate) id: TaskId,
}

impl Monitor {
    /// Its id.
    pub fn id(&self) -> TaskId {
        self.id
    }

    /// Where it stands now. This fails only once a finished monitor's record has been deleted.
    pub fn task(&self) -> Result<Task, UnknownTask> {
        let remembered = self.shared.table().tasks().find(|task| task.task_id == self.id).cloned();
        let is_ours = |task: &Task| task.owner == self.shared.name || self.shared.table().conversations.adopt(task);
        let recorded = || self.shared.store.task(self.id).filter(is_ours);
        remembered.or_else(recorded).ok_or_else(|| UnknownTask::Missing(self.id.to_string()))
    }

    /// Stops it, and returns when its processes are gone. A finished one is left as it is.
    pub fn stop(&self) -> Result<Task, UnknownTask> {
        self.shared.stop_where(Cause::Stopped, |task| task.task_id == self.id);
        self.shared.table().forget_loss(self.id);
        self.task()
    }

    /// Begins to stop it, and does not block. The ending arrives as any other does.
    pub fn request_stop(&self) {
        if let Some(running) = self.shared.table().running_mut(self.id) {
            running.stop(Cause::Stopped);
        }
    }

    /// Changes its arguments, for the output still to come.
    pub fn update(&self, changes: Changes) -> Result<Task, ChangeError> {
        let stream = self.running(|running| Arc::clone(&running.stream))?;
        // Holding the stream keeps two updates apart.
        let mut stream = lock(&stream);
        let (args, defaults) = self.running(|running| (running.args.clone().changed(changes), running.defaults))?;
        let (options, now) = (args.with_defaults(args.given_options()?, defaults), Instant::now());
        self.shared.table().inbox.set_wake(self.id, args.wake);
        stream.update(&options, now);
        self.running(|running| {
            running.args = args;
            running.task.set_limits(&options);
            running.remote.interrupt();
            running.task.clone()
        })
    }

    /// Types into an `interactive` monitor. A newline is Enter. What the command says next is worth a wake.
    pub fn type_text(&self, text: &str) -> Result<(), ChangeError> {
        let (stream, input) = self.running(|running| (Arc::clone(&running.stream), running.remote.input()))?;
        let input = input.ok_or(ChangeError::NotInteractive(self.id))?;
        lock(&stream).expect_reply(text);
        Ok(input.write(text.as_bytes())?)
    }

    /// While it runs: its latest line with secrets masked, and how long ago that came.
    pub fn last_line(&self) -> Option<(String, Duration)> {
        let stream = self.running(|running| Arc::clone(&running.stream)).ok()?;
        let (text, at) = lock(&stream).last_line()?;
        Some((text, at.elapsed()))
    }

    /// Whether it runs, and its `port` has been open.
    pub fn has_opened_port(&self) -> bool {
        self.running(|running| Arc::clone(&running.stream)).is_ok_and(|stream| lock(&stream).has_opened_port())
    }

    fn running<T>(&self, read: impl FnOnce(&mut Running) -> T) -> Result<T, ChangeError> {
        self.shared.table().running_mut(self.id).map(read).ok_or(ChangeError::Ended(self.id))
    }

    /// Waits for and takes its events alone.
    pub fn receiver(&self) -> Receiver {
        Receiver::new(Arc::clone(&self.shared), Scope::Task(self.id))
    }

    /// Gives `sink` the wanted lines of its log, up to the first error. Secrets are not masked:
    /// text for a model comes from [`Monitor::masked_store`].
    pub fn read_log<E: From<io::Error>>(
        &self,
        query: &LogQuery,
        sink: impl FnMut(LogLine<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        query.read_all(&mut self.shared.store.log(self.id, *query.lines.start())?, sink)
    }

    /// The last `count` of the lines that [`Monitor::read_log`] would give.
    pub fn last_lines(&self, query: &LogQuery, count: usize) -> io::Result<Vec<KeptLine>> {
        self.shared.store.last_lines(self.id, query, count)
    }

    /// The store, with logs that are read with the secrets hidden that are hidden in this monitor's events.
    pub fn masked_store(&self) -> crate::Store {
        self.shared.store.masking(self.shared.masker_of(self.id))
    }

    /// `text` with the secrets hidden that are hidden in this monitor's events.
    pub fn mask(&self, text: &str) -> String {
        self.shared.masker_of(self.id).mask(text).into_owned()
    }
}

impl fmt::Debug for Monitor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Monitor({})", self.id)
    }
}
