//! A monitor's thread, and the only owner of its stream.
//!
//! It reads the command's output into the log and the stream, takes [`Command`]s, and sends [`Batch`]es.

use crate::batch::Batch;
use crate::command::{Command, Envelope, Refresh};
use crate::control::Control;
use crate::ending_notes::EndingNotes;
use crate::followed::FollowedFiles;
use crate::permit::Revoked;
use crate::read_pacer::ReadPacer;
use crate::runner::{Ports, Progress, Remote, Runner};
use crate::shared::Shared;
use crate::store::TaskWriter;
use crate::watcher::{Lag, Watcher};
use crate::{Cause, Status, Task, TaskId, one_line};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};
use tailcue_process::{Exit, Listeners, Outcome};
use tailcue_stream::{Close, Finding, Stream, exit_line};

const READ_BYTES: usize = 512 << 10;
/// Output that yields no event is reported this often at most, so that a flood rarely takes the table's lock.
const BATCH_INTERVAL: Duration = Duration::from_millis(20);
/// A pump that must wait looks this often whether it may go on.
const PAUSE: Duration = Duration::from_millis(5);
const REFUSAL_CHARS: usize = 600;

pub(crate) struct Pump {
    pub(crate) id: TaskId,
    pub(crate) shared: Arc<Shared>,
    pub(crate) control: Arc<Control>,
    pub(crate) commands: mpsc::Receiver<Envelope>,
    pub(crate) runner: Runner,
    pub(crate) stream: Stream,
    pub(crate) writer: TaskWriter,
    /// Who gets the events, if not the inbox.
    pub(crate) watcher: Option<Watcher>,
    pub(crate) notes: EndingNotes,
    pub(crate) ports: Ports,
    pub(crate) is_rerun_on_change: bool,
    /// As of its last batch, so that the table need not be asked before each read.
    pub(crate) is_successor_behind: bool,
    /// Held so that it watches for as long as the pump runs.
    pub(crate) _followed: Option<FollowedFiles>,
}

/// How the command came to its end.
enum Finish {
    Ended(Outcome),
    /// It was not allowed to run again, for this reason.
    Refused(Revoked),
}

impl Pump {
    /// Runs to the monitor's ending, which a panic does not prevent.
    pub(crate) fn run(mut self) {
        let ended = catch_unwind(AssertUnwindSafe(|| {
            let finish = self.pump();
            self.end(finish)
        }));
        let Pump { id, shared, commands, runner, mut writer, watcher, .. } = self;
        // Dropping the runner stops the command, and waits until its processes are gone.
        drop((commands, runner));
        let task = ended.unwrap_or_else(|_| end_after_panic(id, &shared, &mut writer));
        if let (Some(watcher), Some(task)) = (watcher, task) {
            watcher.finish(task);
        }
    }

    fn pump(&mut self) -> Finish {
        let remote = self.runner.remote();
        let mut buffer = vec![0; READ_BYTES];
        let mut pacer = ReadPacer::new();
        let mut is_mid_line = false;
        let mut last_batch = Instant::now() - BATCH_INTERVAL;
        let mut next_batch = None;
        loop {
            while self.must_wait(&remote) {
                let is_stopped = remote.sleep(Some(Instant::now() + PAUSE));
                if is_stopped {
                    break;
                }
                self.obey();
            }
            let deadlines = [self.stream.deadline(), self.next_port_check(), self.writer.deadline(), next_batch];
            let progress = self.runner.next(&mut buffer, deadlines.into_iter().flatten().min());
            // Commands come first, so that a new filter applies to output that was written after it was set.
            self.obey();
            let mut length = 0;
            match progress {
                Progress::Output(read) => {
                    length = read;
                    is_mid_line = buffer[..length].last() != Some(&b'\n');
                    tracing::trace!(task = %self.id, bytes = length, "read");
                    // The log comes first, so that the lines an event names can be read.
                    self.writer.append(&buffer[..length], self.stream.line_number());
                    self.stream.feed(&buffer[..length], Instant::now());
                }
                Progress::Quiet => self.tick(&remote),
                Progress::Began if self.is_rerun_on_change => self.stream.begin_run(Instant::now()),
                Progress::Began => {}
                Progress::Ran { code, is_outdated } => {
                    self.end_run(code, is_outdated, is_mid_line);
                    is_mid_line = false;
                }
                Progress::Notice(text) => self.send_with_notice(text),
                Progress::Refused(reason) => return Finish::Refused(reason),
                Progress::Ended(outcome) => return Finish::Ended(outcome),
            }
            if let Some(text) = self.writer.take_notice() {
                // If the state folder was deleted, the socket went with it.
                self.control.listen();
                self.send_with_notice(text);
            }
            if self.stream.closed().is_some() {
                remote.stop();
            }
            let now = Instant::now();
            next_batch =
                Some(last_batch + BATCH_INTERVAL).filter(|at| *at > now && length > 0 && !self.stream.has_news());
            if next_batch.is_none() {
                last_batch = now;
                let batch = Batch::take(&mut self.stream, now);
                self.send(batch);
            }
            pacer.pace(length);
        }
    }

    /// Carries out the commands that have come.
    fn obey(&mut self) {
        while let Ok((command, _receipt)) = self.commands.try_recv() {
            let now = Instant::now();
            let mut warnings = Vec::new();
            match command {
                Command::Refresh(Refresh::Flush { is_due }) => self.stream.flush_for_delivery(is_due, now),
                Command::Refresh(Refresh::SetPorts(ports)) => self.stream.set_ports(&ports, now),
                Command::Update(options) => self.stream.update(&options, now),
                Command::ExpectReply(text) => self.stream.expect_reply(&text),
                Command::Warn(text) => warnings.push(text),
            }
            let batch = Batch { warnings, ..Batch::take(&mut self.stream, now) };
            self.send(batch);
        }
    }

