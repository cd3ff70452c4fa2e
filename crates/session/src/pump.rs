//! A monitor's thread: from the command's output to the log, the stream and the reader.

use crate::followed::FollowedFiles;
use crate::notes::{self, EndingNotes};
use crate::outbox::{Outbox, Update};
use crate::read_pacer::ReadPacer;
use crate::runner::{Runner, Step};
use crate::shared::{Shared, lock};
use crate::store::TaskWriter;
use crate::{Cause, Status, Task, one_line};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Instant;
use tailcue_process::{Exit, Listeners, Outcome};
use tailcue_stream::{Close, Finding, Reason, Stream, exit_line};

const READ_BYTES: usize = 512 << 10;

pub(crate) struct Pump {
    pub(crate) shared: Arc<Shared>,
    pub(crate) task: Task,
    pub(crate) runner: Runner,
    pub(crate) stream: Arc<Mutex<Stream>>,
    pub(crate) notes: EndingNotes,
    /// The files that the command keeps open, and so loses if they are replaced.
    pub(crate) followed: Vec<PathBuf>,
    /// Whether the command could be a server, so that its ports are worth a look.
    pub(crate) may_listen: bool,
    /// The port that the caller has named.
    pub(crate) port: Option<u16>,
    pub(crate) is_rerun_on_change: bool,
    /// Why it was not run again, if that was not allowed.
    pub(crate) refusal: Option<String>,
    pub(crate) writer: TaskWriter,
    /// Where updates go, if not to the inbox.
    pub(crate) outbox: Option<Outbox>,
}

impl Pump {
    /// Runs to the monitor's ending, which a panic does not prevent.
    pub(crate) fn run(mut self) {
        let pumped = catch_unwind(AssertUnwindSafe(|| {
            let outcome = self.pump();
            self.end(outcome);
        }));
        if pumped.is_err() {
            self.end_after_panic();
        }
    }

    fn pump(&mut self) -> Outcome {
        let mut buffer = vec![0; READ_BYTES];
        let (mut deadline, mut line) = (lock(&self.stream).deadline(), 1);
        let (mut pacer, remote, mut is_mid_line) = (ReadPacer::new(), self.runner.remote(), false);
        let mut next_look = lock(&self.stream).next_look().filter(|_| self.may_listen);
        let _followed = self.watch_followed_files();
        loop {
            self.outbox.iter().for_each(Outbox::wait_for_room);
            if let Some(notice) = self.writer.take_notice() {
                // If the state folder was deleted, the socket went with it.
                self.shared.listen();
                self.notice(notice);
            }
            let due = [deadline, next_look, self.writer.deadline()].into_iter().flatten().min();
            let step = self.runner.next(&mut buffer, due);
            let mut end_of_run = String::new();
            let bytes = match step {
                Step::Output(length) => &buffer[..length],
                Step::Quiet | Step::Began => &[],
                Step::Ran { code, .. } => {
                    // The next run starts on a line of its own.
                    end_of_run.extend(is_mid_line.then_some('\n'));
                    end_of_run.extend(self.is_rerun_on_change.then(|| exit_line(code)));
                    end_of_run.as_bytes()
                }
                Step::Notice(text) => {
                    self.notice(text);
                    continue;
                }
                Step::Refused(reason) => {
                    self.refusal = Some(reason);
                    break Outcome::new(Exit::Lost);
                }
                Step::Ended(outcome) => break outcome,
            };
            is_mid_line = bytes.last().map_or(is_mid_line, |byte| *byte != b'\n');
            tracing::trace!(task = %self.task.task_id, bytes = bytes.len(), "read");
            // The log comes first, so that the lines an event names can be read.
            self.writer.append(bytes, line);
            let is_time_to_look = bytes.is_empty() && next_look.is_some_and(|at| at <= Instant::now());
            let ports = is_time_to_look.then(|| remote.ports(self.port, &Listeners::now()));
            let tally;
            (deadline, next_look, line, tally) = self.step(|stream, now| {
                match (&step, &ports) {
                    (&Step::Ran { code, is_outdated }, _) if self.is_rerun_on_change => {
                        stream.end_run(bytes, code, is_outdated, now);
                    }
                    (&Step::Ran { code, .. }, _) => {
                        stream.feed(bytes, now);
                        stream.end_poll(code, now);
                    }
                    (Step::Began, _) if self.is_rerun_on_change => stream.begin_run(now),
                    (Step::Output(_), _) => stream.feed(bytes, now),
                    (_, Some(ports)) => stream.set_ports(ports, now),
                    (_, None) => stream.tick(now),
                }
                if stream.closed().is_some() {
                    remote.stop();
                    self.outbox.iter().for_each(Outbox::release);
                }
                (
                    stream.deadline(),
                    stream.next_look().filter(|_| self.may_listen),
                    stream.line_number(),
                    stream.tally(),
                )
            });
            self.writer.set_tally(tally);
            pacer.pace(bytes.len());
        }
    }

