//! Digests: one event that stands for many lines.

mod collector;
mod prefix;
mod queue;
mod rank;
mod render;
mod role;
mod score;
pub(crate) mod shorten;
mod skim;
pub(crate) mod weights;

pub(crate) use collector::Collector;
pub(crate) use skim::Skimmer;

use crate::{Body, Event, Row};

/// The most characters in a digest's text.
pub const MAX_DIGEST_CHARS: usize = 4500;

/// The lines that matter out of a run of output, in order, with numbers and marked gaps.
#[derive(Clone, Debug)]
pub struct Digest {
    extent: Extent,
    rows: Vec<Row>,
    text: String,
}

/// Which lines a digest stands for.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Extent {
    pub(crate) first_line: u64,
    pub(crate) last_line: u64,
    pub(crate) first_index: u64,
    pub(crate) lines: u64,
    /// The filters hid these lines; they did not come too fast.
    pub(crate) hidden: bool,
}

impl Digest {
    /// Chooses among `candidates`, which are in order, until `max_chars` is used.
    pub(crate) fn new(extent: Extent, candidates: Vec<Row>, max_chars: usize) -> Self {
        let mut budget = max_chars;
        // The ranking only estimates the cost of headers and marks; the text decides.
        loop {
            let rows = rank::select(&candidates, extent.lines, budget);
            let text = render::text(extent, &rows, &candidates);
            let excess = text.chars().count().saturating_sub(max_chars);
            if excess == 0 || budget == 0 {
                return Digest { extent, rows, text };
            }
            budget = budget.saturating_sub(excess.max(budget / 200));
        }
    }

    /// Digests a backlog of consecutive events again, in at most `max_chars` characters
    /// (or a header's length, if that is more). `None` if there are no events.
    pub fn of_events<'a>(events: impl IntoIterator<Item = &'a Event>, max_chars: usize) -> Option<Self> {
        let mut whole: Option<Extent> = None;
        let mut rows = Vec::new();
        for event in events {
            let part = match &event.body {
                Body::Digest(digest) => digest.extent,
                Body::Line(row) => Extent {
                    first_line: row.line,
                    last_line: row.line,
                    first_index: row.index,
                    lines: 1,
                    hidden: false,
                },
            };
            whole = Some(whole.map_or(part, |whole| Extent {
                last_line: part.last_line,
                lines: whole.lines + part.lines,
                ..whole
            }));
            for row in event.rows() {
                push_folding(&mut rows, row.clone());
            }
        }
        Some(Digest::new(whole?, rows, max_chars))
    }

    /// The number of the first line covered.
    pub fn first_line(&self) -> u64 {
        self.extent.first_line
    }

    /// The number of the last line covered.
    pub fn last_line(&self) -> u64 {
        self.extent.last_line
    }

    /// How many of the lines covered are not shown.
    pub fn omitted(&self) -> u64 {
        self.extent.lines.saturating_sub(self.rows.len() as u64)
    }

    /// Whether these are lines that the filters hid, shown so that a broken watch does not pass for a quiet one.
    pub fn shows_hidden_lines(&self) -> bool {
        self.extent.hidden
    }

    /// The lines shown.
    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    /// A header, then the lines shown.
    pub fn text(&self) -> &str {
        &self.text
    }
}

/// Appends `row`, or counts it as a repeat of the line before.
fn push_folding(rows: &mut Vec<Row>, row: Row) {
    match rows.last_mut() {
        Some(last) if last.next_index() == row.index && last.text == row.text => last.repeats += 1 + row.repeats,
        _ => rows.push(row),
    }
}
