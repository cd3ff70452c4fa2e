//! How much each line of a burst matters. Linear, since it runs whenever candidates are thinned.

use super::role::{RowRole, roles};
use super::weights;
use crate::Row;
use crate::features::{Evidence, Level, Severity};
use std::collections::{HashMap, HashSet};

/// A template seen at most this often is rare.
const RARE: u32 = 2;
/// A failing exit within this many lines of the end is what ended the command.
const EXIT_LINES: u64 = 300;

/// Lines of one kind say the same thing. A template alone does not tell status 200 from 503.
pub(super) fn kind(row: &Row) -> (u64, bool) {
    (row.template, row.features.is_failure())
}

/// How much each row is worth keeping as a candidate.
pub(super) fn scores(rows: &[Row]) -> Vec<f32> {
    let roles = roles(rows);
    let (places, content) = content(rows, &roles);
    let mut scores = vec![0.0; rows.len()];
    for (at, score) in places.into_iter().zip(content_scores(&content)) {
        scores[at] = score;
    }
    // A blank line that was dropped would look like a gap, so it stays as long as the line before it does.
    for at in (1..rows.len()).filter(|&at| roles[at] == RowRole::Blank) {
        scores[at] = scores[at - 1];
    }
    scores
}

/// The places of the rows that are content, and copies of them without their text. The copies are indexed as if
/// the other rows had not been printed, so a message is next to the project's first frame.
pub(super) fn content(rows: &[Row], roles: &[RowRole]) -> (Vec<usize>, Vec<Row>) {
    let (mut places, mut content, mut skipped) = (Vec::new(), Vec::new(), 0);
    for (at, row) in rows.iter().enumerate() {
        if roles[at] == RowRole::Content {
            places.push(at);
            content.push(Row { index: row.index.saturating_sub(skipped), text: String::new(), ..*row });
        } else {
            skipped += 1 + row.repeats;
        }
    }
    (places, content)
}

/// How much each of the rows that [`content`] gave is worth showing.
pub(super) fn content_scores(rows: &[Row]) -> Vec<f32> {
    let rarities = rarities(rows);
    let mut scores = with_context(rows, &own_scores(rows, &rarities));
    let late = nearness_to_ending(rows, weights::LATE_LINES);
    let last = nearness_to_ending(rows, weights::END_LINES);
    let mut named = HashSet::new();
    for (at, (score, row)) in scores.iter_mut().zip(rows).enumerate() {
        if row.features.evidence != Evidence::Weak && !row.features.code && named.insert(kind(row)) {
            *score += weights::HEADLINE;
        }
        *score = (*score + weights::RARITY * rarities[at]) * (1.0 + weights::LATE * late[at])
            + weights::END * share(weights::COMMON_END, rarities[at]) * last[at];
        if row.features.level == Some(Level::Debug) {
            *score *= weights::IN_DEBUG;
        }
    }
    scores
}

/// For each row, from 1 just before an ending down to 0 far from any. A cause stands shortly before an ending,
/// which is the last line or a failing exit.
fn nearness_to_ending(rows: &[Row], halved_after: f32) -> Vec<f32> {
    let end = rows.last().map_or(0, Row::next_index);
    let is_exit = |row: &Row| row.features.exit && !row.features.indented;
    let is_late = |row: &Row| row.index + EXIT_LINES >= end;
    let has_exited = rows.iter().rev().take_while(|row| is_late(row)).any(is_exit);
    let last_line = (end, if has_exited { weights::END_AFTER_EXIT } else { 1.0 });
    let (mut late_exit, mut early_exit) = ((end, 0.0), (end, 0.0));
    let mut nearness = vec![0.0; rows.len()];
    for (nearness, row) in nearness.iter_mut().zip(rows).rev() {
        if is_exit(row) && is_late(row) {
            late_exit = (row.next_index(), 1.0);
        } else if is_exit(row) {
            early_exit = (row.next_index(), weights::EARLY_EXIT);
        }
        let near = |(ending, strength): (u64, f32)| {
            strength / (1.0 + ending.saturating_sub(row.next_index()) as f32 / halved_after)
        };
        *nearness = near(last_line).max(near(late_exit)).max(near(early_exit));
    }
    nearness
}

/// From 1 for a line unlike any other down to 0 for one of many.
pub(super) fn rarities(rows: &[Row]) -> Vec<f32> {
    let mut outlines: HashMap<u32, f32> = HashMap::new();
    for row in rows.iter().filter(|row| row.frequency <= RARE) {
        *outlines.entry(row.features.outline).or_default() += 1.0;
    }
    let rarity = |row: &Row| {
        let listed = outlines.get(&row.features.outline).map_or(1.0, |alike| (weights::LIST_LENGTH / alike).min(1.0));
        let passing = if row.features.passing || row.features.rule { 0.1 } else { 1.0 };
        passing * listed.min(1.0 / row.frequency as f32)
    };
    rows.iter().map(rarity).collect()
}

