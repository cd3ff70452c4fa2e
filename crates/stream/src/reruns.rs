//! `on_change`: the caller says where each run begins and ends, and its exit code is the verdict.

use crate::features::{Sign, Signs, message};
use crate::history::Study;
use crate::{Reason, State, Verdict};
use std::collections::HashSet;
use std::time::Instant;

/// Runs are compared by this many kinds of line at most.
const MAX_KEPT: usize = 4096;
/// How the line starts that the caller adds after each run.
const EXIT_LINE: &str = "[exit code ";

/// The line that ends a run, in the log and in the events.
pub fn exit_line(code: i32) -> String {
    format!("{EXIT_LINE}{code}]\n")
}

pub(crate) struct Reruns {
    /// When the run began that is under way or about to be, and its first line.
    current: Option<(Instant, u64)>,
    lines: RunKeys,
    /// The command has steps whose exit codes are lost, as `pytest; ruff check` does.
    loses_exit_codes: bool,
    /// The last run that counted, and its lines.
    last: Option<(Verdict, RunKeys)>,
}

/// The [keys](Study::key_in_a_run) of a run's lines.
#[derive(Default)]
struct RunKeys {
    all: HashSet<u64>,
    failures: HashSet<u64>,
    /// A known tool has said that it failed, in a step whose exit code may be lost.
    has_failed_step: bool,
}

impl Reruns {
    /// The first run begins.
    pub(crate) fn new(loses_exit_codes: bool, now: Instant) -> Self {
        Reruns { current: Some((now, 1)), lines: RunKeys::default(), loses_exit_codes, last: None }
    }

    pub(crate) fn begin(&mut self, first_line: u64, now: Instant) {
        self.current = Some((now, first_line));
        self.lines = RunKeys::default();
    }

    /// Takes a line of the run, and says whether it is the last.
    pub(crate) fn add(&mut self, text: &str, study: &Study) -> bool {
        if self.lines.all.len() < MAX_KEPT {
            self.lines.all.insert(study.key_in_a_run);
        }
        if study.is_failure && self.lines.failures.len() < MAX_KEPT {
            self.lines.failures.insert(study.key_in_a_run);
        }
        self.lines.has_failed_step |= self.loses_exit_codes && Signs::of(message(text)).sign == Some(Sign::Failed);
        text.starts_with(EXIT_LINE)
    }

    /// Ends the run, and says why that is worth a wake, if it is. If it `is_outdated`, files have changed since it
    /// began and another run follows, so a pass counts for nothing.
    pub(crate) fn end(&mut self, code: i32, is_outdated: bool, last_line: u64, now: Instant) -> Option<Reason> {
        if code == 0 && is_outdated {
            return None;
        }
        let (began, first_line) = self.current?;
        if !is_outdated {
            self.current = None;
        }
        let lines = std::mem::take(&mut self.lines);
        let state = match code {
            0 if lines.has_failed_step => None,
            0 => Some(State::Passing),
            _ => Some(State::Failing),
        };
        let reason = match (&self.last, code == 0) {
            (Some((last, before)), _) if state.is_none() && last.state.is_none() => {
                (lines.failures != before.failures).then_some(Reason::Changed)
            }
            _ if state.is_none() => Some(Reason::StateUnknown),
            (Some((last, _)), true) if last.state.is_none() => Some(Reason::Passing),
            (None, true) => Some(Reason::Passing),
            (Some((last, _)), true) if last.is_failing() => Some(Reason::Recovered),
            (Some((_, before)), true) => (!lines.failures.is_subset(&before.failures)).then_some(Reason::NewFailure),
            (Some((last, before)), false) if last.is_failing() && lines.failures == before.failures => {
                (!lines.all.is_subset(&before.all)).then_some(Reason::Changed)
            }
            (Some((last, _)), false) if last.is_failing() => Some(Reason::OtherFailures),
            (_, false) => Some(Reason::Failing),
        };
        let verdict = Verdict {
            part: String::new(),
            state,
            began,
            announces_runs: true,
            at: now,
            follows: self.last.as_ref().map(|(last, _)| last.at),
            lines: first_line..=last_line,
        };
        self.last = Some((verdict, lines));
        reason
    }

    pub(crate) fn is_running(&self) -> bool {
        self.current.is_some()
    }

    pub(crate) fn first_line(&self) -> Option<u64> {
        self.current.map(|(_, line)| line)
    }

    /// A pass is about its own run. A failure lasts until a run passes.
    pub(crate) fn state(&self) -> Option<State> {
        self.verdict()?.state.filter(|state| *state == State::Failing || !self.is_running())
    }

    pub(crate) fn verdict(&self) -> Option<&Verdict> {
        self.last.as_ref().map(|(verdict, _)| verdict)
    }
}
