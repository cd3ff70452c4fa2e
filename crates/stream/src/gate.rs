//! The throttle: which lines are events of their own, and which go into a digest.

use crate::digest::DigestBuilder;
use crate::pause::Pause;
use crate::triage::Triage;
use crate::{Block, Body, Bucket, Event, Finding, Options, Reason, Row, State, Tally};
use std::collections::VecDeque;
use std::time::{Duration, Instant};

const BURST: u32 = 5;
const INTERVAL: Duration = Duration::from_secs(1);

/// What becomes of lines over the rate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Overflow {
    /// The next event is a digest of them.
    #[default]
    Digest,
    /// They are only counted.
    Drop,
}

pub(crate) struct Gate {
    events: VecDeque<Event>,
    /// How many of the last events wait for a verdict to be believed, since they should carry its state.
    withheld: usize,
    pub(crate) tally: Tally,
    pub(crate) triage: Triage,
    pub(crate) pause: Pause,
    overflow: Overflow,
    only_at_end: bool,
    max_events: u64,
    bucket: Bucket,
    builder: DigestBuilder,
    /// How many lines have come in, less those that were erased.
    index: u64,
    /// The numbers and indexes of the latest lines that were yielded, to take `index` back after an erasure.
    yielded: VecDeque<(u64, u64)>,
}

/// No screen is taller than this.
const ERASABLE_LINES: usize = 256;

impl Gate {
    pub(crate) fn new(options: &Options, now: Instant) -> Self {
        Gate {
            events: VecDeque::new(),
            withheld: 0,
            tally: Tally::default(),
            triage: Triage::new(options, now),
            pause: Pause::new(options.interactive),
            overflow: if options.only_at_end { Overflow::Digest } else { options.overflow },
            only_at_end: options.only_at_end,
            max_events: options.max_events.unwrap_or(u64::MAX),
            bucket: Bucket::new(BURST, INTERVAL, now),
            builder: DigestBuilder::new(now),
            index: 0,
            yielded: VecDeque::new(),
        }
    }

    pub(crate) fn update(&mut self, options: &Options) {
        self.overflow = if options.only_at_end { Overflow::Digest } else { options.overflow };
        (self.only_at_end, self.max_events) = (options.only_at_end, options.max_events.unwrap_or(u64::MAX));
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
        self.arrive(first_line, block.filled(), now);
        if self.pause.is_answered_in(block) {
            self.triage.hold(Reason::Reply, first_line, now);
        }
        reason.inspect(|reason| self.triage.hold(*reason, first_line, now));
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
        self.arrive(number, 1, now);
        // Whether a match for `ready` is good news depends on what follows it.
        if reason != Reason::Ready {
            self.triage.hold(reason, number, now);
        }
        self.emit_line(number, text, Some(reason), now);
    }

    /// Takes back the lines from this one on, as far as they have not been yielded. They count as filtered.
    pub(crate) fn erase(&mut self, from_line: u64) {
        self.triage.findings.push_back(Finding::Erased(from_line..=self.triage.last_line));
        let erased = self.builder.erase(from_line);
        self.tally.filtered += erased;
        self.index -= erased;
        let is_erased = |event: &mut Event| matches!(&event.body, Body::Line(row) if row.line >= from_line);
        while !self.builder.is_open() && self.events.pop_back_if(is_erased).is_some() {
            self.bucket.refund();
            self.withheld = self.withheld.saturating_sub(1);
            self.tally.events -= 1;
            self.tally.shown -= 1;
            self.tally.filtered += 1;
        }
        while let Some((_, index)) = self.yielded.pop_back_if(|(line, _)| *line >= from_line) {
            self.index = index;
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

    /// Lets the events go, unless a verdict among them is about to be judged.
    pub(crate) fn offer(&mut self, now: Instant) {
        if !self.triage.is_confirming(now) {
            self.offer_now();
        }
    }

    /// Lets the events go. From the last verdict on, they get the state that was made of it.
    pub(crate) fn offer_now(&mut self) {
        let first = self.events.len() - std::mem::take(&mut self.withheld);
        let is_verdict = |at: &usize| self.events[*at].rows().iter().any(|row| row.is_verdict);
        let Some(verdict) = (first..self.events.len()).rfind(is_verdict) else { return };
        let state = self.state();
        for event in self.events.range_mut(verdict..) {
            event.state = state;
        }
        let event = &mut self.events[verdict];
        event.reason = event.reason.max(self.triage.good_news.take().filter(|_| state.is_some_and(State::is_good)));
        event.urgency = event.reason.map(Reason::urgency).unwrap_or_default();
    }

    pub(crate) fn poll(&mut self) -> Option<Event> {
        if self.events.len() > self.withheld { self.events.pop_front() } else { None }
    }

    /// A finding waits for the events that it is about.
    pub(crate) fn poll_finding(&mut self) -> Option<Finding> {
        if self.withheld == 0 { self.triage.findings.pop_front() } else { None }
    }

    /// No more output will come.
    pub(crate) fn finish(&mut self, failed: bool, now: Instant) {
        self.builder.study_tail(&mut self.triage, now);
        if failed {
            self.triage.doubt();
        }
        self.triage.finish(now);
    }

    /// Lets the pending digest borrow the next token, if that has not been borrowed already.
    pub(crate) fn hurry(&mut self, now: Instant) {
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
        let (shown, reason, rows) = match &body {
            Body::Line(row) => (1, row.reason, std::slice::from_ref(row)),
            Body::Digest(digest) if digest.shows_hidden_lines() => (digest.rows().len(), digest.reason(), &[][..]),
            Body::Digest(digest) => (digest.rows().len(), digest.reason(), &digest.candidates[..]),
        };
        self.tally.shown += shown as u64;
        self.yielded.extend(rows[rows.len().saturating_sub(ERASABLE_LINES)..].iter().map(|row| (row.line, row.index)));
        self.yielded.drain(..self.yielded.len().saturating_sub(ERASABLE_LINES));
        let urgency = reason.map(Reason::urgency).unwrap_or_default();
        self.events.push_back(Event { seq: self.tally.events, urgency, reason, state: self.state(), body });
        self.withheld += 1;
    }

    pub(crate) fn state(&self) -> Option<State> {
        self.pause.state.or(self.triage.state())
    }

    /// Notes that lines have come, before any of them is studied. In a flood most never are.
    fn arrive(&mut self, first_line: u64, lines: u64, now: Instant) {
        let is_first = self.triage.history.pace.burst == 0;
        self.triage.history.pace.note(first_line, lines, now);
        if self.pause.state.take() == Some(State::Stalled) {
            self.triage.hold(Reason::Resumed, first_line, now);
        }
        if is_first {
            self.triage.hold(Reason::FirstOutput, first_line, now);
        }
    }

    fn emit_line(&mut self, number: u64, text: &str, reason: Option<Reason>, now: Instant) {
        let mut row = Row::new(number, self.index, text);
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
