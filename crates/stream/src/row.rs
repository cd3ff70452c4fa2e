//! One line as an event or a digest holds it.

use crate::digest::shorten;
use crate::features::Features;
use crate::{LineMasker, Reason};
use serde::{Deserialize, Serialize};

/// The most characters of a line that an event shows.
pub const MAX_LINE_CHARS: usize = 2000;
/// What follows a line that was cut.
pub const TRUNCATED: &str = "...[truncated]";

/// A cleaned line, its number, and what is known about it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Row {
    pub(crate) line: u64,
    /// Its place among the lines that passed the filters. A jump in these is a gap.
    pub(crate) index: u64,
    pub(crate) text: String,
    pub(crate) features: Features,
    /// Stands for the tag of the program that printed it.
    pub(crate) part: u64,
    pub(crate) template: u64,
    /// How many lines of its template the monitor has seen.
    pub(crate) frequency: u32,
    /// Earlier bursts had lines like it.
    pub(crate) familiar: bool,
    /// It must be shown if at all possible, as the cause of a wake must.
    pub(crate) news: bool,
    /// Why it is worth a wake, if it is.
    pub(crate) reason: Option<Reason>,
    /// It says how a run came out, or that a server is up.
    pub(crate) is_verdict: bool,
    /// How many identical lines directly follow it.
    pub(crate) repeats: u64,
}

impl Row {
    /// Masks the line before anything else is done with it.
    pub(crate) fn new(line: u64, index: u64, text: &str, masker: &mut LineMasker) -> Self {
        let text = shorten(&masker.mask(line, text), MAX_LINE_CHARS);
        let features = Features::of(&text);
        Row {
            line,
            index,
            text,
            features,
            part: 0,
            template: 0,
            frequency: 1,
            familiar: false,
            news: false,
            reason: None,
            is_verdict: false,
            repeats: 0,
        }
    }

    /// The line's number in the log, from 1.
    pub fn line(&self) -> u64 {
        self.line
    }

    /// The line's text, cut at [`MAX_LINE_CHARS`].
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Whether its wording is that of a failure.
    pub fn looks_like_failure(&self) -> bool {
        self.features.is_failure()
    }

    /// Whether it is, or has among its repeats, the line that was erased.
    pub(crate) fn was_erased(&self, erased: &Erased) -> bool {
        // Its repeats have later numbers, which it does not keep.
        self.index < erased.before && self.line <= erased.line && self.text == erased.text
    }

    /// The index of the line after this one and its repeats.
    pub(crate) fn next_index(&self) -> u64 {
        self.index + 1 + self.repeats
    }
}

/// A line that the program has erased from its screen.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Erased {
    pub(crate) line: u64,
    /// As its row has it. The pieces of a line share their number.
    pub(crate) text: String,
    /// Rows from this index on came later, and may well say the same.
    pub(crate) before: u64,
}

/// At most `chars` characters of `text`, with a mark if there were more.
pub fn cut(text: &str, chars: usize) -> String {
    if text.len() <= chars {
        return text.to_owned();
    }
    match text.char_indices().nth(chars) {
        Some((end, _)) => [&text[..end], TRUNCATED].concat(),
        None => text.to_owned(),
    }
}
