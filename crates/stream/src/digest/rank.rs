//! Which lines of a burst a digest spends its characters on.

use super::json::essentials_first;
use super::prefix::Prefix;
use super::queue::Queue;
use super::role::{RowRole, roles};
use super::score::{content, content_scores, kind, rarities};
use super::shorten::{shorten, tidy};
use super::weights;
use crate::features::{Features, Severity};
use crate::{Row, TRUNCATED};
use std::collections::{HashMap, HashSet};

/// What a digest's header and its closing gap mark take.
const HEADER_CHARS: usize = 30;
const GAP_CHARS: usize = 4;
/// With less room left than this, only scraps would fit.
const LEAST_ROOM: usize = 24;
/// Under pressure a failure keeps this much, and any other line that much.
const FAILURE_CHARS: usize = 300;
const OTHER_CHARS: usize = 160;
/// The best few failures keep more, since a long line often ends with its cause.
const LEADING_FAILURES: usize = 2;
const LEADING_FAILURE_CHARS: usize = 700;
/// A line this close to a failure may be part of it.
const CONTEXT_LINES: u64 = 30;
/// A line with this score is closely tied to a failure. A higher one loses moments in the recordings.
const TIED_SCORE: f32 = 12.0;
/// Among this many lines, the entries beside a failure are most likely other work.
const TRAFFIC_LINES: usize = 100;
/// How many are shown of routine lines with one outline, of those with some sign, and of failures of one kind.
const ROUTINE_SAMPLES: usize = 2;
const SIGN_SAMPLES: usize = 6;
const FAILURE_SAMPLES: usize = 20;

/// What is worked out about a digest's candidates once, however many budgets are tried.
pub(super) struct Ranking<'a> {
    pub(super) rows: &'a [Row],
    pub(super) prefix: Prefix,
    pub(super) roles: Vec<RowRole>,
    /// The rows that are content, as they would be shown, and the place of each in `rows`.
    shown: Vec<Row>,
    places: Vec<usize>,
    note_chars: usize,
}

impl<'a> Ranking<'a> {
    pub(super) fn new(rows: &'a [Row]) -> Self {
        let prefix = Prefix::of(rows);
        let mut seen = as_shown(rows, &prefix);
        let roles = roles(&seen);
        let (places, mut shown) = content(&seen, &roles);
        for (row, &at) in shown.iter_mut().zip(&places) {
            row.text = std::mem::take(&mut seen[at].text);
        }
        let note_chars = prefix.note(rows).len();
        Ranking { rows, prefix, roles, shown, places, note_chars }
    }

    /// If a failure is `wanted`, clears that flag on lines that are not closely tied to one, and on a log's
    /// further entries of the same kind. Returns whether a failure was wanted.
    pub(super) fn keep_to_failures(&self, wanted: &mut [bool], keeps_last: bool) -> bool {
        let rows = || self.places.iter().zip(&self.shown);
        if !rows().any(|(&at, row)| wanted[at] && row.features.is_failure()) {
            return false;
        }
        let mut kinds = HashSet::new();
        for ((&at, row), score) in rows().zip(content_scores(&self.shown)) {
            if wanted[at] && (at + 1 < self.rows.len() || !keeps_last) {
                wanted[at] = if row.features.is_failure() {
                    kinds.insert(row.template) || row.features.location || row.features.indented
                } else {
                    score >= TIED_SCORE && (row.features.is_in_body() || self.rows.len() < TRAFFIC_LINES)
                };
            }
        }
        true
    }

    /// The rows to show in about `budget` characters, in order, out of those that are `wanted`.
    /// If they are `complete` and fit, all their content is shown.
    pub(super) fn select(&self, wanted: &[bool], complete: bool, budget: usize) -> Vec<Row> {
        let Ranking { rows, shown, places, .. } = self;
        let wanted: Vec<usize> = (0..shown.len()).filter(|&at| wanted[places[at]] || shown[at].news).collect();
        let limits = choose(shown, &wanted, complete, budget.saturating_sub(HEADER_CHARS + self.note_chars));
        let mut chosen = Vec::new();
        for ((&at, shown), limit) in places.iter().zip(shown).zip(limits) {
            let Some(limit) = limit else { continue };
            // A chosen row keeps its prefix, so that it can be digested again among other rows.
            let text = readable(&rows[at]);
            let length = shown.text.chars().count();
            let prefix_length = text.chars().count().saturating_sub(length);
            // A line is cut only where the mark is shorter than what it replaces.
            let fits = length <= limit.saturating_add(TRUNCATED.len());
            chosen.push(Row { text: if fits { text } else { shorten(&text, prefix_length + limit) }, ..rows[at] });
        }
        chosen
    }
}

/// The rows as a digest would show them. One line cannot tell an unusual prefix from its message,
/// so signs are read again behind what the lines share.
fn as_shown(rows: &[Row], prefix: &Prefix) -> Vec<Row> {
    let show = |row: &Row| {
        let text = prefix.strip(&readable(row));
        Row { features: if prefix.is_shared() { Features::of(&text) } else { row.features }, text, ..*row }
    };
    rows.iter().map(show).collect()
}

fn readable(row: &Row) -> String {
    let reordered = if row.features.is_failure() { essentials_first(&row.text) } else { None };
    tidy(reordered.as_ref().unwrap_or(&row.text))
}

