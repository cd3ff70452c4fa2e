//! A digest's text.

use super::Extent;
use super::rank::{Ranking, covers};
use super::role::Role;
use super::score::kind;
use crate::Row;
use std::collections::HashMap;
use std::fmt::Write;

/// `rows` are the chosen ones in `ranking`.
pub(super) fn text(extent: Extent, rows: &[Row], ranking: &Ranking<'_>) -> String {
    let Ranking { rows: candidates, prefix, roles, .. } = ranking;
    let gaps = gaps(extent, rows, candidates, roles);
    let mut text = header(extent, rows, gaps.iter().map(|gap| gap.lines).sum());
    if let Some(note) = prefix.note(rows) {
        let _ = write!(text, "\n{note}");
    }
    let mut similar = similar_left_out(rows, candidates);
    let at_least = if covers(candidates, extent.lines) { "" } else { " or more" };
    // A lone last line needs no mark: the header has the count.
    let marks_gaps = !extent.hidden && !rows.is_empty() && !matches!(gaps[..], [_, Gap { lines: 0, .. }]);
    for (at, gap) in gaps.iter().enumerate() {
        if marks_gaps {
            gap.write(&mut text);
        }
        let Some(row) = rows.get(at) else { break };
        let _ = write!(text, "\n{}: {}", row.line, prefix.strip(&row.text));
        if row.repeats > 0 {
            let _ = write!(text, " [x{}]", row.repeats + 1);
        }
        if let Some(count) = similar.remove(&kind(row)) {
            let _ = write!(text, " [+{count}{at_least} similar]");
        }
    }
    text
}

fn header(extent: Extent, rows: &[Row], omitted: u64) -> String {
    let Extent { first_line, last_line, lines, .. } = extent;
    let noun = if lines == 1 { "line" } else { "lines" };
    let span = format!("{lines} {noun} ({first_line}-{last_line})");
    match rows {
        _ if extent.hidden => format!("[hidden by the filters; the last {lines} {noun}, in case the watch is broken]"),
        _ if omitted == 0 => format!("[{span}]"),
        [last] if last.familiar => format!("[{span} like earlier ones; the last:]"),
        _ => format!("[{span}, {omitted} omitted]"),
    }
}

/// The lines left out between two that are shown.
struct Gap {
    /// Lines with nothing behind their prefix are not counted, like any other blank line.
    lines: u64,
    /// How many library frames there are, if the gap holds nothing else.
    frames: u64,
    /// It holds nothing but an echoed script.
    is_script: bool,
}

impl Gap {
    fn write(&self, text: &mut String) {
        let _ = match *self {
            Gap { lines: 0, .. } => Ok(()),
            Gap { lines, frames: 1, .. } => write!(text, "\n... {lines} more (1 library frame)"),
            Gap { lines, frames: frames @ 2.., .. } => write!(text, "\n... {lines} more ({frames} library frames)"),
            Gap { lines, is_script: true, .. } => write!(text, "\n... {lines} more (echoed script)"),
            Gap { lines, .. } => write!(text, "\n... {lines} more"),
        };
    }
}

/// The gap before each of `rows`, and the one after the last.
fn gaps(extent: Extent, rows: &[Row], candidates: &[Row], roles: &[Role]) -> Vec<Gap> {
    let starts = std::iter::once(extent.first_index).chain(rows.iter().map(Row::next_index));
    let ends = rows.iter().map(|row| row.index).chain([extent.first_index + extent.lines]);
    let gap = |(start, end): (u64, u64)| {
        let place = |index| candidates.partition_point(|row| row.index < index);
        let count = |role| -> u64 {
            (place(start)..place(end)).filter(|&at| roles[at] == role).map(|at| 1 + candidates[at].repeats).sum()
        };
        let lines = end.saturating_sub(start).saturating_sub(count(Role::Blank));
        let frames = if count(Role::Frame) + count(Role::FramePart) == lines { count(Role::Frame) } else { 0 };
        Gap { lines, frames, is_script: count(Role::Script) == lines }
    };
    starts.zip(ends).map(gap).collect()
}

/// For each kind of failure, how many were not chosen.
fn similar_left_out(rows: &[Row], candidates: &[Row]) -> HashMap<(u64, bool), u64> {
    let mut counts = HashMap::new();
    for row in candidates.iter().filter(|row| row.features.is_failure()) {
        if rows.binary_search_by_key(&row.index, |chosen| chosen.index).is_err() {
            *counts.entry(kind(row)).or_default() += 1 + row.repeats;
        }
    }
    counts
}
