//! The throttle: which lines are events of their own, and what becomes of the rest.

use crate::digest::Collector;
use crate::history::{Arrival, History};
use crate::{Block, Body, Bucket, Event, Row, Tally, Urgency};
use std::collections::VecDeque;
use std::time::{Duration, Instant};

const BURST: u32 = 5;
const INTERVAL: Duration = Duration::from_secs(1);
/// Lines this far apart are in different bursts.
const BURST_GAP: Duration = Duration::from_millis(500);
/// Output that stays over the rate for this long is a stream, not a burst.
const STEADY_AFTER: Duration = Duration::from_millis(200);
/// A stream that does so for this long is a busy one.
/// It is calm again after as long within the rate.
const BUSY_AFTER: Duration = Duration::from_secs(2);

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
    pub(crate) events: VecDeque<Event>,
    pub(crate) tally: Tally,
    overflow: Overflow,
    max_events: u64,
    /// Every line here was asked for by a `match` pattern.
    wanted: bool,
    bucket: Bucket,
    history: History,
    collector: Collector,
    /// How many lines have come in.
    index: u64,
    last_line_at: Instant,
    /// When the current spell over the rate began, and when it was last seen.
    overflowing: Option<(Instant, Instant)>,
}

impl Gate {
    pub(crate) fn new(overflow: Overflow, max_events: Option<u64>, wanted: bool, now: Instant) -> Self {
        Gate {
            events: VecDeque::new(),
            tally: Tally::default(),
            overflow,
            max_events: max_events.unwrap_or(u64::MAX),
            wanted,
            bucket: Bucket::new(BURST, INTERVAL, now),
            history: History::default(),
            collector: Collector::new(now),
            index: 0,
            last_line_at: now,
            overflowing: None,
        }
    }

    /// How many more events `max_events` allows.
    pub(crate) fn events_left(&self) -> u64 {
        self.max_events.saturating_sub(self.tally.events)
    }

    /// Takes in lines that passed the filters, none of them less urgent than `floor`.
    pub(crate) fn admit(&mut self, mut block: Block<'_>, floor: Urgency, now: Instant) {
        if block.filled() == 0 {
            return;
        }
        self.tick(now);
        if now - std::mem::replace(&mut self.last_line_at, now) >= BURST_GAP {
            self.history.end_burst();
        }
        while self.events_left() > 0 && self.collector.pending().is_none() && self.bucket.holds_at(1) <= now {
            let Some((number, text)) = block.take_line() else { return };
            self.emit_line(number, text, floor, now);
        }
        if block.filled() == 0 {
            return;
        }
        let since = self.overflowing.filter(|(_, last)| now - *last < BUSY_AFTER).map_or(now, |spell| spell.0);
        self.overflowing = Some((since, now));
        if self.overflow == Overflow::Digest && self.events_left() > 0 {
            let arrival = self.arrival(now);
            self.collector.add(block, self.index, &mut self.history, arrival);
            self.collector.raise_to(floor);
        } else {
            self.tally.omitted += block.filled();
        }
        self.index += block.filled();
    }

    /// Emits a line whatever the throttle says, after the pending digest if `max_events` has room for both.
    pub(crate) fn force_line(&mut self, number: u64, text: &str, now: Instant) {
        let arrival = self.arrival(now);
        if self.events_left() > 1 {
            self.flush(now);
        } else if let Some((digest, _)) = self.collector.take(&mut self.history, arrival) {
            self.tally.omitted += digest.omitted() + digest.rows().len() as u64;
        }
        self.emit_line(number, text, Urgency::Immediate, now);
    }

    /// The urgency of the pending digest, and when it could borrow a token.
    pub(crate) fn pending(&self) -> Option<(Urgency, Instant)> {
        self.collector.pending().map(|urgency| (urgency, self.bucket.holds_at(0)))
    }

    /// When the pending digest gets its token.
    pub(crate) fn deadline(&self) -> Option<Instant> {
        self.collector.pending().map(|_| self.bucket.holds_at(1))
    }

    pub(crate) fn tick(&mut self, now: Instant) {
        if self.deadline().is_some_and(|due| due <= now) {
            self.flush(now);
        }
    }

    /// Emits the pending digest now, with or without a token.
    pub(crate) fn flush(&mut self, now: Instant) {
        let arrival = self.arrival(self.last_line_at);
        if let Some((digest, urgency)) = self.collector.take(&mut self.history, arrival) {
            self.tally.omitted += digest.omitted();
            self.emit(Body::Digest(digest), urgency, now);
            self.history.end_burst();
        }
    }

    /// Emits an event whatever the throttle says. The caller has checked `events_left`.
    pub(crate) fn emit(&mut self, body: Body, urgency: Urgency, now: Instant) {
        self.bucket.spend(now);
        self.tally.events += 1;
        let seq = self.tally.events;
        let event = Event { seq, urgency: if seq == 1 { Urgency::Immediate } else { urgency }, body };
        self.tally.shown += event.rows().len() as u64;
        event.rows().iter().for_each(|row| self.history.mark_shown(row));
        self.events.push_back(event);
    }

    fn emit_line(&mut self, number: u64, text: &str, floor: Urgency, now: Instant) {
        let mut row = Row::new(number, self.index, text);
        self.index += 1;
        let arrival = self.arrival(now);
        let urgency = self.history.observe(&mut row, arrival);
        self.emit(Body::Line(row), urgency.max(floor), now);
    }

    fn arrival(&self, now: Instant) -> Arrival {
        let spell = self.overflowing.filter(|(_, last)| now - *last < BUSY_AFTER).map(|(since, last)| last - since);
        Arrival { now, steady: spell >= Some(STEADY_AFTER), busy: spell >= Some(BUSY_AFTER), wanted: self.wanted }
    }
}
