//! Looks at a display that never rests. A failure may come and go on it before it is next passed on.

use crate::Cleaner;
use crate::features::{Features, Template, gist};
use std::time::{Duration, Instant};

const INTERVAL: Duration = Duration::from_secs(1);

pub(crate) struct Glance {
    last_at: Instant,
    /// The templates of the failing rows at that time, so that a clock in one does not make it new.
    failures: Vec<u64>,
}

impl Glance {
    pub(crate) fn new(now: Instant) -> Self {
        Glance { last_at: now, failures: Vec::new() }
    }

    /// Whether it is time to look at a screen that has been held back `since` then, and that shows a new failure.
    pub(crate) fn finds_failure(&mut self, cleaner: &Cleaner, since: Instant, now: Instant) -> bool {
        if now < self.last_at.max(since) + INTERVAL {
            return false;
        }
        let failing = cleaner.screen().into_iter().filter(|row| Features::of(row).is_failure());
        let failures: Vec<u64> = failing.map(|row| Template::of(&gist(&row, true)).key).collect();
        let is_new = failures.iter().any(|failure| !self.failures.contains(failure));
        *self = Glance { last_at: now, failures };
        is_new
    }
}
