//! A monitor's thread: from the command's output to the log, the stream and the reader.

use crate::followed::FollowedFiles;
use crate::notes::{self, EndingNotes};
use crate::read_pacer::ReadPacer;
use crate::shared::{Shared, lock};
use crate::store::TaskWriter;
use crate::task::now_ms;
use crate::{Cause, Ending, Status, Task};
use std::path::PathBuf;
use std::sync::mpsc::SyncSender;
use std::sync::{Arc, Mutex};
use std::time::Instant;
use tailcue_process::{Activity, Child, Exit, Outcome, Stopper};
use tailcue_stream::{Close, Event, Finding, Masker, Reason, Row, Stream};

const READ_BYTES: usize = 128 << 10;

/// What a monitor tells a reader that takes its events one by one.
#[derive(Clone, Debug)]
pub enum Update {
    /// A line or a digest.
    Event(Event),
    /// A word from tailcue itself, such as that the log was lost.
    Notice(String),
    /// The last update.
    Ended(Task),
}

pub(crate) struct Pump {
    pub(crate) shared: Arc<Shared>,
    pub(crate) task: Task,
    pub(crate) child: Child,
    pub(crate) stopper: Stopper,
    pub(crate) stream: Arc<Mutex<Stream>>,
    pub(crate) masker: Arc<Masker>,
    pub(crate) notes: EndingNotes,
    /// The files that the command keeps open, and so loses if they are replaced.
    pub(crate) followed: Vec<PathBuf>,
    pub(crate) writer: TaskWriter,
    /// Where updates go, if not to the inbox.
    pub(crate) reader: Option<SyncSender<Update>>,
}

impl Pump {
    pub(crate) fn run(mut self) {
        let mut buffer = vec![0; READ_BYTES];
        let (mut deadline, mut line) = (lock(&self.stream).deadline(), 1);
        let mut pacer = ReadPacer::new();
        let followed = self.watch_followed_files();
        let outcome = loop {
            if let Some(notice) = self.writer.take_notice() {
                // If the state folder was deleted, the socket went with it.
                self.shared.listen();
                self.notice(notice);
            }
            let due = deadline.into_iter().chain(self.writer.deadline()).min();
            let timeout = due.map(|at| at.saturating_duration_since(Instant::now()));
            let bytes = match self.child.next(&mut buffer, timeout) {
                Activity::Output(length) => &buffer[..length],
                Activity::Quiet => &[],
                Activity::Ended(outcome) => break outcome,
            };
            // The log comes first, so that the lines an event names can be read.
            self.writer.append(bytes, line);
            (deadline, line) = self.step(|stream, now| {
                match bytes {
                    [] => stream.tick(now),
                    _ => stream.feed(bytes, now),
                }
                if stream.closed().is_some() {
                    self.stopper.stop();
                }
                (stream.deadline(), stream.line_number())
            });
            pacer.pace(bytes.len());
        };
        drop(followed);
        self.end(outcome);
    }

    fn watch_followed_files(&self) -> Option<FollowedFiles> {
        let (shared, id, reader) = (Arc::clone(&self.shared), self.task.task_id, self.reader.clone());
        FollowedFiles::watch(&self.followed, move |text| {
            shared.table().inbox.notice(id, &text, Some(Reason::BrokenWatch), Instant::now());
            shared.notify();
            if let Some(reader) = &reader {
                let _ = reader.send(Update::Notice(text));
            }
        })
    }

    /// Lets `work` advance the stream, and passes on the events.
    fn step<T>(&self, work: impl FnOnce(&mut Stream, Instant) -> T) -> T {
        let mut stream = lock(&self.stream);
        let now = Instant::now();
        let result = work(&mut stream, now);
        match self.reader {
            None => self.shared.post(self.task.task_id, &mut stream, now),
            Some(_) => self.send_events(&mut stream),
        }
        result
    }

    fn send_events(&self, stream: &mut Stream) {
        self.shared.table().update_tally(self.task.task_id, stream);
        while let Some(mut event) = stream.poll() {
            event.mask(&self.masker);
            let lines: Vec<u64> = event.rows().iter().map(Row::line).collect();
            self.send(Update::Event(event));
            self.shared.store.mark_given(self.task.task_id, &lines);
        }
        // This reader has taken each event as it came, so what is found out about those changes nothing.
        while let Some(finding) = stream.poll_finding() {
            if let Finding::Stalled(silence) = finding {
                self.send(Update::Notice(notes::stall(silence)));
            }
        }
    }

    fn notice(&self, text: String) {
        self.shared.table().inbox.notice(self.task.task_id, &text, None, Instant::now());
        self.send(Update::Notice(text));
    }

    /// A reader that has gone has no more use for the command.
    fn send(&self, update: Update) {
        if self.reader.as_ref().is_some_and(|reader| reader.send(update).is_err()) {
            self.stopper.stop();
        }
    }

    fn end(mut self, outcome: Outcome) {
        let asked = self.shared.table().running_mut(self.task.task_id).and_then(|running| running.stop_cause);
        let stream = Arc::clone(&self.stream);
        let mut stream = lock(&stream);
        let cause = match (stream.closed(), outcome.exit) {
            (Some(Close::MaxEvents), _) => Cause::MaxEvents,
            (Some(Close::Idle), _) => Cause::Idle,
            (Some(Close::Until), _) => Cause::Until,
            _ if outcome.stopped => asked.unwrap_or(Cause::Stopped),
            (None, Exit::Code(code)) => Cause::Exit(code),
            (None, Exit::Signal(signal)) => Cause::Signal(signal),
            (None, Exit::Lost) => Cause::GuardianKilled,
        };
        stream.finish(cause.status() == Status::Failed, Instant::now());
        // The last line may have had no newline.
        let cause = if stream.closed() == Some(Close::Until) { Cause::Until } else { cause };
        if self.reader.is_some() {
            self.send_events(&mut stream);
        }
        self.task.tally = stream.tally();
        self.task.notes = self.notes.of(cause, &outcome);
        self.task.ending = Some(Ending { cause, swept: outcome.swept, at_ms: now_ms() });
        self.writer.finish(&self.task);

        // The last events and the ending go in together, so that they are one wake.
        let mut table = self.shared.table();
        table.inbox.post(self.task.task_id, &mut stream, Instant::now());
        table.inbox.end(&self.task, Instant::now());
        table.retire(self.task.clone());
        drop((table, stream));
        self.shared.notify();
        self.send(Update::Ended(self.task.clone()));
    }
}