    /// Whether to read no output for now, so that the command has to wait: its watcher or the session that has
    /// taken it over is behind, or it is a flood and other work has priority.
    fn must_wait(&mut self, remote: &Remote) -> bool {
        let lag = self.watcher.as_mut().map_or(Lag::None, Watcher::send);
        if lag == Lag::Gone {
            remote.stop();
        }
        if self.is_successor_behind {
            self.is_successor_behind = self.shared.table().custody.is_behind(self.id);
        }
        lag == Lag::Behind
            || self.is_successor_behind
            || (self.stream.is_flooded() && self.shared.priority.is_claimed())
    }

    fn next_port_check(&self) -> Option<Instant> {
        self.stream.next_port_check().filter(|_| self.ports != Ports::None)
    }

    /// Does what is due while there is no output.
    fn tick(&mut self, remote: &Remote) {
        self.writer.append(&[], self.stream.line_number());
        if self.next_port_check().is_some_and(|at| at <= Instant::now()) {
            let ports = self.ports.open(remote.root_pid(), &Listeners::now());
            self.stream.set_ports(&ports, Instant::now());
        } else {
            self.stream.tick(Instant::now());
        }
    }

    fn end_run(&mut self, code: i32, is_outdated: bool, is_mid_line: bool) {
        // The next run starts on a line of its own.
        let mut last = String::from(if is_mid_line { "\n" } else { "" });
        if self.is_rerun_on_change {
            last += &exit_line(code);
        }
        self.writer.append(last.as_bytes(), self.stream.line_number());
        let now = Instant::now();
        if self.is_rerun_on_change {
            self.stream.end_run(last.as_bytes(), code, is_outdated, now);
        } else {
            self.stream.feed(last.as_bytes(), now);
            self.stream.end_poll(code, now);
        }
    }

    fn send_with_notice(&mut self, text: String) {
        let mut batch = Batch::take(&mut self.stream, Instant::now());
        batch.findings.push(Finding::Notice(text));
        self.send(batch);
    }

    fn send(&mut self, mut batch: Batch) {
        self.writer.set_tally(batch.snapshot.tally);
        batch.snapshot.root_pid = self.runner.remote().root_pid();
        let mut table = self.shared.table();
        table.set_snapshot(self.id, batch.snapshot.clone());
        match &mut self.watcher {
            Some(watcher) => watcher.add(batch),
            None if table.post(self.id, batch) => self.shared.notify(),
            None => {}
        }
        self.is_successor_behind = table.custody.is_behind(self.id);
    }

    /// Records the ending, and returns the monitor as it ended.
    fn end(&mut self, finish: Finish) -> Option<Task> {
        let (mut task, stop_cause) = self.shared.table().running(self.id).map(|it| (it.task.clone(), it.stop_cause))?;
        let (outcome, refusal) = match finish {
            Finish::Ended(outcome) => (outcome, None),
            Finish::Refused(reason) => (Outcome::new(Exit::Lost), Some(one_line(&reason.to_string(), REFUSAL_CHARS))),
        };
        let mut cause = match (self.stream.closed(), outcome.exit) {
            (Some(Close::MaxEvents), _) => Cause::MaxEvents,
            (Some(Close::Idle), _) => Cause::Idle,
            (Some(Close::Timeout), _) => Cause::Timeout,
            (Some(Close::Until), _) => Cause::Until,
            _ if refusal.is_some() => Cause::NoLongerAllowed,
            _ if outcome.stopped => stop_cause.unwrap_or(Cause::Stopped),
            (None, Exit::Code(code)) => Cause::Exit(code),
            (None, Exit::Signal(signal)) => Cause::Signal(signal),
            (None, Exit::Lost) => Cause::GuardianKilled,
        };
        let was_watching = self.stream.is_at_rest() || self.is_rerun_on_change || matches!(self.ports, Ports::Only(_));
        self.stream.finish(cause.status() == Status::Failed, Instant::now());
        // `until` may match the last line only now, if that had no newline.
        if self.stream.closed() == Some(Close::Until) {
            cause = Cause::Until;
        }
        let batch = Batch::take(&mut self.stream, Instant::now());
        task.tally = batch.snapshot.tally;
        task.notes = self.notes.of(cause, &outcome);
        task.notes.extend(refusal);
        task.end(cause, outcome.swept);
        self.writer.finish(&task);

        // The last events and the ending go in under one lock, so that they are one wake.
        let mut table = self.shared.table();
        match &mut self.watcher {
            Some(watcher) => watcher.add(batch),
            None => _ = table.post(self.id, batch),
        }
        table.end(&task, was_watching && cause != Cause::Until);
        drop(table);
        self.shared.notify();
        Some(task)
    }
}

/// The stream may be what panicked, so it is not touched again.
fn end_after_panic(id: TaskId, shared: &Shared, writer: &mut TaskWriter) -> Option<Task> {
    let mut task = shared.table().running(id)?.task.clone();
    task.end(Cause::InternalError, 0);
    task.notes = vec!["The command was stopped. Its output so far is in the log.".into()];
    // If the log is what panicked, the agent must still hear of the ending.
    let _ = catch_unwind(AssertUnwindSafe(|| writer.finish(&task)));
    shared.table().end(&task, true);
    shared.notify();
    Some(task)
}
