//! A digest's text.

use super::Extent;
use super::rank::{Ranking, covers};
use super::role::RowRole;
use super::score::kind;
use crate::Row;
use std::collections::HashMap;
use std::fmt::Write;

/// `rows` are the chosen ones in `ranking`.
pub(super) fn text(extent: Extent, rows: &[Row], ranking: &Ranking<'_>) -> String {
    let Ranking { rows: candidates, prefix, roles, .. } = ranking;
    let gaps = gaps(extent, rows, candidates, roles);
    let mut text = format!("[{}{}]", header(extent, rows, gaps.iter().map(|gap| gap.lines).sum()), prefix.note(rows));
    let mut similar = similar_left_out(rows, candidates);
    let at_least = if covers(candidates, extent.lines) { "" } else { " or more" };
    for (at, gap) in gaps.iter().enumerate() {
        // The header and the first line's number show a gap before that line. A lone line needs no mark.
        if !extent.hidden && at > 0 && (at < rows.len() || rows.len() > 1) {
            text.push_str(&gap.mark());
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
    let lines = format!("{} {}", extent.lines, if extent.lines == 1 { "line" } else { "lines" });
    match rows {
        _ if extent.hidden => format!("hidden by the filters; the last {lines}, in case the watch is broken"),
        _ if omitted == 0 => lines,
        [last] if last.familiar => format!("{lines} like earlier ones; the last:"),
        _ => format!("{lines}, {omitted} omitted"),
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
    /// The numbers of the lines around it show how long it is.
    fn mark(&self) -> String {
        match *self {
            Gap { lines: 0, .. } => String::new(),
            Gap { frames: 1, .. } => "\n... 1 library frame".into(),
            Gap { frames: frames @ 2.., .. } => format!("\n... {frames} library frames"),
            Gap { is_script: true, .. } => "\n... echoed script".into(),
            Gap { .. } => "\n...".into(),
        }
    }
}

/// The gap before each of `rows`, and the one after the last.
fn gaps(extent: Extent, rows: &[Row], candidates: &[Row], roles: &[RowRole]) -> Vec<Gap> {
    let starts = std::iter::once(extent.first_index).chain(rows.iter().map(Row::next_index));
    let ends = rows.iter().map(|row| row.index).chain([extent.first_index + extent.lines]);
    let gap = |(start, end): (u64, u64)| {
        let place = |index| candidates.partition_point(|row| row.index < index);
        let count = |role| -> u64 {
            (place(start)..place(end)).filter(|&at| roles[at] == role).map(|at| 1 + candidates[at].repeats).sum()
        };
        let lines = end.saturating_sub(start).saturating_sub(count(RowRole::Blank));
        let frames = if count(RowRole::Frame) + count(RowRole::FramePart) == lines { count(RowRole::Frame) } else { 0 };
        Gap { lines, frames, is_script: count(RowRole::Script) == lines }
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
