//! `match` and `ignore`, and a memory of what they hid.

use crate::digest::{Extent, Skimmer};
use crate::features::Features;
use crate::{Block, Digest, LineMasker, MAX_DIGEST_CHARS, Pattern, Row};
use std::collections::VecDeque;
use std::time::{Duration, Instant};

const LINES_KEPT: usize = 5;
/// How long the filters may hide everything before a failure among the hidden lines is reported.
const WARN_AFTER: Duration = Duration::from_secs(10);
/// A failure's message goes on for about this many lines, and this long.
const FAILURE_LINES: usize = 16;
const FAILURE_TIME: Duration = Duration::from_millis(100);

pub(crate) struct Filter {
    matching: Option<Pattern>,
    ignoring: Option<Pattern>,
    /// The last lines hidden.
    recent: VecDeque<(u64, String)>,
    /// The first hidden line that looked like a failure since a line last passed, and the lines after it.
    failure: Vec<(u64, String)>,
    failed_at: Instant,
    skimmer: Skimmer,
    masker: LineMasker,
    hiding_since: Instant,
    warned: bool,
}

impl Filter {
    pub(crate) fn new(matching: Option<Pattern>, ignoring: Option<Pattern>, masker: LineMasker, now: Instant) -> Self {
        Filter {
            matching,
            ignoring,
            recent: VecDeque::new(),
            failure: Vec::new(),
            failed_at: now,
            skimmer: Skimmer::default(),
            masker,
            hiding_since: now,
            warned: false,
        }
    }

    pub(crate) fn replace(&mut self, matching: Option<Pattern>, ignoring: Option<Pattern>) {
        self.matching = matching;
        self.ignoring = ignoring;
    }

    /// Gives `sink` the lines that pass, and returns how many did not.
    pub(crate) fn apply<'a>(&mut self, block: Block<'a>, now: Instant, mut sink: impl FnMut(Block<'_>)) -> u64 {
        if self.matching.is_none() && self.ignoring.is_none() {
            sink(block);
            return 0;
        }
        let mut passed = 0;
        let mut hidden = VecDeque::new();
        let (mut judged, mut end_of_last_pass) = (0, 0);
        let mut judge = |run: Block<'a>, passes| {
            judged += run.text().len();
            if run.filled() == 0 {
                return;
            }
            if passes {
                passed += run.filled();
                end_of_last_pass = judged;
                sink(run);
            } else {
                hidden.truncate(LINES_KEPT - 1);
                hidden.push_front(run);
            }
        };
        split(self.matching.as_ref(), block, true, |run, matched| {
            split(self.ignoring.as_ref().filter(|_| matched), run, false, |run, ignored| {
                judge(run, matched && !ignored)
            });
        });
        let last: Vec<_> = hidden.iter().flat_map(Block::lines_backwards).take(LINES_KEPT).collect();
        for (number, line) in last.into_iter().rev() {
            // Reusing the oldest line's memory keeps a flood free of allocation.
            let oldest = if self.recent.len() == LINES_KEPT { self.recent.pop_front() } else { None };
            let (_, mut text) = oldest.unwrap_or_default();
            line.clone_into(&mut text);
            self.recent.push_back((number, text));
        }
        let mut since_last_pass = block;
        if passed > 0 {
            self.hiding_since = now;
            self.failure.clear();
            self.skimmer.forget_kinds();
            since_last_pass.take_to(end_of_last_pass);
        }
        if self.failure.is_empty() {
            self.skip_to_failure(&mut since_last_pass);
            self.failed_at = now;
        }
        if now <= self.failed_at + FAILURE_TIME {
            let lines = since_last_pass.lines().take(FAILURE_LINES - self.failure.len());
            self.failure.extend(lines.map(|(number, text)| (number, text.to_owned())));
        }
        block.filled() - passed
    }

    /// Whether a line that looks like a failure has been hidden since a line last passed.
    pub(crate) fn hides_failure(&self) -> bool {
        !self.failure.is_empty()
    }

    /// When a warning is due.
    pub(crate) fn deadline(&self) -> Option<Instant> {
        (self.hides_failure() && !self.warned)
            .then(|| (self.hiding_since + WARN_AFTER).max(self.failed_at + FAILURE_TIME))
    }

    /// A digest, once, if everything has been hidden for long and it looks like failure.
    pub(crate) fn warning(&mut self, now: Instant) -> Option<Digest> {
        self.deadline().filter(|due| *due <= now)?;
        self.warned = true;
        self.last_hidden()
    }

    /// A digest of the last hidden lines that none has shown yet.
    pub(crate) fn last_hidden(&mut self) -> Option<Digest> {
        let last_of_failure = self.failure.last().map_or(0, |line| line.0);
        let lines = self.failure.drain(..).chain(self.recent.drain(..).filter(|line| line.0 > last_of_failure));
        let rows: Vec<Row> =
            lines.zip(0..).map(|((number, text), index)| Row::new(number, index, &text, &mut self.masker)).collect();
        let (first_line, last_line) = (rows.first()?.line, rows.last()?.line);
        let extent = Extent { first_line, last_line, lines: rows.len() as u64, hidden: true, ..Extent::default() };
        Some(Digest::new(extent, rows, MAX_DIGEST_CHARS))
    }

    /// Takes the lines before the first failure off `block`, or all of them if there is none.
    fn skip_to_failure(&mut self, block: &mut Block<'_>) {
        let whole = block.text();
        while let Some(hit) = self.skimmer.next_failure(whole, whole.len() - block.text().len()) {
            block.take_to(hit - (whole.len() - block.text().len()));
            if block.lines().next().is_some_and(|(_, text)| Features::of(text).is_failure()) {
                return;
            }
            block.take_line();
        }
        block.take_to(block.text().len());
    }
}

/// The runs of `block` under `pattern`; with no pattern, one run that `otherwise` describes.
fn split<'a>(pattern: Option<&Pattern>, block: Block<'a>, otherwise: bool, mut sink: impl FnMut(Block<'a>, bool)) {
    match pattern {
        Some(pattern) => pattern.runs(block).for_each(|(run, matched)| sink(run, matched)),
        None => sink(block, otherwise),
    }
}
