//! A part's health, by the outcomes of its runs. Bad news counts at once; good news must last a while first.

use super::run::{Good, Line, Run, RunOutcome, Trouble};
use crate::State;
use crate::features::Sign;
use crate::history::LONG_HOLD;
use std::time::Duration;

/// Sooner than this, output is taken for a job's next step. An edit takes a model's turn, which is longer.
pub(super) const STEP_PAUSE: Duration = Duration::from_millis(4500);

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Health {
    #[default]
    Unknown,
    /// There is reason to withhold good news: a run is under way, or a failure may not be over.
    Doubtful,
    Good,
    Failing,
}

/// What a part has shown itself to be, by its good news.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum PartKind {
    #[default]
    Unknown,
    Checker,
    Server,
}

/// Good news that a failure soon followed.
#[derive(Clone, Copy)]
pub(super) struct Relapse {
    /// How many lines of good news there were.
    good_lines: u32,
    /// How long after the last of them the failure came.
    delay: Duration,
}

#[derive(Default)]
pub(super) struct HealthRecord {
    pub(super) health: Health,
    pub(super) kind: PartKind,
    /// The worst trouble of a failure that no good news has ended.
    pub(super) failure: Option<Trouble>,
    /// Set if the last failure followed good news, so that the same good news is not trusted again at once.
    pub(super) relapse: Option<Relapse>,
    /// How often in a row a server has crashed just after it came up.
    pub(super) crashes: u32,
    /// The command says that each run has several steps.
    pub(super) has_steps: bool,
    /// How many lines of good news the last good run had, as `go test` has one for each package.
    usual_good_lines: u32,
    /// If its watcher says when the program exits, the silence before it last did.
    pub(super) exit_delay: Option<Duration>,
    /// The known tools that have failed or announced a failed run, and not spoken since. Another tool's pass does not end that.
    failed_tools: Vec<&'static str>,
    /// How many watchers write to this part. The pass of one cannot be told from another's.
    watchers: u32,
}

impl HealthRecord {
    pub(super) fn state(&self) -> Option<State> {
        match self.health {
            Health::Unknown | Health::Doubtful => None,
            Health::Good if self.kind == PartKind::Server => Some(State::Ready),
            Health::Good => Some(State::Passing),
            Health::Failing => Some(State::Failing),
        }
    }

    pub(super) fn start_afresh(&mut self) {
        *self = HealthRecord { has_steps: self.has_steps, ..HealthRecord::default() };
    }

    pub(super) fn add(&mut self, line: &Line<'_>) {
        self.watchers += u32::from(line.signs.is_launch);
        let Some(sign) = line.signs.sign else { return };
        if sign.is_good() || sign >= Sign::Edit {
            self.failed_tools.retain(|tool| *tool != line.signs.heading);
        }
        if sign >= Sign::Error {
            self.health = Health::Failing;
            self.failed_tools.extend(line.signs.tool);
        } else if matches!(sign, Sign::Start | Sign::Rerun) && self.health != Health::Failing {
            self.health = Health::Doubtful;
        }
    }

    /// How long the run's good news must last before it counts.
    pub(super) fn probation(&self, good: Good, run: &Run) -> Duration {
        let outlasts_relapse = match self.relapse {
            Some(Relapse { good_lines, delay }) if run.good_lines <= good_lines && !run.is_idle => {
                delay * 3 / 2 + LONG_HOLD / 2
            }
            _ => Duration::ZERO,
        };
        outlasts_relapse.max(self.time_for_further_steps(good, run))
    }

    fn time_for_further_steps(&self, good: Good, run: &Run) -> Duration {
        let has_more_to_say = self.has_steps
            || run.good_lines < self.usual_good_lines
            || run.watcher.is_some_and(|it| Some(it) != good.tool);
        match self.kind {
            _ if good.sign.is_up() => Duration::ZERO,
            // The build has passed, and the server that it starts may yet crash.
            PartKind::Server if self.failure.is_some() => LONG_HOLD,
            PartKind::Server => Duration::ZERO,
            _ if run.is_idle => Duration::ZERO,
            // As under `nodemon --exec "mocha && tsc"`.
            _ if let Some(delay) = self.exit_delay => delay * 2 + STEP_PAUSE,
            _ if has_more_to_say => STEP_PAUSE,
            _ => Duration::ZERO,
        }
    }

    /// `is_again` says that the run does again what failed, and is not a job's next step.
    pub(super) fn apply_outcome(&mut self, outcome: RunOutcome, run: &Run, is_again: bool, awaits_verdict: bool) {
        let is_serving = self.kind == PartKind::Server && !run.has_begun;
        if matches!(outcome, RunOutcome::Good(_)) {
            // The same run may have been judged a failure at a pause.
            self.failed_tools.retain(|tool| Some(*tool) != run.announcer);
        }
        self.health = match outcome {
            RunOutcome::Failed => Health::Failing,
            RunOutcome::Good(_) if self.failure.is_none() => Health::Good,
            RunOutcome::Good(_) if is_again && self.failed_tools.is_empty() && self.watchers < 2 => Health::Good,
            RunOutcome::Served if self.kind == PartKind::Server && self.failure != Some(Trouble::Certain) => {
                Health::Good
            }
            RunOutcome::Troubled if self.health == Health::Failing => Health::Failing,
            RunOutcome::Good(_) | RunOutcome::Troubled => Health::Doubtful,
            _ if self.health == Health::Failing && awaits_verdict => Health::Failing,
            // A server goes on after trouble that was no failure of its own.
            RunOutcome::Routine if is_serving && self.failure.is_none() => Health::Good,
            _ if is_serving => self.health,
            _ if self.kind == PartKind::Unknown && self.failure.is_none() && !awaits_verdict => Health::Unknown,
            _ => Health::Doubtful,
        };
        if self.health == Health::Good {
            let is_up = run.good.is_some_and(|good| good.sign.is_up());
            self.kind = self.kind.max(if is_up { PartKind::Server } else { PartKind::Checker });
            self.usual_good_lines = run.good_lines;
            self.failure = None;
            self.relapse = None;
            self.crashes = 0;
        } else if outcome == RunOutcome::Failed {
            self.failure = self.failure.max(Some(run.trouble));
            self.failed_tools.extend(run.announcer.filter(|tool| !self.failed_tools.contains(tool)));
            if let (Some(good_at), Some(failed_at)) = (run.last_good_at, run.failed_at)
                && failed_at >= good_at
            {
                let delay = (failed_at - good_at).min(STEP_PAUSE);
                self.relapse = Some(Relapse { good_lines: run.good_lines, delay });
            }
        }
    }
}
