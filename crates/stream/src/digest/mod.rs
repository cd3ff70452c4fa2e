//! Digests: one event that stands for many lines.

mod builder;
mod focus;
mod json;
mod pins;
mod pool;
mod prefix;
mod queue;
mod rank;
mod render;
mod role;
mod score;
mod shorten;
mod skim;
mod weights;

pub(crate) use builder::DigestBuilder;
pub(crate) use focus::Focus;
pub(crate) use pool::Pool;
pub(crate) use shorten::shorten;
pub(crate) use skim::Skimmer;

use crate::{Reason, Row};
use serde::{Deserialize, Serialize};

/// The most characters in a digest's text.
pub const MAX_DIGEST_CHARS: usize = 4500;

/// Enough lines to show which prefix they share.
const RANKED_BEFORE_WANTED: usize = 64;

const GAVE_UP: &str = "\n[too many kinds of failure to look at each: search the log for others]";

/// The lines that matter out of a run of output, in order, with numbers and marked gaps.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Digest {
    pub(crate) extent: Extent,
    rows: Vec<Row>,
    text: String,
    /// What it chose from, so that a delivery can choose again among all that is pending.
    pub(crate) candidates: Vec<Row>,
}

/// Which lines a digest stands for.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Extent {
    pub(crate) first_line: u64,
    pub(crate) last_line: u64,
    pub(crate) first_index: u64,
    pub(crate) lines: u64,
    /// The filters hid these lines; they did not come too fast.
    pub(crate) hidden: bool,
    /// A flood held too many kinds of failure wording for the search to look at each.
    pub(crate) search_gave_up: bool,
}

/// What a digest does with room that its failures leave.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Detail {
    /// It fills it with the next best lines, since a cause need not look like one.
    Full,
    /// It shows only what is closely tied to them. The command goes on, and the log has the rest.
    Brief,
}

impl Digest {
    /// Chooses among all `candidates`, which are in order, until `max_chars` is used.
    pub(crate) fn new(extent: Extent, candidates: Vec<Row>, max_chars: usize) -> Self {
        let digest = Digest::focused(extent, &candidates, &[Focus::ALL], max_chars, Detail::Full);
        Digest { candidates, ..digest }
    }

    /// Like [`Digest::new`], but routine lines outside the `focuses` are left out, and it cannot be chosen from again.
    pub(crate) fn focused(
        extent: Extent,
        mut candidates: &[Row],
        focuses: &[Focus],
        max_chars: usize,
        detail: Detail,
    ) -> Self {
        let mut wanted = focus::worth_showing(candidates, focuses);
        let is_whole = !wanted.contains(&false) && rank::covers(candidates, extent.lines);
        // Leaving lines out as routine is a choice, so what is left may still be shown whole.
        let mut complete = wanted.contains(&false) || is_whole;
        // Ranking is most of a delivery's cost. Routine lines well before the first wanted one need none.
        if !candidates.iter().any(Row::looks_like_failure) {
            let first = wanted.iter().position(|wanted| *wanted).unwrap_or(0).saturating_sub(RANKED_BEFORE_WANTED);
            candidates = &candidates[first..];
            wanted.drain(..first);
        }
        let mut pinned = candidates.to_vec();
        pins::pin(&mut pinned, focuses.contains(&Focus::ALL));
        let ranking = rank::Ranking::new(&pinned);
        let fits = is_whole && candidates.iter().map(|row| row.text.len()).sum::<usize>() <= max_chars;
        if detail == Detail::Brief && !fits && ranking.keep_to_failures(&mut wanted, focuses.contains(&Focus::ALL)) {
            complete = false;
        }
        // The ranking only estimates the cost of headers and marks, so shrink its budget until the text fits.
        let mut budget = max_chars;
        loop {
            let rows = ranking.select(&wanted, complete, budget);
            let mut text = render::text(extent, &rows, &ranking);
            if extent.search_gave_up {
                text.push_str(GAVE_UP);
            }
            let excess = text.chars().count().saturating_sub(max_chars);
            if excess == 0 || budget == 0 {
                return Digest { extent, rows, text, candidates: Vec::new() };
            }
            budget = budget.saturating_sub(excess.max(budget / 200));
        }
    }

    /// The same lines, chosen from again for another length.
    pub(crate) fn within(&self, max_chars: usize) -> Self {
        Digest::new(self.extent, self.candidates.clone(), max_chars)
    }

    /// The greatest reason for a wake among its lines.
    pub(crate) fn reason(&self) -> Option<Reason> {
        if self.extent.hidden {
            let has_failure = self.candidates.iter().any(Row::looks_like_failure);
            return Some(if has_failure { Reason::HiddenFailure } else { Reason::AllHidden });
        }
        self.candidates.iter().filter_map(|row| row.reason).max()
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
