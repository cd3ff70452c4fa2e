//! What a stream yields.

use crate::{Digest, Reason, Row, State, Urgency};
use serde::{Deserialize, Serialize};

/// One thing to tell the agent.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Event {
    /// Counts a monitor's events from 1.
    pub seq: u64,
    /// How soon the agent should hear of it.
    pub urgency: Urgency,
    /// Why it is worth a wake, as far as that shows before the next line.
    pub reason: Option<Reason>,
    /// The monitor's state after it.
    pub state: Option<State>,
    /// What to say.
    pub body: Body,
}

/// The content of an event.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Body {
    /// One line, or a piece of one that had no newline yet.
    Line(Row),
    /// Many lines.
    Digest(Digest),
}

impl Event {
    /// The line, or the digest's text.
    pub fn text(&self) -> &str {
        match &self.body {
            Body::Line(row) => row.text(),
            Body::Digest(digest) => digest.text(),
        }
    }

    /// The lines that the event shows.
    pub fn rows(&self) -> &[Row] {
        match &self.body {
            Body::Line(row) => std::slice::from_ref(row),
            Body::Digest(digest) => digest.rows(),
        }
    }
}

/// What became of a monitor's lines.
///
/// Once the stream has finished, `shown + omitted + filtered + blank` is `lines`, plus one for
/// each further piece of a line that was passed on in pieces, and for each row that was drawn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tally {
    /// Events so far. A digest is one.
    pub events: u64,
    /// Lines so far, blank ones included.
    pub lines: u64,
    /// Lines in an event.
    pub shown: u64,
    /// Lines that came too fast, or after the last event, and are in no event.
    pub omitted: u64,
    /// Lines that `match`, `ignore` or `changes_only` hid.
    pub filtered: u64,
    /// Lines of white space, and those that only went to draw the screen or were erased from it.
    pub blank: u64,
}
