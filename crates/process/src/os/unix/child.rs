//! The owner's view of a running command: output, then the ending.

use std::fs::File;
use std::io::{PipeReader, PipeWriter, Read, Write};
use std::net::Shutdown;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rustix::process::{Pid, Signal, kill_process};

use super::backstop::{GuardianHandle, OwnerSweep};
use super::output::Output;
use super::protocol::{self, GuardianReport};
use super::wait;
use crate::{Activity, Input, Outcome};

/// How often a flood is interrupted to look for the ending.
const FLOOD_CHECK: Duration = Duration::from_millis(10);

/// How often a guardian that was asked to stop is continued, in case it was suspended again.
const NUDGE: Duration = Duration::from_millis(100);

/// How long past the grace a guardian has to obey a stop before the owner takes over. It exceeds `KILL_TIMEOUT`.
const STOP_LIMIT: Duration = Duration::from_secs(5);

#[derive(Debug, Clone)]
pub(crate) struct Stopper {
    trigger: Arc<Mutex<Option<Trigger>>>,
    interrupted: Arc<AtomicBool>,
}

#[derive(Debug)]
struct Trigger {
    lifeline: Arc<UnixStream>,
    guardian: Pid,
    /// Wakes the thread that waits in [`Child::next`]: a byte for an interrupt, and its closing for a stop.
    wake_writer: PipeWriter,
}

impl Stopper {
    pub fn stop(&self) {
        // Held across the signal, so that the guardian is not reaped and its id reused meanwhile.
        let mut slot = self.trigger.lock();
        if let Some(trigger) = slot.take() {
            let _ = trigger.lifeline.shutdown(Shutdown::Write);
            let _ = kill_process(trigger.guardian, Signal::CONT);
        }
    }

    pub fn interrupt(&self) {
        self.interrupted.store(true, Ordering::SeqCst);
        if let Some(trigger) = &mut *self.trigger.lock() {
            // A pipe that is full wakes the reader as well.
            let _ = trigger.wake_writer.write(&[0]);
        }
    }

    /// Makes later stops do nothing, and says whether there has been one.
    fn disarm(&self) -> bool {
        self.trigger.lock().take().is_none()
    }
}

#[derive(Debug)]
pub(crate) struct Child {
    shell: Pid,
    guardian: Pid,
    output: Output,
    input: Option<Input>,
    state: State,
}

#[derive(Debug)]
enum State {
    Running(Box<Running>),
    /// The processes are gone. `left` bounds the output, since a spared daemon may write for ever.
    Draining {
        outcome: Outcome,
        left: usize,
    },
    Ended,
}

impl Child {
    pub(super) fn new(
        guardian: GuardianHandle,
        shell: Pid,
        lifeline: UnixStream,
        output: Output,
        keyboard: Option<File>,
        (wake_reader, wake_writer): (PipeReader, PipeWriter),
    ) -> (Self, Stopper) {
        let pid = guardian.pid();
        let lifeline = Arc::new(lifeline);
        let trigger = Trigger { lifeline: Arc::clone(&lifeline), guardian: pid, wake_writer };
        let stopper = Stopper { trigger: Arc::new(Mutex::new(Some(trigger))), interrupted: Arc::default() };
        let keyboard = keyboard.map(Arc::new);
        let input = keyboard.as_ref().map(|file| Input(Arc::downgrade(file)));
        let running = Running {
            guardian,
            shell,
            owner_sweep: None,
            lifeline,
            stopper: stopper.clone(),
            wake_reader,
            _keyboard: keyboard,
            stop_deadline: None,
            last_checked: Instant::now(),
        };
        (Self { shell, guardian: pid, output, input, state: State::Running(Box::new(running)) }, stopper)
    }

    pub fn id(&self) -> u32 {
        self.shell.as_raw_nonzero().get().cast_unsigned()
    }

    pub fn input(&self) -> Option<Input> {
        self.input.clone()
    }

    pub fn guardian_id(&self) -> u32 {
        self.guardian.as_raw_nonzero().get().cast_unsigned()
    }

