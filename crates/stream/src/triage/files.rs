//! The files that a part's runs name. They tell a rerun from a job's next step, and one file's pass from another's.

use super::run::Line;
use crate::features::hash_text;
use std::collections::HashSet;

/// The bound on memory, far above what a run names before its verdict is plain.
const MAX_KEPT: usize = 1024;
/// An agent seldom has more files than this broken at once. Beyond it, the latest failures count.
const FAILURES_KEPT: usize = 16;

#[derive(Default)]
pub(super) struct Files {
    /// The current run names a file, and one that no run has named.
    pub(super) names_any: bool,
    pub(super) names_new: bool,
    /// Whether each failure has been ended by a verdict about a file that it named. `None` if there is no such verdict.
    pub(super) are_mended: Option<bool>,
    paths: HashSet<u64>,
    /// The names, less their folders, in this run and in each failed one.
    names: HashSet<u64>,
    failures: Vec<HashSet<u64>>,
}

impl Files {
    /// A run begins. `is_failing` says that no good news has ended the part's failure.
    pub(super) fn begin(&mut self, last_failed: bool, is_failing: bool) {
        let names = std::mem::take(&mut self.names);
        if !is_failing {
            self.failures.clear();
        } else if last_failed && !names.is_empty() && !self.failures.contains(&names) {
            self.failures.insert(0, names);
            self.failures.truncate(FAILURES_KEPT);
        }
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
        if line.signs.is_about_file && !self.failures.is_empty() {
            self.failures.retain(|failure| failure.is_disjoint(&self.names));
            self.are_mended = Some(self.failures.is_empty());
        }
    }
}

/// A path, or a name with an extension.
fn is_path(word: &str) -> bool {
    word.as_bytes().windows(3).any(|bytes| matches!(bytes, [b'a'..=b'z', b'/' | b'.', b'a'..=b'z']))
}
