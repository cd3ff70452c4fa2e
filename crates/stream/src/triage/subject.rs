//! What a part's runs were about: the files that they name, and how many tests they count.
//! That tells a rerun from a job's next step, and one file's pass from another's.

use super::run::Line;
use crate::features::{Sign, counts, hash_text};
use std::collections::HashSet;

/// The bound on memory, far above what a run names before its verdict is plain.
const MAX_KEPT: usize = 1024;
/// An agent seldom has more files than this broken at once. Beyond it, the latest failures count.
const FAILURES_KEPT: usize = 16;

#[derive(Default)]
pub(super) struct Subject {
    /// The current run names a file, and one that no run has named.
    pub(super) names_any: bool,
    pub(super) names_new: bool,
    /// Whether each failure has been ended by a verdict about a file that it named. `None` if there is no such verdict.
    pub(super) are_mended: Option<bool>,
    /// Some run has named only files that an earlier one had, as a watcher's do and a job's steps do not.
    has_repeated: bool,
    /// The numbers in this run's verdicts, and how many things each earlier run may have checked.
    counts: Vec<u32>,
    sizes: HashSet<u32>,
    paths: HashSet<u64>,
    /// The names, less their folders, in this run and in each failed one.
    names: HashSet<u64>,
    failures: Vec<HashSet<u64>>,
}

impl Subject {
    /// A run begins. `is_failing` says that no good news has ended the part's failure.
    pub(super) fn begin(&mut self, last_failed: bool, is_failing: bool) {
        let names = std::mem::take(&mut self.names);
        if !is_failing {
            self.failures.clear();
        } else if last_failed && !names.is_empty() && !self.failures.contains(&names) {
            self.failures.insert(0, names);
            self.failures.truncate(FAILURES_KEPT);
        }
        let counts = std::mem::take(&mut self.counts);
        if self.sizes.len() < MAX_KEPT {
            // A verdict gives its total, or only the parts that add up to it.
            self.sizes.extend(counts.iter().max());
            self.sizes.insert(counts.into_iter().fold(0, u32::saturating_add));
        }
        self.has_repeated |= self.names_any && !self.names_new;
        self.names_any = false;
        self.names_new = false;
        self.are_mended = None;
    }

    pub(super) fn add(&mut self, line: &Line<'_>) {
        for path in line.text.split([' ', '\t', ':', '[']).filter(|word| is_path(word)) {
            if self.names.len() < MAX_KEPT {
                self.names.extend(path.rsplit(['/', '\\']).next().map(hash_text));
            }
            // One with a digit may be a build's output, which is named anew each time.
            if !path.contains(|c: char| c.is_ascii_digit()) {
                self.names_any = true;
                self.names_new |= self.paths.len() == MAX_KEPT || self.paths.insert(hash_text(path));
            }
        }
        if matches!(line.signs.sign, Some(Sign::Done | Sign::Passed | Sign::Failed)) && self.counts.len() < MAX_KEPT {
            self.counts.extend(counts(line.text));
        }
        if line.signs.is_about_file && !self.failures.is_empty() {
            self.failures.retain(|failure| failure.is_disjoint(&self.names));
            self.are_mended = Some(self.failures.is_empty());
        }
    }

    /// Whether anything shows that the run checked what an earlier one did: the same files, or as many tests.
    pub(super) fn is_same(&self) -> bool {
        let has_same_size = self.counts.iter().max().is_some_and(|size| *size > 0 && self.sizes.contains(size));
        self.names_any || self.has_repeated || has_same_size
    }
}

/// A path, or a name with an extension.
fn is_path(word: &str) -> bool {
    word.as_bytes().windows(3).any(|bytes| matches!(bytes, [b'a'..=b'z', b'/' | b'.', b'a'..=b'z']))
}
