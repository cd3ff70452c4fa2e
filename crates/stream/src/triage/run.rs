//! One run of a watcher: the lines from a change to a verdict.

use super::cue::{Cue, Cues};
use crate::Row;
use crate::features::after_timestamp;
use crate::ticking::without_ticks;
use std::collections::BTreeSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::time::Instant;

/// A verdict that is followed by more lines than this was about some step, not the run.
const LINES_AFTER_VERDICT: u64 = 12;
/// Two failing runs are compared by this many of their lines, and by further failure lines up to the second limit.
const MAX_DETAILS: usize = 256;
const MAX_FAILURES: usize = 512;

/// How a run came out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Outcome {
    Failed,
    Passed,
    Ready,
}

pub(super) struct Run {
    pub(super) first_line: u64,
    pub(super) last_line: u64,
    pub(super) began: Instant,
    /// A hash of its first line, and of the tag that the line starts with.
    pub(super) opening: Option<(u64, u64)>,
    /// There is evidence that a watcher started it, as against its being any lines after a pause.
    pub(super) is_rerun: bool,
    /// Hashes of the lines that may say what failed.
    pub(super) failures: BTreeSet<u64>,
    /// When the first failure came that has not been judged yet.
    pub(super) failed_at: Option<Instant>,
    /// A hash of the line that gave the server's address.
    pub(super) address: Option<u64>,
    /// The cue of the last line.
    pub(super) last_cue: Option<Cue>,
    /// The index of a recent line in which the program says that it is waiting for the next change.
    idle_at: Option<u64>,
    /// It redraws a status frame, whose counts are no verdict until the redrawing stops.
    pub(super) redraws: bool,
    /// The latest verdict cue with its line and index.
    verdict: Option<(Cue, u64, u64)>,
    /// It says that the server is up in words that the monitor has not printed before.
    pub(super) is_newly_ready: bool,
    /// When the server first said that it is up.
    pub(super) ready_at: Option<Instant>,
    last_failure: Option<u64>,
    failing_verdict: Option<u64>,
}

impl Run {
    pub(super) fn new(first_line: u64, is_rerun: bool, now: Instant) -> Self {
        Run {
            first_line,
            last_line: first_line,
            began: now,
            opening: None,
            is_rerun,
            failures: BTreeSet::new(),
            failed_at: None,
            address: None,
            last_cue: None,
            idle_at: None,
            redraws: false,
            verdict: None,
            is_newly_ready: false,
            ready_at: None,
            last_failure: None,
            failing_verdict: None,
        }
    }

    pub(super) fn add(&mut self, row: &Row, cues: Cues, now: Instant) {
        self.opening.get_or_insert_with(|| opening(&row.text));
        (self.last_line, self.last_cue) = (row.line, cues.first);
        self.idle_at =
            if cues.idle { Some(row.index) } else { self.idle_at.filter(|at| row.index <= at + LINES_AFTER_VERDICT) };
        let features = &row.features;
        if features.is_failure() && (features.stressed || cues.first == Some(Cue::Failed)) {
            self.last_failure = Some(row.line);
            self.failed_at.get_or_insert(now);
        }
        // A linter's findings need not hold a failure word, so any line may be what differs.
        let is_detail = !features.passing && !features.library && matches!(cues.first, None | Some(Cue::Failed));
        if is_detail
            && (features.is_failure() || self.failures.len() < MAX_DETAILS)
            && self.failures.len() < MAX_FAILURES
        {
            self.failures.insert(without_places(&row.text));
        }
        match cues.first {
            Some(cue @ Cue::Failed) => {
                (self.verdict, self.failing_verdict) = (Some((cue, row.line, row.index)), Some(row.line))
            }
            Some(cue @ Cue::Ready) => {
                self.verdict = Some((cue, row.line, row.index));
                self.ready_at.get_or_insert(now);
                self.is_newly_ready |= row.frequency == 1;
                if row.text.contains("://") {
                    self.address.get_or_insert_with(|| hash(row.text.split("://").nth(1)));
                }
            }
            // "Done in 2s" adds nothing to a verdict just before it.
            Some(Cue::Finished) if self.verdict.is_some() => {}
            Some(cue @ (Cue::Passed | Cue::Finished)) => self.verdict = Some((cue, row.line, row.index)),
            // What a server prints after it is up does not take that back.
            _ if matches!(self.verdict, Some((Cue::Ready, ..))) => {}
            Some(Cue::Working) => self.verdict = None,
            _ => self.verdict = self.verdict.filter(|(_, _, index)| row.index <= index + LINES_AFTER_VERDICT),
        }
    }

    /// Forgets what the lines from this one on have said.
    pub(super) fn erase(&mut self, from_line: u64) {
        self.redraws = true;
        self.verdict = self.verdict.filter(|(_, line, _)| *line < from_line);
        self.failing_verdict = self.failing_verdict.filter(|line| *line < from_line);
    }

    pub(super) fn is_idle(&self) -> bool {
        self.idle_at.is_some()
    }

    pub(super) fn has_failed(&self) -> bool {
        self.last_failure.is_some()
    }

    /// What its verdict says, if it has one.
    pub(super) fn outcome(&self) -> Option<Outcome> {
        let (cue, line, _) = self.verdict?;
        Some(match cue {
            // Errors on the way up do not matter once a server is up. One after that may have ended it.
            Cue::Ready if self.last_failure.is_none_or(|failure| failure < line) => Outcome::Ready,
            // Tests that pass may well log errors.
            Cue::Passed if self.failing_verdict.is_none() && self.last_failure.is_none_or(|failure| failure < line) => {
                Outcome::Passed
            }
            Cue::Finished if !self.has_failed() => Outcome::Passed,
            _ => Outcome::Failed,
        })
    }
}

fn hash(value: impl std::hash::Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

/// Hashes of a line less its times, and of a leading tag such as `[web]`.
pub(super) fn opening(line: &str) -> (u64, u64) {
    let text = after_timestamp(line).trim();
    let tag = text.strip_prefix('[').and_then(|rest| rest.split_once(']')).map(|(tag, _)| without_ticks(tag));
    (hash(without_ticks(text)), hash(tag))
}

/// A hash of a failure line that holds while edits move it about the file, and whatever the process id or seed.
fn without_places(line: &str) -> u64 {
    let text = without_ticks(after_timestamp(line));
    let mut kept = String::with_capacity(text.len());
    let mut rest = text.trim();
    while let Some(start) = rest.find(|c: char| c.is_ascii_digit()) {
        let (before, number) = rest.split_at(start);
        let (number, after) = number.split_at(number.bytes().take_while(u8::is_ascii_digit).count());
        let is_place = before.ends_with([':', '(', ',', '['])
            || before.ends_with("line ")
            || before.is_empty()
            || number.len() > 3;
        kept.extend([before, if is_place { "" } else { number }]);
        rest = after;
    }
    hash((kept, rest))
}
