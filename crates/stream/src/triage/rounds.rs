//! Compares a part's run with its earlier ones. This needs no vocabulary, so it works in any language.

use super::run::Line;
use crate::features::{Sign, hash_text};
use std::collections::HashSet;

/// Runs are compared by this many kinds of line, files and addresses at most.
const MAX_KEPT: usize = 1024;
/// A watcher's runs open in a few ways at most: the first run, a rerun, a rerun of one file.
const OPENINGS_KEPT: usize = 4;

/// The most that a run has which the run before had not.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Difference {
    #[default]
    None,
    /// Lines that some older run had, or that report a test as passed.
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
    /// It opens as an earlier run did, and as the very first did.
    pub(super) opens_alike: bool,
    pub(super) opens_as_first: bool,
    pub(super) names_file: bool,
    pub(super) names_new_file: bool,
    pub(super) keys: HashSet<u64>,
    previous_keys: HashSet<u64>,
    openings: Vec<u64>,
    /// Hashes of the files and addresses that any run has named.
    names: HashSet<u64>,
}

impl Rounds {
    pub(super) fn is_opening(&self, line: &Line<'_>) -> bool {
        self.openings.contains(&line.study.key)
    }

    /// A run opens with `line`. If it `may_be_step` of a job, that is not how runs open.
    pub(super) fn begin(&mut self, line: &Line<'_>, may_be_step: bool) {
        self.previous_keys = std::mem::take(&mut self.keys);
        self.opens_alike = self.is_opening(line);
        self.opens_as_first = self.openings.first() == Some(&line.study.key);
        self.names_file = false;
        self.names_new_file = false;
        if !self.opens_alike && !may_be_step && !line.is_failure() {
            // The first openings stay, since a fix often looks like the start.
            self.openings.truncate(OPENINGS_KEPT - 1);
            self.openings.push(line.study.key);
        }
    }

    pub(super) fn add(&mut self, line: &Line<'_>, is_in_run: bool) {
        let url = line.text.split_once("://").filter(|_| line.signs.sign == Some(Sign::Up));
        if url.is_some_and(|(_, url)| self.is_new_name(url.split(['/', ' ', '"']).next().unwrap_or(url))) {
            self.difference = self.difference.max(Difference::NewAddress);
        }
        let key = if is_in_run { line.study.key_in_a_run } else { line.study.key };
        let is_full = self.keys.len() >= MAX_KEPT;
        if self.keys.contains(&key) || (is_full && line.count > 1) {
            return;
        }
        if !is_full {
            self.keys.extend([line.study.key, line.study.key_in_a_run]);
        }
        for file in line.text.split([' ', '\t', ':']).filter(|word| !is_full && is_file(word)) {
            self.names_file = true;
            self.names_new_file |= self.is_new_name(file);
        }
        self.difference = self.difference.max(match line.signs.sign {
            _ if self.previous_keys.contains(&key) => Difference::None,
            _ if line.is_failure() => Difference::NewFailure,
            None if line.count == 1 && !line.features.passing && line.text.contains(char::is_alphanumeric) => {
                Difference::NewWords
            }
            // That a run has begun is not yet news.
            Some(Sign::Start | Sign::Rerun | Sign::Edit | Sign::Idle) => Difference::None,
            _ => Difference::Familiar,
        });
    }

    /// Whether the run before had a line that this one lacks, as when a fix only leaves errors out.
    pub(super) fn has_lost_lines(&self) -> bool {
        !self.previous_keys.is_subset(&self.keys)
    }

    fn is_new_name(&mut self, name: &str) -> bool {
        self.names.len() == MAX_KEPT || self.names.insert(hash_text(name))
    }
}

/// A path, or a name with an extension. One with a digit may be a build's output, which is named anew each time.
fn is_file(word: &str) -> bool {
    let is_joint = |bytes: &[u8]| matches!(bytes, [b'a'..=b'z', b'/' | b'.', b'a'..=b'z']);
    word.as_bytes().windows(3).any(is_joint) && !word.contains(|c: char| c.is_ascii_digit())
}
