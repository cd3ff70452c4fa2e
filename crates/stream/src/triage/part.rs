//! One program in a monitor's output: where its runs begin, when each is judged, and whether that is news.

use super::health::{Health, HealthRecord, PartKind, STEP_PAUSE};
use super::rounds::{Difference, Rounds};
use super::run::{Line, Run, RunOutcome, Trouble};
use crate::features::Sign;
use crate::history::{LONG_HOLD, PAUSE, Pace};
use crate::{Reason, Verdict};
use std::time::{Duration, Instant};

/// After this pause, which is shorter than [`PAUSE`], a line that looks like a beginning starts a new run.
const SHORT_PAUSE: Duration = Duration::from_secs(1);
/// The quiet after which a verdict is the last word. "1 passing" may be followed by "1 failing", and a watcher that
/// reads a half-saved file passes it some 50 ms before it fails the whole. Only a failure is believed sooner.
pub(super) const VERDICT_QUIET: Duration = Duration::from_millis(200);
const IDLE_QUIET: Duration = Duration::from_millis(30);
/// How long a silent run is waited for, and how long a server that is restarting.
/// The slowest in the recordings are silent for about half as long.
const VERDICT_TIMEOUT: Duration = Duration::from_secs(30);
const RESTART_TIMEOUT: Duration = Duration::from_secs(8);
/// A line that a server has printed this often is its routine traffic.
const ROUTINE_COUNT: u32 = 4;

#[derive(Default)]
pub(super) struct Part {
    /// Empty for the lines that have no tag.
    pub(super) name: String,
    pub(super) record: HealthRecord,
    pub(super) run: Run,
    pub(super) is_watcher: bool,
    /// A verdict should end the run, and has neither come nor been given up on.
    pub(super) awaits_verdict: bool,
    /// The numbers of the run's first and last lines, and when the last came.
    pub(super) first_line: u64,
    pub(super) last_line: u64,
    pub(super) last_at: Option<Instant>,
    /// When the first line came that has not been judged.
    pub(super) unjudged_since: Option<Instant>,
    /// A watcher announced the run, or was waiting for it.
    pub(super) is_rerun: bool,
    /// The last run that was judged, less the part's name and state.
    pub(super) verdict: Option<Verdict>,
    began: Option<Instant>,
    announces_runs: bool,
    /// The pause before the run.
    pause: Duration,
    follows_failure: bool,
    was_judged: bool,
    rounds: Rounds,
    /// Its health at the last wake.
    reported: Health,
}

impl Part {
    pub(super) fn new(name: String, is_watcher: bool) -> Self {
        Part { name, is_watcher, ..Part::default() }
    }

    /// Withdraws its good news.
    pub(super) fn doubt(&mut self) {
        self.run.good = None;
        if self.record.health == Health::Good {
            self.record.health = Health::Doubtful;
        }
    }

    pub(super) fn start_afresh(&mut self) {
        self.record.start_afresh();
        self.run = Run::default();
        self.was_judged = true;
    }

    /// The agent is being woken, and will read the lines so far.
    pub(super) fn mark_reported(&mut self) {
        self.reported = self.record.health;
        self.rounds.difference = Difference::None;
    }

    /// Whether `line` begins another run.
    pub(super) fn is_new_run(&self, line: &Line<'_>, now: Instant) -> bool {
        let Some(pause) = self.last_at.map(|at| now - at) else { return true };
        let run = &self.run;
        let is_awaited = self.awaits_verdict && (run.trouble == Trouble::None || pause < STEP_PAUSE);
        let is_next_step = matches!(run.outcome(), RunOutcome::Good(_)) && pause < STEP_PAUSE && !self.has_said_all();
        match line.signs.sign {
            // A watcher may announce one run in several lines.
            _ if line.announces_rerun => !run.has_begun || run.is_over() || (self.was_judged && !is_awaited),
            // Traffic ends a server's start-up.
            Some(Sign::Served | Sign::Traffic) if run.good.is_some() && self.record.health == Health::Good => true,
            Some(Sign::Edit) => self.unjudged_since.is_none() || run.trouble != Trouble::None,
            // The program's exit closes the run of its pass, however long its last step was silent.
            Some(Sign::Exited) if line.signs.is_idle && run.good.is_some() => false,
            // A fix can come within a second of the failure.
            None if run.is_idle && self.has_crashed() && self.rounds.is_opening(line) => true,
            sign if pause < SHORT_PAUSE || sign == Some(Sign::Idle) || is_next_step => false,
            _ if self.rounds.is_opening(line) && (run.is_over() || !is_awaited) => true,
            _ if is_awaited || (run.good.is_some() && self.unjudged_since.is_some()) => false,
            sign => pause >= PAUSE || run.is_idle || (sign.is_some() && run.is_over()),
        }
    }

