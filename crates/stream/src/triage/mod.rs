//! From lines to a state and to reasons for a wake.
//!
//! Each line goes through three steps that can be read apart:
//!
//! 1. [`History::record`] states the facts: its kind, how often it has come, what changed in it.
//! 2. [`reason`] says whether those facts are worth a wake.
//! 3. [`Reason::urgency`] says how soon.
//!
//! Alongside, [`Runs`] follows a watcher's runs, and judges each as a whole. [`Triage`] holds the
//! reasons of both until the output settles, so that a burst, or a run and its verdict, is one wake.

mod cue;
mod history;
mod kinds;
mod pace;
mod purpose;
mod reason;
mod run;
mod runs;
mod status;
mod template;
mod vocabulary;

use crate::{Finding, Options, Reason, Row, State};
use cue::Cue;
use history::History;
use kinds::Novelty;
use pace::{Pace, SPARSE_GAP};
use purpose::Purpose;
use reason::{Context, reason};
use runs::Runs;
use std::collections::VecDeque;
use std::time::{Duration, Instant};

/// News waits for this much quiet: after a lone line, and after a burst, whose exit may be about to follow.
const QUIET_AFTER_LINE: Duration = Duration::from_millis(30);
const QUIET_AFTER_BURST: Duration = Duration::from_millis(100);
/// It waits this long at most, or this long while output pours in or a verdict is near.
const HOLD: Duration = Duration::from_millis(250);
const LONG_HOLD: Duration = Duration::from_millis(1200);
/// A message that came soon after another is news only if this much quiet follows it.
const PAUSE: Duration = Duration::from_millis(1500);
const LEAD_UP_LINES: u64 = 8;
const POURING_LINES: u64 = 100;

pub(crate) struct Triage {
    pub(crate) findings: VecDeque<Finding>,
    history: History,
    pace: Pace,
    runs: Runs,
    purpose: Purpose,
    /// The agent's own filter picks every line.
    picked: bool,
    /// What was typed into the command, until it answers.
    typed: Option<String>,
    /// The reasons that are waiting for the output to settle. There is one entry for each at most.
    held: Vec<Held>,
    /// A state that lasts until the next output.
    pause: Option<State>,
    last_line: u64,
    /// When the last line came that was not traffic.
    last_message_at: Instant,
    last_cue: Option<Cue>,
    ends_in_prompt: bool,
    /// The burst in which news was last released.
    released_in: u64,
}

struct Held {
    reason: Reason,
    first_line: u64,
    since: Instant,
    /// It counts only if the stream now pauses for seconds, and so turns out to be sparse.
    needs_pause: bool,
}

impl Triage {
    pub(crate) fn new(options: &Options, now: Instant) -> Self {
        Triage {
            findings: VecDeque::new(),
            history: History::default(),
            pace: Pace::new(now),
            runs: Runs::new(now),
            purpose: Purpose::of(options),
            picked: is_picked(options),
            typed: None,
            held: Vec::new(),
            pause: None,
            last_line: 0,
            last_message_at: now,
            last_cue: None,
            ends_in_prompt: false,
            released_in: 0,
        }
    }

    pub(crate) fn update(&mut self, options: &Options) {
        self.picked = is_picked(options);
    }

    /// The agent has typed `text`, and waits for the answer whatever it is.
    pub(crate) fn expect_reply(&mut self, text: &str) {
        self.pause.take_if(|pause| *pause == State::Waiting);
        self.typed = Some(text.to_owned());
    }

    pub(crate) fn state(&self) -> Option<State> {
        self.pause.or(self.runs.state())
    }

    /// The state if the current run's verdict is its last word.
    pub(crate) fn likely_state(&self) -> Option<State> {
        self.runs.current().outcome().map_or(self.state(), |_| self.runs.judgement().state)
    }

    /// Notes that lines have come, before any of them is observed. In a flood most never are.
    pub(crate) fn arrive(&mut self, first_line: u64, lines: u64, now: Instant) {
        let is_first = self.pace.burst() == 0;
        self.pace.note(first_line, lines, now);
        if self.pause.take() == Some(State::Stalled) {
            self.hold(Reason::Resumed, first_line, now);
        }
        if is_first {
            self.hold(Reason::FirstOutput, first_line, now);
        }
        if self.pace.is_wordy() || self.pace.burst_lines() >= POURING_LINES {
            self.held.retain(|held| !held.needs_pause);
        }
    }

