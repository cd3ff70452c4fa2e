//! Splits output into runs, and keeps the state that their verdicts add up to.
//!
//! A run is judged once it has gone quiet, not line by line: "1 passing" may be followed by "1 failing".

use super::cue::{Cue, Cues};
use super::run::{Outcome, Run, opening};
use crate::{Finding, Reason, Row, State};
use std::collections::{BTreeSet, VecDeque};
use std::time::{Duration, Instant};

/// A line this long after the last one starts a new run, unless a verdict is still to come.
const RUN_GAP: Duration = Duration::from_secs(1);
/// How much quiet makes a verdict final: once the watcher says that it is idle, otherwise,
/// and while it redraws a frame, which such programs do at least once a second.
const QUIET_WHEN_IDLE: Duration = Duration::from_millis(30);
const QUIET: Duration = Duration::from_millis(200);
const QUIET_WHEN_REDRAWING: Duration = Duration::from_millis(1100);
/// A failure waits this long for its run's verdict, so that both are one wake.
const VERDICT_TIMEOUT: Duration = Duration::from_millis(1200);
/// A run that has only said that it began is given this long, if its watcher prints verdicts.
const SILENT_RUN_TIMEOUT: Duration = Duration::from_secs(30);
/// A server often comes up in steps. For this long, each that it reports is news.
const START_UP: Duration = Duration::from_secs(10);
/// In a program that is no watcher, a verdict says little once this many more lines have come.
const VERDICT_LINES: u64 = 40;
const OPENINGS_KEPT: usize = 4;

/// What a judged run changes.
pub(super) struct Judgement {
    pub(super) reason: Option<Reason>,
    pub(super) state: Option<State>,
    outcome: Option<Outcome>,
}

pub(super) struct Runs {
    run: Run,
    /// How the last run came out, and the index of its last line.
    last: Option<(Outcome, u64)>,
    index: u64,
    phase: Phase,
    /// The program has shown itself to be a watcher.
    is_watcher: bool,
    /// The first lines of the latest runs that were judged. A run that opens alike is a rerun.
    openings: VecDeque<u64>,
    /// The failures that the agent was last told of, and how long that run took to show them.
    failures: BTreeSet<u64>,
    time_to_fail: Duration,
    address: Option<u64>,
    has_passed: bool,
    first_ready: Option<Instant>,
    has_given_verdicts: bool,
    /// A failure outside any run was reported since the last good verdict.
    is_troubled: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    /// Nothing has been judged, or lines have come since.
    Open,
    /// It was judged without a verdict, which may yet come.
    Provisional,
    Closed,
}

impl Runs {
    pub(super) fn new(now: Instant) -> Self {
        Runs {
            run: Run::new(1, false, now),
            last: None,
            index: 0,
            phase: Phase::Open,
            is_watcher: false,
            openings: VecDeque::new(),
            failures: BTreeSet::new(),
            time_to_fail: Duration::ZERO,
            address: None,
            has_passed: false,
            first_ready: None,
            has_given_verdicts: false,
            is_troubled: false,
        }
    }

    pub(super) fn state(&self) -> Option<State> {
        let (outcome, index) = self.last?;
        let is_current = self.is_watcher || self.run.is_rerun || self.index <= index + VERDICT_LINES;
        match self.state_after(Some(outcome)) {
            Some(State::Passing | State::Failing) if !is_current => self.first_ready.map(|_| State::Ready),
            state => state,
        }
    }

    pub(super) fn current(&self) -> &Run {
        &self.run
    }

    /// Whether the output is a rerun or a live display that has yet to be judged.
    pub(super) fn is_under_way(&self) -> bool {
        self.phase == Phase::Open && (self.run.is_rerun || self.run.redraws)
    }

    pub(super) fn is_watcher(&self) -> bool {
        self.is_watcher
    }

    /// The caller's own pattern has shown that the server is up.
    pub(super) fn declare_ready(&mut self, now: Instant) {
        (self.first_ready, self.last) = (Some(now), Some((Outcome::Ready, self.index)));
    }

    pub(super) fn note_failure(&mut self) {
        self.is_troubled = true;
    }

    /// The screen was cleared, which is how many watchers begin a run.
    pub(super) fn cleared(&mut self, next_line: u64, now: Instant) {
        // At the very start there is nothing to run again.
        let is_rerun = self.run.opening.is_some() || self.run.is_rerun;
        self.begin(next_line, is_rerun, now);
    }

    pub(super) fn erase(&mut self, from_line: u64) {
        self.run.erase(from_line);
    }

    /// Adds a line that came `gap` after the one before.
    pub(super) fn add(&mut self, row: &Row, cues: Cues, gap: Duration, now: Instant) {
        self.index = row.index;
        let has_lines = self.run.opening.is_some();
        if cues.first == Some(Cue::Request) {
            // Traffic shows that a server is up, so what fails from here on is one request.
            if self.run.is_rerun && self.run.outcome().is_none() && !self.run.has_failed() {
                self.begin(row.line, false, now);
            }
            return;
        }
        let awaits_verdict = self.run.is_rerun && self.phase != Phase::Closed && self.has_given_verdicts;
        let is_over = self.phase == Phase::Closed;
        if has_lines && (gap >= RUN_GAP || is_over && cues.first == Some(Cue::Rerun)) {
            let reopens = cues.first == Some(Cue::Rerun) || self.openings.contains(&opening(&row.text).0);
            let follows_verdict = self.is_watcher && is_over && self.state() != Some(State::Ready);
            if reopens || !awaits_verdict {
                self.begin(row.line, reopens || follows_verdict, now);
            }
        } else if has_lines && is_over && self.state() == Some(State::Ready) {
            self.begin(row.line, false, now);
        }
        // The monitor's first line is an opening even if its run gets no verdict, as with a silent `make`.
        if row.index == 0 && !row.features.is_failure() {
            self.openings.push_back(opening(&row.text).0);
        }
        let was_closed = self.phase == Phase::Closed;
        self.run.add(row, cues, now);
        self.is_watcher |= cues.idle;
        // A key hint after the verdict changes nothing.
        if !was_closed || cues.first.is_some() || row.features.is_failure() {
            self.phase = Phase::Open;
        }
    }

