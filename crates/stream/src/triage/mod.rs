//! From lines to reasons for a wake, and to a state. These are separate questions.
//!
//! **Difference decides what is news.** Each part compares a run with the one before, in `rounds`. A busy stream has
//! no runs to compare, so there the news is what [`History`] finds in single lines.
//!
//! **Evidence decides the state**: the caller's pattern, a port, or a whole line in the table of known tools.
//! `run` gathers it, `health` weighs it, and `parts` adds up the programs that share the output.
//!
//! [`Triage`] holds the news until the output settles, so that a burst, or a run and its verdict, is one wake.

mod health;
mod part;
mod parts;
mod ports;
mod rounds;
mod run;
mod subject;

use crate::features::{Level, Sign, Signs, hash_text, untimed};
use crate::history::{HOLD, History, LONG_HOLD, PAUSE};
use crate::reruns::Reruns;
use crate::{Finding, Options, Pattern, Reason, Row, Standing, State, Urgency};
use health::{Health, PartKind};
use part::{Part, VERDICT_QUIET};
use parts::{Parts, UNTAGGED};
use ports::Ports;
use run::Line;
use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

/// Under `on_change`, a failure line waits this long for the exit code, so that most runs are one wake.
const EXIT_HOLD: Duration = Duration::from_secs(10);

pub(crate) struct Triage {
    pub(crate) findings: VecDeque<Finding>,
    pub(crate) history: History,
    /// The reason that the last verdict gave, until the gate puts it on that verdict's event.
    pub(crate) verdict_news: Option<Reason>,
    pub(crate) has_matched_ready: bool,
    /// The screen was cleared after the last line.
    pub(crate) was_cleared: bool,
    pub(crate) last_line: u64,
    parts: Parts,
    /// Takes the place of the parts where exit codes are the verdicts.
    reruns: Option<Reruns>,
    /// The caller's pattern for a server that is up. Nothing else is good news until it has matched.
    ready: Option<Pattern>,
    /// The lines are a poll's differences, so a failure among them may be one that was removed.
    is_poll: bool,
    /// The reasons that wait for the output to settle, each with its first line, and since when.
    held: BTreeMap<Reason, u64>,
    held_since: Option<Instant>,
    /// The state at the last wake.
    reported: Option<State>,
}

impl Triage {
    pub(crate) fn new(options: &Options, now: Instant) -> Self {
        Triage {
            findings: VecDeque::new(),
            history: History::new(options.picks_lines(), now),
            verdict_news: None,
            has_matched_ready: false,
            was_cleared: false,
            last_line: 0,
            parts: Parts::new(options, Ports::new(options.port.is_some(), now)),
            reruns: options.is_rerun_on_change.then(|| Reruns::new(options.loses_exit_codes, now)),
            ready: options.ready.clone(),
            is_poll: options.every.is_some(),
            held: BTreeMap::new(),
            held_since: None,
            reported: None,
        }
    }

    pub(crate) fn state(&self) -> Option<State> {
        self.reruns.as_ref().map_or_else(|| self.parts.state(), Reruns::state)
    }

    pub(crate) fn standing(&self) -> Standing {
        match &self.reruns {
            Some(reruns) => Standing {
                gives_verdicts: true,
                is_under_way: reruns.is_running(),
                verdicts: reruns.verdict().cloned().into_iter().collect(),
            },
            None => self.parts.standing(),
        }
    }

    /// Whether the command has exited, and waits for a file to change.
    pub(crate) fn is_between_runs(&self) -> bool {
        self.reruns.as_ref().is_some_and(|reruns| !reruns.is_running())
    }

    /// Whether the caller has named a port, and it has been open.
    pub(crate) fn has_opened_port(&self) -> bool {
        self.parts.ports.is_named && !self.awaits_ready()
    }

    pub(crate) fn begin_run(&mut self, first_line: u64, now: Instant) {
        if let Some(reruns) = &mut self.reruns {
            reruns.begin(first_line, now);
        }
    }

    pub(crate) fn end_run(&mut self, code: i32, is_outdated: bool, last_line: u64, now: Instant) {
        let Some(reruns) = &mut self.reruns else { return };
        let first_line = reruns.first_line().unwrap_or(last_line);
        let lines = first_line..=last_line;
        self.findings.push_back(Finding::Run { lines, is_failing: code != 0, overtakes: true, part: 0 });
        self.held.retain(|reason, _| !matches!(reason, Reason::NewFailure | Reason::Fatal));
        self.verdict_news = reruns.end(code, is_outdated, last_line, now);
        self.held.extend(self.verdict_news.map(|reason| (reason, first_line)));
        self.release();
    }

    pub(crate) fn parts(&self) -> BTreeMap<String, Option<State>> {
        self.parts.states()
    }

