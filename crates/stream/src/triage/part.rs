//! One program in a monitor's output: where its runs begin, when each is judged, and whether that is news.

use super::health::{Health, Record, Role, STEP_PAUSE};
use super::rounds::{Difference, Rounds};
use super::run::{Line, Outcome, Run, Trouble};
use crate::Reason;
use crate::features::Sign;
use crate::history::{LONG_HOLD, PAUSE, Pace};
use std::time::{Duration, Instant};

/// After this pause, which is shorter than [`PAUSE`], a line that looks like a beginning starts a new run.
const SHORT_PAUSE: Duration = Duration::from_secs(1);
/// The quiet after which a verdict is the last word: "1 passing" may be followed by "1 failing".
pub(super) const VERDICT_QUIET: Duration = Duration::from_millis(200);
const IDLE_QUIET: Duration = Duration::from_millis(30);
/// The quiet after which a run with no verdict is judged. Live displays redraw at least once a second.
const QUIET: Duration = Duration::from_millis(1500);
/// How long a run may be silent before its verdict is given up on, and a server before it has not come back.
const VERDICT_TIMEOUT: Duration = Duration::from_secs(30);
const RESTART_TIMEOUT: Duration = Duration::from_secs(8);
/// A line that a server has printed this often is its routine traffic.
const ROUTINE_COUNT: u32 = 4;

#[derive(Default)]
pub(super) struct Part {
    /// Empty for the lines that have no tag.
    pub(super) name: String,
    pub(super) record: Record,
    pub(super) run: Run,
    pub(super) rounds: Rounds,
    pub(super) is_watcher: bool,
    /// Its health at the last wake.
    told: Health,
    /// The numbers of the current run's first and last lines, and when the last came.
    pub(super) lines: (u64, u64),
    pub(super) last_at: Option<Instant>,
    /// When the first line came that has not been judged.
    pub(super) unjudged_since: Option<Instant>,
    /// The pause before the current run, and whether a watcher announced it or was waiting for it.
    pause: Duration,
    pub(super) is_announced: bool,
    is_rerun: bool,
    follows_failure: bool,
    was_judged: bool,
    /// How many kinds of line the last run had that was free of failure.
    clean_keys: Option<usize>,
}

impl Part {
    pub(super) fn named(name: String) -> Self {
        Part { name, ..Part::default() }
    }

    pub(super) fn doubt(&mut self) {
        self.run.good = None;
        if self.record.health == Health::Good {
            self.record.health = Health::Doubtful;
        }
    }

    pub(super) fn start_afresh(&mut self) {
        self.record = Record::default();
        self.run = Run::default();
        self.was_judged = true;
    }

    /// The agent is being woken, and will read the lines so far.
    pub(super) fn woken(&mut self) {
        self.told = self.record.health;
        self.rounds.difference = Difference::None;
    }

    pub(super) fn is_new_run(&self, line: &Line<'_>, now: Instant) -> bool {
        let Some(pause) = self.last_at.map(|at| now - at) else { return true };
        let run = &self.run;
        let is_awaited = run.awaits_verdict && (run.trouble == Trouble::None || pause < STEP_PAUSE);
        match line.signs.sign {
            // A watcher may announce one run in several lines.
            _ if line.announces_rerun => !run.has_begun || run.is_over() || (self.was_judged && !is_awaited),
            // Traffic ends a server's start-up.
            Some(Sign::Served | Sign::Traffic) if run.good.is_some() && self.record.health == Health::Good => true,
            sign if pause < SHORT_PAUSE || sign == Some(Sign::Idle) => false,
            _ if self.rounds.is_opening(line) && (run.is_over() || !is_awaited) => true,
            _ if is_awaited || (run.good.is_some() && self.unjudged_since.is_some()) => false,
            sign => pause >= PAUSE || run.is_idle || (sign.is_some() && run.is_over()),
        }
    }

