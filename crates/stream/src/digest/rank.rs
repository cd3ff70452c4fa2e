//! Which lines of a burst a digest spends its characters on.

use super::score::{kind, rarities, scores};
use crate::row::cut;
use crate::signs::Severity;
use crate::{Row, TRUNCATED};
use std::collections::{HashMap, HashSet};

/// What a digest's header and its closing gap mark take.
const HEADER_CHARS: usize = 45;
const GAP_CHARS: usize = 12;
/// Under pressure a failure keeps this much, and any other line that much.
const FAILURE_CHARS: usize = 300;
const OTHER_CHARS: usize = 160;
/// The best few failures keep more, since a long line often ends with its cause.
const LEADING_FAILURES: usize = 2;
const LEADING_FAILURE_CHARS: usize = 700;
/// Long lines must earn their room; the larger this is, the less length counts.
const LENGTH_TOLERANCE: f32 = 100.0;
/// A line less rare than this is routine, unless it scores this much within so many lines of a failure.
const ROUTINE_RARITY: f32 = 0.15;
const CONTEXT_SCORE: f32 = 4.0;
const CONTEXT_LINES: u64 = 30;
/// How many are shown of routine lines with one outline, of those with some sign, and of failures of one kind.
const ROUTINE_SAMPLES: usize = 2;
const SIGN_SAMPLES: usize = 6;
const FAILURE_SAMPLES: usize = 20;

/// The rows to show in about `budget` characters, in order. `lines` is how many the digest covers.
pub(super) fn select(rows: &[Row], lines: u64, budget: usize) -> Vec<Row> {
    let room = budget.saturating_sub(HEADER_CHARS);
    let steady = is_steady(rows);
    let wanted = if steady { changes(rows) } else { vec![true; rows.len()] };
    let wanted: Vec<usize> = (0..rows.len()).filter(|&at| wanted[at]).collect();
    if (steady || covers(rows, lines)) && wanted.iter().map(|&at| cost(&rows[at], usize::MAX)).sum::<usize>() <= room {
        return wanted.into_iter().map(|at| rows[at].clone()).collect();
    }

    let scores = scores(rows);
    let routine = routine(rows, &scores);
    let mut choice = Choice { rows, limits: vec![None; rows.len()], room };
    let (mut outlines, mut failures) = (HashMap::new(), HashMap::new());
    for at in best_first(rows, &scores, wanted) {
        let row = &rows[at];
        let mut limit = usual_limit(row);
        if row.signs.is_failure() {
            if count(&mut failures, kind(row)) > FAILURE_SAMPLES {
                continue;
            }
            if failures.len() <= LEADING_FAILURES {
                limit = limit.max(LEADING_FAILURE_CHARS.min(room / 6));
            }
        } else if routine[at] {
            let has_sign = row.signs.severity > Severity::None || (row.signs.location && !row.signs.indented);
            let stray = !has_sign && choice.neighbours(at) == 0 && at + 1 < rows.len();
            if stray || count(&mut outlines, row.signs.outline) > if has_sign { SIGN_SAMPLES } else { ROUTINE_SAMPLES }
            {
                continue;
            }
        }
        choice.add(at, limit.min((room * 2 / 3).saturating_sub(TRUNCATED.len())));
    }
    choice.close_short_gaps();
    let chosen = rows.iter().zip(choice.limits).filter_map(|(row, limit)| Some((row, limit?)));
    chosen.map(|(row, limit)| Row { text: shorten(&row.text, limit), ..row.clone() }).collect()
}

/// The rows chosen so far, each with the length it is cut at, and the characters left.
struct Choice<'a> {
    rows: &'a [Row],
    limits: Vec<Option<usize>>,
    room: usize,
}

impl Choice<'_> {
    /// How many of the two lines beside this one are chosen.
    fn neighbours(&self, at: usize) -> usize {
        let joined =
            |first: usize| self.rows.get(first + 1).is_some_and(|row| row.index == self.rows[first].next_index());
        usize::from(at > 0 && joined(at - 1) && self.limits[at - 1].is_some())
            + usize::from(joined(at) && self.limits[at + 1].is_some())
    }

    /// Chooses a row if it fits. A line alone opens a gap, and one between two chosen lines closes a gap.
    fn add(&mut self, at: usize, limit: usize) {
        let room = self.room + self.neighbours(at) * GAP_CHARS;
        if let Some(left) = room.checked_sub(cost(&self.rows[at], limit) + GAP_CHARS) {
            self.room = left;
            self.limits[at] = Some(limit);
        }
    }

    /// One line reads better than a mark that stands for it.
    fn close_short_gaps(&mut self) {
        for at in 0..self.rows.len() {
            if self.limits[at].is_none() && self.neighbours(at) == 2 {
                self.add(at, OTHER_CHARS);
            }
        }
    }
}