    /// Whether silence is what to expect: from a server, or from a watcher between its runs.
    pub(crate) fn is_at_rest(&self) -> bool {
        self.has_matched_ready
            || !self.parts.ports.open.is_empty()
            || self.parts.is_watching()
            || self.is_between_runs()
    }

    /// Whether a watcher has just said that it waits for the next change.
    pub(crate) fn is_idle(&self) -> bool {
        self.parts.all[UNTAGGED].run.is_idle
    }

    /// Whether a run is being printed whose verdict is to come.
    pub(crate) fn is_mid_run(&self, now: Instant) -> bool {
        let is_printing = |part: &Part| part.awaits_verdict && part.last_at.is_some_and(|at| now < at + LONG_HOLD);
        self.reruns.as_ref().is_some_and(Reruns::is_running) || self.parts.all.iter().any(is_printing)
    }

    /// Whether good news is about to be judged. Its lines should not go out ahead of the state that they give.
    pub(crate) fn is_confirming(&self, now: Instant) -> bool {
        let pending =
            self.parts.all.iter().filter(|part| part.run.good.is_some() && part.record.health != Health::Good);
        pending.filter_map(|part| part.deadline(&self.history.pace)).any(|at| at <= now + VERDICT_QUIET)
    }

    /// Takes in one line, and fills in what is known about it.
    pub(crate) fn observe(&mut self, row: &mut Row, now: Instant) {
        let start = row.text.len() - untimed(&row.text).len();
        let (at, signs) = self.route(row, start);
        let study = self.history.study(row, start, signs.sign, now);
        if let Some(reruns) = &mut self.reruns {
            row.is_verdict = reruns.add(&row.text, &study);
            self.last_line = row.line;
            if let Some(reason) = study.reason {
                self.hold(reason, row.line, now);
            }
            return;
        }
        let part = &self.parts.all[at];
        let is_server = part.record.kind == PartKind::Server;
        // A dev server clears the screen for any message.
        let was_cleared = std::mem::take(&mut self.was_cleared) && !is_server && !self.is_poll;
        let announces_rerun = was_cleared || signs.sign == Some(Sign::Rerun);
        // Weak evidence may be a test's name, so it counts only from a server, and only above a low level.
        // A server that comes back from a failure may well repeat its usual warnings.
        let highest_low = if part.record.health == Health::Failing { Level::Warning } else { Level::Info };
        let is_low = row.features.level.is_some_and(|level| level <= highest_low);
        let is_meant = row.features.reports_failure() || (is_server && !is_low);
        let is_failure = signs.sign >= Some(Sign::Error) || (study.is_failure && is_meant);
        let features = row.features;
        let line = Line { number: row.line, text: &row.text, features, signs, study, is_failure, announces_rerun };
        let was_failing = part.record.health == Health::Failing;
        if part.is_new_run(&line, now) {
            self.judge_pending(at, now);
            self.parts.all[at].begin_run(&line, now);
            self.parts.ports.may_move |= announces_rerun;
        }
        let part = &mut self.parts.all[at];
        let differs = part.add(&line, now) && (!self.history.pace.is_busy() || part.is_repeat(true));

        let is_log = part.record.kind == PartKind::Unknown && !part.run.has_begun;
        let reason = study.reason.max(study.reason_in_a_log.filter(|_| is_log));
        row.part = hash_text(&part.name);
        row.familiar &= !differs;
        row.is_verdict = signs.sign.is_some_and(|sign| sign.is_good() || sign == Sign::Failed);
        row.reason = match part.record.health {
            Health::Failing if !was_failing => Some(Reason::Failing),
            _ if self.last_line == 0 => reason.max(Some(Reason::FirstOutput)),
            _ => reason.or((is_log && differs).then_some(Reason::NewMessage)),
        };
        row.reason = row.reason.filter(|&reason| self.wakes_for(reason));
        self.last_line = row.line;
        if let Some(reason) = reason {
            self.hold(reason, row.line, now);
        }
        let follows_pause = self.history.pace.gap >= PAUSE;
        if signs.sign.map_or(!row.familiar || follows_pause, |sign| !sign.is_request()) {
            self.parts.ports.note_activity(follows_pause || signs.sign.is_some_and(Sign::is_good), now);
        }
    }

