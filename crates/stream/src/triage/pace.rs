//! How fast lines are coming: in bursts, one by one, or several seconds apart.

use std::time::{Duration, Instant};

/// Lines this far apart are in different bursts.
const BURST_GAP: Duration = Duration::from_millis(400);
/// Output that never pauses is cut into bursts of this length.
const LONGEST_BURST: Duration = Duration::from_secs(1);
/// In a sparse stream, lines are at least this far apart.
pub(super) const SPARSE_GAP: Duration = Duration::from_millis(2500);
/// A stream is busy above about three lines a second, or after this many arrivals in a row without a pause.
const BUSY: Level = Level { memory_seconds: 10.0, most: 200.0, threshold: 30.0 };
const BUSY_ARRIVALS: u32 = 4;
/// Lines closer than this came in one arrival.
const ARRIVAL_GAP: Duration = Duration::from_millis(15);
/// A stream is wordy above about a line a second, and stays so for longer.
const WORDY: Level = Level { memory_seconds: 30.0, most: 1000.0, threshold: 25.0 };

/// A count of recent lines, each of which counts for less as it ages.
struct Level {
    /// The count fades to about a third in this time.
    memory_seconds: f32,
    /// A cap, so that even a huge burst is forgotten.
    most: f32,
    threshold: f32,
}

impl Level {
    fn faded(&self, count: f32, elapsed: Duration) -> f32 {
        count.min(self.most) * (-elapsed.as_secs_f32() / self.memory_seconds).exp()
    }
}

pub(super) struct Pace {
    last_line_at: Instant,
    burst: u64,
    burst_began: Instant,
    burst_first_line: u64,
    burst_lines: u64,
    /// The pause before the current burst.
    gap: Duration,
    /// The counts for [`BUSY`] and [`WORDY`], of the lines before the current burst.
    busy: f32,
    wordy: f32,
    arrivals: u32,
}

impl Pace {
    pub(super) fn new(now: Instant) -> Self {
        Pace {
            last_line_at: now,
            burst: 0,
            burst_began: now,
            burst_first_line: 1,
            burst_lines: 0,
            gap: Duration::ZERO,
            busy: 0.0,
            wordy: 0.0,
            arrivals: 0,
        }
    }

    /// Notes that `lines` lines came, the first of them with this number.
    pub(super) fn note(&mut self, first_line: u64, lines: u64, now: Instant) {
        let gap = now - std::mem::replace(&mut self.last_line_at, now);
        if self.burst == 0 || gap >= BURST_GAP || now - self.burst_began >= LONGEST_BURST {
            let (elapsed, lines) = (now - self.burst_began, self.burst_lines as f32);
            (self.busy, self.wordy) =
                (BUSY.faded(self.busy + lines, elapsed), WORDY.faded(self.wordy + lines, elapsed));
            (self.burst, self.burst_began, self.gap) = (self.burst + 1, now, gap);
            (self.burst_first_line, self.burst_lines) = (first_line, 0);
        }
        self.burst_lines += lines;
        self.arrivals = if gap >= BURST_GAP { 1 } else { self.arrivals.saturating_add((gap >= ARRIVAL_GAP).into()) };
    }

    pub(super) fn last_line_at(&self) -> Instant {
        self.last_line_at
    }

    /// Counts bursts from 1.
    pub(super) fn burst(&self) -> u64 {
        self.burst
    }

    pub(super) fn burst_lines(&self) -> u64 {
        self.burst_lines
    }

    /// The first line of the current burst, if a pause came before it.
    pub(super) fn burst_start(&self) -> Option<u64> {
        (self.burst == 1 || self.gap >= BURST_GAP).then_some(self.burst_first_line)
    }

    /// The pause before the current burst.
    pub(super) fn gap(&self) -> Duration {
        self.gap
    }

    pub(super) fn is_busy(&self) -> bool {
        self.busy > BUSY.threshold || self.arrivals >= BUSY_ARRIVALS
    }

    /// Whether the stream is too wordy for each of its messages to be worth a wake, even after a pause.
    pub(super) fn is_wordy(&self) -> bool {
        self.wordy > WORDY.threshold
    }

    /// Whether the latest line came alone, as the result of a poll does.
    pub(super) fn is_one_by_one(&self) -> bool {
        self.burst_lines == 1 && self.gap >= BURST_GAP
    }
}
