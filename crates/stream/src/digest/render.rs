//! A digest's text.

use super::Extent;
use super::rank::covers;
use super::score::kind;
use crate::Row;
use std::collections::HashMap;
use std::fmt::Write;

/// `rows` are the chosen ones among `candidates`.
pub(super) fn text(extent: Extent, rows: &[Row], candidates: &[Row]) -> String {
    let mut text = header(extent, rows);
    let mut similar = similar_left_out(rows, candidates);
    let at_least = if covers(candidates, extent.lines) { "" } else { " or more" };
    let mut next = extent.first_index;
    for row in rows {
        // A lone last line needs no mark: the header has the count.
        if !extent.hidden && (rows.len() > 1 || row.next_index() < extent.first_index + extent.lines) {
            gap(&mut text, row.index.saturating_sub(next));
        }
        let _ = write!(text, "\n{}: {}", row.line, row.text);
        if row.repeats > 0 {
            let _ = write!(text, " [x{}]", row.repeats + 1);
        }
        if let Some(count) = similar.remove(&kind(row)) {
            let _ = write!(text, " [+{count}{at_least} similar]");
        }
        next = row.next_index();
    }
    if !extent.hidden && !rows.is_empty() {
        gap(&mut text, (extent.first_index + extent.lines).saturating_sub(next));
    }
    text
}

fn header(extent: Extent, rows: &[Row]) -> String {
    let Extent { first_line, last_line, lines, .. } = extent;
    // A line folded into a count is accounted for, so the header agrees with the gap marks.
    let omitted = lines.saturating_sub(rows.iter().map(|row| 1 + row.repeats).sum());
    let noun = if lines == 1 { "line" } else { "lines" };
    let span = format!("{lines} {noun} ({first_line}-{last_line})");
    match rows {
        _ if extent.hidden => format!("[hidden by the filters; the last {lines} {noun}, in case the watch is broken]"),
        _ if omitted == 0 => format!("[{span}]"),
        [last] if last.familiar => format!("[{span} like earlier ones; the last:]"),
        _ => format!("[{span}, {omitted} omitted]"),
    }
}

fn gap(text: &mut String, lines: u64) {
    if lines > 0 {
        let _ = write!(text, "\n... {lines} more");
    }
}

/// For each kind of failure, how many were not chosen.
fn similar_left_out(rows: &[Row], candidates: &[Row]) -> HashMap<(u64, bool), u64> {
    let mut counts = HashMap::new();
    for row in candidates.iter().filter(|row| row.signs.is_failure()) {
        if rows.binary_search_by_key(&row.index, |chosen| chosen.index).is_err() {
            *counts.entry(kind(row)).or_default() += 1 + row.repeats;
        }
    }
    counts
}
