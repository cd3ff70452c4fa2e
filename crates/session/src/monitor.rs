//! A handle on one monitor.

use crate::batch::LastLine;
use crate::command::{Command, PumpHandle};
use crate::shared::Shared;
use crate::table::Running;
use crate::{Cause, ChangeError, Changes, Log, LogLine, Receiver, Scope, Task, TaskId, UnknownTask};
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};
use tailcue_stream::Pattern;

/// Which lines of a log are wanted. The default is all of them, masked.
#[derive(Clone, Debug)]
pub struct LogQuery {
    /// Their numbers.
    pub lines: RangeInclusive<u64>,
    /// A regex that they must match.
    pub grep: Option<String>,
    /// Leave secrets unmasked. That is for a person to read, and never for a model.
    pub shows_secrets: bool,
}

impl Default for LogQuery {
    fn default() -> Self {
        LogQuery { lines: 1..=u64::MAX, grep: None, shows_secrets: false }
    }
}

/// One monitor, running or finished. Dropping the handle stops nothing.
#[derive(Clone)]
pub struct Monitor {
    pub(crate) shared: Arc<Shared>,
    pub(crate) id: TaskId,
}

impl Monitor {
    /// One of the session's monitors, by its id or its description.
    pub(crate) fn find(shared: &Arc<Shared>, name: &str) -> Result<Self, UnknownTask> {
        let id = match TaskId::parse(name) {
            Some(id) => id,
            None => Task::named(shared.table().tasks().cloned(), name)?.task_id,
        };
        let monitor = Monitor { shared: Arc::clone(shared), id };
        monitor.task()?;
        Ok(monitor)
    }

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
        self.shared.table().resolve(self.id);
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
        // Regexes are compiled with no lock held, so another update may come between. Then this one starts over.
        loop {
            let (old, defaults) = self.running(|running| (running.args.clone(), running.defaults))?;
            let args = old.clone().changed(changes.clone());
            let options = args.with_defaults(args.given_options()?, defaults);
            let table = &mut *self.shared.table();
            let running = table.running_mut(self.id).ok_or(ChangeError::Ended(self.id))?;
            if running.args == old {
                running.task.set_limits(&options);
                running.pump.update(changes, options);
                running.args = args;
                let (task, wake) = (running.task.clone(), running.args.wake);
                table.inbox.set_wake(self.id, wake);
                return Ok(task);
            }
        }
    }

    /// Types into an `interactive` monitor. A newline is Enter. What the command says next is worth a wake.
    pub fn type_text(&self, text: &str) -> Result<(), ChangeError> {
        let pump = match self.running(|running| (running.pump.clone(), running.args.interactive))? {
            (PumpHandle::Local(pump), _) => pump,
            (PumpHandle::Linked(_), true) => return Err(ChangeError::TakenOver(self.id)),
            (PumpHandle::Linked(_), false) => return Err(ChangeError::NotInteractive(self.id)),
        };
        let input = pump.remote.input().ok_or(ChangeError::NotInteractive(self.id))?;
        pump.send(Command::ExpectReply(text.into()));
        Ok(input.write(text.as_bytes())?)
    }

    /// While it runs: its latest line with secrets masked, and how long ago that came.
    pub fn last_line(&self) -> Option<(String, Duration)> {
        let LastLine { text, at } = self.running(|running| running.snapshot.last_line.clone()).ok()??;
        Some((text, at.elapsed()))
    }

    /// Whether it runs, and its `port` has been open.
    pub fn has_opened_port(&self) -> bool {
        self.running(|running| running.snapshot.has_opened_port).unwrap_or(false)
    }

    fn running<T>(&self, read: impl FnOnce(&Running) -> T) -> Result<T, ChangeError> {
        self.shared.table().running(self.id).map(read).ok_or(ChangeError::Ended(self.id))
    }

    /// Waits for and takes its events alone.
    pub fn receiver(&self) -> Receiver {
        Receiver::new(Arc::clone(&self.shared), Scope::Task(self.id))
    }

    /// Gives `sink` the wanted lines of its log, up to the first error.
    pub fn read_log<E: From<io::Error>>(
        &self,
        query: &LogQuery,
        sink: impl FnMut(LogLine<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        self.log(query)?.reader(query.lines.clone())?.read_all(sink)
    }

    /// The last `count` of the lines that [`Monitor::read_log`] would give, cut as in an event.
    pub fn last_lines(&self, query: &LogQuery, count: usize) -> io::Result<Vec<LogLine<'static>>> {
        self.log(query)?.last_lines(query.lines.clone(), count)
    }

    fn log(&self, query: &LogQuery) -> io::Result<Log> {
        if self.shared.table().barred.contains(&self.id) {
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, "this session's rules bar its command"));
        }
        let grep = query.grep.as_deref().map(Pattern::new).transpose();
        let grep = grep.map_err(|error| io::Error::new(io::ErrorKind::InvalidInput, error))?;
        let mut log = Log::of(&self.shared.store, self.id).matching(grep);
        log.masker = (!query.shows_secrets).then(|| self.shared.masker_of(self.id));
        Ok(log)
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
