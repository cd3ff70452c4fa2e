//! Compares a part's run with its earlier ones. This needs no vocabulary, so it works in any language.

use super::health::{PartKind, STEP_PAUSE};
use super::run::Line;
use super::subject::Subject;
use crate::features::{Sign, hash_text};
use std::collections::HashSet;
use std::time::Duration;

/// Runs are compared by this many kinds of line and addresses at most.
const MAX_KEPT: usize = 1024;
/// A watcher's runs open in a few ways at most: the first run, a rerun, a rerun of one file.
const OPENINGS_KEPT: usize = 4;

/// The most that a run has which the run before had not.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Difference {
    #[default]
    None,
    /// Lines that some older run had, that report a test as passed, or that a verdict sums up.
    Familiar,
    NewWords,
    /// A server is up on an address that it has not had.
    NewAddress,
    NewFailure,
}

#[derive(Default)]
pub(super) struct Rounds {
    /// How the current run differs, as far as the agent has not been told.
    pub(super) difference: Difference,
    /// It opens as an earlier run did, as the very first did, and as the last did.
    pub(super) opens_alike: bool,
    pub(super) opens_as_first: bool,
    pub(super) opens_as_last: bool,
    last_opening: u64,
    pub(super) subject: Subject,
    keys: HashSet<u64>,
    previous_keys: HashSet<u64>,
    /// How many kinds of line the last run had that was free of failure.
    clean_keys: Option<usize>,
    openings: Vec<u64>,
    addresses: HashSet<u64>,
}

impl Rounds {
    pub(super) fn is_opening(&self, line: &Line<'_>) -> bool {
        self.openings.contains(&line.study.key)
    }

    /// A run opens with `line`. If it `may_be_step` of a job, that is not how runs open.
    pub(super) fn begin(&mut self, line: &Line<'_>, may_be_step: bool, last_was_clean: bool) {
        self.previous_keys = std::mem::take(&mut self.keys);
        if last_was_clean && !self.previous_keys.is_empty() {
            self.clean_keys = Some(self.previous_keys.len());
        }
        self.opens_alike = self.is_opening(line);
        self.opens_as_first = self.openings.first() == Some(&line.study.key);
        self.opens_as_last = self.opens_alike && self.last_opening == line.study.key;
        self.last_opening = line.study.key;
        if !self.opens_alike && !may_be_step && !line.is_failure {
            // The first openings stay, since a fix often looks like the start.
            self.openings.truncate(OPENINGS_KEPT - 1);
            self.openings.push(line.study.key);
        }
    }

    /// Adds a line, and says whether neither this run nor the one before had it.
    pub(super) fn add(&mut self, line: &Line<'_>, is_in_run: bool) -> bool {
        let url = line.text.split_once("://").filter(|_| line.signs.sign == Some(Sign::Up));
        if url.is_some_and(|(_, url)| self.is_new_address(url.split(['/', ' ', '"']).next().unwrap_or(url))) {
            self.difference = self.difference.max(Difference::NewAddress);
        }
        if line.signs.sign.is_some_and(Sign::is_good) && self.difference == Difference::NewWords {
            self.difference = Difference::Familiar;
        }
        let key = if is_in_run { line.study.key_in_a_run } else { line.study.key };
        let is_full = self.keys.len() >= MAX_KEPT;
        if self.keys.contains(&key) || (is_full && line.study.count > 1) {
            return false;
        }
        if !is_full {
            self.keys.extend([line.study.key, line.study.key_in_a_run]);
            self.subject.add(line);
        }
        let has_words = !line.features.passing && line.text.contains(char::is_alphabetic);
        let difference = match line.signs.sign {
            _ if self.previous_keys.contains(&key) => Difference::None,
            _ if line.is_failure => Difference::NewFailure,
            None if line.study.is_progress => Difference::None,
            None if line.study.count == 1 && has_words => Difference::NewWords,
            // That a run has begun is not yet news.
            Some(Sign::Start | Sign::Rerun | Sign::Edit | Sign::Idle | Sign::Detail) => Difference::None,
            _ => Difference::Familiar,
        };
        self.difference = self.difference.max(difference);
        difference != Difference::None
    }

    /// Whether the run before had a line that this one lacks, as when a fix only leaves errors out.
    pub(super) fn has_lost_lines(&self) -> bool {
        !self.previous_keys.is_subset(&self.keys)
    }

    /// Whether the run has at most half the lines of one with no failure, or two if there has been none.
    pub(super) fn is_short(&self) -> bool {
        2 * self.keys.len() <= self.clean_keys.unwrap_or(4)
    }

    /// Whether a run that nobody announced does again what the last one did, after this `pause`.
    /// A job's next step comes at once, or is about something else.
    pub(super) fn is_again(&self, kind: PartKind, pause: Duration, is_watcher: bool) -> bool {
        let is_late = pause >= STEP_PAUSE;
        match kind {
            PartKind::Server => self.opens_alike || is_late,
            _ if self.subject.names_new || !(is_watcher || self.subject.is_same()) => false,
            _ if self.opens_alike => is_late || self.subject.names_any,
            // `go test` names each package as it passes, and a failed one may be yet to come.
            PartKind::Checker => is_late && !self.subject.names_any,
            PartKind::Unknown => is_late,
        }
    }

    fn is_new_address(&mut self, address: &str) -> bool {
        self.addresses.len() == MAX_KEPT || self.addresses.insert(hash_text(address))
    }
}
