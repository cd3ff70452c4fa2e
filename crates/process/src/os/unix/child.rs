//! The owner's view of a running command: output, then the ending.

use std::fs::File;
use std::io::{PipeReader, PipeWriter, Read, Write};
use std::net::Shutdown;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

use super::backstop::{Guardian, Takeover};
use super::output::Output;
use super::protocol::Report;
use super::wait;
use crate::{Activity, Input, Outcome};

/// How often a flood is interrupted to look for the ending.
const FLOOD_CHECK: Duration = Duration::from_millis(10);

/// How often a guardian that was asked to stop is continued, in case it was suspended again.
const NUDGE: Duration = Duration::from_millis(100);

/// How long past the grace a guardian has to obey a stop before the owner takes over. Its killing ends sooner.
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
    notice: PipeWriter,
}

impl Stopper {
    pub fn stop(&self) {
        // Held across the signal, so that the guardian is not reaped and its id reused meanwhile.
        let mut slot = self.trigger.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(trigger) = slot.take() {
            let _ = trigger.lifeline.shutdown(Shutdown::Write);
            let _ = kill_process(trigger.guardian, Signal::CONT);
        }
    }

    pub fn interrupt(&self) {
        self.interrupted.store(true, Ordering::SeqCst);
        if let Some(trigger) = &mut *self.trigger.lock().unwrap_or_else(PoisonError::into_inner) {
            // A pipe that is full wakes the reader as well.
            let _ = trigger.notice.write(&[0]);
        }
    }

    /// Makes later stops do nothing, and says whether there has been one.
    fn disarm(&self) -> bool {
        self.trigger.lock().unwrap_or_else(PoisonError::into_inner).take().is_none()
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
        guardian: Guardian,
        shell: Pid,
        lifeline: UnixStream,
        output: Output,
        keyboard: Option<File>,
        (notices, notice): (PipeReader, PipeWriter),
    ) -> (Self, Stopper) {
        let pid = guardian.pid();
        let lifeline = Arc::new(lifeline);
        let trigger = Trigger { lifeline: Arc::clone(&lifeline), guardian: pid, notice };
        let stopper = Stopper { trigger: Arc::new(Mutex::new(Some(trigger))), interrupted: Arc::default() };
        let keyboard = keyboard.map(Arc::new);
        let input = keyboard.as_ref().map(|file| Input(Arc::downgrade(file)));
        let running = Running {
            guardian,
            shell,
            takeover: None,
            lifeline,
            stopper: stopper.clone(),
            notices,
            _keyboard: keyboard,
            stop_deadline: None,
            checked: Instant::now(),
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
            let wait_until = if now.duration_since(running.checked) >= FLOOD_CHECK {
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
            now = running.checked;
            waited = true;
        }
    }

    fn finish(&mut self, outcome: Outcome) {
        let State::Running(running) = std::mem::replace(&mut self.state, State::Ended) else {
            return;
        };
        running.stopper.disarm();
        drop(running.takeover);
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
    guardian: Guardian,
    shell: Pid,
    /// The sweep for a guardian that was lost, and whether a stop came before that.
    takeover: Option<(Takeover, bool)>,
    lifeline: Arc<UnixStream>,
    stopper: Stopper,
    notices: PipeReader,
    /// Keeps the descriptor of every [`Input`] open until the command ends.
    _keyboard: Option<Arc<File>>,
    stop_deadline: Option<Instant>,
    /// When the lifeline was last looked at.
    checked: Instant,
}

impl Running {
    /// Sleeps until there is output, an ending or `deadline`. It may return early.
    fn wait(&mut self, output: Option<BorrowedFd<'_>>, deadline: Option<Instant>) -> Option<Outcome> {
        if let Some((takeover, stopped)) = &mut self.takeover {
            wait::readable([output], deadline.into_iter().chain([takeover.due()]).min());
            let outcome = takeover.step();
            self.checked = Instant::now();
            return outcome.map(|outcome| Outcome { stopped: *stopped, ..outcome });
        }
        let nudge = self.stop_deadline.map(|_| Instant::now() + NUDGE);
        let notice = self.stop_deadline.is_none().then(|| self.notices.as_fd());
        let [_, guardian_spoke, notified] =
            wait::readable([output, Some(self.lifeline.as_fd()), notice], deadline.into_iter().chain(nudge).min());
        self.checked = Instant::now();
        if guardian_spoke && let Ok(Report::Ended(outcome)) = Report::receive(&*self.lifeline) {
            return Some(outcome);
        }
        if notified && matches!(self.notices.read(&mut [0; 4096]), Ok(0)) {
            self.stop_deadline = Some(self.checked + self.guardian.grace() + STOP_LIMIT);
        }
        if guardian_spoke || self.stop_deadline.is_some_and(|deadline| self.checked >= deadline) {
            self.takeover = Some((self.guardian.take_over(Some(self.shell)), self.stopper.disarm()));
        } else if self.stop_deadline.is_some() {
            let _ = kill_process(self.guardian.pid(), Signal::CONT);
        }
        None
    }
}
