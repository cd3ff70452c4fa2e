//! The stages between the cleaner and the gate: `until` and `ready`, the filters, and the comparison of polls.

use crate::features::is_prompt;
use crate::filter::Filter;
use crate::gate::Gate;
use crate::polls::{Changes, Comparison, Polls, Tell};
use crate::{
    Block, Body, Close, Digest, Finding, LineMasker, MAX_LINE_CHARS, Masker, Options, Pattern, Piece, Reason, State,
    cut,
};
use std::sync::Arc;
use std::time::{Duration, Instant};

/// A poll's run that has matched `until` has this long to end, since what follows the match may be its result.
const LAST_RUN_TIMEOUT: Duration = Duration::from_secs(5);

pub(crate) struct Stages {
    pub(crate) until: Option<Pattern>,
    /// `None` once a line has matched it.
    ready: Option<Pattern>,
    pub(crate) filter: Filter,
    masker: Arc<Masker>,
    repeats: Repeats,
    pub(crate) gate: Gate,
    pub(crate) closed: Option<Close>,
    /// When a poll's run matched `until`.
    matched_at: Option<Instant>,
    last_line: Option<(u64, String, Instant)>,
    /// The one before it, which may be the name of a secret in it.
    line_before: Option<(u64, String)>,
}

/// What becomes of output that is like the output before it.
enum Repeats {
    Pass,
    /// The command loops by itself, so polls are told apart by their pauses.
    ByPause(Changes),
    /// The command is run again for each poll.
    ByRun(Polls),
}

impl Stages {
    pub(crate) fn new(options: Options, now: Instant) -> Self {
        let repeats = match (options.every.is_some(), options.changes_only) {
            (true, _) => Repeats::ByRun(Polls::new(LineMasker::new(options.masker.clone()))),
            (false, true) if !options.is_rerun_on_change => Repeats::ByPause(Changes::default()),
            (false, _) => Repeats::Pass,
        };
        let gate = Gate::new(&options, now);
        let filter = Filter::new(options.matching, options.ignoring, LineMasker::new(options.masker.clone()), now);
        Stages {
            until: options.until,
            ready: options.ready,
            filter,
            masker: options.masker,
            repeats,
            gate,
            closed: None,
            matched_at: None,
            last_line: None,
            line_before: None,
        }
    }

    /// With `is_last`, nothing more will be added to any line.
    pub(crate) fn take(&mut self, piece: Piece<'_>, is_last: bool, now: Instant) {
        match piece {
            Piece::Lines(block) => self.accept(block, now),
            Piece::Text { line, before, text, is_open } => {
                // Only here is it known what else its line holds. A whole line is masked if and when it becomes a row.
                let is_open = is_open && !is_last;
                let text = if is_open || !before.is_empty() {
                    self.masker.mask_piece(before, text, is_open)
                } else {
                    text.into()
                };
                self.accept(Block::new(&[&text, "\n"].concat(), line), now);
            }
            // A poll that redraws its table is compared with the one before instead.
            Piece::Erased { line, text } if matches!(self.repeats, Repeats::Pass) => {
                self.gate.erase(line, &self.masker.mask(text));
            }
            Piece::Erased { .. } => {}
            Piece::Cleared => self.gate.triage.was_cleared = true,
        }
    }

    /// The latest line, whatever became of it, masked and cut, and when it came.
    pub(crate) fn last_line(&self) -> Option<(String, Instant)> {
        let (number, text, at) = self.last_line.as_ref()?;
        let mut masker = LineMasker::new(self.masker.clone());
        if let Some((number, text)) = &self.line_before {
            masker.mask(*number, text);
        }
        Some((cut(&masker.mask(*number, text), MAX_LINE_CHARS), *at))
    }

    fn accept(&mut self, mut block: Block<'_>, now: Instant) {
        self.gate.tally.blank += block.blanks();
        let mut backwards = block.lines_backwards().map(|(number, text)| (number, text.to_owned()));
        if let Some((number, text)) = backwards.next() {
            let earlier = self.last_line.replace((number, text, now));
            self.line_before = backwards.next().or(earlier.map(|(number, text, _)| (number, text)));
        }
        while self.closed.is_none() {
            let first = |pattern: &Option<Pattern>| pattern.as_ref().and_then(|pattern| pattern.first_match(block));
            let until = if self.matched_at.is_none() { first(&self.until) } else { None };
            let ready = first(&self.ready);
            let Some(offset) = until.into_iter().chain(ready).min() else { return self.pass_filters(block, now) };
            self.pass_filters(block.take_to(offset), now);
            let is_until = until == Some(offset);
            if is_until && !self.polls_by_run() {
                self.end_poll(None, block.first_line(), now);
            }
            if self.gate.events_left() == 0 {
                break;
            }
            let Some((number, text)) = block.take_line() else { break };
            match &mut self.repeats {
                // It goes out in its place among the run's changes.
                Repeats::ByRun(polls) if is_until && !polls.is_first() => {
                    polls.push_line(number, text, Tell::Always, now)
                }
                repeats => {
                    if let Repeats::ByRun(polls) = repeats {
                        polls.push_line(number, text, Tell::Never, now);
                    }
                    self.gate.force_line(number, text, if is_until { Reason::Picked } else { Reason::Ready }, now);
                }
            }
            if !is_until {
                self.ready = None;
            } else if self.polls_by_run() {
                self.matched_at = Some(now);
            } else {
                self.closed = Some(Close::Until);
            }
        }
        // What a command says while it is being stopped is in the log, and in no event.
        self.gate.tally.omitted += block.filled();
    }