    /// The place of the row's part, and what the row says about its run.
    fn route(&mut self, row: &Row, start: usize) -> (usize, Signs) {
        let (at, mut signs) = if self.is_poll || self.reruns.is_some() {
            (UNTAGGED, Signs::default())
        } else {
            self.parts.route(&row.text[start..])
        };
        let is_failure = row.features.is_failure();
        // The first match was made before masking, which may have hidden what the pattern is about.
        let is_match = |ready: &Pattern| row.reason == Some(Reason::Ready) || ready.is_match(&row.text);
        if !is_failure && self.ready.as_ref().is_some_and(is_match) {
            self.has_matched_ready = true;
            self.parts.all[at].record.kind = PartKind::Server;
            signs.sign = Some(Sign::Ready);
        }
        // A server's own workers come and go, so only a runner's or a watcher's word counts.
        let has_left = signs.sign == Some(Sign::Exited) && (at != UNTAGGED || signs.is_idle);
        if has_left && self.parts.all[at].record.kind == PartKind::Server {
            signs.sign = Some(Sign::Failed);
        }
        // A server may say that it is up just before its port opens. That ends its start-up, and the state waits.
        let is_premature = match signs.sign {
            Some(Sign::Up) => self.awaits_match(),
            sign => sign.is_some_and(Sign::is_good) && self.awaits_ready(),
        };
        if is_premature || (signs.sign == Some(Sign::Up) && is_failure) {
            signs.sign = None;
        }
        (at, signs)
    }

    fn awaits_ready(&self) -> bool {
        self.awaits_match() || self.awaits_port()
    }

    fn awaits_match(&self) -> bool {
        self.ready.is_some() && !self.has_matched_ready
    }

    pub(crate) fn awaits_port(&self) -> bool {
        self.parts.ports.awaited_since.is_some()
    }

    /// Whether `reason` wakes the agent. Polls, reruns and declared servers each ignore some reasons.
    fn wakes_for(&self, reason: Reason) -> bool {
        use Reason::{AfterSilence, Changed, FirstOutput, NewMessage, NewNumbers, Ready, Resumed, StatusChanged};
        if self.is_poll {
            return matches!(reason, FirstOutput | Changed | Ready | Resumed);
        }
        if self.reruns.is_some() {
            use Reason::{Fatal, NewFailure, Picked, Reply, Waiting};
            return matches!(reason, NewFailure | Fatal | Picked | Reply | Waiting | Resumed);
        }
        let is_server = self.ready.is_some() || self.parts.ports.is_named;
        !is_server || !matches!(reason, FirstOutput | NewMessage | NewNumbers | AfterSilence | StatusChanged)
    }

    fn judge_pending(&mut self, at: usize, now: Instant) {
        if self.parts.all[at].unjudged_since.is_some() {
            self.judge(at, now);
        }
    }

    fn judge(&mut self, at: usize, now: Instant) {
        let part = &mut self.parts.all[at];
        let had_failed = part.record.failure.is_some();
        let mut news = part.judge(self.parts.ports.are_all_open(), &self.history.pace, now);
        let (first_line, is_failing) = (part.first_line, part.record.health == Health::Failing);
        if part.run.is_over() {
            let (lines, overtakes) = (first_line..=part.last_line, part.is_rerun && part.is_watcher);
            self.findings.push_back(Finding::Run { lines, is_failing, overtakes, part: hash_text(&part.name) });
        }
        if part.record.health == Health::Good && part.run.good.is_some() {
            let good_news = part.good_news(had_failed);
            if part.record.kind == PartKind::Server {
                self.history.start_afresh();
            }
            if at == UNTAGGED && part.record.kind == PartKind::Checker && !self.parts.ports.is_named {
                self.parts.ports = Default::default();
            }
            // A runner's untagged lines are about its parts. Under an untagged tool, tags are its logger's.
            if at == UNTAGGED {
                for other in 1..self.parts.all.len() {
                    self.parts.reset_if_covered(other, false);
                }
            } else {
                self.parts.reset_if_covered(UNTAGGED, had_failed);
            }
            if self.state().is_some_and(State::is_good) && !self.reported.is_some_and(State::is_good) {
                news = Some(good_news);
            }
        }
        if let Some(reason) = news {
            self.hold_health_change(reason, first_line, now);
        }
    }

    /// Holds news of a change in health. If it is not true of the whole monitor, it is news of a part.
    fn hold_health_change(&mut self, reason: Reason, first_line: u64, now: Instant) {
        if reason.is_good_news() && self.awaits_port() {
            return;
        }
        let is_true = match reason {
            Reason::StateUnknown => self.state().is_none(),
            _ => !reason.is_good_news() || self.state().is_some_and(State::is_good),
        };
        self.verdict_news = (reason.is_good_news() && is_true).then_some(reason);
        self.hold(if is_true { reason } else { Reason::PartChanged }, first_line, now);
    }

    pub(crate) fn next_port_check(&self) -> Option<Instant> {
        self.parts.ports.next_port_check()
    }

