//! How much each line of a burst matters. Linear, since it runs whenever candidates are thinned.

use crate::Row;
use crate::signs::Severity;
use std::collections::HashMap;

// What a line's own signs are worth.
const FATAL: f32 = 12.0;
const FAILURE: f32 = 8.0;
const MENTION: f32 = 3.0;
const TROUBLE: f32 = 3.0;
const WARNING: f32 = 1.0;
const LOCATION: f32 = 4.5;
const POINTER: f32 = 5.0;
const DIFF: f32 = 3.5;
const NEWS: f32 = 8.0;
const RARITY: f32 = 0.8;

/// A template seen at most this often is rare.
const RARE: u32 = 2;
/// Rare lines stop standing out when more than this many share an outline.
const LIST_LENGTH: f32 = 6.0;
/// How fast weight falls with each earlier line of the same kind, and of the same outline.
const KIND_DAMPING: f32 = 0.55;
const OUTLINE_DAMPING: f32 = 0.1;
/// The least share of its weight that the last line of a kind keeps.
const LAST_OF_KIND: f32 = 0.7;
/// The share of its weight that a common line keeps: a failure, and any other.
const COMMON_FAILURE: f32 = 0.7;
const COMMON_SIGNS: f32 = 0.6;

/// The share of a line's weight that passes to the next line, and to the one before.
const FADE_AFTER: f32 = 0.75;
const FADE_BEFORE: f32 = 0.7;
/// The same within a message's body or a stack trace.
const FADE_AFTER_IN_BODY: f32 = 0.95;
const FADE_BEFORE_IN_BODY: f32 = 0.88;
/// How much the weaker of two reasons to show a line adds to the stronger.
const SECOND_REASON: f32 = 0.2;

/// What being the last line is worth, and over how many lines that halves.
const END_WEIGHT: f32 = 10.0;
const END_LINES: f32 = 6.0;
/// The extra weight of signs at the very end, and over how many lines that halves.
const LATE_WEIGHT: f32 = 1.1;
const LATE_LINES: f32 = 80.0;

/// Lines of one kind say the same thing. A template alone does not tell status 200 from 503.
pub(super) fn kind(row: &Row) -> (u64, bool) {
    (row.template, row.signs.is_failure())
}

/// How much each row is worth showing.
pub(super) fn scores(rows: &[Row]) -> Vec<f32> {
    let end = rows.last().map_or(0, Row::next_index);
    let from_end = |row: &Row| end.saturating_sub(row.next_index()) as f32;
    let rarities = rarities(rows);
    let mut scores = with_context(rows, &own_weights(rows, &rarities));
    for ((score, row), rarity) in scores.iter_mut().zip(rows).zip(rarities) {
        *score = (*score + RARITY * rarity) * (1.0 + LATE_WEIGHT / (1.0 + from_end(row) / LATE_LINES))
            + END_WEIGHT * share(0.3, rarity) / (1.0 + from_end(row) / END_LINES);
    }
    scores
}

/// From 1 for a line unlike any other down to 0 for one of many.
pub(super) fn rarities(rows: &[Row]) -> Vec<f32> {
    let mut outlines: HashMap<u32, f32> = HashMap::new();
    for row in rows.iter().filter(|row| row.frequency <= RARE) {
        *outlines.entry(row.signs.outline).or_default() += 1.0;
    }
    let rarity = |row: &Row| {
        let listed = outlines.get(&row.signs.outline).map_or(1.0, |alike| (LIST_LENGTH / alike).min(1.0));
        let passing = if row.signs.passing { 0.1 } else { 1.0 };
        passing * listed.min(1.0 / row.frequency as f32)
    };
    rows.iter().map(rarity).collect()
}

/// From `least` for the most common line up to 1 for a unique one.
fn share(least: f32, rarity: f32) -> f32 {
    least + (1.0 - least) * rarity
}

/// What each row's own signs are worth. The first and the last of a kind count for the most.
fn own_weights(rows: &[Row], rarities: &[f32]) -> Vec<f32> {
    let mut weights: Vec<f32> = (0..rows.len()).map(|at| signs_weight(rows, at)).collect();
    let mut kinds: HashMap<(u64, bool), (f32, usize)> = HashMap::new();
    let mut outlines: HashMap<(u32, Severity), f32> = HashMap::new();
    for (at, row) in rows.iter().enumerate().filter(|(at, _)| weights[*at] > 0.0) {
        kinds.entry(kind(row)).or_default().1 = at;
    }
    for (at, (weight, row)) in weights.iter_mut().zip(rows).enumerate().filter(|(_, (weight, _))| **weight > 0.0) {
        let Some((same, last)) = kinds.get_mut(&kind(row)) else { continue };
        let alike = outlines.entry((row.signs.outline, row.signs.severity)).or_default();
        let fresh = 1.0 / (1.0 + KIND_DAMPING * *same);
        *weight *= if at == *last { fresh.max(LAST_OF_KIND) } else { fresh } / (1.0 + OUTLINE_DAMPING * *alike);
        *weight *= share(if row.signs.is_failure() || row.news { COMMON_FAILURE } else { COMMON_SIGNS }, rarities[at]);
        *alike += f32::from(*same == 0.0);
        *same += 1.0;
    }
    weights
}

fn signs_weight(rows: &[Row], at: usize) -> f32 {
    let Row { signs, news, .. } = &rows[at];
    let wording = match signs.severity {
        Severity::Fatal | Severity::Failure if !signs.stressed => MENTION,
        Severity::Fatal => FATAL,
        Severity::Failure => FAILURE,
        Severity::Trouble => TROUBLE,
        Severity::Warning => WARNING,
        Severity::None => 0.0,
    };
    // A dash alone is a list's bullet; next to a plus it is a diff.
    let around = &rows[at.saturating_sub(1)..rows.len().min(at + 2)];
    let in_diff = signs.diff.is_some_and(|side| around.iter().any(|row| row.signs.diff.is_some_and(|s| s != side)));
    let marks = [(signs.location, LOCATION), (signs.pointer, POINTER), (in_diff, DIFF), (*news, NEWS)];
    wording + marks.iter().filter(|mark| mark.0).map(|mark| mark.1).sum::<f32>()
}

/// Passes weight on to the lines around: a message's body, the frames of a trace, the command that failed.
fn with_context(rows: &[Row], weights: &[f32]) -> Vec<f32> {
    let fade = |at: usize, in_body: f32, outside: f32| match &rows[at].signs {
        signs if signs.passing => outside / 2.0,
        signs if signs.indented || signs.location || signs.pointer || signs.diff.is_some() => in_body,
        _ => outside,
    };
    let joined = |at: usize| at > 0 && rows.get(at).is_some_and(|row| rows[at - 1].next_index() == row.index);
    let mut after = vec![0.0; rows.len()];
    for at in (0..rows.len()).filter(|&at| joined(at)) {
        after[at] = weights[at - 1].max(after[at - 1]) * fade(at, FADE_AFTER_IN_BODY, FADE_AFTER);
    }
    let mut before = vec![0.0; rows.len()];
    for at in (0..rows.len()).rev().filter(|&at| joined(at + 1)) {
        before[at] = weights[at + 1].max(before[at + 1]) * fade(at, FADE_BEFORE_IN_BODY, FADE_BEFORE);
    }
    let score = |at: usize| {
        let context = after[at].max(before[at]);
        weights[at].max(context) + SECOND_REASON * (weights[at].min(context) + after[at].min(before[at]))
    };
    (0..rows.len()).map(score).collect()
}
