//! `every_ms`: compares the result of each run of a command with the one before.

use super::difference::{PollLine, Tell, compare};
use super::ticking::Timed;
use crate::features::hash_text;
use crate::{Block, LineMasker};
use std::time::Instant;

/// A result is compared line by line up to this size. Of a larger one it is only said that it changed.
const MAX_RESULT_BYTES: usize = 4 << 20;
/// What a line costs beyond its bytes.
const LINE_BYTES: usize = 64;

pub(crate) struct Polls {
    masker: LineMasker,
    /// The last run that ended by itself, and its exit code.
    previous: Option<(Output, i32)>,
    current: Output,
}

#[derive(Default)]
struct Output {
    lines: Vec<PollLine>,
    bytes: usize,
    /// How many lines did not fit.
    overflow: u64,
    /// The sum of the hashes of all its lines, which their order does not change.
    sum: u64,
}

/// What to report of one run's result.
pub(crate) struct PollReport {
    /// Each with the number of a line in the log.
    pub(crate) lines: Vec<(u64, String)>,
    /// How many of the result's lines are not among them.
    pub(crate) unchanged: u64,
}

impl Polls {
    pub(crate) fn new(masker: LineMasker) -> Self {
        Polls { masker, previous: None, current: Output::default() }
    }

    /// Whether this is the first run, whose lines are passed on as they come.
    pub(crate) fn is_first(&self) -> bool {
        self.previous.is_none()
    }

    pub(crate) fn push(&mut self, block: Block<'_>, now: Instant) {
        for (number, line) in block.lines() {
            self.push_line(number, line, Tell::IfChanged, now);
        }
    }

    pub(crate) fn push_line(&mut self, number: u64, line: &str, tell: Tell, now: Instant) {
        let text = self.masker.mask(number, line).into_owned();
        let timed = Timed::of(&text);
        let output = &mut self.current;
        output.sum = output.sum.wrapping_add(hash_text(&timed.skeleton));
        output.bytes = output.bytes.saturating_add(line.len() + LINE_BYTES);
        if output.bytes <= MAX_RESULT_BYTES {
            output.lines.push(PollLine { number, text, timed, at: now, tell });
        } else {
            output.overflow += 1;
        }
    }

    /// Ends a run. With no `exit_code` it was cut short, so a line that is missing was not removed.
    pub(crate) fn end(&mut self, exit_code: Option<i32>, last_line: u64) -> PollReport {
        let mut current = std::mem::take(&mut self.current);
        let count = current.lines.len() as u64 + current.overflow;
        let untold = current.lines.iter().filter(|line| line.tell != Tell::Never).count() as u64 + current.overflow;
        let mut lines = match &self.previous {
            Some((previous, _)) if previous.overflow + current.overflow == 0 => {
                compare(&previous.lines, &mut current.lines, exit_code.is_some(), last_line)
            }
            Some((previous, _)) if exit_code.is_some() && previous.sum != current.sum => {
                vec![(last_line, format!("[the output changed, but is too long to compare: {count} lines in the log]"))]
            }
            _ => Vec::new(),
        };
        let shown = lines.iter().filter(|(_, line)| line.starts_with(['+', '~'])).count() as u64;
        let unchanged = if self.is_first() { 0 } else { untold.saturating_sub(shown) };
        if let Some(code) = exit_code {
            let remark = match self.previous.replace((current, code)) {
                Some((_, was)) => (was != code).then(|| format!("[exit code {code}, was {was}]")),
                None if count == 0 => Some(format!("[no output, exit code {code}]")),
                None => (code != 0).then(|| format!("[exit code {code}]")),
            };
            lines.extend(remark.map(|remark| (last_line, remark)));
        }
        PollReport { lines, unchanged }
    }
}