    pub(crate) fn set_ports(&mut self, found: &[u16], now: Instant) {
        let (was, state) = (self.parts.ports.health, self.state());
        let is_pending =
            |part: &Part| part.awaits_verdict || (part.run.good.is_some() && part.unjudged_since.is_some());
        // A test run's ports come and go.
        let is_checker = self.parts.all[UNTAGGED].record.kind == PartKind::Checker;
        let is_pending = !self.parts.ports.is_named && (is_checker || self.parts.all.iter().any(is_pending));
        self.parts.ports.update(found, is_pending || self.awaits_match(), now);
        if self.parts.ports.health == Health::Good && was != Health::Good && !self.parts.all[UNTAGGED].run.is_over() {
            self.parts.reset_if_covered(UNTAGGED, false);
        }
        let (reason, verb, ports) = match self.parts.ports.health {
            health if health == was || state == self.state() => return,
            Health::Failing => (Reason::Failing, "no longer listens", &self.parts.ports.missing),
            Health::Good if !self.reported.is_some_and(State::is_good) => {
                (Reason::Ready, "listens", &self.parts.ports.open)
            }
            _ => return,
        };
        let ports: Vec<String> = ports.iter().map(u16::to_string).collect();
        self.findings.push_back(Finding::Notice(format!("it {verb} on port {}", ports.join(", "))));
        self.hold_health_change(reason, self.last_line, now);
    }

    /// Something has gone wrong that no part has seen: the filters hid a failure, or the command has failed.
    pub(crate) fn doubt(&mut self) {
        for part in &mut self.parts.all {
            part.doubt();
        }
    }

    /// The filters have hidden lines. After a pause those may be a whole run, whose verdict nobody has seen.
    pub(crate) fn note_hidden_lines(&mut self, now: Instant) {
        for Part { record, last_at, .. } in &mut self.parts.all {
            if record.kind != PartKind::Server
                && record.health != Health::Unknown
                && last_at.is_some_and(|at| now >= at + PAUSE)
            {
                record.health = Health::Doubtful;
            }
        }
    }

    /// Adds a reason for a wake, for the lines from this one on.
    pub(crate) fn hold(&mut self, reason: Reason, line: u64, now: Instant) {
        if self.wakes_for(reason) {
            self.held.entry(reason).or_insert(self.history.pace.lead_up(line, reason.is_failure()));
            self.held_since.get_or_insert(now);
        }
    }

    /// When the output will have settled, if no more comes.
    pub(crate) fn deadline(&self) -> Option<Instant> {
        self.parts.all.iter().filter_map(|part| part.deadline(&self.history.pace)).chain(self.release_time()).min()
    }

    pub(crate) fn tick(&mut self, now: Instant) {
        for at in 0..self.parts.all.len() {
            if self.parts.all[at].deadline(&self.history.pace).is_some_and(|deadline| deadline <= now) {
                self.judge(at, now);
            }
        }
        if self.release_time().is_some_and(|time| time <= now) {
            self.release();
        }
    }

    /// No more output will come.
    pub(crate) fn finish(&mut self, now: Instant) {
        for at in 0..self.parts.all.len() {
            self.judge_pending(at, now);
        }
        self.release();
    }

    /// News waits for a verdict that is near. News from the midst of a run waits a little for any that is to come.
    fn release_time(&self) -> Option<Instant> {
        let (since, pace) = (self.held_since?, &self.history.pace);
        use Reason::{Fatal, FirstOutput, NewFailure, PartChanged, Reply};
        if self.reruns.is_some() && self.held.keys().all(|reason| matches!(reason, NewFailure | Fatal)) {
            return Some(since + EXIT_HOLD);
        }
        let can_wait =
            self.held.keys().all(|reason| matches!(reason, FirstOutput | Reply | PartChanged | NewFailure | Fatal));
        // A run that was judged has settled already.
        let is_judged = self.held.keys().any(|reason| reason.is_good_news() || *reason == Reason::Failing);
        let mut time = if is_judged { since } else { pace.settled(since) };
        // The line may be a dying server's last, so `ready` is checked before it is said again.
        if self.parts.ports.health == Health::Good
            && let Some(look) = self.next_port_check()
            && look <= since + HOLD
        {
            time = time.max(look);
        }
        for part in self.parts.all.iter().filter(|part| part.unjudged_since.is_some()) {
            match part.deadline(pace) {
                Some(at) if at <= since + LONG_HOLD && part.run.is_over() => time = time.max(at),
                Some(at) if can_wait && part.run.has_begun => time = time.max(at.min(since + LONG_HOLD)),
                _ => {}
            }
        }
        Some(time)
    }

    /// Passes on the news that is held.
    pub(crate) fn release(&mut self) {
        self.held_since = None;
        if self.held.keys().any(|reason| reason.urgency() > Urgency::Minor) {
            for part in &mut self.parts.all {
                part.mark_reported();
            }
            self.reported = self.state();
        }
        for (reason, first_line) in std::mem::take(&mut self.held) {
            self.findings.push_back(Finding::News(reason, first_line..=self.last_line.max(first_line)));
        }
    }
}