/// Sorts by worth for the room taken. However small the budget, the best failure and the last line lead.
fn best_first(rows: &[Row], scores: &[f32], mut order: Vec<usize>) -> Vec<usize> {
    let worth = |(row, score): (&Row, &f32)| score / (LENGTH_TOLERANCE + cost(row, usual_limit(row)) as f32).sqrt();
    let mut worths: Vec<f32> = rows.iter().zip(scores).map(worth).collect();
    if let Some(&last) = order.last() {
        worths[last] = f32::MAX;
    }
    let failures = order.iter().filter(|&&at| rows[at].signs.is_failure());
    if let Some(&best) = failures.max_by(|&&a, &&b| scores[a].total_cmp(&scores[b])) {
        worths[best] = f32::INFINITY;
    }
    order.sort_by(|&a, &b| worths[b].total_cmp(&worths[a]));
    order
}

/// Which rows are one of many alike, and no part of a failure or of news.
fn routine(rows: &[Row], scores: &[f32]) -> Vec<bool> {
    let failures: Vec<u64> = rows.iter().filter(|row| row.signs.is_failure()).map(|row| row.index).collect();
    let near_failure = |row: &Row| {
        let first = failures.partition_point(|index| index + CONTEXT_LINES < row.index);
        failures.get(first).is_some_and(|&index| index <= row.index + CONTEXT_LINES)
    };
    let is_routine = |((row, &score), rarity): ((&Row, &f32), f32)| {
        rarity < ROUTINE_RARITY && !row.news && !(score >= CONTEXT_SCORE && near_failure(row))
    };
    rows.iter().zip(scores).zip(rarities(rows)).map(is_routine).collect()
}

fn usual_limit(row: &Row) -> usize {
    if row.signs.is_failure() { FAILURE_CHARS } else { OTHER_CHARS }
}

/// Whether `rows` and their repeats are all of the `lines`.
pub(super) fn covers(rows: &[Row], lines: u64) -> bool {
    rows.iter().map(|row| 1 + row.repeats).sum::<u64>() >= lines
}

fn count<K: Eq + std::hash::Hash>(counts: &mut HashMap<K, usize>, key: K) -> usize {
    *counts.entry(key).and_modify(|count| *count += 1).or_insert(1)
}

/// The characters that a row takes with its number, when shortened to `limit`.
fn cost(row: &Row, limit: usize) -> usize {
    row.text.chars().count().min(limit.saturating_add(TRUNCATED.len())) + row.line.max(1).ilog10() as usize + 4
}

/// Cuts only where the mark is shorter than what it replaces.
fn shorten(text: &str, limit: usize) -> String {
    if text.chars().count() <= limit + TRUNCATED.len() { text.to_owned() } else { cut(text, limit) }
}

/// Whether the output mostly goes on like lines already shown.
fn is_steady(rows: &[Row]) -> bool {
    rows.len() > 2 && rows.iter().filter(|row| row.familiar).count() * 2 > rows.len()
}

/// What is worth words in steady output: new lines, a new failure's surroundings,
/// the latest of each known failure, and the last line.
fn changes(rows: &[Row]) -> Vec<bool> {
    let mut wanted = vec![false; rows.len()];
    let mut kinds = HashSet::new();
    for (at, row) in rows.iter().enumerate().rev() {
        let latest_failure = row.signs.is_failure() && kinds.insert(kind(row));
        wanted[at] |= !row.familiar || latest_failure || at + 1 == rows.len();
        if !row.familiar && row.signs.is_failure() {
            let body = rows[at + 1..].iter().take(40).take_while(|row| row.signs.indented).count();
            wanted[at.saturating_sub(1)..rows.len().min(at + 1 + body.max(1))].fill(true);
        }
    }
    wanted
}
