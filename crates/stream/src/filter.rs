//! `match` and `ignore`, and a memory of what they hid.

use crate::digest::Extent;
use crate::{Block, Digest, MAX_DIGEST_CHARS, Pattern, Row};
use std::collections::VecDeque;
use std::time::{Duration, Instant};

const LINES_KEPT: usize = 5;
/// How long the filters may hide everything before a failure among the hidden lines is reported.
const PATIENCE: Duration = Duration::from_secs(10);
/// While all is hidden, the last lines are checked for failures this often.
const CHECK_INTERVAL: Duration = Duration::from_millis(20);

pub(crate) struct Filter {
    matching: Option<Pattern>,
    ignoring: Option<Pattern>,
    /// The last lines hidden.
    recent: VecDeque<(u64, String)>,
    /// The last hidden line that looked like a failure, since a line last passed.
    failure: Option<(u64, String)>,
    /// The last line looked at for that, and when the next look is due.
    checked: (u64, Instant),
    hiding_since: Instant,
    warned: bool,
    /// The last hidden line that a digest has shown.
    shown_through: u64,
}

impl Filter {
    pub(crate) fn new(matching: Option<Pattern>, ignoring: Option<Pattern>, now: Instant) -> Self {
        Filter {
            matching,
            ignoring,
            recent: VecDeque::new(),
            failure: None,
            checked: (0, now),
            hiding_since: now,
            warned: false,
            shown_through: 0,
        }
    }

    /// Gives `sink` the lines that pass, and returns how many did not.
    pub(crate) fn apply(&mut self, block: Block<'_>, now: Instant, mut sink: impl FnMut(Block<'_>)) -> u64 {
        let mut passed = 0;
        let mut hidden = VecDeque::new();
        let mut last_passed = false;
        let mut judge = |run, passes| {
            let run: Block<'_> = run;
            if run.filled() == 0 {
                return;
            }
            last_passed = passes;
            if passes {
                passed += run.filled();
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
            let mut text =
                (self.recent.len() == LINES_KEPT).then(|| self.recent.pop_front()).flatten().unwrap_or_default().1;
            line.clone_into(&mut text);
            self.recent.push_back((number, text));
        }
        if passed > 0 {
            (self.hiding_since, self.failure) = (now, None);
            self.checked.0 = hidden
                .front()
                .map_or(0, |run| if last_passed { run.next_line() } else { run.first_line() } - 1)
                .max(self.checked.0);
        }
        if self.checked.1 <= now {
            self.look_for_failure(now);
        }
        block.filled() - passed
    }

    /// When hidden lines next need a look, or a warning is due.
    pub(crate) fn deadline(&self) -> Option<Instant> {
        let unchecked = self.recent.back().is_some_and(|(number, _)| *number > self.checked.0);
        let look = unchecked.then_some(self.checked.1);
        let warning = self.failure.as_ref().map(|_| self.hiding_since + PATIENCE);
        look.into_iter().chain(warning).min().filter(|_| !self.warned)
    }

    /// A digest, once, if everything has been hidden for long and it looks like failure.
    pub(crate) fn warning(&mut self, now: Instant) -> Option<Digest> {
        self.deadline().filter(|due| *due <= now)?;
        self.look_for_failure(now);
        self.warned = self.failure.is_some() && now >= self.hiding_since + PATIENCE;
        self.warned.then(|| self.last_hidden()).flatten()
    }

    /// A digest of the last hidden lines that none has shown yet.
    pub(crate) fn last_hidden(&mut self) -> Option<Digest> {
        let oldest = self.recent.front()?.0;
        let failure = self.failure.take().filter(|(number, _)| *number < oldest);
        let lines = failure.into_iter().chain(self.recent.drain(..)).filter(|line| line.0 > self.shown_through);
        let rows: Vec<Row> = lines.zip(0..).map(|((number, text), index)| Row::new(number, index, &text)).collect();
        let (first_line, last_line) = (rows.first()?.line, rows.last()?.line);
        self.shown_through = last_line;
        let extent = Extent { first_line, last_line, first_index: 0, lines: rows.len() as u64, hidden: true };
        Some(Digest::new(extent, rows, MAX_DIGEST_CHARS))
    }

    fn look_for_failure(&mut self, now: Instant) {
        for (number, text) in self.recent.iter().filter(|line| !self.warned && line.0 > self.checked.0) {
            if Row::new(*number, 0, text).looks_like_failure() {
                self.failure = Some((*number, text.clone()));
            }
        }
        self.checked = (self.recent.back().map_or(0, |line| line.0).max(self.checked.0), now + CHECK_INTERVAL);
    }
}

/// The runs of `block` under `pattern`; with no pattern, one run that `otherwise` describes.
fn split<'a>(pattern: Option<&Pattern>, block: Block<'a>, otherwise: bool, mut sink: impl FnMut(Block<'a>, bool)) {
    match pattern {
        Some(pattern) => pattern.runs(block).for_each(|(run, matched)| sink(run, matched)),
        None => sink(block, otherwise),
    }
}