    /// Whether what comes next is another run. A tagged checker is one tool, and no job of several steps.
    fn has_said_all(&self) -> bool {
        self.run.is_idle || (self.run.is_over() && !self.name.is_empty() && self.record.kind != PartKind::Server)
    }

    pub(super) fn begin_run(&mut self, line: &Line<'_>, now: Instant) {
        let is_announced = line.announces_rerun && self.last_at.is_some();
        self.is_rerun = is_announced || self.has_said_all();
        self.pause = self.last_at.map_or(Duration::ZERO, |at| now - at);
        let last = std::mem::take(&mut self.run);
        let may_be_step = self.last_at.is_some() && !self.is_rerun && self.pause < STEP_PAUSE;
        self.rounds.begin(line, may_be_step, last.trouble == Trouble::None && self.record.failure.is_none());
        self.rounds.subject.begin(last.trouble != Trouble::None, self.record.failure.is_some());
        self.is_watcher |= is_announced && self.rounds.opens_alike;
        let is_checked_again = self.record.kind == PartKind::Checker && (last.is_over() || self.rounds.opens_alike);
        self.run.has_begun = is_announced || is_checked_again;
        self.first_line = line.number;
        self.began = Some(now);
        self.follows_failure = self.record.failure.is_some();
        self.was_judged = false;
        // A pass holds only for its own run. A server stays ready until a restart is announced.
        if is_announced || self.record.kind != PartKind::Server {
            self.doubt();
        }
        if self.record.kind == PartKind::Server && (self.pause >= STEP_PAUSE || line.signs.sign == Some(Sign::Edit)) {
            self.record.relapse = None;
        }
        if line.signs.sign == Some(Sign::Edit) && self.record.health == Health::Failing {
            self.record.health = Health::Doubtful;
        }
    }

    /// Adds a line to the run, and says whether it is a difference.
    pub(super) fn add(&mut self, line: &Line<'_>, now: Instant) -> bool {
        if line.signs.sign == Some(Sign::Exited) && line.signs.is_idle {
            self.record.exit_delay = self.last_at.map(|at| now - at);
        }
        self.run.add(line, now);
        self.record.add(line);
        let (run, kind) = (&self.run, self.record.kind);
        let gives_verdicts = run.tool.is_some() || (run.has_begun && kind != PartKind::Unknown);
        self.awaits_verdict = gives_verdicts && !run.has_verdict && !run.is_idle && run.outcome() != RunOutcome::Served;
        self.is_watcher |= line.signs.is_idle;
        self.announces_runs |= line.announces_rerun || line.signs.sign == Some(Sign::Start);
        self.last_line = line.number;
        self.last_at = Some(now);
        self.unjudged_since.get_or_insert(now);

        let is_traffic = line.signs.sign.is_some_and(Sign::is_request) && !line.is_failure;
        let is_routine = kind == PartKind::Server && !run.has_begun && line.study.count > ROUTINE_COUNT;
        let differs = !is_traffic && !is_routine && self.rounds.add(line, run.has_begun || self.is_rerun);
        // New words after a pass may be a further step, which the pass does not cover.
        if differs
            && kind == PartKind::Checker
            && self.rounds.difference == Difference::NewWords
            && !run.is_idle
            && run.good.is_some()
        {
            self.doubt();
        }
        differs
    }

