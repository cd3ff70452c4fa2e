//! The lines that were added, changed or removed between two results of a poll.

use super::structure::subjects;
use super::ticking::Timed;
use crate::features::hash_text;
use std::collections::{HashMap, HashSet, VecDeque};
use std::time::Instant;

/// Of the earlier lines that differ from a line only in their times, this many are tried.
const TRIED: usize = 16;
/// Deeper nesting than this does not tell lines apart any further.
const DEEPEST: usize = 32;

pub(super) struct PollLine {
    /// Its number in the log.
    pub(super) number: u64,
    pub(super) text: String,
    pub(super) timed: Timed,
    pub(super) at: Instant,
    pub(super) tell: Tell,
}

/// When a line of a result is an event.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tell {
    IfChanged,
    /// It has been one already.
    Never,
    Always,
}

/// A result's lines, with what each is about.
struct Outline<'a> {
    lines: &'a [PollLine],
    subjects: Vec<Option<usize>>,
}

impl<'a> Outline<'a> {
    fn of(lines: &'a [PollLine]) -> Self {
        let texts: Vec<&str> = lines.iter().map(|line| line.text.as_str()).collect();
        Outline { lines, subjects: subjects(&texts) }
    }

    fn subjects_of(&self, at: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.subjects[at], |&subject| self.subjects[subject]).take(DEEPEST)
    }

    /// Equal for lines that are about the same thing.
    fn place(&self, at: usize) -> u64 {
        self.subjects_of(at).fold(0, |place, subject| place.rotate_left(7) ^ hash_text(self.words(subject)))
    }

    /// The line less its times, and less the comma that it has only if another follows.
    fn words(&self, at: usize) -> &'a str {
        self.lines[at].timed.skeleton.trim_end_matches(',')
    }

    /// The line's place and its first column, if it has more than one.
    fn key(&self, at: usize) -> Option<(u64, &'a str)> {
        let text = self.lines[at].text.trim();
        let (key, _) = ["\t", "  ", ": "].iter().find_map(|gap| text.split_once(gap))?;
        Some((self.place(at), key))
    }

    fn count_keys(&self) -> HashMap<(u64, &'a str), usize> {
        let mut counts = HashMap::new();
        for key in (0..self.lines.len()).filter_map(|at| self.key(at)) {
            *counts.entry(key).or_default() += 1;
        }
        counts
    }

    /// The nearest subject that has a word in it.
    fn heading(&self, at: usize) -> Option<usize> {
        self.subjects_of(at).find(|&subject| self.lines[subject].text.contains(char::is_alphanumeric))
    }
}

/// The lines to tell, each behind a mark and with a number in the log. Unless the result `is_whole`, none was removed.
pub(super) fn compare(
    previous: &[PollLine],
    current: &mut [PollLine],
    is_whole: bool,
    last_line: u64,
) -> Vec<(u64, String)> {
    let (old, subjects) = (Outline::of(previous), Outline::of(current).subjects);
    let matches = matches(&old, &Outline { lines: current, subjects: subjects.clone() });
    let mut added = Vec::new();
    for (at, line) in current.iter_mut().enumerate() {
        match matches[at] {
            Some(earlier) if line.tell != Tell::Always => line.timed.inherit_reported(&previous[earlier].timed),
            _ => added.push(at),
        }
    }
    let kept: HashSet<usize> = matches.into_iter().flatten().collect();
    let removed: Vec<usize> = (0..previous.len()).filter(|at| !kept.contains(at)).collect();
    let new = Outline { lines: current, subjects };
    if added.is_empty() && removed.is_empty() && new.subjects.iter().all(Option::is_none) {
        return swapped(previous, current);
    }
    // A row of a table that keeps its first column has changed, and only its new form is worth reading.
    let (were, are) = (old.count_keys(), new.count_keys());
    let has_changed = |key: Option<_>| key.is_some_and(|key| were.get(&key) == Some(&1) && are.get(&key) == Some(&1));
    let added = added.into_iter().filter(|&at| current[at].tell != Tell::Never);
    let added: Vec<_> = added.map(|at| (at, if has_changed(new.key(at)) { '~' } else { '+' })).collect();
    let removed: Vec<_> =
        removed.into_iter().filter(|&at| is_whole && !has_changed(old.key(at))).map(|at| (at, '-')).collect();
    let mut told = marked(&new, &added);
    told.extend(marked(&old, &removed).into_iter().map(|(_, text)| (last_line, text)));
    told
}

/// For each new line, the place of the old one that says the same. Order does not count.
fn matches(old: &Outline<'_>, new: &Outline<'_>) -> Vec<Option<usize>> {
    let mut left: HashMap<(u64, &str), VecDeque<usize>> = HashMap::new();
    for at in 0..old.lines.len() {
        left.entry((old.place(at), old.words(at))).or_default().push_back(at);
    }
    let mut matches = Vec::new();
    for (at, line) in new.lines.iter().enumerate() {
        let alike = left.entry((new.place(at), new.words(at))).or_default();
        let is_same =
            |&earlier: &usize| old.lines[earlier].timed.has_same_times(&line.timed, line.at - old.lines[earlier].at);
        matches.push(alike.iter().take(TRIED).position(is_same).and_then(|found| alike.remove(found)));
    }
    matches
}

/// Each of these lines behind its mark, and after the line that it is about.
fn marked(outline: &Outline<'_>, changes: &[(usize, char)]) -> Vec<(u64, String)> {
    let mut shown: Vec<(usize, char)> = changes.to_vec();
    shown.extend(changes.iter().filter_map(|&(at, _)| Some((outline.heading(at)?, ' '))));
    // A change's own mark comes first, and so stays.
    shown.sort_by_key(|&(at, _)| at);
    shown.dedup_by_key(|&mut (at, _)| at);
    shown
        .into_iter()
        .map(|(at, mark)| (outline.lines[at].number, format!("{mark} {}", outline.lines[at].text)))
        .collect()
}

/// For two results with the same lines, those that have traded places, if only its place says what such a line is
/// about: `active` and `failed` do not name their services, as the rows of a table do.
fn swapped(previous: &[PollLine], current: &[PollLine]) -> Vec<(u64, String)> {
    let has_moved = |at: &usize| previous[*at].timed.skeleton != current[*at].timed.skeleton;
    let moved: Vec<usize> = (0..current.len()).filter(has_moved).collect();
    let mut first_words = HashSet::new();
    let names_itself = |&at: &usize| match current[at].text.trim().split_once([' ', '\t']) {
        Some((word, _)) => first_words.insert(word),
        None => is_name(&current[at].text),
    };
    if moved.iter().all(names_itself) {
        return Vec::new();
    }
    let subjects = (0..current.len()).map(|at| at.checked_sub(1)).collect();
    marked(&Outline { lines: current, subjects }, &moved.into_iter().map(|at| (at, '~')).collect::<Vec<_>>())
}

/// Whether a lone word is a file's name or an id, and no state or count.
fn is_name(word: &str) -> bool {
    let has_letter = word.contains(char::is_alphabetic);
    has_letter && !word.starts_with(['{', '[']) && word.contains(|c: char| c.is_ascii_digit() || matches!(c, '.' | '/'))
}
