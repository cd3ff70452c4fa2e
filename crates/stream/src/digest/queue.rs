//! The order in which lines are offered a place in a digest.

use super::weights;
use crate::Row;
use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashSet};

/// Only the start of a long line is compared, since only that is shown.
const COMPARED_WORDS: usize = 30;
/// So many lines of news go first. More would leave no room to explain any, so the rest compete by their score.
const LEADING_NEWS: usize = 8;

/// Lines that go ahead of all others, however small the budget is. The last of these goes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Priority {
    None,
    LastLine,
    BestFailure,
    News,
}

/// Hands out rows by their worth for the room they take. A row's worth falls as other rows show its words,
/// and rises when a row beside it is shown, since a passage reads better than scattered lines.
pub(super) struct Queue<'a> {
    rows: &'a [Row],
    entries: Vec<Entry>,
    /// Each worth is as it was when the row was queued. The bits of positive floats sort as the floats do.
    waiting: BinaryHeap<(Priority, u32, Reverse<usize>)>,
    shown_words: HashSet<&'a str>,
}

struct Entry {
    /// Its worth beside a shown row, if all its words are new.
    full_worth: f32,
    /// It makes sense where it stands: it is a failure, or a row beside it is shown.
    is_anchored: bool,
    is_waiting: bool,
}

impl<'a> Queue<'a> {
    /// Queues the rows at the places `wanted`. `costs` are in characters.
    pub(super) fn new(rows: &'a [Row], scores: &[f32], costs: &[usize], wanted: &[usize]) -> Self {
        let entry = |at: usize| Entry {
            full_worth: scores[at] / (weights::LENGTH_TOLERANCE + costs[at] as f32).sqrt(),
            is_anchored: rows[at].features.is_failure(),
            is_waiting: false,
        };
        let entries = (0..rows.len()).map(entry).collect();
        let mut queue = Queue { rows, entries, waiting: BinaryHeap::new(), shown_words: HashSet::new() };
        let failures = wanted.iter().filter(|&&at| rows[at].features.is_failure());
        let best_failure = failures.max_by(|&&a, &&b| scores[a].total_cmp(&scores[b]));
        let mut news: Vec<usize> = wanted.iter().copied().filter(|&at| rows[at].news).collect();
        news.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
        news.truncate(LEADING_NEWS);
        for &at in wanted {
            let priority = if news.contains(&at) {
                Priority::News
            } else if best_failure == Some(&at) {
                Priority::BestFailure
            } else if wanted.last() == Some(&at) {
                Priority::LastLine
            } else {
                Priority::None
            };
            queue.entries[at].is_waiting = true;
            queue.push(priority, at, queue.entries[at].full_worth);
        }
        queue
    }

    /// The place of the best row that has not been offered yet.
    pub(super) fn pop(&mut self) -> Option<usize> {
        // No row is worth more than it was queued with, so one that has kept its worth is the best.
        loop {
            let (priority, queued, Reverse(at)) = self.waiting.pop()?;
            if !self.entries[at].is_waiting {
                continue;
            }
            let worth = self.worth(at);
            if worth.to_bits() >= queued {
                self.entries[at].is_waiting = false;
                return Some(at);
            }
            self.push(priority, at, worth);
        }
    }

    /// Notes that the row at `at` is shown. `beside` are the places of the lines just before and after it.
    pub(super) fn mark_shown(&mut self, at: usize, beside: impl Iterator<Item = usize>) {
        self.shown_words.extend(words(&self.rows[at].text));
        for at in beside {
            self.entries[at].is_anchored = true;
            self.push(Priority::None, at, self.entries[at].full_worth);
        }
    }

    fn push(&mut self, priority: Priority, at: usize, worth: f32) {
        self.waiting.push((priority, worth.to_bits(), Reverse(at)));
    }

    fn worth(&self, at: usize) -> f32 {
        let (mut all, mut new) = (0.0, 0.0);
        for word in words(&self.rows[at].text) {
            all += 1.0;
            new += f32::from(!self.shown_words.contains(word));
        }
        let novelty: f32 = if all == 0.0 { 0.0 } else { new / all };
        let Entry { full_worth, is_anchored, .. } = self.entries[at];
        let worth = full_worth * (weights::SAID_BEFORE + (1.0 - weights::SAID_BEFORE) * novelty.sqrt());
        if is_anchored { worth } else { worth * weights::ALONE }
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphabetic()).filter(|word| word.len() > 1).take(COMPARED_WORDS)
}

#[cfg(test)]
mod tests {
    use crate::Row;
    use crate::digest::rank::Ranking;

    #[test]
    fn news_is_shown_before_any_failure() {
        let mut rows: Vec<Row> =
            (0..200).map(|n| Row::new(n + 1, n, &format!("FATAL disk {n} is full"), &mut Default::default())).collect();
        rows[20] = Row { news: true, ..Row::new(21, 20, "watching for changes", &mut Default::default()) };
        for budget in [100, 300, 4500] {
            let shown = Ranking::new(&rows).select(&vec![true; rows.len()], false, budget);
            assert!(shown.iter().any(|row| row.news), "{budget}");
        }
    }
}
