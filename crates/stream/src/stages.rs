//! The way of a cleaned line to the gate: `until` and `ready`, the filters, and the comparison of polls.

use crate::changes::{Changes, Comparison};
use crate::filter::Filter;
use crate::gate::Gate;
use crate::polls::Polls;
use crate::{Block, Body, Close, Digest, Finding, MAX_LINE_CHARS, Options, Pattern, Reason, cut};
use std::time::Instant;

pub(crate) struct Stages {
    pub(crate) until: Option<Pattern>,
    /// Until a line has matched it.
    ready: Option<Pattern>,
    pub(crate) filter: Filter,
    repeats: Repeats,
    pub(crate) gate: Gate,
    pub(crate) closed: Option<Close>,
    /// The latest line, whatever became of it, and when it came.
    pub(crate) last_line: Option<(String, Instant)>,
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
            (true, _) => Repeats::ByRun(Polls::default()),
            (false, true) => Repeats::ByPause(Changes::default()),
            (false, false) => Repeats::Pass,
        };
        let gate = Gate::new(&options, now);
        let filter = Filter::new(options.matching, options.ignoring, now);
        Stages { until: options.until, ready: options.ready, filter, repeats, gate, closed: None, last_line: None }
    }

    pub(crate) fn accept(&mut self, mut block: Block<'_>, now: Instant) {
        self.gate.tally.blank += block.blanks();
        if let Some((_, text)) = block.lines_backwards().next() {
            self.last_line = Some((cut(text, MAX_LINE_CHARS), now));
        }
        while self.closed.is_none() {
            let first = |pattern: &Option<Pattern>| pattern.as_ref().and_then(|pattern| pattern.first_match(block));
            let (until, ready) = (first(&self.until), first(&self.ready));
            let Some(offset) = until.into_iter().chain(ready).min() else { return self.pass_filters(block, now) };
            self.pass_filters(block.take_to(offset), now);
            if until == Some(offset) {
                self.end_poll(None, block.first_line(), now);
            }
            let Some((number, text)) = (self.gate.events_left() > 0).then(|| block.take_line()).flatten() else {
                break;
            };
            if until == Some(offset) {
                self.gate.force_line(number, text, Reason::Picked, now);
                self.closed = Some(Close::Until);
            } else {
                self.ready = None;
                self.gate.force_line(number, text, Reason::Ready, now);
            }
        }
        // What a command says while it is being stopped is in the log, and in no event.
        self.gate.tally.omitted += block.filled();
    }

    pub(crate) fn erase(&mut self, from_line: u64) {
        // A poll that redraws its table is compared with the one before instead.
        if matches!(self.repeats, Repeats::Pass) {
            self.gate.erase(from_line);
        }
    }

    /// When a poll that is told by its pause will be over.
    pub(crate) fn poll_deadline(&self) -> Option<Instant> {
        if let Repeats::ByPause(changes) = &self.repeats { changes.deadline() } else { None }
    }

    /// `exit_code` is that of a run which has ended by itself.
    pub(crate) fn end_poll(&mut self, exit_code: Option<i32>, last_line: u64, now: Instant) {
        match &mut self.repeats {
            Repeats::Pass => {}
            Repeats::ByPause(changes) => changes.end_poll(&mut |comparison| follow(comparison, &mut self.gate, now)),
            Repeats::ByRun(polls) => {
                let reason = if polls.is_first() { Reason::FirstOutput } else { Reason::Changed };
                if polls.is_first() && exit_code.is_some() {
                    // A slow first run has lines that came after its first wake.
                    self.gate.triage.hold(reason, 1, now);
                }
                let difference = polls.end(exit_code, last_line);
                self.gate.tally.filtered += difference.unchanged;
                for (number, line) in difference.lines {
                    self.gate.admit(Block::new(&(line + "\n"), number), Some(reason), now);
                }
            }
        }
    }

    /// The last line had no newline, and nothing has followed it for a while.
    pub(crate) fn look_for_prompt(&mut self, now: Instant) {
        let Some((text, _)) = &self.last_line else { return };
        // A watcher's prompt for its keys asks nothing.
        if !self.gate.triage.is_idle() && self.gate.pause.waits_at(text) {
            self.gate.triage.hold(Reason::Waiting, self.gate.triage.last_line, now);
        }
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
                changes.push(run, now, &mut |comparison| follow(comparison, &mut self.gate, now))
            }
            Repeats::ByRun(polls) => {
                polls.push(run);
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
            self.gate.triage.hidden(now);
        }
    }
}

fn follow(comparison: Comparison<'_>, gate: &mut Gate, now: Instant) {
    match comparison {
        Comparison::Changed(block) => gate.admit(block, Some(Reason::Changed), now),
        Comparison::Continued(block) => gate.admit(block, None, now),
        Comparison::Repeated(lines) => gate.tally.filtered += lines,
    }
}
