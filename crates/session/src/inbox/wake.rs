//! When one monitor's pending output is worth a model's turn.

use std::time::{Duration, Instant};
use tailcue_stream::{Bucket, Urgency};

/// "At once" is after this much quiet, or this long at most, so that a burst and its exit are one wake.
const SETTLE_QUIET: Duration = Duration::from_millis(30);
const SETTLE_LIMIT: Duration = Duration::from_millis(250);
/// Routine output backs off by doubling between these.
const FIRST_BACKOFF: Duration = Duration::from_secs(2);
const LAST_BACKOFF: Duration = Duration::from_secs(60);
/// Only a silence this long starts the backoff again. It is longer than a poll's usual period.
const QUIET_SPELL: Duration = Duration::from_secs(60);
/// Early wakes for what is urgent but could go on for ever draw on a ration.
const RATION_BURST: u32 = 6;
const RATION_INTERVAL: Duration = Duration::from_secs(20);
/// What is merely notable leaves this many wakes for failures.
const RATION_RESERVE: u32 = 2;

pub(super) struct WakeClock {
    /// For each level of urgency, since when something at least that urgent has been pending.
    pending_since: [Option<Instant>; 4],
    /// A digest that is still open, and from when it can join a delivery.
    open_digest: Option<(Urgency, Instant)>,
    last_activity: Instant,
    last_delivery: Instant,
    backoff: Duration,
    ration: Bucket,
}

const LEVELS: [Urgency; 4] = [Urgency::Routine, Urgency::Notable, Urgency::Alarming, Urgency::Immediate];

impl WakeClock {
    pub(super) fn new(now: Instant) -> Self {
        WakeClock {
            pending_since: [None; 4],
            open_digest: None,
            last_activity: now,
            last_delivery: now,
            backoff: FIRST_BACKOFF,
            ration: Bucket::new(RATION_BURST, RATION_INTERVAL, now),
        }
    }

    /// Something came that a wake would carry: an event, or lines for the open digest.
    pub(super) fn activity(&mut self, now: Instant) {
        if now - std::mem::replace(&mut self.last_activity, now) >= QUIET_SPELL {
            self.backoff = FIRST_BACKOFF;
        }
    }

    pub(super) fn event(&mut self, urgency: Urgency, now: Instant) {
        self.activity(now);
        // A digest's lines have been waiting since it could first have joined a delivery.
        let since = self.open_digest.filter(|open| open.0 >= urgency).map_or(now, |open| open.1.min(now));
        self.pending_since[urgency as usize].get_or_insert(since);
    }

    pub(super) fn set_open_digest(&mut self, open: Option<(Urgency, Instant)>, now: Instant) {
        self.open_digest = open.map(|(urgency, can_borrow)| match self.open_digest {
            Some(known) if known.0 == urgency && known.1 >= can_borrow => known,
            _ => (urgency, can_borrow.max(now)),
        });
    }

    pub(super) fn open_digest(&self) -> Option<Urgency> {
        self.open_digest.map(|(urgency, _)| urgency)
    }

    /// When to wake the agent, as things stand.
    pub(super) fn due(&self) -> Option<Instant> {
        let (allowed, _) = self.earliest()?;
        Some((self.last_activity + SETTLE_QUIET).clamp(allowed, allowed + SETTLE_LIMIT))
    }

    /// The pending events went to the agent, in a wake or riding along.
    pub(super) fn delivered(&mut self, now: Instant) {
        if let Some((_, reason)) = self.earliest().filter(|(allowed, _)| *allowed <= now) {
            if matches!(reason, Urgency::Notable | Urgency::Alarming) {
                self.ration.spend(now);
            }
            if reason < Urgency::Immediate {
                self.backoff = (self.backoff * 2).min(LAST_BACKOFF);
            }
        }
        self.pending_since = [None; 4];
        self.last_delivery = now;
    }

    /// The first moment that a wake is allowed, and the urgency that allows it.
    fn earliest(&self) -> Option<(Instant, Urgency)> {
        let events = LEVELS.into_iter().zip(self.pending_since).filter_map(|(urgency, since)| Some((urgency, since?)));
        let by_backoff = self.last_delivery + self.backoff;
        events
            .chain(self.open_digest)
            .flat_map(|(urgency, since)| {
                let allowed = match urgency {
                    Urgency::Routine => by_backoff,
                    Urgency::Notable => self.ration.holds_at(RATION_RESERVE + 1),
                    Urgency::Alarming => self.ration.holds_at(1),
                    Urgency::Immediate => since,
                };
                [(allowed.max(since), urgency), (by_backoff.max(since), Urgency::Routine)]
            })
            // On a tie, charge the wake to what costs least.
            .min_by_key(|&(at, urgency)| (at, urgency != Urgency::Immediate, urgency))
    }
}