    pub(super) fn begin_run(&mut self, line: &Line<'_>, number: u64, now: Instant) {
        let (last, role) = (std::mem::take(&mut self.run), self.record.role);
        self.pause = self.last_at.map_or(Duration::ZERO, |at| now - at);
        self.is_announced = line.announces_rerun && self.last_at.is_some();
        self.is_rerun =
            self.is_announced || last.is_idle || (last.is_over() && !self.name.is_empty() && role != Role::Server);
        self.rounds.begin(line, self.last_at.is_some() && !self.is_rerun && self.pause < STEP_PAUSE);
        self.is_watcher |= self.is_announced && self.rounds.opens_alike;
        self.run.has_begun =
            self.is_announced || (role == Role::Checker && (last.is_over() || self.rounds.opens_alike));
        self.lines.0 = number;
        self.follows_failure = self.record.failure.is_some();
        self.was_judged = false;
        // A pass was about its own run. A server stays up until it is restarted.
        if self.is_announced || role != Role::Server {
            self.doubt();
            self.record.streak.take_if(|_| self.is_rerun || self.rounds.opens_alike);
        }
        // A loop restarts a server at once.
        self.record.relapse.take_if(|relapse| relapse.streak.last_sign.is_up() && now - relapse.at >= STEP_PAUSE);
        if line.signs.sign == Some(Sign::Edit) && self.record.health == Health::Failing {
            self.record.health = Health::Doubtful;
        }
    }

    pub(super) fn add(&mut self, line: &Line<'_>, number: u64, now: Instant) {
        self.run.add(line, now);
        self.record.add(line, now);
        let run = &mut self.run;
        let is_known = run.is_of_known_tool || (run.has_begun && self.record.role != Role::Unknown);
        run.awaits_verdict = is_known && !run.has_verdict && !run.is_idle && run.outcome() != Outcome::Served;
        let is_traffic = line.signs.sign.is_some_and(Sign::is_request) && !line.is_failure();
        let is_routine = self.record.role == Role::Server && !run.has_begun && line.count > ROUTINE_COUNT;
        if !is_traffic && !is_routine {
            self.rounds.add(line, run.has_begun || self.is_rerun);
        }
        // A verdict sums up the lines around it. What a server says once it is up is another matter.
        let is_summed_up = self.run.good.is_some_and(|(sign, _)| !sign.is_up() && !self.was_judged);
        if (is_summed_up || line.signs.sign.is_some_and(Sign::is_good))
            && self.rounds.difference == Difference::NewWords
        {
            self.rounds.difference = Difference::Familiar;
        }
        self.is_watcher |= line.signs.is_idle;
        self.lines.1 = number;
        self.last_at = Some(now);
        self.unjudged_since.get_or_insert(now);
    }

    /// When to judge the run, if no more comes.
    pub(super) fn deadline(&self, pace: &Pace) -> Option<Instant> {
        let (run, last_at) = (&self.run, self.last_at?);
        let patience = if self.record.role == Role::Server { RESTART_TIMEOUT } else { VERDICT_TIMEOUT };
        let Some(since) = self.unjudged_since else { return run.awaits_verdict.then(|| last_at + patience) };
        let quiet = last_at + if run.is_idle { IDLE_QUIET } else { VERDICT_QUIET };
        let is_familiar = self.rounds.difference < Difference::NewWords;
        let is_short = self.clean_keys.is_none_or(|keys| self.rounds.keys.len() < keys);
        Some(match (run.outcome(), run.good, run.failed_at) {
            (Outcome::Good(_), Some((sign, at)), _) => {
                quiet.min(at.max(since) + LONG_HOLD).max(at + self.record.probation(sign))
            }
            _ if run.has_verdict || run.is_idle => quiet.min(since.max(last_at - LONG_HOLD / 2) + LONG_HOLD),
            (_, _, Some(failed_at)) if run.awaits_verdict => failed_at.max(since) + LONG_HOLD,
            (_, _, Some(_)) => pace.settled(since),
            _ if run.awaits_verdict && is_familiar => last_at + patience,
            // A tool that is silent when all is well has not yet got as far as it does then.
            _ if self.record.health == Health::Failing && is_familiar && is_short => last_at + STEP_PAUSE,
            _ if self.pause >= PAUSE && !run.has_begun && !self.was_judged && !self.rounds.opens_alike => {
                pace.settled(since)
            }
            _ => last_at + QUIET,
        })
    }

