//! When one monitor's news is worth a model's turn: the wake budget.

use std::time::{Duration, Instant};
use tailcue_stream::{Bucket, Reason, Urgency};

/// Routine output is summed up after this long, and then after twice as long each time.
const FIRST_SUMMARY: Duration = Duration::from_secs(300);
const LAST_SUMMARY: Duration = Duration::from_secs(3600);
/// Minor news waits until there has been no delivery for this long.
const MINOR_SPACING: Duration = Duration::from_secs(22);
/// For each urgency that has a budget: how many wakes at once, and the seconds in which one is regained.
const BUDGETS: [(Urgency, u32, u64); 5] = [
    (Urgency::Message, 8, 5),
    (Urgency::FailureWhileBusy, 2, 22),
    (Urgency::Failure, 5, 20),
    (Urgency::StateChange, 12, 4),
    (Urgency::Fatal, 2, 22),
];
/// In a busy stream one failure often sets off others. Those of the next seconds share a wake.
const CASCADE: Duration = Duration::from_secs(4);

pub(super) struct WakeClock {
    /// Each reason that is pending, and since when.
    pending: Vec<(Reason, Instant)>,
    budgets: [(Urgency, Bucket); BUDGETS.len()],
    last_delivery: Instant,
    /// When the agent was last told of a failure.
    last_failure: Option<Instant>,
    summary_after: Duration,
}

impl WakeClock {
    pub(super) fn new(now: Instant) -> Self {
        let bucket = |(urgency, burst, seconds)| (urgency, Bucket::new(burst, Duration::from_secs(seconds), now));
        WakeClock {
            pending: Vec::new(),
            budgets: BUDGETS.map(bucket),
            last_delivery: now,
            last_failure: None,
            summary_after: FIRST_SUMMARY,
        }
    }

    pub(super) fn raise(&mut self, reason: Reason, now: Instant) {
        if !self.reasons().any(|pending| pending == reason) {
            self.pending.push((reason, now));
        }
    }

    pub(super) fn retain(&mut self, mut keep: impl FnMut(Reason) -> bool) {
        self.pending.retain(|(reason, _)| keep(*reason));
    }

    pub(super) fn reasons(&self) -> impl Iterator<Item = Reason> {
        self.pending.iter().map(|(reason, _)| *reason)
    }

    /// When to wake the agent, as things stand.
    pub(super) fn due(&self) -> Option<Instant> {
        self.pending.iter().map(|&(reason, since)| self.allowed(reason, since)).min()
    }

    /// Takes out the pending reasons, for a delivery that is being made.
    pub(super) fn take(&mut self) -> Vec<(Reason, Instant)> {
        std::mem::take(&mut self.pending)
    }

    /// Notes a delivery for these reasons. If it was a wake, the lowest urgency that was due is charged for it.
    pub(super) fn charge(&mut self, reasons: &[(Reason, Instant)], now: Instant) {
        let due = reasons.iter().filter(|&&(reason, since)| self.allowed(reason, since) <= now);
        // An immediate wake is free, so it comes before all.
        let charged =
            due.map(|(reason, _)| reason.urgency()).min_by_key(|&urgency| (urgency != Urgency::Immediate, urgency));
        if charged == Some(Urgency::Routine) {
            self.summary_after = (self.summary_after * 2).min(LAST_SUMMARY);
        }
        if let Some((_, bucket)) = self.budgets.iter_mut().find(|(urgency, _)| Some(*urgency) == charged) {
            bucket.spend(now);
        }
        if reasons.iter().any(|(reason, _)| reason.is_failure()) {
            self.last_failure = Some(now);
        }
        self.last_delivery = now;
    }

    /// When the budget allows a wake for a reason that has been pending `since` then.
    fn allowed(&self, reason: Reason, since: Instant) -> Instant {
        let budget = self.budgets.iter().find(|(urgency, _)| *urgency == reason.urgency());
        let by_budget = budget.map_or(since, |(_, bucket)| bucket.holds_at(1));
        since.max(match reason.urgency() {
            Urgency::Routine => self.last_delivery + self.summary_after,
            Urgency::Minor => self.last_delivery + MINOR_SPACING,
            Urgency::FailureWhileBusy => self.last_failure.map_or(by_budget, |last| by_budget.max(last + CASCADE)),
            _ => by_budget,
        })
    }
}