    /// When to judge the run, if no more comes.
    pub(super) fn deadline(&self, pace: &Pace) -> Option<Instant> {
        let (run, last_at) = (&self.run, self.last_at?);
        let patience = if self.record.kind == PartKind::Server { RESTART_TIMEOUT } else { VERDICT_TIMEOUT };
        let Some(since) = self.unjudged_since else { return self.awaits_verdict.then(|| last_at + patience) };
        let quiet = last_at + if run.is_idle && run.good.is_none() { IDLE_QUIET } else { VERDICT_QUIET };
        let is_familiar = self.rounds.difference < Difference::NewWords;
        let is_log_entry = self.pause >= PAUSE && !run.has_begun && !self.rounds.opens_alike;
        Some(match (run.outcome(), run.failed_at) {
            (RunOutcome::Good(good), _) => {
                quiet.min(good.at.max(since) + LONG_HOLD).max(good.at + self.record.probation(good, run))
            }
            (_, Some(failed_at)) if run.has_verdict || run.is_idle => quiet.min(failed_at.max(since) + LONG_HOLD),
            (_, Some(failed_at)) if self.awaits_verdict => failed_at.max(since) + LONG_HOLD,
            (_, Some(_)) | (RunOutcome::Served, _) => pace.settled(since),
            _ if run.has_verdict || run.is_idle => quiet,
            _ if self.awaits_verdict && is_familiar => last_at + patience,
            // A tool that is silent when all is well has not yet got as far as it does then.
            _ if self.record.health == Health::Failing && is_familiar && self.rounds.is_short() => last_at + STEP_PAUSE,
            _ if is_log_entry && !self.was_judged => pace.settled(since),
            _ => last_at + LONG_HOLD,
        })
    }

    /// Sets its health by the run, and says why that is worth a wake, if it is.
    pub(super) fn judge(&mut self, is_listening: bool, pace: &Pace, now: Instant) -> Option<Reason> {
        let has_timed_out = self.awaits_verdict && self.last_at.is_some_and(|at| now >= at + RESTART_TIMEOUT);
        self.awaits_verdict &= !has_timed_out;
        // A known server always says when it is back. Another may be back without a word.
        let is_gone =
            has_timed_out && self.record.kind == PartKind::Server && (self.run.tool.is_some() || !is_listening);
        let outcome = match self.run.outcome() {
            RunOutcome::Good(good) if now < good.at + self.record.probation(good, &self.run) => RunOutcome::Troubled,
            RunOutcome::Nothing | RunOutcome::Routine if is_gone => RunOutcome::Failed,
            outcome => outcome,
        };
        let had_failed = self.record.failure.is_some();
        let is_again = self.is_rerun
            || !self.follows_failure
            || self.rounds.is_again(self.record.kind, self.pause, self.is_watcher);
        self.record.apply_outcome(
            outcome,
            &self.run,
            self.rounds.subject.are_mended.unwrap_or(is_again),
            self.awaits_verdict,
        );
        let has_crashed =
            outcome == RunOutcome::Failed && self.record.kind == PartKind::Server && self.run.last_good_at.is_some();
        if has_crashed && self.record.relapse.is_some() && !(self.was_judged && had_failed) {
            self.record.crashes += 1;
        }
        let is_loop = self.record.crashes >= 2 && self.rounds.difference < Difference::NewFailure;
        let news = match (self.reported, self.record.health) {
            (Health::Failing, Health::Failing) if is_loop => {
                (has_crashed && self.record.crashes == 2 && !self.was_judged).then_some(Reason::CrashLoop)
            }
            (Health::Failing, Health::Unknown | Health::Doubtful) => Some(Reason::StateUnknown),
            (Health::Good, Health::Doubtful) if has_timed_out && self.is_rerun => Some(Reason::StateUnknown),
            (reported, Health::Failing) if reported != Health::Failing => Some(Reason::Failing),
            (Health::Doubtful, Health::Good) if self.run.good.is_none() && !had_failed => {
                (!pace.is_busy() || self.pause >= STEP_PAUSE).then_some(Reason::Changed)
            }
            (reported, Health::Good) if reported != Health::Good => Some(self.good_news(had_failed)),
            _ => self.difference(pace),
        };
        self.note_verdict(outcome, now);
        self.unjudged_since = None;
        self.was_judged = true;
        if news.is_some() || self.record.health != Health::Doubtful {
            self.mark_reported();
        }
        news
    }

