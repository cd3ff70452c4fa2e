//! A monitor's command: run once, or again and again under `every_ms` or `on_change`.

use crate::files::{FileNews, FileWatch, Globs};
use crate::notes;
use crate::permit::{Permit, Revoked};
use crate::schedule::Schedule;
use crate::store::Runs;
use parking_lot::{Condvar, Mutex, MutexGuard};
use serde::{Deserialize, Serialize};
use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};
use tailcue_process::{Activity, Child, Exit, Input, Listeners, Outcome, SpawnError, Spec, Stopper};

/// What a shell gives for a command that it cannot run.
const CANNOT_RUN: i32 = 126;
/// The status of a stage that was ended by the next one's exit, as `yes` is in `yes | head`.
pub(crate) const BROKEN_PIPE: i32 = 128 + 13;

/// Which of a monitor's ports are worth a look.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Ports {
    /// The command cannot be a server.
    None,
    Any,
    /// The caller has named this one.
    Only(u16),
}

impl Ports {
    /// Which of these TCP ports the processes below `root_pid` listen on. A named port counts whoever holds it.
    pub(crate) fn open(self, root_pid: Option<u32>, listeners: &Listeners) -> Vec<u16> {
        match (self, root_pid) {
            (Ports::Only(port), _) if listeners.is_open(port) => vec![port],
            (Ports::Any, Some(root)) => listeners.ports_below(root),
            _ => Vec::new(),
        }
    }
}

/// What [`Runner::next`] found.
pub(crate) enum Progress {
    /// This many bytes of output are in the buffer.
    Output(usize),
    Quiet,
    /// Another run has begun.
    Began,
    /// A run has ended, and others may follow. It `is_outdated` if the next is due already.
    Ran {
        code: i32,
        is_outdated: bool,
    },
    Notice(String),
    /// The next run is not allowed, for this reason.
    Refused(Revoked),
    Ended(Outcome),
}

pub(crate) struct Runner {
    phase: Phase,
    spec: Spec,
    /// What must still allow each further run.
    permit: Option<Permit>,
    remote: Remote,
}

enum Phase {
    Running(Child),
    /// The run could not begin. Its output is the reason, until that has been read.
    Failed(Option<String>),
    Resting {
        since: Instant,
        last: Exit,
    },
}

/// Reaches the current run from other threads.
#[derive(Clone, Default)]
pub(crate) struct Remote(Arc<Link>);

#[derive(Default)]
struct Link {
    current: Mutex<Current>,
    /// Signalled by a stop or an interrupt.
    changed: Condvar,
}

#[derive(Default)]
struct Current {
    stopper: Option<Stopper>,
    input: Option<Input>,
    /// The id of the process that all of the run's descend from.
    root_pid: Option<u32>,
    /// `None` for a command that runs once.
    schedule: Option<Schedule>,
    files: Option<FileWatch>,
    notices: Vec<String>,
    is_stopped: bool,
    is_interrupted: bool,
}

impl Runner {
    /// Starts the first run. The `remote` says whether there will be others.
    pub(crate) fn start(spec: Spec, remote: Remote, permit: Option<Permit>) -> Result<Self, SpawnError> {
        Ok(Runner { phase: Phase::Running(remote.spawn(&spec)?), spec, permit, remote })
    }

    pub(crate) fn remote(&self) -> Remote {
        self.remote.clone()
    }

    /// Blocks until something happens, or `deadline`.
    pub(crate) fn next(&mut self, buffer: &mut [u8], deadline: Option<Instant>) -> Progress {
        if let Some(notice) = self.remote.current().notices.pop() {
            return Progress::Notice(notice);
        }
        match &mut self.phase {
            Phase::Running(child) => {
                match child.next(buffer, deadline.map(|at| at.saturating_duration_since(Instant::now()))) {
                    Activity::Output(length) => Progress::Output(length),
                    Activity::Quiet => Progress::Quiet,
                    Activity::Ended(outcome) => self.after_run(outcome),
                }
            }
            Phase::Failed(message) => match message.take() {
                Some(message) => Progress::Output(io::Read::read(&mut message.as_bytes(), buffer).unwrap_or_default()),
                None => self.after_run(Outcome::new(Exit::Code(CANNOT_RUN))),
            },
            &mut Phase::Resting { since, last } => {
                let due = self.remote.next_run(since);
                if self.remote.sleep(due.into_iter().chain(deadline).min()) {
                    Progress::Ended(Outcome { stopped: true, ..Outcome::new(last) })
                } else if due.is_some_and(|due| due <= Instant::now()) {
                    self.run_again()
                } else {
                    Progress::Quiet
                }
            }
        }
    }

    fn run_again(&mut self) -> Progress {
        // Without its folder it cannot start, and the folder may be back by the next run.
        let spawned = if self.spec.directory.is_dir() {
            if let Some(Err(reason)) = self.permit.as_ref().map(|permit| permit.renew(&mut self.spec)) {
                return Progress::Refused(reason);
            }
            self.remote.begin_run();
            self.remote.spawn(&self.spec).map_err(|error| error.to_string())
        } else {
            self.remote.begin_run();
            Err(format!("The folder {} is gone.", self.spec.directory.display()))
        };
        self.phase = match spawned {
            Ok(child) => Phase::Running(child),
            Err(error) => Phase::Failed(Some(format!("tailcue: {error}\n"))),
        };
        Progress::Began
    }

