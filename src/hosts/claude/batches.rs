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
/// The rest of a wrapped line starts as output does, so it cannot pass for a frame.
const CONTINUATION: &str = "|+ ";

/// All of `text`, in batches of whole lines.
pub fn split(text: &str) -> Vec<String> {
    let units = |text: &str| text.encode_utf16().count();
    let mut batches: Vec<String> = Vec::new();
    for line in text.lines().flat_map(wrap) {
        match batches.last_mut().filter(|batch| units(batch) + units(&line) < BATCH_UNITS) {
            Some(batch) => batch.extend([&line, "\n"]),
            None => batches.push(line + "\n"),
        }
    }
    batches
}

fn wrap(line: &str) -> Vec<String> {
    let (mut pieces, mut piece, mut units) = (Vec::new(), String::new(), 0);
    for c in line.chars() {
        if units + c.len_utf16() > LINE_UNITS {
            pieces.push(std::mem::replace(&mut piece, CONTINUATION.into()));
            units = CONTINUATION.len();
        }
        piece.push(c);
        units += c.len_utf16();
    }
    pieces.push(piece);
    pieces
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
}