    /// Whether the run may be the answer to an edit, and is not a server's traffic.
    fn may_be_reaction(&self) -> bool {
        self.record.kind != PartKind::Server || self.run.has_begun || self.run.has_edit || self.run.is_over()
    }

    /// Whether this run has been judged a failure, though no verdict may have ended it.
    pub(super) fn has_crashed(&self) -> bool {
        self.record.health == Health::Failing && self.run.trouble != Trouble::None && self.unjudged_since.is_none()
    }

    pub(super) fn is_under_way(&self) -> bool {
        let is_unconfirmed = !self.was_judged || (self.run.good.is_some() && self.record.health != Health::Good);
        self.awaits_verdict || (self.unjudged_since.is_some() && is_unconfirmed && self.may_be_reaction())
    }

    fn note_verdict(&mut self, outcome: RunOutcome, now: Instant) {
        let Some(began) = self.began else { return };
        if !self.may_be_reaction() {
            return;
        }
        let mut lines = self.first_line..=self.last_line;
        let mut at = self.last_at.unwrap_or(now);
        let mut follows = None;
        if let Some(last) = self.verdict.take() {
            follows = if last.began == began { last.follows } else { Some(last.at) };
            // What a server prints after it is up is no new verdict.
            if last.began == began && self.reported == self.record.health {
                at = last.at;
            }
            if self.record.health == Health::Failing && outcome != RunOutcome::Failed && self.follows_failure {
                lines = last.lines;
            }
        }
        self.verdict = Some(Verdict {
            part: String::new(),
            state: None,
            began,
            announces_runs: self.announces_runs,
            at,
            follows,
            lines,
        });
    }

    pub(super) fn good_news(&self, had_failed: bool) -> Reason {
        match self.record.kind {
            PartKind::Server => Reason::Ready,
            _ if had_failed => Reason::Recovered,
            _ => Reason::Passing,
        }
    }

    /// Whether the run is a watcher's. A busy log's entries open alike too, but seldom each time.
    pub(super) fn is_repeat(&self, is_busy: bool) -> bool {
        let is_usual = self.rounds.opens_as_first || (self.rounds.opens_as_last && self.pause >= STEP_PAUSE);
        let is_alike = is_usual || (self.rounds.opens_alike && (!is_busy || self.reported == Health::Doubtful));
        self.is_rerun || (is_alike && self.record.kind != PartKind::Server)
    }

    /// Why the run is worth a wake though the part's health is as it was.
    fn difference(&self, pace: &Pace) -> Option<Reason> {
        let health = self.record.health;
        // In a busy stream most lines differ, so only a watcher's runs are compared.
        let is_busy = pace.is_busy() || pace.is_pouring();
        let is_repeat = self.is_repeat(is_busy);
        let has_lost_lines = !self.was_judged && !self.awaits_verdict && self.rounds.has_lost_lines();
        match self.rounds.difference {
            _ if is_busy && !is_repeat => None,
            Difference::NewFailure if is_repeat && health == Health::Failing => Some(Reason::OtherFailures),
            Difference::NewFailure => Some(Reason::NewFailure),
            Difference::NewAddress if health == Health::Good => Some(Reason::Ready),
            // A pass after a pass is the only case in which a known verdict prevents a wake.
            Difference::None | Difference::Familiar if health == Health::Good && self.run.good.is_some() => None,
            Difference::None => (is_repeat && has_lost_lines).then_some(Reason::Changed),
            _ if is_repeat => Some(Reason::Changed),
            _ => Some(Reason::NewMessage),
        }
    }
}
