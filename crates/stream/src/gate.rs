//! The throttle: which lines are events of their own, and which go into a digest.

use crate::digest::{DigestBuilder, shorten};
use crate::features::is_filler;
use crate::silence::Silence;
use crate::triage::Triage;
use crate::{
    Block, Body, Bucket, Erased, Event, Finding, LineMasker, MAX_LINE_CHARS, Options, Reason, Row, State, Tally,
};
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;
use std::time::{Duration, Instant};

const BURST: u32 = 5;
const INTERVAL: Duration = Duration::from_secs(1);

/// What becomes of lines over the rate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Overflow {
    /// The next event is a digest of them.
    #[default]
    Digest,
    /// They are only counted.
    Drop,
}

pub(crate) struct Gate {
    events: VecDeque<Event>,
    /// How many of the last events are kept back until a verdict is confirmed, so that they can carry its state.
    withheld: usize,
    pub(crate) tally: Tally,
    pub(crate) triage: Triage,
    /// What a silence means: a prompt, a stall, or the wait for a reply.
    pub(crate) silence: Silence,
    overflow: Overflow,
    only_at_end: bool,
    max_events: u64,
    bucket: Bucket,
    builder: DigestBuilder,
    /// How many lines have come in, less those that were erased.
    index: u64,
}

impl Gate {
    pub(crate) fn new(options: &Options, now: Instant) -> Self {
        Gate {
            events: VecDeque::new(),
            withheld: 0,
            tally: Tally::default(),
            triage: Triage::new(options, now),
            silence: Silence::new(options.interactive),
            overflow: options.overflow_in_force(),
            only_at_end: options.only_at_end,
            max_events: options.max_events.unwrap_or(u64::MAX),
            bucket: Bucket::new(BURST, INTERVAL, now),
            builder: DigestBuilder::new(LineMasker::new(options.masker.clone()), now),
            index: 0,
        }
    }

    pub(crate) fn update(&mut self, options: &Options) {
        self.overflow = options.overflow_in_force();
        self.only_at_end = options.only_at_end;
        self.max_events = options.max_events.unwrap_or(u64::MAX);
        self.triage.history.is_filtered = options.picks_lines();
    }

    /// How many more events `max_events` allows.
    pub(crate) fn events_left(&self) -> u64 {
        self.max_events.saturating_sub(self.tally.events)
    }

    /// Takes in lines that passed the filters, with a `reason` for a wake if the filters found one.
    pub(crate) fn admit(&mut self, mut block: Block<'_>, reason: Option<Reason>, now: Instant) {
        let Some((first_line, _)) = block.lines().next() else { return };
        self.flush_if_due(now);
        self.note_arrival(first_line, block.filled(), now);
        if self.silence.is_answered_in(block) {
            self.triage.hold(Reason::Reply, first_line, now);
        }
        if let Some(reason) = reason {
            self.triage.hold(reason, first_line, now);
        }
        while !self.only_at_end && self.events_left() > 0 && !self.builder.is_open() && self.bucket.holds_at(1) <= now {
            let Some((number, text)) = block.take_line() else { return };
            self.emit_line(number, text, reason, now);
        }
        if self.overflow == Overflow::Digest && self.events_left() > 0 {
            self.builder.add(block, self.index, &mut self.triage, now);
        } else {
            self.tally.omitted += block.filled();
        }
        self.index += block.filled();
    }

    /// Emits a line whatever the throttle says, after the pending digest if `max_events` has room for both.
    pub(crate) fn force_line(&mut self, number: u64, text: &str, reason: Reason, now: Instant) {
        if self.events_left() > 1 {
            self.flush(now);
        } else if let Some(digest) = self.builder.take(&mut self.triage, now) {
            self.tally.omitted += digest.omitted() + digest.rows().len() as u64;
        }
        self.note_arrival(number, 1, now);
        // Whether a match for `ready` is good news depends on what follows it.
        if reason != Reason::Ready {
            self.triage.hold(reason, number, now);
        }
        self.emit_line(number, text, Some(reason), now);
    }

    /// Removes a line from the pending digest, or else reports it as erased. `text` is masked.
    pub(crate) fn erase(&mut self, line: u64, text: &str) {
        let erased = Erased { line, text: shorten(text, MAX_LINE_CHARS), before: self.index };
        if self.builder.erase(&erased) {
            self.tally.blank += 1;
            self.index -= 1;
        } else if !self.builder.is_flooded() {
            let before = self.builder.first_index().unwrap_or(self.index);
            self.triage.findings.push_back(Finding::Erased(Erased { before, ..erased }));
        }
    }

    pub(crate) fn has_pending_digest(&self) -> bool {
        self.builder.is_open()
    }

    pub(crate) fn is_flooded(&self) -> bool {
        self.builder.is_flooded()
    }

    /// When [`Gate::tick`] next has work to do.
    pub(crate) fn deadline(&self) -> Option<Instant> {
        self.digest_due().into_iter().chain(self.triage_due()).min()
    }

    pub(crate) fn tick(&mut self, now: Instant) {
        if self.triage_due().is_some_and(|due| due <= now) {
            self.builder.study_tail(&mut self.triage, now);
            self.triage.tick(now);
        }
        self.flush_if_due(now);
    }

