//! Where a part stands, by the outcomes of its runs. Bad news counts at once; good news must be believed first.

use super::run::{Line, Outcome, Run, Trouble};
use crate::features::Sign;
use crate::history::LONG_HOLD;
use std::time::{Duration, Instant};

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
pub(super) enum Role {
    #[default]
    Unknown,
    Checker,
    Server,
}

#[derive(Default)]
pub(super) struct Record {
    pub(super) health: Health,
    pub(super) role: Role,
    /// The worst trouble of a failure that no good news has ended.
    pub(super) failure: Option<Trouble>,
    /// The known tools whose last verdict was a failure. Another tool's pass does not end that.
    failed_tools: Vec<&'static str>,
    /// How many watchers write to this part. The pass of one cannot be told from another's.
    watchers: u32,
    /// The good news since the last rerun or failure.
    pub(super) streak: Option<Streak>,
    pub(super) relapse: Option<Relapse>,
    /// How often in a row a server has crashed just after it came up.
    pub(super) crashes: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Streak {
    lines: u32,
    pub(super) last_sign: Sign,
    last_at: Instant,
}

/// Good news that a failure soon followed. As much of it again may be premature too.
#[derive(Clone, Copy)]
pub(super) struct Relapse {
    pub(super) streak: Streak,
    pub(super) at: Instant,
}

impl Record {
    pub(super) fn add(&mut self, line: &Line<'_>, now: Instant) {
        self.watchers += u32::from(line.signs.is_launch);
        match line.signs.sign {
            Some(Sign::Start | Sign::Rerun) if self.health != Health::Failing => self.health = Health::Doubtful,
            Some(Sign::Error | Sign::Failed) => {
                self.health = Health::Failing;
                self.failed_tools.extend(line.signs.tool.filter(|tool| !self.failed_tools.contains(tool)));
            }
            Some(sign) if sign.is_good() => {
                let lines = self.streak.map_or(1, |streak| streak.lines + 1);
                self.streak = Some(Streak { lines, last_sign: sign, last_at: now });
                self.failed_tools.retain(|tool| Some(*tool) != line.signs.tool);
            }
            _ => {}
        }
    }

    /// How long good news must last to be believed.
    pub(super) fn probation(&self, sign: Sign) -> Duration {
        match (self.relapse, self.streak) {
            (Some(Relapse { streak: before, at }), Some(streak)) if streak.lines <= before.lines => {
                (at - before.last_at) * 3 / 2 + Duration::from_millis(500)
            }
            // The build has passed, and the server that it starts may yet crash.
            _ if self.failure.is_some() && self.role == Role::Server && !sign.is_up() => LONG_HOLD,
            _ => Duration::ZERO,
        }
    }

    /// `is_again` says that the run does again what failed, and is not a job's next step.
    pub(super) fn take(&mut self, outcome: Outcome, run: &Run, is_again: bool) {
        let is_serving = self.role == Role::Server && !run.has_begun;
        self.health = match outcome {
            Outcome::Failed => Health::Failing,
            Outcome::Good(_) if self.failure.is_none() => Health::Good,
            Outcome::Good(_) if is_again && self.failed_tools.is_empty() && self.watchers < 2 => Health::Good,
            Outcome::Served if self.role == Role::Server && self.failure != Some(Trouble::Certain) => Health::Good,
            Outcome::Troubled if self.health == Health::Failing => Health::Failing,
            Outcome::Good(_) | Outcome::Troubled => Health::Doubtful,
            _ if self.health == Health::Failing && run.awaits_verdict => Health::Failing,
            // A server goes on after trouble that was no failure of its own.
            Outcome::Routine if is_serving && self.failure.is_none() => Health::Good,
            _ if is_serving => self.health,
            _ if self.role == Role::Unknown && self.failure.is_none() && !run.awaits_verdict => Health::Unknown,
            _ => Health::Doubtful,
        };
        if self.health == Health::Good {
            let role =
                if matches!(outcome, Outcome::Good(sign) if sign.is_up()) { Role::Server } else { Role::Checker };
            *self =
                Record { role: self.role.max(role), failure: None, relapse: None, crashes: 0, ..std::mem::take(self) };
        } else if outcome == Outcome::Failed {
            self.failure = self.failure.max(Some(run.trouble));
            let Some((streak, at)) = self.streak.take().zip(run.failed_at) else { return };
            if (streak.last_at..streak.last_at + STEP_PAUSE).contains(&at) {
                self.relapse = Some(Relapse { streak, at });
                self.crashes += u32::from(streak.last_sign.is_up());
            }
        }
    }
}
