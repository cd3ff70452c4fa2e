//! A caller of [`Session::watch`](crate::Session::watch), who takes a monitor's events one by one.

use crate::batch::Batch;
use crate::{Log, Task, notes};
use std::collections::VecDeque;
use std::sync::mpsc::{self, SyncSender, TrySendError};
use tailcue_stream::{Finding, State};

/// A watcher may lag by this many updates before the command is made to wait.
const MAX_UNREAD: usize = 64;

/// What a monitor tells a reader that takes its events one by one.
#[derive(Clone, Debug)]
#[allow(clippy::large_enum_variant, reason = "few updates wait at once, and a box would burden each reader")]
pub enum Update {
    /// A line or a digest.
    Event(Event),
    /// A word from tailcue itself, such as that the log was lost.
    Notice(String),
    /// The last update.
    Ended(Task),
}

/// One line of output, or a digest of the lines that came too fast. Secrets are masked.
#[derive(Clone, Debug)]
pub struct Event {
    /// Counts a monitor's events from 1.
    pub seq: u64,
    /// The monitor's state after it.
    pub state: Option<State>,
    pub(crate) source: tailcue_stream::Event,
}

impl Event {
    /// The line, or the digest's text.
    pub fn text(&self) -> &str {
        self.source.text()
    }

    /// The number and the text of each line that it shows.
    pub fn lines(&self) -> impl Iterator<Item = (u64, &str)> {
        self.source.rows().iter().map(|row| (row.line(), row.text()))
    }

    /// Why it is worth a wake, in words, if it is.
    pub fn reason(&self) -> Option<String> {
        self.source.reason.map(|reason| reason.to_string())
    }
}

/// The pump's end of the channel. Sending never blocks until the monitor has ended, so a stop is never held up.
pub(crate) struct Watcher {
    channel: SyncSender<Update>,
    /// What the channel had no room for.
    unsent: VecDeque<Update>,
    log: Log,
}

/// How a watcher keeps up.
#[derive(PartialEq, Eq)]
pub(crate) enum Lag {
    None,
    Behind,
    /// It has dropped its receiver.
    Gone,
}

impl Watcher {
    pub(crate) fn new(log: Log) -> (Self, mpsc::Receiver<Update>) {
        let (channel, receiver) = mpsc::sync_channel(MAX_UNREAD);
        (Watcher { channel, unsent: VecDeque::new(), log }, receiver)
    }

    pub(crate) fn add(&mut self, batch: Batch) {
        for source in batch.events {
            self.unsent.push_back(Update::Event(Event { seq: source.seq, state: source.state, source }));
        }
        for finding in batch.findings {
            match finding {
                Finding::Stalled(silence) => self.unsent.push_back(Update::Notice(notes::stall(silence))),
                Finding::Notice(text) => self.unsent.push_back(Update::Notice(text)),
                // These are about events that a watcher has had already.
                Finding::News(..) | Finding::Run { .. } | Finding::Erased(_) => {}
            }
        }
        self.unsent.extend(batch.warnings.into_iter().map(Update::Notice));
    }

    /// Sends as much as there is room for.
    pub(crate) fn send(&mut self) -> Lag {
        while let Some(update) = self.unsent.pop_front() {
            let lines = line_numbers(&update);
            match self.channel.try_send(update) {
                Ok(()) => self.log.mark_given(&lines),
                Err(TrySendError::Full(update)) => {
                    self.unsent.push_front(update);
                    return Lag::Behind;
                }
                Err(TrySendError::Disconnected(_)) => return Lag::Gone,
            }
        }
        Lag::None
    }

    /// Sends the rest and the ending, however long the watcher takes.
    pub(crate) fn finish(self, task: Task) {
        for update in self.unsent.into_iter().chain([Update::Ended(task)]) {
            self.log.mark_given(&line_numbers(&update));
            if self.channel.send(update).is_err() {
                return;
            }
        }
    }
}

fn line_numbers(update: &Update) -> Vec<u64> {
    match update {
        Update::Event(event) => event.lines().map(|(number, _)| number).collect(),
        Update::Notice(_) | Update::Ended(_) => Vec::new(),
    }
}