    /// Whether the command is run again for each poll.
    pub(crate) fn polls_by_run(&self) -> bool {
        matches!(self.repeats, Repeats::ByRun(_))
    }

    /// When a poll will count as over, though its run has not ended.
    pub(crate) fn poll_deadline(&self) -> Option<Instant> {
        match &self.repeats {
            Repeats::ByPause(changes) => changes.deadline(),
            _ => self.matched_at.map(|at| at + LAST_RUN_TIMEOUT),
        }
    }

    /// `exit_code` is that of a run which has ended by itself.
    pub(crate) fn end_poll(&mut self, exit_code: Option<i32>, last_line: u64, now: Instant) {
        match &mut self.repeats {
            Repeats::Pass => {}
            Repeats::ByPause(changes) => {
                changes.end_poll(&mut |comparison| admit_changes(comparison, &mut self.gate, now))
            }
            Repeats::ByRun(polls) => {
                let reason = if polls.is_first() { Reason::FirstOutput } else { Reason::Changed };
                if polls.is_first() && exit_code.is_some() {
                    // A slow first run has lines that came after its first wake.
                    self.gate.triage.hold(reason, 1, now);
                }
                let report = polls.end(exit_code, last_line);
                self.gate.tally.filtered += report.unchanged;
                for (number, line) in report.lines {
                    self.gate.admit(Block::new(&(line + "\n"), number), Some(reason), now);
                }
                if self.matched_at.take().is_some() {
                    self.closed = Some(Close::Until);
                }
            }
        }
    }

    /// The last line had no newline, and nothing has followed it for a while.
    pub(crate) fn look_for_prompt(&mut self, now: Instant) {
        // A watcher's prompt for its keys asks nothing.
        let is_prompt = |(_, text, _): &(_, String, _)| is_prompt(text, self.gate.silence.can_type);
        if !self.gate.triage.is_idle() && self.last_line.as_ref().is_some_and(is_prompt) {
            self.wait_for_input(self.gate.triage.last_line, now);
        }
    }

    /// The question starts at this line.
    pub(crate) fn wait_for_input(&mut self, line: u64, now: Instant) {
        self.gate.silence.state = Some(State::Waiting);
        self.gate.triage.hold(Reason::Waiting, line, now);
    }

    pub(crate) fn show_hidden(&mut self, digest: Digest, now: Instant) {
        self.gate.flush(now);
        if self.gate.events_left() > 0 {
            self.gate.tally.filtered -= digest.rows().len() as u64;
            self.gate.triage.findings.extend(digest.reason().map(|reason| Finding::News(reason, 0..=0)));
            self.gate.emit(Body::Digest(digest), now);
        }
    }

    fn pass_filters(&mut self, block: Block<'_>, now: Instant) {
        let hidden = self.filter.apply(block, now, |run| match &mut self.repeats {
            Repeats::Pass => self.gate.admit(run, None, now),
            Repeats::ByPause(changes) => {
                changes.push(run, now, &mut |comparison| admit_changes(comparison, &mut self.gate, now))
            }
            Repeats::ByRun(polls) => {
                polls.push(run, now);
                if polls.is_first() {
                    self.gate.admit(run, None, now);
                }
            }
        });
        self.gate.tally.filtered += hidden;
        if self.filter.hides_failure() {
            self.gate.triage.doubt();
        }
        if hidden > 0 {
            self.gate.triage.note_hidden_lines(now);
        }
    }
}

fn admit_changes(comparison: Comparison<'_>, gate: &mut Gate, now: Instant) {
    match comparison {
        Comparison::Changed(block) => gate.admit(block, Some(Reason::Changed), now),
        Comparison::Continued(block) => gate.admit(block, None, now),
        Comparison::Repeated(lines) => gate.tally.filtered += lines,
    }
}
