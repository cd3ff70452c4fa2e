//! `every_ms`: compares the result of each run of a command with the one before.

use crate::Block;
use crate::ticking::without_ticks;
use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

/// A result is compared line by line up to this size. Of a larger one it is only said that it changed.
const MAX_RESULT_BYTES: usize = 4 << 20;
/// What a line costs beyond its bytes.
const LINE_BYTES: usize = 64;

#[derive(Default)]
pub(crate) struct Polls {
    previous: Option<Finished>,
    current: Vec<(u64, String)>,
    bytes: usize,
    /// Lines of the current result that did not fit.
    overflow: u64,
    /// The sum of the hashes of all its lines, which their order does not change.
    sum: u64,
}

/// The last run that ended by itself.
struct Finished {
    /// `None` if they did not all fit.
    lines: Option<Vec<String>>,
    sum: u64,
    exit_code: i32,
}

/// What a result has to tell.
#[derive(Default)]
pub(crate) struct Difference {
    /// Each with the number of a line in the log.
    pub(crate) lines: Vec<(u64, String)>,
    /// How many of the result's lines are not among them.
    pub(crate) unchanged: u64,
}

impl Polls {
    /// Whether this is the first run, whose lines are passed on as they come.
    pub(crate) fn is_first(&self) -> bool {
        self.previous.is_none()
    }

    pub(crate) fn push(&mut self, block: Block<'_>) {
        for (number, line) in block.lines() {
            let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(without_ticks(line));
            self.sum = self.sum.wrapping_add(hash);
            self.bytes = self.bytes.saturating_add(line.len() + LINE_BYTES);
            match self.bytes {
                ..=MAX_RESULT_BYTES => self.current.push((number, line.into())),
                _ => self.overflow += 1,
            }
        }
    }

    /// Ends a run. With no `exit_code` it was cut short, so a line that is missing was not removed.
    pub(crate) fn end(&mut self, exit_code: Option<i32>, last_line: u64) -> Difference {
        let Polls { previous, current, overflow, sum, .. } = std::mem::take(self);
        let count = current.len() as u64 + overflow;
        let mut difference = match &previous {
            None => Difference::default(),
            Some(Finished { lines: Some(lines), .. }) if overflow == 0 => {
                compare(lines, &current, exit_code.is_some(), last_line)
            }
            Some(previous) => {
                let has_changed = exit_code.is_some() && previous.sum != sum;
                let remark = format!("[the output changed, but is too long to compare: {count} lines in the log]");
                Difference { lines: has_changed.then_some((last_line, remark)).into_iter().collect(), unchanged: count }
            }
        };
        let Some(code) = exit_code else {
            self.previous = previous;
            return difference;
        };
        let remark = match previous.map(|previous| previous.exit_code) {
            Some(was) => (was != code).then(|| format!("[exit code {code}, was {was}]")),
            None if count == 0 => Some(format!("[no output, exit code {code}]")),
            None => (code != 0).then(|| format!("[exit code {code}]")),
        };
        difference.lines.extend(remark.map(|remark| (last_line, remark)));
        let lines = (overflow == 0).then(|| current.into_iter().map(|(_, line)| line).collect());
        self.previous = Some(Finished { lines, sum, exit_code: code });
        difference
    }
}

/// The order of lines does not count, and neither do times that only tick.
fn compare(previous: &[String], current: &[(u64, String)], is_whole: bool, last_line: u64) -> Difference {
    let mut unmatched: HashMap<_, usize> = HashMap::new();
    previous.iter().for_each(|line| *unmatched.entry(without_ticks(line)).or_default() += 1);
    let mut take = |line| {
        let count = unmatched.get_mut(&without_ticks(line)).filter(|count| **count > 0);
        count.map(|count| *count -= 1).is_some()
    };
    let added: Vec<_> = current.iter().filter(|(_, line)| !take(line)).collect();
    let removed: Vec<&String> = previous.iter().filter(|line| take(line)).collect();

    // A row of a table that keeps its first column has changed, and only its new form is worth reading.
    let (were, are) = (count_keys(previous.iter()), count_keys(current.iter().map(|(_, line)| line)));
    let has_changed = |line: &str| key(line).is_some_and(|key| were.get(key) == Some(&1) && are.get(key) == Some(&1));
    let mark =
        |(number, line): &&(u64, String)| (*number, format!("{} {line}", if has_changed(line) { '~' } else { '+' }));
    let gone =
        removed.into_iter().filter(|line| is_whole && !has_changed(line)).map(|line| (last_line, format!("- {line}")));
    Difference { lines: added.iter().map(mark).chain(gone).collect(), unchanged: (current.len() - added.len()) as u64 }
}

/// The first column of a line that has more than one.
fn key(line: &str) -> Option<&str> {
    let line = line.trim();
    line.split_once('\t').or_else(|| line.split_once("  ")).or_else(|| line.split_once(": ")).map(|(key, _)| key)
}

fn count_keys<'a>(lines: impl Iterator<Item = &'a String>) -> HashMap<&'a str, usize> {
    let mut counts = HashMap::new();
    lines.filter_map(|line| key(line)).for_each(|key| *counts.entry(key).or_default() += 1);
    counts
}
