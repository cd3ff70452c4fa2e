//! Shapes a delivery for a plugin monitor, whose output Claude Code cuts or drops past its limits.

use std::time::Duration;
use tailcue::{Frame, Layout};

/// Claude Code admits a batch every two seconds.
pub const SPACING: Duration = Duration::from_millis(2100);
/// Leaves room for wrapping, so that a delivery is nearly always one batch.
pub const LAYOUT: Layout = Layout { frame: Frame::Plain, max_chars: 2800 };

/// The limits are 500 and 3,000, in UTF-16 units.
const LINE_UNITS: usize = 490;
const BATCH_UNITS: usize = 2950;
/// The relay confirms a delivery after its last batch, and the server waits 5 s for that. So it may pause only once.
const MAX_BATCHES: usize = 2;
/// Starts the rest of a wrapped line. It looks like any line of output, so it cannot be mistaken for a frame.
const CONTINUATION: &str = "|+ ";

/// Wraps `text` and divides it into batches. Each is filled to the end, so that two hold any text that fits [`LAYOUT`].
/// Only a summary of thousands of characters could be longer, and is cut.
pub fn split(text: &str) -> Vec<String> {
    let mut batches = Vec::new();
    let mut batch = String::new();
    let mut batch_units = 0;
    let mut line_units = 0;
    for c in text.trim_end_matches('\n').chars() {
        if c == '\n' {
            batch.push(c);
            batch_units += 1;
            line_units = 0;
            continue;
        }
        let is_batch_full = batch_units + c.len_utf16() > BATCH_UNITS;
        let wraps = line_units > 0 && (is_batch_full || line_units + c.len_utf16() > LINE_UNITS);
        if wraps {
            batch.push('\n');
            batch_units += 1;
        }
        if is_batch_full {
            batches.push(std::mem::take(&mut batch));
            batch_units = 0;
        }
        if wraps {
            batch.push_str(CONTINUATION);
            batch_units += CONTINUATION.len();
            line_units = CONTINUATION.len();
        }
        batch.push(c);
        batch_units += c.len_utf16();
        line_units += c.len_utf16();
    }
    batches.push(batch + "\n");
    batches.truncate(MAX_BATCHES);
    batches
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_is_lost_and_no_limit_is_passed() {
        for (letter, batch_count) in [("x", 1), ("🔥", 2)] {
            let text = format!("result:\n| {}\n| end\n", letter.repeat(LAYOUT.max_chars - 17));
            let batches = split(&text);
            assert_eq!(batches.len(), batch_count);
            assert!(batches.iter().all(|batch| batch.encode_utf16().count() < 3000));
            let all = batches.concat();
            assert!(all.lines().skip(1).all(|line| line.starts_with('|') && line.encode_utf16().count() < 500));
            assert_eq!(all.replace("\n|+ ", ""), text);
        }
    }

    /// The server waits 5 s for the relay's confirmation, and a busy machine needs some of that.
    #[test]
    fn the_pauses_between_batches_leave_time_to_confirm() {
        let pauses = |batches: &[String]| SPACING * (batches.len() as u32 - 1);
        for width in 1..600 {
            let line = format!("| {}\n", "🔥".repeat(width));
            let text = line.repeat(LAYOUT.max_chars / line.chars().count());
            let batches = split(&text);
            assert!(pauses(&batches) < Duration::from_millis(2500), "{} batches at width {width}", batches.len());
            assert!(batches.iter().all(|batch| batch.encode_utf16().count() < 3000));
            assert_eq!(batches.concat().replace("\n|+ ", ""), text);
        }
        assert!(pauses(&split(&"x".repeat(20_000))) < Duration::from_millis(2500));
    }
}
