//! A token bucket that keeps one instant instead of a count.

use std::time::{Duration, Instant};

/// Allows a burst, then one token per interval.
#[derive(Clone, Debug)]
pub struct Bucket {
    burst: u32,
    interval: Duration,
    /// When the bucket would be full had it held a single token; each token taken adds an interval.
    paid_until: Instant,
    created: Instant,
}

impl Bucket {
    /// A full bucket.
    pub fn new(burst: u32, interval: Duration, now: Instant) -> Self {
        Bucket { burst, interval, paid_until: now, created: now }
    }

    /// When the bucket holds this many tokens. Zero asks when it is out of debt.
    pub fn holds_at(&self, tokens: u32) -> Instant {
        let slack = self.interval * self.burst.saturating_sub(tokens);
        self.paid_until.checked_sub(slack).map_or(self.created, |at| at.max(self.created))
    }

    /// Takes a token, on credit if there is none.
    pub fn spend(&mut self, now: Instant) {
        self.paid_until = self.paid_until.max(now) + self.interval;
    }
}