/// From `least` for the most common line up to 1 for a unique one.
fn share(least: f32, rarity: f32) -> f32 {
    least + (1.0 - least) * rarity
}

/// What each row's own signs are worth. The first and the last of a kind count for the most.
fn own_scores(rows: &[Row], rarities: &[f32]) -> Vec<f32> {
    let mut own: Vec<f32> = (0..rows.len()).map(|at| signs_weight(rows, at)).collect();
    let mut kinds: HashMap<(u64, bool), (f32, usize)> = HashMap::new();
    let mut outlines: HashMap<(u32, Severity), f32> = HashMap::new();
    for (at, row) in rows.iter().enumerate().filter(|(at, _)| own[*at] > 0.0) {
        kinds.entry(kind(row)).or_default().1 = at;
    }
    for (at, (weight, row)) in own.iter_mut().zip(rows).enumerate().filter(|(_, (weight, _))| **weight > 0.0) {
        let Some((same, last)) = kinds.get_mut(&kind(row)) else { continue };
        let alike = outlines.entry((row.features.outline, row.features.severity)).or_default();
        let fresh = 1.0 / (1.0 + weights::KIND_DAMPING * *same);
        let fresh = if at == *last { fresh.max(weights::LAST_OF_KIND) } else { fresh };
        *weight *= fresh / (1.0 + weights::OUTLINE_DAMPING * *alike);
        let least = if row.features.is_failure() || row.news { weights::COMMON_FAILURE } else { weights::COMMON_SIGNS };
        *weight *= share(least, rarities[at]);
        *alike += f32::from(*same == 0.0);
        *same += 1.0;
    }
    own
}

fn signs_weight(rows: &[Row], at: usize) -> f32 {
    let Row { features, news, .. } = &rows[at];
    let is_overruled = features.evidence == Evidence::Overruled;
    let wording = match features.severity {
        _ if is_overruled && features.in_capitals => weights::OVERRULED_IN_CAPITALS,
        _ if is_overruled => weights::OVERRULED,
        Severity::Fatal | Severity::Failure if !features.reports_failure() => weights::MENTION,
        Severity::Fatal => weights::FATAL,
        Severity::Failure => weights::FAILURE,
        Severity::Problem => weights::PROBLEM,
        Severity::Warning => weights::WARNING,
        Severity::None => 0.0,
    };
    // A dash alone is a list's bullet; next to a plus it is a diff.
    let around = &rows[at.saturating_sub(1)..rows.len().min(at + 2)];
    let in_diff =
        features.diff.is_some_and(|side| around.iter().any(|row| row.features.diff.is_some_and(|s| s != side)));
    let marks = [
        (features.labelled, weights::LABEL),
        (features.in_capitals, weights::CAPITALS),
        (features.location, weights::LOCATION),
        (features.pointer, weights::POINTER),
        (in_diff, weights::DIFF),
        (*news, weights::NEWS),
    ];
    let wording = if features.code { wording * weights::IN_CODE } else { wording };
    wording + marks.iter().filter(|mark| mark.0).map(|mark| mark.1).sum::<f32>()
}

/// Passes weight on to the lines around: a message's body, the frames of a trace, the command that failed.
fn with_context(rows: &[Row], own: &[f32]) -> Vec<f32> {
    let fade = |at: usize, in_body: f32, outside: f32| match &rows[at].features {
        features if features.passing => outside / 2.0,
        features if features.is_in_body() => in_body,
        _ => outside,
    };
    let joined = |at: usize| at > 0 && rows.get(at).is_some_and(|row| rows[at - 1].next_index() == row.index);
    let mut after = vec![0.0; rows.len()];
    for at in (0..rows.len()).filter(|&at| joined(at)) {
        after[at] = own[at - 1].max(after[at - 1]) * fade(at, weights::FADE_AFTER_IN_BODY, weights::FADE_AFTER);
    }
    let mut before = vec![0.0; rows.len()];
    for at in (0..rows.len()).rev().filter(|&at| joined(at + 1)) {
        before[at] = own[at + 1].max(before[at + 1]) * fade(at, weights::FADE_BEFORE_IN_BODY, weights::FADE_BEFORE);
    }
    let score = |at: usize| {
        let context = after[at].max(before[at]);
        own[at].max(context) + weights::SECOND_REASON * (own[at].min(context) + after[at].min(before[at]))
    };
    (0..rows.len()).map(score).collect()
}
