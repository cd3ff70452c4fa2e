//! Which of the pending lines are worth any characters at all. The ranking then chooses among those.

use crate::Row;
use std::collections::HashSet;
use std::ops::RangeInclusive;

/// How many kinds of known failure are shown again, each as one line with a count.
const KNOWN_FAILURES: usize = 2;
/// How far a failure's stack trace or quoted source is followed in each direction.
const BODY_LINES: usize = 120;
/// New lines that are not the cause of the wake are shown too if they are this short in all.
const ASIDE_CHARS: usize = 250;

/// Lines that are the cause of a wake.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Focus {
    pub(crate) lines: RangeInclusive<u64>,
    /// They are a report to be read whole, even where it is like the last one.
    pub(crate) whole: bool,
}

impl Focus {
    pub(crate) const ALL: Focus = Focus { lines: 0..=u64::MAX, whole: false };
}

/// For each row, whether it is worth showing.
pub(super) fn worth_showing(rows: &[Row], focuses: &[Focus]) -> Vec<bool> {
    let mut wanted = vec![false; rows.len()];
    for Focus { lines, whole } in focuses {
        let start = rows.partition_point(|row| row.line < *lines.start());
        let focused = &rows[start..rows.partition_point(|row| row.line <= *lines.end()).max(start)];
        let is_steady =
            !whole && focused.len() > 2 && focused.iter().filter(|row| row.familiar).count() * 2 > focused.len();
        for (wanted, row) in wanted[start..].iter_mut().zip(focused) {
            *wanted |= !(is_steady && row.familiar);
        }
    }
    let asides = rows.iter().zip(&wanted).filter(|(row, wanted)| !row.familiar && !**wanted);
    let asides_fit = asides.map(|(row, _)| row.text.len()).sum::<usize>() <= ASIDE_CHARS;
    let last_verdict = rows.iter().rposition(|row| row.is_verdict);
    // Known failures are recalled only when there is no new one to read. So is the last line, until the ending.
    let has_new_failure = rows.iter().any(|row| row.features.is_failure() && !row.familiar);
    let samples = if has_new_failure { 0 } else { KNOWN_FAILURES };
    let mut known = HashSet::new();
    for (at, row) in rows.iter().enumerate().rev() {
        let is_failure = row.features.is_failure();
        let is_sample = is_failure && row.familiar && known.len() < samples && known.insert(row.template);
        wanted[at] |= row.news
            || is_sample
            || Some(at) == last_verdict
            || (at + 1 == rows.len() && (!has_new_failure || focuses.contains(&Focus::ALL)));
        wanted[at] |= !row.familiar && (asides_fit || is_failure);
        if !row.familiar && row.features.reports_failure() {
            wanted[with_body(rows, at)].fill(true);
        }
    }
    wanted
}

/// The failure at `at` with the indented lines on either side, and one more line at each end:
/// a Python trace ends in its exception, and most others begin with it.
fn with_body(rows: &[Row], at: usize) -> RangeInclusive<usize> {
    let in_body = |row: &&Row| row.features.indented || row.features.pointer || row.features.diff.is_some();
    let before = rows[..at].iter().rev().take(BODY_LINES).take_while(in_body).count();
    let after = rows[at + 1..].iter().take(BODY_LINES).take_while(in_body).count();
    let mut first = at - before;
    let mut last = at + after;
    if first > 0 && (before > 0 || !rows[first - 1].familiar) {
        first -= 1;
    }
    if last + 1 < rows.len() && (after > 0 || !rows[last + 1].familiar) {
        last += 1;
    }
    first..=last
}