    pub fn next(&mut self, buf: &mut [u8], timeout: Option<Duration>) -> Activity {
        let mut now = Instant::now();
        let deadline = timeout.and_then(|timeout| now.checked_add(timeout));
        let mut waited = false;
        loop {
            let running = match &mut self.state {
                State::Running(running) => running,
                State::Draining { outcome, left } => {
                    let count = if *left == 0 { 0 } else { self.output.read(buf) };
                    if count > 0 {
                        *left = left.saturating_sub(count);
                        return Activity::Output(count);
                    }
                    let ended = Activity::Ended(outcome.clone());
                    self.state = State::Ended;
                    return ended;
                }
                State::Ended => return Activity::Quiet,
            };
            if running.stopper.interrupted.swap(false, Ordering::SeqCst) {
                return Activity::Quiet;
            }
            let wait_until = if now.duration_since(running.last_checked) >= FLOOD_CHECK {
                Some(now)
            } else {
                match self.output.read(buf) {
                    0 if waited && deadline.is_some_and(|at| now >= at) => return Activity::Quiet,
                    0 => deadline,
                    count => return Activity::Output(count),
                }
            };
            if let Some(outcome) = running.wait(self.output.fd(), wait_until) {
                self.finish(outcome);
                continue;
            }
            now = running.last_checked;
            waited = true;
        }
    }

    fn finish(&mut self, outcome: Outcome) {
        let State::Running(running) = std::mem::replace(&mut self.state, State::Ended) else {
            return;
        };
        running.stopper.disarm();
        drop(running.owner_sweep);
        running.guardian.dismiss(!outcome.spared.is_empty());
        self.state = State::Draining { outcome, left: self.output.backlog() };
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        if let State::Running(running) = &self.state {
            running.stopper.stop();
        }
        // Reading on lets a command that writes as it shuts down finish doing so.
        while matches!(self.state, State::Running(_)) {
            self.next(&mut [0; 16 * 1024], None);
        }
    }
}

#[derive(Debug)]
struct Running {
    guardian: GuardianHandle,
    shell: Pid,
    /// The sweep for a guardian that was lost, and whether a stop came before that.
    owner_sweep: Option<(OwnerSweep, bool)>,
    lifeline: Arc<UnixStream>,
    stopper: Stopper,
    wake_reader: PipeReader,
    /// Keeps the descriptor of every [`Input`] open until the command ends.
    _keyboard: Option<Arc<File>>,
    stop_deadline: Option<Instant>,
    /// When the lifeline was last looked at.
    last_checked: Instant,
}

impl Running {
    /// Sleeps until there is output, an ending or `deadline`. It may return early.
    fn wait(&mut self, output: Option<BorrowedFd<'_>>, deadline: Option<Instant>) -> Option<Outcome> {
        if let Some((owner_sweep, stopped)) = &mut self.owner_sweep {
            wait::readable([output], deadline.into_iter().chain([owner_sweep.due()]).min());
            let outcome = owner_sweep.step();
            self.last_checked = Instant::now();
            return outcome.map(|outcome| Outcome { stopped: *stopped, ..outcome });
        }
        let nudge = self.stop_deadline.map(|_| Instant::now() + NUDGE);
        let wake = self.stop_deadline.is_none().then(|| self.wake_reader.as_fd());
        let [_, guardian_spoke, woken] =
            wait::readable([output, Some(self.lifeline.as_fd()), wake], deadline.into_iter().chain(nudge).min());
        self.last_checked = Instant::now();
        if guardian_spoke && let Ok(GuardianReport::Ended(outcome)) = protocol::receive(&*self.lifeline) {
            return Some(outcome);
        }
        if woken && matches!(self.wake_reader.read(&mut [0; 4096]), Ok(0)) {
            self.stop_deadline = Some(self.last_checked + self.guardian.grace() + STOP_LIMIT);
        }
        if guardian_spoke || self.stop_deadline.is_some_and(|deadline| self.last_checked >= deadline) {
            self.owner_sweep = Some((self.guardian.sweep_instead(Some(self.shell)), self.stopper.disarm()));
        } else if self.stop_deadline.is_some() {
            let _ = kill_process(self.guardian.pid(), Signal::CONT);
        }
        None
    }
}