/// For each row, the length at which it is cut, or `None` if it is left out.
fn choose(rows: &[Row], wanted: &[usize], complete: bool, room: usize) -> Vec<Option<usize>> {
    let mut choice = Choice { rows, limits: vec![None; rows.len()], room };
    if complete && wanted.iter().map(|&at| cost(&rows[at], usize::MAX)).sum::<usize>() <= room {
        for &at in wanted {
            choice.limits[at] = Some(usize::MAX);
        }
        return choice.limits;
    }
    let scores = content_scores(rows);
    let routine = routine(rows, &scores);
    let costs: Vec<usize> = rows.iter().map(|row| cost(row, usual_limit(row))).collect();
    let mut queue = Queue::new(rows, &scores, &costs, wanted);
    let (mut outlines, mut failures) = (HashMap::new(), HashMap::new());
    while choice.room >= LEAST_ROOM
        && let Some(at) = queue.pop()
    {
        let row = &rows[at];
        let mut limit = usual_limit(row);
        if row.features.is_failure() {
            if count(&mut failures, kind(row)) > FAILURE_SAMPLES && !row.news {
                continue;
            }
            if failures.len() <= LEADING_FAILURES {
                // These are cut to what is left rather than left out.
                let left = choice.room.saturating_sub(LEAST_ROOM + TRUNCATED.len()).max(LEAST_ROOM);
                limit = limit.max(LEADING_FAILURE_CHARS.min(room / 6)).min(left);
            }
        } else if routine[at] {
            let has_sign = row.features.severity > Severity::None || (row.features.location && !row.features.indented);
            let stray = !has_sign && choice.neighbours(at) == 0 && at + 1 < rows.len();
            let samples = if has_sign { SIGN_SAMPLES } else { ROUTINE_SAMPLES };
            if stray || count(&mut outlines, row.features.outline) > samples {
                continue;
            }
        }
        if choice.add(at, limit.min((room * 2 / 3).saturating_sub(TRUNCATED.len()))) {
            queue.mark_shown(at, choice.beside(at));
        }
    }
    choice.close_short_gaps(wanted);
    choice.limits
}

/// The rows chosen so far, each with the length it is cut at, and the characters left.
struct Choice<'a> {
    rows: &'a [Row],
    limits: Vec<Option<usize>>,
    room: usize,
}

impl Choice<'_> {
    /// The places of the lines just before and after this one, where those are candidates.
    fn beside(&self, at: usize) -> impl Iterator<Item = usize> {
        let joined =
            |first: usize| self.rows.get(first + 1).is_some_and(|row| row.index == self.rows[first].next_index());
        at.checked_sub(1).filter(|&before| joined(before)).into_iter().chain(joined(at).then_some(at + 1))
    }

    /// How many of the two lines beside this one are chosen.
    fn neighbours(&self, at: usize) -> usize {
        self.beside(at).filter(|&at| self.limits[at].is_some()).count()
    }

    /// Chooses a row if it fits. A line alone opens a gap, and one between two chosen lines closes a gap.
    fn add(&mut self, at: usize, limit: usize) -> bool {
        let room = self.room + self.neighbours(at) * GAP_CHARS;
        let Some(left) = room.checked_sub(cost(&self.rows[at], limit) + GAP_CHARS) else { return false };
        self.room = left;
        self.limits[at] = Some(limit);
        true
    }

    /// One line reads better than a mark that stands for it.
    fn close_short_gaps(&mut self, wanted: &[usize]) {
        for &at in wanted {
            if self.limits[at].is_none() && self.neighbours(at) == 2 {
                self.add(at, OTHER_CHARS);
            }
        }
    }
}

/// Which rows are one of many alike, and no part of a failure or of news.
fn routine(rows: &[Row], scores: &[f32]) -> Vec<bool> {
    let failures: Vec<u64> = rows.iter().filter(|row| row.features.is_failure()).map(|row| row.index).collect();
    let near_failure = |row: &Row| {
        let first = failures.partition_point(|index| index + CONTEXT_LINES < row.index);
        failures.get(first).is_some_and(|&index| index <= row.index + CONTEXT_LINES)
    };
    let is_routine = |((row, &score), rarity): ((&Row, &f32), f32)| {
        rarity < weights::ROUTINE_RARITY && !row.news && !(score >= weights::CONTEXT_SCORE && near_failure(row))
    };
    rows.iter().zip(scores).zip(rarities(rows)).map(is_routine).collect()
}

fn usual_limit(row: &Row) -> usize {
    if row.features.is_failure() || row.news { FAILURE_CHARS } else { OTHER_CHARS }
}

/// Whether `rows` and their repeats are all of the `lines`.
pub(super) fn covers(rows: &[Row], lines: u64) -> bool {
    rows.iter().map(|row| 1 + row.repeats).sum::<u64>() >= lines
}

/// Counts one more of `key`, and returns its count.
fn count<K: Eq + std::hash::Hash>(counts: &mut HashMap<K, usize>, key: K) -> usize {
    *counts.entry(key).and_modify(|count| *count += 1).or_insert(1)
}

/// The characters that a row takes with its number, when shortened to `limit`.
fn cost(row: &Row, limit: usize) -> usize {
    row.text.chars().count().min(limit.saturating_add(TRUNCATED.len())) + row.line.max(1).ilog10() as usize + 4
}