    /// Sets its health by the current run, and says why that is worth a wake, if it is.
    pub(super) fn judge(&mut self, is_listening: bool, pace: &Pace, now: Instant) -> Option<Reason> {
        let has_timed_out = self.run.awaits_verdict && self.last_at.is_some_and(|at| now >= at + RESTART_TIMEOUT);
        self.run.awaits_verdict &= !has_timed_out;
        let outcome = match (self.run.outcome(), self.run.good) {
            (Outcome::Good(_), Some((sign, at))) if now < at + self.record.probation(sign) => Outcome::Troubled,
            (Outcome::Nothing | Outcome::Routine, _)
                if has_timed_out && self.record.role == Role::Server && !is_listening =>
            {
                Outcome::Failed
            }
            (outcome, _) => outcome,
        };
        let (had_failed, crashes) = (self.record.failure.is_some(), self.record.crashes);
        let has_new_failure = self.rounds.difference == Difference::NewFailure;
        self.record.take(outcome, &self.run, self.is_again());
        if self.record.failure.is_none() {
            self.clean_keys = Some(self.rounds.keys.len());
        }
        let news = match (self.told, self.record.health) {
            (Health::Failing, Health::Failing) if self.record.crashes >= 2 && !has_new_failure => {
                (crashes < 2).then_some(Reason::CrashLoop)
            }
            (Health::Failing, Health::Unknown | Health::Doubtful) => Some(Reason::StateUnknown),
            (Health::Good, Health::Doubtful) if has_timed_out && self.is_rerun => Some(Reason::StateUnknown),
            (told, Health::Failing) if told != Health::Failing => Some(Reason::Failing),
            (Health::Doubtful, Health::Good) if self.run.good.is_none() && !had_failed => {
                (!pace.is_busy()).then_some(Reason::Changed)
            }
            (told, Health::Good) if told != Health::Good => Some(match self.record.role {
                Role::Server => Reason::Ready,
                _ if had_failed => Reason::Recovered,
                _ => Reason::Passing,
            }),
            _ => self.difference(pace),
        };
        self.unjudged_since = None;
        self.was_judged = true;
        if news.is_some() || self.record.health != Health::Doubtful {
            self.woken();
        }
        news
    }

    /// Why the run is worth a wake though the part's health is as it was.
    fn difference(&self, pace: &Pace) -> Option<Reason> {
        // In a busy stream most lines differ, so only a watcher's runs are compared.
        let is_busy = pace.is_busy() || pace.is_pouring();
        let is_alike = if is_busy { self.rounds.opens_as_first } else { self.rounds.opens_alike };
        let is_repeat = self.is_rerun || (is_alike && self.record.role != Role::Server);
        let has_lost_lines = !self.was_judged && !self.run.awaits_verdict && self.rounds.has_lost_lines();
        match self.rounds.difference {
            _ if is_busy && !is_repeat => None,
            Difference::NewFailure if is_repeat && self.record.health == Health::Failing => Some(Reason::OtherFailures),
            Difference::NewFailure => Some(Reason::NewFailure),
            Difference::NewAddress if self.record.health == Health::Good => Some(Reason::Ready),
            // The one wake that wording takes away: a pass after a pass.
            Difference::None | Difference::Familiar
                if self.record.health == Health::Good && self.run.good.is_some() =>
            {
                None
            }
            Difference::None => (is_repeat && has_lost_lines).then_some(Reason::Changed),
            _ if is_repeat => Some(Reason::Changed),
            // A count that has left zero is progress.
            Difference::Familiar if self.was_judged && !self.run.has_begun => None,
            _ => Some(Reason::NewMessage),
        }
    }

    /// Whether the run does again what the last one did. A job's next step comes at once, or names other files.
    fn is_again(&self) -> bool {
        let Rounds { opens_alike, names_file, names_new_file, .. } = self.rounds;
        let is_late = self.pause >= STEP_PAUSE;
        if self.is_rerun || !self.follows_failure {
            return true;
        }
        match self.record.role {
            Role::Server => opens_alike || is_late,
            _ if names_new_file => false,
            _ if opens_alike => is_late || names_file,
            // `go test` names each package as it passes, and a failed one may be yet to come.
            role => is_late && (!names_file || role == Role::Unknown),
        }
    }
}