    /// Takes in one line, and fills in what is known about it.
    pub(crate) fn observe(&mut self, row: &mut Row, now: Instant) {
        let mut facts = self.history.record(row, &self.pace, now);
        facts.cues = self.purpose.adjust(facts.cues, &row.text, row.features.is_failure());
        let cue = facts.cues.first;
        let gap = now - self.last_message_at;
        if cue != Some(Cue::Request) {
            self.last_message_at = now;
        }
        (row.template, row.frequency) = (facts.kind, facts.count);
        self.runs.add(row, facts.cues, gap, now);
        let in_rerun = self.runs.current().is_rerun && cue != Some(Cue::Request);
        let context = Context { pace: &self.pace, state: self.runs.state(), picked: self.picked, in_rerun };
        let own = reason(&row.features, &facts, &context).filter(|reason| self.purpose.wakes_for(*reason));
        // A rerun answers with its verdict, and the terminal's echo is no answer.
        let is_echo = |typed: &str| typed.lines().any(|line| !line.is_empty() && row.text.ends_with(line.trim_end()));
        if self.typed.take_if(|typed| !in_rerun && !is_echo(typed)).is_some() {
            self.hold(Reason::Reply, row.line, now);
        }
        if let Some(reason) = own {
            self.hold(reason, row.line, now);
        }
        let is_verdict = matches!(cue, Some(Cue::Failed | Cue::Passed | Cue::Ready));
        let is_first = self.last_line == 0;
        row.reason = own
            .max(is_first.then_some(Reason::FirstOutput))
            .max(self.runs.current().outcome().filter(|_| is_verdict).and_then(|_| self.runs.judgement().reason));
        row.is_verdict = is_verdict || cue == Some(Cue::Finished);
        // In one large burst every failure is new, so being new sets a line apart only in an older stream.
        row.news = own.is_some_and(|reason| reason >= Reason::Picked && self.pace.burst_lines() < POURING_LINES);
        row.familiar = own.is_none()
            && facts.failure.map_or(facts.is_usual, |novelty| novelty == Novelty::Known && self.pace.burst() > 1);
        (self.last_line, self.last_cue) = (row.line, cue);
        self.ends_in_prompt = cue::is_prompt(&row.text);
    }

    pub(crate) fn is_mid_run(&self, now: Instant) -> bool {
        self.runs.is_under_way() && now < self.last_message_at + LONG_HOLD
    }

    /// Whether silence is what to expect: from a server, a watcher or a prompt.
    pub(crate) fn is_at_rest(&self) -> bool {
        self.pause == Some(State::Waiting) || self.runs.state().is_some() || self.runs.is_watcher()
    }

    pub(crate) fn stall(&mut self, silence: Duration) {
        self.pause = Some(State::Stalled);
        self.findings.push_back(Finding::Stalled(silence));
    }

    /// Bytes have come that made no line here, such as a spinner's or those that a filter hid.
    pub(crate) fn end_stall(&mut self) {
        self.pause.take_if(|pause| *pause == State::Stalled);
    }

    /// The last line had no newline, and nothing has followed it for a while.
    pub(crate) fn left_unfinished(&mut self, now: Instant) {
        if std::mem::take(&mut self.ends_in_prompt) {
            self.pause = Some(State::Waiting);
            self.hold(Reason::Waiting, self.last_line, now);
        }
    }

    /// Adds a reason that was found elsewhere, for the lines from this one on.
    pub(crate) fn hold(&mut self, reason: Reason, line: u64, now: Instant) {
        if !self.purpose.wakes_for(reason) {
            return;
        } else if reason == Reason::Ready {
            self.runs.declare_ready(now);
        }
        let needs_pause =
            reason <= Reason::NewMessage && (self.pace.gap() < SPARSE_GAP || self.released_in == self.pace.burst());
        // What led up to a failure is usually just before it.
        let lead_up = if reason.is_failure() { line.saturating_sub(LEAD_UP_LINES) } else { line };
        let first_line = self.pace.burst_start().unwrap_or(lead_up).min(line);
        match self.held.iter_mut().find(|held| held.reason == reason) {
            Some(held) => held.needs_pause &= needs_pause,
            None => self.held.push(Held { reason, first_line, since: now, needs_pause }),
        }
    }

