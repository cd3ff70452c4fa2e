//! What a part's runs were about: the files that they name, and how many tests they count.
//! That tells a rerun from a job's next step, and one file's pass from another's.

use super::run::Line;
use crate::features::{Sign, counts, hash_text};
use std::collections::{HashMap, HashSet};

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
    /// Those of this run's that stand in a line such as `PASS a.test.js`. A failure is not about them.
    passed_names: HashSet<u64>,
    failures: Vec<HashSet<u64>>,
    /// A failure was about its run's files alone, so each pass is too until that has ended.
    is_by_file: bool,
    /// Each test that Node's runner has listed, and whether it has failed and not passed since. That runner reruns only
    /// the files that a change affects, and its verdict does not name them.
    tests: HashMap<u64, bool>,
}

impl Subject {
    /// A run begins. `is_failing` says that no good news has ended the part's failure.
    pub(super) fn begin(&mut self, last_failed: bool, is_failing: bool) {
        let names = &std::mem::take(&mut self.names) - &std::mem::take(&mut self.passed_names);
        if !is_failing {
            self.failures.clear();
            self.is_by_file = false;
            self.tests.retain(|_, has_failed| !*has_failed);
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
                let name = path.rsplit(['/', '\\']).next().map(hash_text);
                self.names.extend(name);
                self.passed_names.extend(name.filter(|_| line.text.trim_start().starts_with("PASS ")));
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
        self.is_by_file |= line.signs.is_about_file && line.is_failure;
        let is_pass_by_file = self.is_by_file && line.signs.sign.is_some_and(Sign::is_good);
        if (line.signs.is_about_file || is_pass_by_file) && !line.is_failure && !self.failures.is_empty() {
            self.failures.retain(|failure| failure.is_disjoint(&self.names));
            self.are_mended = Some(self.failures.is_empty());
        }
        if let Some((has_failed, name)) = listed_test(line.text) {
            self.add_test(has_failed, name);
        }
    }

    fn add_test(&mut self, has_failed: bool, name: &str) {
        let had_failures = self.tests.values().any(|has_failed| *has_failed);
        if has_failed && !name.contains(' ') && is_path(name) {
            // A file that does not load is listed in place of its tests, which may be any of them.
            for has_failed in self.tests.values_mut() {
                *has_failed = true;
            }
            return;
        }
        // Lines that differ only in their numbers come here once a run.
        let key = hash_text(name.replace(|c: char| c.is_ascii_digit(), ""));
        if self.tests.len() < MAX_KEPT || self.tests.contains_key(&key) {
            self.tests.insert(key, has_failed);
        }
        if had_failures {
            self.are_mended = Some(self.tests.values().all(|has_failed| !has_failed));
        }
    }

    /// Whether anything shows that the run checked what an earlier one did: the same files, or as many tests.
    pub(super) fn is_same(&self) -> bool {
        let has_same_size = self.counts.iter().max().is_some_and(|size| *size > 0 && self.sizes.contains(size));
        self.names_any || self.has_repeated || has_same_size
    }
}

/// Whether the test in a line such as `✖ adds (6.2ms)` failed, and its name.
fn listed_test(line: &str) -> Option<(bool, &str)> {
    let (test, _) = line.strip_suffix("ms)")?.rsplit_once(" (")?;
    match test.split_once("✖ ") {
        Some((_, name)) => Some((true, name)),
        None => Some((false, test.split_once("✔ ")?.1)),
    }
}

/// A path, or a name with an extension.
fn is_path(word: &str) -> bool {
    word.as_bytes().windows(3).any(|bytes| matches!(bytes, [b'a'..=b'z', b'/' | b'.', b'a'..=b'z']))
}
