//! Which lines of a burst a digest spends its characters on.

use super::score::{kind, rarities, scores};
use crate::row::cut;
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
/// A line less rare than this is routine, unless its score says otherwise.
const ROUTINE_RARITY: f32 = 0.15;
const ROUTINE_SCORE: f32 = 5.0;
/// How many routine lines of one outline are shown, and how many failures of one kind.
const ROUTINE_SAMPLES: usize = 2;
const FAILURE_SAMPLES: usize = 12;

/// The rows to show in about `budget` characters, in order. `lines` is how many the digest covers.
pub(super) fn select(rows: &[Row], lines: u64, budget: usize) -> Vec<Row> {
    let mut room = budget.saturating_sub(HEADER_CHARS);
    let steady = is_steady(rows);
    let wanted = if steady { changes(rows) } else { vec![true; rows.len()] };
    let mut order: Vec<usize> = (0..rows.len()).filter(|&at| wanted[at]).collect();
    if (steady || covers(rows, lines)) && order.iter().map(|&at| cost(&rows[at], usize::MAX)).sum::<usize>() <= room {
        return order.into_iter().map(|at| rows[at].clone()).collect();
    }

    let (scores, rarities) = (scores(rows), rarities(rows));
    let longest = (room * 2 / 3).saturating_sub(TRUNCATED.len());
    let usual_limit = |row: &Row| longest.min(if row.signs.is_failure() { FAILURE_CHARS } else { OTHER_CHARS });
    let mut value: Vec<f32> = rows
        .iter()
        .zip(&scores)
        .map(|(row, score)| score / (LENGTH_TOLERANCE + cost(row, usual_limit(row)) as f32).sqrt())
        .collect();
    // However small the budget, the best failure comes first and the last line second.
    let best_failure =
        order.iter().filter(|&&at| rows[at].signs.is_failure()).max_by(|&&a, &&b| scores[a].total_cmp(&scores[b]));
    for (at, first) in [(order.last(), f32::MAX), (best_failure, f32::INFINITY)] {
        at.into_iter().for_each(|&at| value[at] = first);
    }
    order.sort_by(|&a, &b| value[b].total_cmp(&value[a]));

    let mut limits: Vec<Option<usize>> = vec![None; rows.len()];
    let (mut routine, mut failures) = (HashMap::new(), HashMap::new());
    for at in order {
        let row = &rows[at];
        let mut limit = usual_limit(row);
        if row.signs.is_failure() {
            if count(&mut failures, kind(row)) > FAILURE_SAMPLES && !row.signs.location {
                continue;
            }
            if failures.len() <= LEADING_FAILURES {
                limit = limit.max(LEADING_FAILURE_CHARS.min(room / 6));
            }
        } else if rarities[at] < ROUTINE_RARITY
            && scores[at] < ROUTINE_SCORE
            && count(&mut routine, row.signs.outline) > ROUTINE_SAMPLES
        {
            continue;
        }
        // A line alone opens a gap, one beside a chosen line does not, and one between two closes a gap.
        let is_chosen = |at: usize| limits.get(at).is_some_and(Option::is_some);
        let neighbours = usize::from(at > 0 && is_chosen(at - 1)) + usize::from(is_chosen(at + 1));
        if let Some(left) = (room + neighbours * GAP_CHARS).checked_sub(cost(row, limit) + GAP_CHARS) {
            room = left;
            limits[at] = Some(limit);
        }
    }
    let chosen = rows.iter().zip(limits).filter_map(|(row, limit)| Some((row, limit?)));
    chosen.map(|(row, limit)| Row { text: shorten(&row.text, limit), ..row.clone() }).collect()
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