    /// Makes the withheld events available, unless a verdict among them is about to be judged.
    pub(crate) fn offer(&mut self, now: Instant) {
        if !self.triage.is_confirming(now) {
            self.offer_now();
        }
    }

    /// Makes the withheld events available. The last verdict and those after it get the current state.
    pub(crate) fn offer_now(&mut self) {
        let first = self.events.len() - std::mem::take(&mut self.withheld);
        let is_verdict = |at: &usize| self.events[*at].rows().iter().any(|row| row.is_verdict);
        let Some(verdict) = (first..self.events.len()).rfind(is_verdict) else { return };
        let state = self.state();
        for event in self.events.range_mut(verdict..) {
            event.state = state;
        }
        let event = &mut self.events[verdict];
        let is_true = |reason: &Reason| !reason.is_good_news() || state.is_some_and(State::is_good);
        event.reason = event.reason.max(self.triage.verdict_news.take().filter(is_true));
        event.urgency = event.reason.map(Reason::urgency).unwrap_or_default();
    }

    pub(crate) fn has_news(&self) -> bool {
        self.events.len() > self.withheld || !self.triage.findings.is_empty()
    }

    pub(crate) fn poll(&mut self) -> Option<Event> {
        if self.events.len() > self.withheld { self.events.pop_front() } else { None }
    }

    /// A finding waits for the events that it is about.
    pub(crate) fn poll_finding(&mut self) -> Option<Finding> {
        if self.withheld == 0 { self.triage.findings.pop_front() } else { None }
    }

    /// A run has exited. Its lines go out at once, with the verdict.
    pub(crate) fn end_run(&mut self, code: i32, is_outdated: bool, last_line: u64, now: Instant) {
        if self.only_at_end || self.events_left() == 0 {
            self.builder.study_tail(&mut self.triage, now);
        } else {
            self.flush(now);
        }
        self.silence.state = None;
        self.triage.end_run(code, is_outdated, last_line, now);
        self.offer_now();
    }

    /// No more output will come.
    pub(crate) fn finish(&mut self, failed: bool, now: Instant) {
        self.builder.study_tail(&mut self.triage, now);
        if failed {
            self.triage.doubt();
        }
        self.triage.finish(now);
    }

    /// Emits the pending digest ahead of its token, unless the bucket is in debt already.
    pub(crate) fn flush_for_delivery(&mut self, now: Instant) {
        if !self.only_at_end && (!self.builder.is_open() || self.bucket.holds_at(0) <= now) {
            self.flush(now);
            self.triage.release();
        }
    }

    /// Emits the pending digest now, with or without a token.
    pub(crate) fn flush(&mut self, now: Instant) {
        if let Some(digest) = self.builder.take(&mut self.triage, now) {
            self.tally.omitted += digest.omitted();
            self.emit(Body::Digest(digest), now);
        }
    }

    /// Emits an event whatever the throttle says. The caller has checked `events_left`.
    pub(crate) fn emit(&mut self, body: Body, now: Instant) {
        self.bucket.spend(now);
        self.tally.events += 1;
        let (shown, reason) = match &body {
            Body::Line(row) => (1, row.reason),
            Body::Digest(digest) => (digest.rows().len(), digest.reason()),
        };
        self.tally.shown += shown as u64;
        let urgency = reason.map(Reason::urgency).unwrap_or_default();
        self.events.push_back(Event { seq: self.tally.events, urgency, reason, state: self.state(), body });
        self.withheld += 1;
    }

    pub(crate) fn state(&self) -> Option<State> {
        self.silence.state.or(self.triage.state())
    }

    /// Notes that lines have come, before any of them is studied. In a flood most never are.
    fn note_arrival(&mut self, first_line: u64, lines: u64, now: Instant) {
        let is_first = self.triage.history.pace.burst == 0;
        self.triage.history.pace.note(first_line, lines, now);
        if self.silence.state.take() == Some(State::Stalled) {
            self.triage.hold(Reason::Resumed, first_line, now);
        }
        if is_first {
            self.triage.hold(Reason::FirstOutput, first_line, now);
        }
    }

    fn emit_line(&mut self, number: u64, text: &str, reason: Option<Reason>, now: Instant) {
        if is_filler(text) && reason.is_none() {
            self.tally.blank += 1;
            return;
        }
        let mut row = Row::new(number, self.index, text, &mut self.builder.masker);
        row.reason = reason;
        self.index += 1;
        self.triage.observe(&mut row, now);
        row.news |= matches!(reason, Some(Reason::Ready | Reason::Picked));
        row.reason = row.reason.max(reason.filter(|reason| !reason.is_good_news()));
        self.emit(Body::Line(row), now);
    }

    fn flush_if_due(&mut self, now: Instant) {
        if self.digest_due().is_some_and(|due| due <= now) {
            self.flush(now);
        }
    }

    /// When the pending digest gets its token.
    fn digest_due(&self) -> Option<Instant> {
        (self.builder.is_open() && !self.only_at_end).then(|| self.bucket.holds_at(1))
    }

    /// News waits until its lines can join a delivery.
    fn triage_due(&self) -> Option<Instant> {
        self.triage.deadline().map(|due| if self.builder.is_open() { due.max(self.bucket.holds_at(0)) } else { due })
    }
}
