//! How fast lines are coming, and when they will have settled.

use std::time::{Duration, Instant};

/// Lines this far apart are in different bursts. Output that never pauses is cut into bursts of a second.
pub(super) const BURST_GAP: Duration = Duration::from_millis(400);
const LONGEST_BURST: Duration = Duration::from_secs(1);
/// A pause this long sets a line apart from those before it. A loop that prints every two seconds has none.
pub(crate) const PAUSE: Duration = Duration::from_millis(2500);
/// What led up to a failure is usually within this many lines of it, unless those are a busy stream's other work.
const LEAD_UP_LINES: u64 = 8;
/// The count of recent lines fades to a third in this many seconds. It is capped, so that a huge burst is forgotten.
const MEMORY_SECONDS: f32 = 30.0;
const MOST_RECENT: f32 = 1000.0;
/// With this count a stream is busy: a steady line a second. A model could not read each of those.
const BUSY: f32 = 30.0;
/// A burst of this many lines is pouring in, and its end or its exit is worth waiting for.
const POURING_LINES: u64 = 100;
/// The longest that news waits for the output to settle. It waits longer for a verdict or the end of a large burst.
pub(crate) const HOLD: Duration = Duration::from_millis(250);
pub(crate) const LONG_HOLD: Duration = Duration::from_millis(1200);

pub(crate) struct Pace {
    last_line_at: Instant,
    /// Counts bursts from 1.
    pub(crate) burst: u64,
    burst_first_line: u64,
    pub(crate) burst_lines: u64,
    burst_began: Instant,
    /// The pause before the current burst.
    pub(crate) gap: Duration,
    /// The faded count of the lines before the current burst.
    recent: f32,
}

impl Pace {
    pub(crate) fn new(now: Instant) -> Self {
        let gap = Duration::ZERO;
        Pace { last_line_at: now, burst: 0, burst_first_line: 1, burst_lines: 0, burst_began: now, gap, recent: 0.0 }
    }

    /// Notes that `lines` lines came, the first of them with this number.
    pub(crate) fn note(&mut self, first_line: u64, lines: u64, now: Instant) {
        let (gap, age) = (now - self.last_line_at, now - self.burst_began);
        if self.burst == 0 || gap >= BURST_GAP || age >= LONGEST_BURST {
            let fading = (-age.as_secs_f32() / MEMORY_SECONDS).exp();
            let recent = (self.recent + self.burst_lines as f32).min(MOST_RECENT) * fading;
            *self = Pace { burst: self.burst + 1, burst_first_line: first_line, gap, recent, ..Pace::new(now) };
        }
        self.last_line_at = now;
        self.burst_lines += lines;
    }

    pub(crate) fn is_busy(&self) -> bool {
        self.recent > BUSY
    }

    pub(crate) fn is_pouring(&self) -> bool {
        self.burst_lines >= POURING_LINES
    }

    /// The first line worth reading for news in `line`: the start of its burst, if a pause came before that.
    pub(crate) fn lead_up(&self, line: u64, is_failure: bool) -> u64 {
        if self.burst == 1 || self.gap >= BURST_GAP {
            self.burst_first_line.min(line)
        } else if is_failure && !self.is_busy() {
            line.saturating_sub(LEAD_UP_LINES)
        } else {
            line
        }
    }

    /// When to pass on news that has waited `since` then, so that a burst and its exit are one wake.
    pub(crate) fn settled(&self, since: Instant) -> Instant {
        let (quiet, longest) = match self.burst_lines {
            ..2 => (Duration::from_millis(30), HOLD),
            2..POURING_LINES => (Duration::from_millis(150), HOLD),
            _ => (HOLD, LONG_HOLD),
        };
        (self.last_line_at + quiet).min(since + longest)
    }
}