    /// When to judge the run, if no line comes after `last_output`.
    pub(super) fn deadline(&self, last_output: Instant, is_busy: bool) -> Option<Instant> {
        let run = &self.run;
        if self.phase != Phase::Open {
            return None;
        }
        let quiet = match run.outcome() {
            // Traffic may follow at once, so this waits for no quiet.
            Some(Outcome::Ready) => return Some((last_output + QUIET / 2).min(run.ready_at? + QUIET)),
            Some(_) if run.is_idle() => QUIET_WHEN_IDLE,
            Some(_) if run.redraws => QUIET_WHEN_REDRAWING,
            Some(_) if is_busy && !run.is_rerun => RUN_GAP,
            Some(_) => QUIET,
            None if !run.is_rerun && !run.is_idle() => return None,
            None if run.has_failed() && self.has_given_verdicts && !run.is_idle() => VERDICT_TIMEOUT,
            None if run.has_failed() => QUIET,
            None if !self.has_failed() && !run.is_idle() => return None,
            None if self.has_passed && self.has_only_begun() => SILENT_RUN_TIMEOUT,
            None => VERDICT_TIMEOUT.max(self.time_to_fail * 3 / 2),
        };
        let by_failure = run.failed_at.filter(|_| run.is_rerun).map(|at| at + VERDICT_TIMEOUT);
        Some((last_output + quiet).min(by_failure.unwrap_or(last_output + quiet)))
    }

    /// What the run would change if it ended here.
    pub(super) fn judgement(&self) -> Judgement {
        let run = &self.run;
        let was_failing = self.has_failed();
        let outcome = run.outcome().or(run.has_failed().then_some(Outcome::Failed));
        let reason = match outcome {
            Some(Outcome::Failed) if !was_failing => Some(Reason::Failing),
            // Outside a watcher, each new failure has been news by itself.
            Some(Outcome::Failed) => {
                (run.is_rerun && !run.failures.is_subset(&self.failures)).then_some(Reason::OtherFailures)
            }
            Some(Outcome::Ready) => {
                let is_starting = self
                    .first_ready
                    .is_none_or(|first| run.is_newly_ready && !run.is_rerun && run.began < first + START_UP);
                let has_changed = self.is_troubled || run.address.is_some_and(|address| Some(address) != self.address);
                (is_starting || was_failing || (run.is_rerun && has_changed)).then_some(Reason::Ready)
            }
            Some(Outcome::Passed) if was_failing || (self.is_troubled && (run.is_rerun || self.is_watcher)) => {
                Some(Reason::Recovered)
            }
            Some(Outcome::Passed) => (!self.has_passed).then_some(Reason::Passing),
            None => was_failing.then_some(Reason::Recovered),
        };
        Judgement { reason, state: self.state_after(outcome), outcome }
    }

    /// Judges the run. Returns the reason to wake, if any, and the run itself if it is a watcher's.
    pub(super) fn judge(&mut self) -> (Option<Reason>, Option<Finding>) {
        let Judgement { reason, outcome, .. } = self.judgement();
        let run = &mut self.run;
        let (has_verdict, failed) = (run.outcome().is_some(), outcome == Some(Outcome::Failed));
        self.last = outcome.or(self.first_ready.map(|_| Outcome::Ready)).map(|outcome| (outcome, self.index));
        self.phase = if has_verdict || run.is_idle() { Phase::Closed } else { Phase::Provisional };
        self.has_given_verdicts |= has_verdict && outcome != Some(Outcome::Ready);
        self.has_passed |= outcome == Some(Outcome::Passed);
        self.first_ready = self.first_ready.or(run.ready_at.filter(|_| outcome == Some(Outcome::Ready)));
        run.is_newly_ready = false;
        self.is_troubled &= failed;
        self.address = run.address.or(self.address);
        if let Some(failed_at) = run.failed_at.take().filter(|_| reason.is_some() && run.is_rerun) {
            self.time_to_fail = failed_at - run.began;
        }
        if !failed || reason.is_some() || has_verdict {
            self.failures.clone_from(&run.failures);
        }
        let (line, source) = run.opening.unwrap_or_default();
        if !self.openings.contains(&line) {
            self.openings.truncate(OPENINGS_KEPT - 1);
            self.openings.push_front(line);
        }
        let lines = run.first_line..=run.last_line;
        (reason, (run.is_rerun || self.is_watcher).then_some(Finding::Run { lines, failed, source }))
    }

    fn begin(&mut self, first_line: u64, is_rerun: bool, now: Instant) {
        self.run = Run::new(first_line, is_rerun, now);
        self.phase = Phase::Open;
    }

    fn has_failed(&self) -> bool {
        matches!(self.last, Some((Outcome::Failed, _)))
    }

    fn state_after(&self, outcome: Option<Outcome>) -> Option<State> {
        match outcome {
            Some(Outcome::Failed) => Some(State::Failing),
            _ if outcome == Some(Outcome::Ready) || self.first_ready.is_some() => Some(State::Ready),
            Some(_) => Some(State::Passing),
            // Many tools say nothing when all is well, but that is no proof of passing.
            None => None,
        }
    }

    fn has_only_begun(&self) -> bool {
        self.run.opening.is_none() || matches!(self.run.last_cue, Some(Cue::Rerun | Cue::Working))
    }
}