    fn after_run(&mut self, outcome: Outcome) -> Progress {
        let mut current = self.remote.current();
        current.root_pid = None;
        let is_rerun_on_change = current.files.is_some();
        let (code, schedule) = match (outcome.exit, current.schedule.as_mut().filter(|_| !outcome.stopped)) {
            (Exit::Code(code), Some(schedule)) => (code, schedule),
            (Exit::Signal(signal), Some(schedule)) => (128 + signal, schedule),
            (Exit::Lost, _) | (_, None) => return Progress::Ended(outcome),
        };
        // Under `on_change` the code is the verdict, and `cargo test | tail` has not passed just because `tail` has.
        let failed_stage = outcome.stages.iter().rfind(|code| !matches!(**code, 0 | BROKEN_PIPE));
        let code = match failed_stage {
            Some(failed) if code == 0 && is_rerun_on_change => *failed,
            _ => code,
        };
        schedule.end_run(SystemTime::now());
        self.phase = Phase::Resting { since: Instant::now(), last: outcome.exit };
        Progress::Ran { code, is_outdated: schedule.rest().is_some() }
    }
}

impl Drop for Runner {
    fn drop(&mut self) {
        let mut current = self.remote.current();
        current.files = None;
        current.schedule = None;
    }
}

impl Remote {
    /// For a command that is run again this long after each run.
    pub(crate) fn every(interval: Duration) -> Self {
        let remote = Remote::default();
        remote.current().schedule = Some(Schedule::new(Some(interval), None, SystemTime::now()));
        remote
    }

    /// For a command that is run again when these files change.
    pub(crate) fn on_change(globs: Globs, runs: Runs, hints: &mut Vec<String>) -> io::Result<Self> {
        let remote = Remote::default();
        remote.current().schedule = Some(Schedule::new(None, Some(runs), SystemTime::now()));
        let weak = Arc::downgrade(&remote.0);
        let files = FileWatch::start(globs, hints, move |report| {
            if let Some(remote) = weak.upgrade() {
                Remote(remote).on_file_news(report);
            }
        })?;
        remote.current().files = Some(files);
        Ok(remote)
    }

    /// Begins to stop the command, for good. It does not block.
    pub(crate) fn stop(&self) {
        self.change(|current| {
            current.is_stopped = true;
            if let Some(stopper) = &current.stopper {
                stopper.stop();
            }
        });
    }

    /// Makes [`Runner::next`] return, so that the pump sees a command or a change.
    pub(crate) fn interrupt(&self) {
        self.change(|current| {
            current.is_interrupted = true;
            if let Some(stopper) = &current.stopper {
                stopper.interrupt();
            }
        });
    }

    /// Under `on_change`, looks for changes that no event has told of.
    pub(crate) fn look_at_files(&self) {
        if let Some(files) = &self.current().files {
            files.look();
        }
    }

    /// Under `on_change`, starts any run that is being put off; see [`Schedule::run_now`].
    /// Returns whether a file has changed, and the run for that has yet to begin.
    pub(crate) fn run_now(&self, since: SystemTime) -> bool {
        let mut is_due = false;
        self.change(|current| {
            if let Some(schedule) = current.schedule.as_mut().filter(|_| current.files.is_some()) {
                schedule.run_now(since);
                is_due = schedule.rest().is_some();
                current.is_interrupted = true;
            }
        });
        is_due
    }

    pub(crate) fn root_pid(&self) -> Option<u32> {
        self.current().root_pid
    }

    pub(crate) fn input(&self) -> Option<Input> {
        self.current().input.clone()
    }

    fn on_file_news(&self, report: FileNews) {
        let mut current = self.current();
        match (report, &mut current.schedule) {
            (FileNews::Changed(changes), Some(schedule)) => {
                if let Some(path) = schedule.note(changes) {
                    current.notices.push(notes::own_write(&path));
                }
            }
            (FileNews::Changed(_), None) => {}
            (FileNews::Notice(text), _) => current.notices.push(text),
        }
        drop(current);
        self.interrupt();
    }

    fn current(&self) -> MutexGuard<'_, Current> {
        self.0.current.lock()
    }

    fn change(&self, change: impl FnOnce(&mut Current)) {
        change(&mut self.current());
        self.0.changed.notify_all();
    }

    /// When the next run is due, if the last one ended at `ended`.
    fn next_run(&self, ended: Instant) -> Option<Instant> {
        Some(ended + self.current().schedule.as_ref()?.rest()?)
    }

    fn begin_run(&self) {
        if let Some(schedule) = &mut self.current().schedule {
            schedule.begin_run(SystemTime::now());
        }
    }

    fn spawn(&self, spec: &Spec) -> Result<Child, SpawnError> {
        let (child, stopper) = tailcue_process::spawn(spec)?;
        let mut current = self.current();
        if current.is_stopped {
            stopper.stop();
        }
        current.stopper = Some(stopper);
        current.input = child.input();
        current.root_pid = Some(child.root_id());
        Ok(child)
    }

    /// Waits for a stop, an interrupt or `until`, and says whether the command has been stopped.
    pub(crate) fn sleep(&self, until: Option<Instant>) -> bool {
        let mut current = self.current();
        if !current.is_stopped && !current.is_interrupted {
            match until {
                Some(until) => _ = self.0.changed.wait_until(&mut current, until),
                None => self.0.changed.wait(&mut current),
            }
        }
        current.is_interrupted = false;
        current.is_stopped
    }
}
