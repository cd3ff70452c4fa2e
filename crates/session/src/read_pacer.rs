//! Lets a fast writer that flushes every line get ahead, so that its lines are read by the hundred.
//!
//! Waking for each line costs several times what the line does. A lone line is never delayed.

use std::time::{Duration, Instant};

const SMALL_READ: usize = 32 << 10;
/// This many small reads in a row, each this soon after the last, show such a writer.
const RUN: u32 = 16;
const SOON: Duration = Duration::from_micros(500);
/// Short enough that a writer of 100 MB a second does not fill the pipe meanwhile.
const NAP: Duration = Duration::from_millis(1);

pub(crate) struct ReadPacer {
    last_read: Instant,
    run: u32,
}

impl ReadPacer {
    pub(crate) fn new() -> Self {
        ReadPacer { last_read: Instant::now(), run: 0 }
    }

    /// Called once a read of `length` bytes has been dealt with. It may sleep.
    pub(crate) fn pace(&mut self, length: usize) {
        let continues = (1..SMALL_READ).contains(&length) && self.last_read.elapsed() < SOON;
        // One large read is what a nap is for, so it takes a few to end the naps.
        self.run = if continues { (self.run + 1).min(2 * RUN) } else { self.run.saturating_sub(RUN / 2) };
        if self.run >= RUN && continues {
            std::thread::sleep(NAP);
        }
        self.last_read = Instant::now();
    }
}
