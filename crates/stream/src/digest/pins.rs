//! The lines that a digest shows whatever their rank, besides those that are news.

use crate::Row;
use crate::features::{Severity, has_measure};
use std::collections::HashSet;

/// How many lines stand for a series of measures, and how many kinds of warning are named.
const SERIES_LINES: usize = 8;
const WARNINGS: usize = 4;

/// Marks the last verdict as news. In the summary of a job that has no failure to show, it also marks
/// what that job's owner wants to know: how its numbers went, how far it got, and what it warned of.
pub(super) fn pin(rows: &mut [Row], is_summary: bool) {
    let mut places: Vec<usize> = rows.iter().rposition(|row| row.is_verdict).into_iter().collect();
    if is_summary && !rows.iter().any(|row| row.features.reports_failure()) {
        places.extend(series(rows));
        places.extend(rows.iter().rposition(|row| row.features.bar));
        let mut kinds = HashSet::new();
        let is_warning =
            |&at: &usize| rows[at].features.severity == Severity::Warning && kinds.insert(rows[at].template);
        places.extend((0..rows.len()).filter(is_warning).take(WARNINGS));
    }
    for at in places {
        rows[at].news = true;
    }
}

/// The first and the last of the lines with a measure, and some that are evenly spread between them.
fn series(rows: &[Row]) -> Vec<usize> {
    let places: Vec<usize> = (0..rows.len()).filter(|&at| has_measure(&rows[at].text)).collect();
    if places.len() <= SERIES_LINES {
        return places;
    }
    (0..SERIES_LINES).map(|step| places[step * (places.len() - 1) / (SERIES_LINES - 1)]).collect()
}
