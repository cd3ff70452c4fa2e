//! A line of a log.

use std::borrow::Cow;
use std::fmt;
use tailcue_stream::{MAX_LINE_CHARS, cut};

/// A line of output that is not blank, or a note of lines that the log did not keep.
#[derive(Clone, Debug)]
pub struct LogLine<'a> {
    /// Its number from 1, or that of a gap's first line.
    pub number: u64,
    /// Its cleaned text.
    pub text: Cow<'a, str>,
    /// It stands for lines that the log did not keep.
    pub is_gap: bool,
}

impl LogLine<'_> {
    pub(super) fn gap(first: u64, last: u64) -> Self {
        let text = format!("[gap: lines {first}-{last} were not kept in the log]");
        LogLine { number: first, text: text.into(), is_gap: true }
    }

    /// A copy that is cut as a line in an event is.
    pub fn shortened(&self) -> LogLine<'static> {
        LogLine { number: self.number, text: cut(&self.text, MAX_LINE_CHARS).into(), is_gap: self.is_gap }
    }
}

impl fmt::Display for LogLine<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_gap { f.write_str(&self.text) } else { write!(f, "{}: {}", self.number, self.text) }
    }
}
