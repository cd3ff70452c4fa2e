//! One monitor's undelivered events, in bounded memory.

use super::frame::{Frame, Notification};
use super::wake::WakeClock;
use crate::{Status, Task};
use std::time::Instant;
use tailcue_stream::{Body, Digest, Event, MAX_DIGEST_CHARS, Row, Urgency};

/// A backlog past either size is digested again.
const BACKLOG_BYTES: usize = 32 << 10;
const BACKLOG_EVENTS: usize = 400;

pub(super) struct Queue {
    pub(super) task: Task,
    pub(super) agent: String,
    pub(super) clock: WakeClock,
    events: Vec<Event>,
    /// The number of the oldest pending event. Merged events carry that of their newest.
    first_seq: u64,
    notices: Vec<String>,
    /// Lines that were in an event, and were left out when it was digested again.
    dropped: u64,
}

/// A queue's content as text.
pub(super) struct Rendered {
    pub(super) text: String,
    pub(super) chars: usize,
    /// The numbers of the lines in it.
    pub(super) lines: Vec<u64>,
}

impl Queue {
    pub(super) fn new(task: Task, agent: String, now: Instant) -> Self {
        Queue {
            task,
            agent,
            clock: WakeClock::new(now),
            events: Vec::new(),
            first_seq: 1,
            notices: Vec::new(),
            dropped: 0,
        }
    }

    pub(super) fn push(&mut self, event: Event, now: Instant) {
        self.clock.event(event.urgency, now);
        self.task.tally.events = event.seq;
        let is_routine = |event: &Event| event.urgency == Urgency::Routine && matches!(event.body, Body::Digest(_));
        let continues = is_routine(&event) && self.events.last().is_some_and(is_routine);
        self.events.push(event);
        if self.events.len() > BACKLOG_EVENTS
            || self.events.iter().map(|e| e.text().len()).sum::<usize>() > BACKLOG_BYTES
        {
            self.merge_from(0);
        } else if continues {
            self.merge_from(self.events.len() - 2);
        }
    }

    pub(super) fn notice(&mut self, text: &str) {
        if self.notices.is_empty() {
            self.notices.push(format!("[tailcue: {text}]"));
        }
    }

    pub(super) fn is_pending(&self) -> bool {
        !self.events.is_empty() || !self.notices.is_empty() || self.task.ending.is_some()
    }

    pub(super) fn due(&self) -> Option<Instant> {
        self.clock.due().filter(|_| self.task.status() != Status::Cancelled)
    }

    /// Lower goes first: new failures, failed endings, known failures, other endings, the rest.
    pub(super) fn rank(&self) -> u8 {
        let failure = |event: &Event| event.rows().iter().any(Row::looks_like_failure);
        let alarming = |event: &Event| event.urgency >= Urgency::Alarming && failure(event);
        match self.task.status() {
            _ if self.events.iter().any(alarming) => 0,
            Status::Failed => 1,
            _ if self.events.iter().any(failure) => 2,
            Status::Completed | Status::Cancelled => 3,
            Status::Running => 4,
        }
    }

    /// Everything, with the ending in an element of its own.
    pub(super) fn render_whole(&self, frame: Frame) -> Rendered {
        self.render(&self.events, frame, false)
    }

    /// One element, digested again until it is within `max_chars` or can shrink no further.
    pub(super) fn render_within(&self, frame: Frame, max_chars: usize) -> Rendered {
        let mut rendered = self.render(&self.events, frame, true);
        let mut budget = max_chars.saturating_sub(self.render(&[], frame, true).chars);
        while rendered.chars > max_chars {
            rendered = self.render(&merged(&self.events, budget), frame, true);
            if budget == 0 {
                break;
            }
            // Escaping can make text several times longer, so shrink by ratio and not by difference.
            budget = (budget * max_chars / rendered.chars).min(budget * 19 / 20);
        }
        rendered
    }

    /// Empties the queue, whose content went out as `rendered`.
    pub(super) fn delivered(&mut self, rendered: &Rendered, now: Instant) {
        self.dropped += row_count(&self.events) - rendered.lines.len() as u64;
        self.first_seq = self.task.tally.events + 1;
        self.events.clear();
        self.notices.clear();
        self.clock.delivered(now);
    }

    fn merge_from(&mut self, start: usize) {
        let old = self.events.split_off(start);
        let new = merged(&old, MAX_DIGEST_CHARS);
        self.dropped += row_count(&old) - row_count(&new);
        self.events.extend(new);
    }

    /// `events` are the pending ones, or a digest of them.
    fn render(&self, events: &[Event], frame: Frame, single: bool) -> Rendered {
        let texts = events.iter().map(Event::text).chain(self.notices.iter().map(String::as_str));
        let output = texts.collect::<Vec<_>>().join("\n");
        let mut task = self.task.clone();
        task.tally.omitted += self.dropped + row_count(&self.events) - row_count(events);
        let running = |output| match self.events.last() {
            Some(last) => Notification::events(&task, self.first_seq, last.seq, output),
            None => Notification::notice(&task, output),
        };
        let elements = match task.ending {
            None => vec![running(output)],
            Some(ending) if single || output.is_empty() => vec![Notification::ending(&task, ending.cause, &output)],
            Some(ending) => vec![running(output), Notification::ending(&task, ending.cause, "")],
        };
        let text = elements.iter().map(|element| element.render(frame)).collect::<Vec<_>>().join("\n");
        let lines = events.iter().flat_map(Event::rows).map(Row::line).collect();
        Rendered { chars: text.chars().count(), text, lines }
    }
}

fn row_count(events: &[Event]) -> u64 {
    events.iter().map(|event| event.rows().len() as u64).sum()
}

/// `events` in about `max_chars`: one digest, and another for any lines that the filters hid.
fn merged(events: &[Event], max_chars: usize) -> Vec<Event> {
    let is_hidden = |event: &&Event| matches!(&event.body, Body::Digest(digest) if digest.shows_hidden_lines());
    let (hidden, passed): (Vec<&Event>, Vec<&Event>) = events.iter().partition(is_hidden);
    let share = if hidden.is_empty() || passed.is_empty() { max_chars } else { max_chars / 2 };
    let merge = |group: Vec<&Event>| {
        let (seq, urgency) = (events.last()?.seq, group.iter().map(|event| event.urgency).max()?);
        Some(Event { seq, urgency, body: Body::Digest(Digest::of_events(group, share)?) })
    };
    [passed, hidden].into_iter().filter_map(merge).collect()
}