    fn watch_followed_files(&self) -> Option<FollowedFiles> {
        let (shared, id, outbox) = (Arc::clone(&self.shared), self.task.task_id, self.outbox.clone());
        FollowedFiles::watch(&self.followed, move |text| {
            shared.table().inbox.notice(id, &text, Some(Reason::BrokenWatch), Instant::now());
            shared.notify();
            if let Some(outbox) = &outbox {
                outbox.send(Update::Notice(text));
            }
        })
    }

    /// Lets `work` advance the stream, and passes on the events.
    fn step<T>(&self, work: impl FnOnce(&mut Stream, Instant) -> T) -> T {
        let mut stream = lock(&self.stream);
        let now = Instant::now();
        let result = work(&mut stream, now);
        match self.outbox {
            None => self.shared.post(self.task.task_id, &mut stream, now),
            Some(_) => self.send_events(&mut stream),
        }
        result
    }

    fn send_events(&self, stream: &mut Stream) {
        self.shared.table().update_tally(self.task.task_id, stream);
        while let Some(event) = stream.poll() {
            self.send(Update::Event(event));
        }
        // This reader has taken each event as it came, so what is found out about those changes nothing.
        while let Some(finding) = stream.poll_finding() {
            match finding {
                Finding::Stalled(silence) => self.send(Update::Notice(notes::stall(silence))),
                Finding::Notice(text) => self.send(Update::Notice(text)),
                _ => {}
            }
        }
    }

    fn notice(&self, text: String) {
        self.shared.table().inbox.notice(self.task.task_id, &text, None, Instant::now());
        self.send(Update::Notice(text));
    }

    fn send(&self, update: Update) {
        if let Some(outbox) = &self.outbox {
            outbox.send(update);
        }
    }

    fn end(&mut self, outcome: Outcome) {
        let stream = Arc::clone(&self.stream);
        let mut stream = lock(&stream);
        // The table's copy has any limits that were changed.
        let asked = self.shared.table().running_mut(self.task.task_id).and_then(|running| {
            self.task.clone_from(&running.task);
            running.stop_cause
        });
        let cause = match (stream.closed(), outcome.exit) {
            (Some(Close::MaxEvents), _) => Cause::MaxEvents,
            (Some(Close::Idle), _) => Cause::Idle,
            (Some(Close::Timeout), _) => Cause::Timeout,
            (Some(Close::Until), _) => Cause::Until,
            _ if self.refusal.is_some() => Cause::NoLongerAllowed,
            _ if outcome.stopped => asked.unwrap_or(Cause::Stopped),
            (None, Exit::Code(code)) => Cause::Exit(code),
            (None, Exit::Signal(signal)) => Cause::Signal(signal),
            (None, Exit::Lost) => Cause::GuardianKilled,
        };
        let was_watching = stream.is_at_rest() || self.is_rerun_on_change || self.port.is_some();
        stream.finish(cause.status() == Status::Failed, Instant::now());
        // The last line may have had no newline.
        let cause = if stream.closed() == Some(Close::Until) { Cause::Until } else { cause };
        if self.outbox.is_some() {
            self.send_events(&mut stream);
        }
        self.task.tally = stream.tally();
        self.task.notes = self.notes.of(cause, &outcome);
        self.task.notes.extend(self.refusal.take().map(|reason| one_line(&reason, 600)));
        self.task.end(cause, outcome.swept);
        self.writer.finish(&self.task);

        // The last events and the ending go in together, so that they are one wake.
        let mut table = self.shared.table();
        table.inbox.post(self.task.task_id, &mut stream, Instant::now());
        table.inbox.end(&self.task, Instant::now());
        table.retire(self.task.clone());
        if was_watching && cause.status() != Status::Cancelled && cause != Cause::Until {
            table.lost.push(self.task.task_id);
        }
        drop((table, stream));
        self.shared.notify();
        self.send(Update::Ended(self.task.clone()));
    }

    /// The stream may be what panicked, so it is not touched again.
    fn end_after_panic(self) {
        let Pump { shared, task, runner, mut writer, outbox, .. } = self;
        // This stops the command, and waits until its processes are gone.
        drop(runner);
        let Some(mut task) = shared.table().running_mut(task.task_id).map(|running| running.task.clone()) else {
            return;
        };
        task.end(Cause::InternalError, 0);
        task.notes = vec!["The command was stopped. Its output so far is in the log.".into()];
        // If the log is what panicked, the agent must still hear of the ending.
        let _ = catch_unwind(AssertUnwindSafe(|| writer.finish(&task)));
        let mut table = shared.table();
        table.retire(task.clone());
        table.inbox.end(&task, Instant::now());
        drop(table);
        shared.notify();
        if let Some(outbox) = outbox {
            outbox.send(Update::Ended(task));
        }
    }
}