    pub(crate) fn cleared(&mut self, next_line: u64, now: Instant) {
        self.runs.cleared(next_line, now);
        self.last_message_at = now;
    }

    pub(crate) fn erase(&mut self, from_line: u64) {
        self.runs.erase(from_line);
        // A failure stays, since the next frame repeats it and it will then be a known one.
        self.held.retain(|held| held.first_line < from_line || held.reason > Reason::Picked);
        self.findings.push_back(Finding::Erased(from_line..=self.last_line));
    }

    pub(crate) fn recount(&self, row: &mut Row) {
        self.history.recount(row);
    }

    /// When the output will have settled, if no more comes.
    pub(crate) fn deadline(&self) -> Option<Instant> {
        self.held_deadline().into_iter().chain(self.run_deadline()).min()
    }

    pub(crate) fn tick(&mut self, now: Instant) {
        let is_due = |deadline: Option<Instant>| deadline.is_some_and(|deadline| deadline <= now);
        if is_due(self.run_deadline()) {
            self.judge_run();
            self.release();
        } else if is_due(self.held_deadline()) {
            self.release();
        }
    }

    /// Gives up waiting, since the lines are about to be delivered.
    pub(crate) fn settle(&mut self) {
        let run = self.runs.current();
        if run.outcome().is_some() && (run.is_idle() || run.is_rerun && !run.redraws) && self.run_deadline().is_some() {
            self.judge_run();
        }
        self.release();
    }

    fn run_deadline(&self) -> Option<Instant> {
        self.runs.deadline(self.last_message_at, self.pace.is_wordy())
    }

    fn held_deadline(&self) -> Option<Instant> {
        let last = self.pace.last_line_at();
        let Some(since) = self.held.iter().filter(|held| !held.needs_pause).map(|held| held.since).min() else {
            return (!self.held.is_empty()).then_some(last + PAUSE);
        };
        let (run, lines) = (self.runs.current(), self.pace.burst_lines());
        let has_just_begun = self.pace.burst() == 1 && lines > 1 && self.last_cue == Some(Cue::Working);
        if has_just_begun || (run.redraws && !run.is_idle()) {
            return Some(since + LONG_HOLD);
        }
        if let Some(verdict) = self.run_deadline().filter(|_| run.outcome().is_some()) {
            return Some(verdict.min(since + LONG_HOLD));
        }
        let (quiet, hold) = match lines {
            ..2 => (QUIET_AFTER_LINE, HOLD),
            2..POURING_LINES => (QUIET_AFTER_BURST, HOLD),
            _ => (HOLD, LONG_HOLD),
        };
        Some((last + quiet).min(since + hold))
    }

    fn judge_run(&mut self) {
        let lines = self.runs.current().first_line..=self.last_line;
        let (reason, run) = self.runs.judge();
        if self.runs.state() != Some(State::Failing) {
            // A pass after a pass is no news, though its numbers or a watcher's file names are new.
            let least = if self.runs.is_watcher() || self.runs.state() == Some(State::Ready) {
                Reason::Picked
            } else {
                Reason::NewMessage
            };
            self.held.retain(|held| held.reason >= least);
        }
        if matches!(reason, Some(Reason::Ready | Reason::Recovered))
            || (run.is_some() && self.runs.state() != Some(State::Failing))
        {
            self.history.start_afresh();
        }
        let reply = self.typed.take_if(|_| run.is_some()).map(|_| Reason::Reply);
        let reason = reason.filter(|reason| self.purpose.wakes_for(*reason)).or(reply);
        self.findings.extend(run.into_iter().chain(reason.map(|reason| Finding::News(reason, lines))));
    }

    fn release(&mut self) {
        self.released_in = self.pace.burst();
        for Held { reason, first_line, .. } in self.held.drain(..) {
            if reason.is_failure() {
                self.runs.note_failure();
            }
            self.findings.push_back(Finding::News(reason, first_line..=self.last_line.max(first_line)));
        }
    }
}

fn is_picked(options: &Options) -> bool {
    options.matching.is_some() || options.prefiltered
}
