//! A monitor's command: run once, or again and again under `every_ms`.

use crate::shared::lock;
use std::io;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};
use tailcue_process::{Activity, Child, Exit, Input, Listeners, Outcome, SpawnError, Spec, Stopper};

/// What a shell gives for a command that it cannot run.
const CANNOT_RUN: i32 = 126;

pub(crate) enum Step {
    /// This many bytes of output are in the buffer.
    Output(usize),
    Quiet,
    /// One run of a poll has ended with this code, and another will follow.
    Polled(i32),
    Ended(Outcome),
}

pub(crate) struct Runner {
    phase: Phase,
    poll: Option<(Spec, Duration)>,
    remote: Remote,
}

enum Phase {
    Running(Child),
    /// The run never began, and its output was the reason.
    Failed,
    Resting {
        until: Instant,
        last: Exit,
    },
}

/// Reaches the current run from other threads.
#[derive(Clone, Default)]
pub(crate) struct Remote(Arc<(Mutex<Current>, Condvar)>);

#[derive(Default)]
struct Current {
    stopper: Option<Stopper>,
    input: Option<Input>,
    /// The id of the process that all of the run's descend from.
    family: Option<u32>,
    is_stopped: bool,
    is_interrupted: bool,
}

impl Runner {
    pub(crate) fn start(spec: Spec, every: Option<Duration>) -> Result<Self, SpawnError> {
        let remote = Remote::default();
        let phase = Phase::Running(remote.spawn(&spec)?);
        Ok(Runner { phase, poll: every.map(|every| (spec, every)), remote })
    }

    pub(crate) fn remote(&self) -> Remote {
        self.remote.clone()
    }

    /// Blocks until something happens, or `deadline`.
    pub(crate) fn next(&mut self, buffer: &mut [u8], deadline: Option<Instant>) -> Step {
        match &mut self.phase {
            Phase::Running(child) => {
                match child.next(buffer, deadline.map(|at| at.saturating_duration_since(Instant::now()))) {
                    Activity::Output(length) => Step::Output(length),
                    Activity::Quiet => Step::Quiet,
                    Activity::Ended(outcome) => self.after_run(outcome),
                }
            }
            Phase::Failed => self.after_run(Outcome::new(Exit::Code(CANNOT_RUN))),
            &mut Phase::Resting { until, last } => {
                let is_stopped = self.remote.sleep(deadline.map_or(until, |deadline| deadline.min(until)));
                match &self.poll {
                    _ if is_stopped => Step::Ended(Outcome { stopped: true, ..Outcome::new(last) }),
                    Some((spec, _)) if Instant::now() >= until => match self.remote.spawn(spec) {
                        Ok(child) => {
                            self.phase = Phase::Running(child);
                            Step::Quiet
                        }
                        // Its folder may be back by the next run.
                        Err(error) => {
                            self.phase = Phase::Failed;
                            let message = format!("tailcue: {error}\n");
                            Step::Output(io::Read::read(&mut message.as_bytes(), buffer).unwrap_or_default())
                        }
                    },
                    _ => Step::Quiet,
                }
            }
        }
    }

    fn after_run(&mut self, outcome: Outcome) -> Step {
        let (code, every) = match (outcome.exit, self.poll.as_ref().filter(|_| !outcome.stopped)) {
            (Exit::Code(code), Some((_, every))) => (code, *every),
            (Exit::Signal(signal), Some((_, every))) => (128 + signal, *every),
            (Exit::Lost, _) | (_, None) => return Step::Ended(outcome),
        };
        self.phase = Phase::Resting { until: Instant::now() + every, last: outcome.exit };
        Step::Polled(code)
    }
}

impl Remote {
    /// Begins to stop the command, for good. It does not block.
    pub(crate) fn stop(&self) {
        self.tell(|current| {
            current.is_stopped = true;
            current.stopper.iter().for_each(Stopper::stop);
        });
    }

    /// Makes [`Runner::next`] return, since its deadline is out of date.
    pub(crate) fn interrupt(&self) {
        self.tell(|current| {
            current.is_interrupted = true;
            current.stopper.iter().for_each(Stopper::interrupt);
        });
    }

    /// The TCP ports that the current run's processes listen on.
    pub(crate) fn ports(&self, listeners: &Listeners) -> Vec<u16> {
        let family = lock(&self.0.0).family;
        family.map(|root| listeners.ports_below(root)).unwrap_or_default()
    }

    pub(crate) fn input(&self) -> Option<Input> {
        lock(&self.0.0).input.clone()
    }

    fn tell(&self, change: impl FnOnce(&mut Current)) {
        change(&mut lock(&self.0.0));
        self.0.1.notify_all();
    }

    fn spawn(&self, spec: &Spec) -> Result<Child, SpawnError> {
        let (child, stopper) = tailcue_process::spawn(spec)?;
        let mut current = lock(&self.0.0);
        if current.is_stopped {
            stopper.stop();
        }
        current.stopper = Some(stopper);
        current.input = child.input();
        current.family = Some(child.root_id());
        Ok(child)
    }

    /// Says whether the command has been stopped.
    fn sleep(&self, until: Instant) -> bool {
        let timeout = until.saturating_duration_since(Instant::now());
        let is_calm = |current: &mut Current| !current.is_stopped && !std::mem::take(&mut current.is_interrupted);
        let waited = self.0.1.wait_timeout_while(lock(&self.0.0), timeout, is_calm);
        waited.unwrap_or_else(PoisonError::into_inner).0.is_stopped
    }
}
