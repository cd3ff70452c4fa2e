//! The cleaner and the stages after it, with their timers.

use crate::features::menu_length;
use crate::glance::Glance;
use crate::stages::Stages;
use crate::{Cleaner, Event, Finding, Masker, Overflow, Pattern, Stall, Standing, State, Tally, USUAL_COLUMNS};
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// Text with no newline is passed on after this much quiet, or this long after it began.
const UNFINISHED_QUIET: Duration = Duration::from_millis(500);
const UNFINISHED_LIMIT: Duration = Duration::from_secs(5);
/// A menu is drawn at one go, so it is whole after this much quiet.
const MENU_QUIET: Duration = Duration::from_millis(100);
/// The last lines wait this long for the ending, which is later if the command takes time to stop.
const ENDING_TIMEOUT: Duration = Duration::from_millis(500);

/// How a stream treats its lines. The default passes every line and never closes.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Close after this many events.
    pub max_events: Option<u64>,
    /// Close after this long without a byte.
    pub idle_timeout: Option<Duration>,
    /// Close after this long in all.
    pub timeout: Option<Duration>,
    /// When to report a silence.
    pub stall: Stall,
    /// Only lines that match become events.
    pub matching: Option<Pattern>,
    /// Lines that match do not become events.
    pub ignoring: Option<Pattern>,
    /// The first line that matches is an event, and closes the stream.
    pub until: Option<Pattern>,
    /// The first line that matches is an event, and shows that a server is up.
    pub ready: Option<Pattern>,
    /// The command is run again this long after each run, which [`Stream::end_poll`] follows.
    /// Only differences are events.
    pub every: Option<Duration>,
    /// The command is run again when files change, between [`Stream::begin_run`] and [`Stream::end_run`].
    pub is_rerun_on_change: bool,
    /// Such a command has steps whose exit codes are lost, so a known tool's failure leaves exit code 0 in doubt.
    pub loses_exit_codes: bool,
    /// The port that shows that a server is up. [`Stream::set_ports`] is given no other.
    pub port: Option<u16>,
    /// A block of lines equal to the block before is no event.
    pub changes_only: bool,
    /// The command ends in a filter of its own, such as `grep`, so each line is one that the agent asked for.
    pub prefiltered: bool,
    /// The command is known to be a watcher, so silence is what to expect of it.
    pub is_watcher: bool,
    /// Each run has several steps, so a pass may not be its last word.
    pub has_steps: bool,
    /// The agent can type into the command.
    pub interactive: bool,
    /// All lines go into one digest, which comes when the stream finishes.
    pub only_at_end: bool,
    /// What becomes of lines over the rate.
    pub overflow: Overflow,
    /// What hides the secrets in its events.
    pub masker: Arc<Masker>,
    /// The width of the command's window, if it is not the usual one.
    pub columns: Option<u16>,
}

impl Options {
    /// Whether the agent's own filter picks every line.
    pub(crate) fn picks_lines(&self) -> bool {
        self.matching.is_some() || self.prefiltered
    }

    /// Lines that are kept for the end are never dropped.
    pub(crate) fn overflow_in_force(&self) -> Overflow {
        if self.only_at_end { Overflow::Digest } else { self.overflow }
    }
}

/// Why a stream wants its command stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Close {
    /// It has yielded `max_events` events.
    MaxEvents,
    /// No byte came for `idle_timeout`.
    Idle,
    /// It has been open for `timeout`.
    Timeout,
    /// A line matched `until`.
    Until,
}

/// One command's output on its way to events.
pub struct Stream {
    cleaner: Cleaner,
    stages: Stages,
    ends_at: Option<Instant>,
    every: Duration,
    idle_timeout: Option<Duration>,
    stall: Stall,
    is_stalled: bool,
    last_output: Instant,
    /// When the stream closed. `None` again once the news that it held then has been released.
    closing_since: Option<Instant>,
    unfinished_since: Option<Instant>,
    glance: Glance,
    /// How many of the last lines on the screen are a menu that has not been passed on as it now stands.
    menu: Option<usize>,
}

impl Stream {
    /// A stream whose command starts at `now`.
    pub fn new(options: Options, now: Instant) -> Self {
        Stream {
            cleaner: Cleaner::new(1, options.columns.unwrap_or(USUAL_COLUMNS)),
            ends_at: options.timeout.map(|timeout| now + timeout),
            every: options.every.unwrap_or_default(),
            idle_timeout: options.idle_timeout,
            stall: options.stall,
            is_stalled: false,
            last_output: now,
            closing_since: None,
            unfinished_since: None,
            glance: Glance::new(now),
            menu: None,
            stages: Stages::new(options, now),
        }
    }

    /// Takes in bytes that the command wrote.
    pub fn feed(&mut self, bytes: &[u8], now: Instant) {
        let was_open = self.closed().is_none();
        self.stages.gate.tick(now);
        self.stages.gate.offer(now);
        self.last_output = now;
        let line = self.cleaner.line_number();
        self.cleaner.push(bytes, |piece| self.stages.take(piece, false, now));
        let takes_keys = self.cleaner.is_cursor_hidden() || self.stages.gate.silence.can_type;
        self.menu = if takes_keys { menu_length(&self.cleaner.screen()) } else { None };
        if self.menu.is_none() {
            self.cleaner.show(|piece| self.stages.take(piece, false, now));
        }
        // A spinner's bytes, or lines that a filter hid, end a stall too.
        if self.is_stalled && self.stages.gate.silence.state == Some(State::Stalled) {
            self.stages.gate.silence.state = None;
        }
        self.is_stalled = false;
        if was_open && self.closed().is_some() {
            self.closing_since = Some(now);
        }
        // A new line restarts the wait for unfinished text, unless the program is drawing rows.
        let since = self.unfinished_since.filter(|_| line == self.cleaner.line_number() || self.cleaner.has_drawn());
        // A poll's unfinished line is not passed on, or a pause within it would look like a change.
        let is_waiting = (self.cleaner.has_unfinished() || self.menu.is_some()) && !self.stages.polls_by_run();
        self.unfinished_since = is_waiting.then(|| since.unwrap_or(now));
        if self.unfinished_since.is_some_and(|since| self.glance.finds_failure(&self.cleaner, since, now)) {
            self.flush(now);
        }
        self.tick(now);
    }

    /// When [`Stream::tick`] next has work to do. `None` while nothing is pending.
    pub fn deadline(&self) -> Option<Instant> {
        if self.closed().is_some() {
            return self.closing_since.map(|since| since + ENDING_TIMEOUT);
        }
        let timers = [
            self.unfinished_due(),
            self.idle_due(),
            self.stall_due(),
            self.ends_at,
            self.stages.poll_deadline(),
            self.stages.filter.deadline(),
            self.stages.gate.deadline(),
        ];
        timers.into_iter().flatten().min()
    }

    /// Does whatever is due by `now`.
    pub fn tick(&mut self, now: Instant) {
        let due = |at: Option<Instant>| at.is_some_and(|at| at <= now);
        let limit = if due(self.ends_at) {
            Some(Close::Timeout)
        } else if due(self.idle_due()) {
            Some(Close::Idle)
        } else {
            None
        };
        if limit.is_some() || due(self.unfinished_due()) {
            self.flush(now);
        }
        if self.closed().is_some() {
            if self.closing_since.take_if(|since| *since + ENDING_TIMEOUT <= now).is_some() {
                self.stages.gate.finish(false, now);
            }
            return self.stages.gate.offer_now();
        }
        if due(self.stages.poll_deadline()) {
            self.stages.end_poll(None, self.cleaner.lines(), now);
        }
        self.stages.gate.tick(now);
        if let Some(digest) = self.stages.filter.warning(now) {
            self.stages.show_hidden(digest, now);
        }
        if limit.is_some() && self.closed().is_none() {
            self.stages.closed = limit;
        } else if due(self.stall_due()) {
            self.is_stalled = true;
            self.stall = self.stall.next_time();
            self.stages.gate.silence.state = Some(State::Stalled);
            self.stages.gate.triage.findings.push_back(Finding::Stalled(now - self.last_output));
        }
        self.stages.gate.offer(now);
    }

    /// Says that a run of the command has ended with this code, its output with a newline. That is a sign of life.
    pub fn end_poll(&mut self, exit_code: i32, now: Instant) {
        if self.closed().is_none() {
            self.cleaner.finish(|piece| self.stages.take(piece, true, now));
            self.stages.end_poll(Some(exit_code), self.cleaner.lines().max(1), now);
            self.closing_since = self.closed().map(|_| now);
            self.feed(&[], now);
            // The wait between runs does not count as silence.
            self.last_output = now + self.every;
        }
    }

    /// Says that a change has started the command again.
    pub fn begin_run(&mut self, now: Instant) {
        self.stages.gate.triage.begin_run(self.cleaner.line_number(), now);
        self.last_output = now;
    }

    /// Takes the `last` bytes of such a run, which end with its [`exit_line`](crate::exit_line). If it `is_outdated`,
    /// files have changed since it began, and another run is about to.
    pub fn end_run(&mut self, last: &[u8], exit_code: i32, is_outdated: bool, now: Instant) {
        self.cleaner.push(last, |piece| self.stages.take(piece, false, now));
        self.cleaner.finish(|piece| self.stages.take(piece, true, now));
        self.stages.gate.end_run(exit_code, is_outdated, self.cleaner.lines(), now);
        self.closing_since = self.closed().map(|_| now);
        self.feed(&[], now);
    }

    /// Says that `text` was typed into the command, so that its answer is worth a wake.
    pub fn expect_reply(&mut self, text: &str) {
        self.stages.gate.silence.expect_reply(text);
    }

    /// The latest line, even if a filter hid it, and when it came.
    pub fn last_line(&self) -> Option<(String, Instant)> {
        self.stages.last_line()
    }

    /// Takes over the filters, `until`, the limits and `only_at_end` of `options`, for the lines still to come.
    pub fn update(&mut self, options: &Options, now: Instant) {
        self.stages.until.clone_from(&options.until);
        self.stages.filter.replace(options.matching.clone(), options.ignoring.clone());
        self.stages.gate.update(options);
        // A silence from before there was a limit does not count against it.
        if self.idle_timeout.is_none() && options.idle_timeout.is_some() {
            self.last_output = self.last_output.max(now);
        }
        self.idle_timeout = options.idle_timeout;
        self.tick(now);
    }

    /// Whether a run is being printed. Its lines would mislead without the verdict that is about to follow.
    pub fn is_mid_run(&self, now: Instant) -> bool {
        self.stages.gate.triage.is_mid_run(now)
    }

    /// Whether lines are waiting to become a digest.
    pub fn has_pending_digest(&self) -> bool {
        self.stages.gate.has_pending_digest()
    }

    /// Yields all that it can for a delivery that is about to be made. The pending digest may borrow the next token.
    /// Unless this stream's own wake `is_due`, half a run is kept back. So is a flood's digest, which is costly
    /// to make and would be out of date at once.
    pub fn flush_for_delivery(&mut self, is_due: bool, now: Instant) {
        let gate = &self.stages.gate;
        if is_due || !(self.is_mid_run(now) || gate.triage.is_confirming(now) || gate.is_flooded()) {
            // The last row of a live display has no newline, and belongs with the rows above it.
            let is_live = self.cleaner.has_drawn() || self.cleaner.is_cursor_hidden();
            if is_due && is_live && self.unfinished_since.is_some() && self.menu.is_none() {
                self.cleaner.flush(|piece| self.stages.take(piece, false, now));
            }
            self.stages.gate.flush_for_delivery(now);
            self.stages.gate.offer_now();
        }
    }

    /// Ends the output. If the command `failed`, the last lines that the filters hid are shown.
    pub fn finish(&mut self, failed: bool, now: Instant) {
        self.cleaner.finish(|piece| self.stages.take(piece, true, now));
        self.stages.end_poll(None, self.cleaner.lines(), now);
        self.stages.gate.finish(failed, now);
        self.stages.gate.flush(now);
        if (failed || self.tally().events == 0)
            && let Some(digest) = self.stages.filter.last_hidden()
        {
            self.stages.show_hidden(digest, now);
        }
        self.stages.gate.offer_now();
    }

    /// When to look which ports the command listens on, and pass them to [`Stream::set_ports`].
    /// That is soon after output that is more than routine, and before a silence is called a stall.
    pub fn next_port_check(&self) -> Option<Instant> {
        if self.closed().is_some() {
            return None;
        }
        self.stages.gate.triage.next_port_check().into_iter().chain(self.stall_due()).min()
    }

    /// Takes the TCP ports that the command's processes listen on now.
    pub fn set_ports(&mut self, ports: &[u16], now: Instant) {
        self.stages.gate.triage.set_ports(ports, now);
        self.tick(now);
    }

    /// Whether [`Stream::poll`] or [`Stream::poll_finding`] may have something.
    pub fn has_news(&self) -> bool {
        self.stages.gate.has_news()
    }

    /// Whether lines are coming faster than they can all be studied.
    pub fn is_flooded(&self) -> bool {
        self.stages.gate.is_flooded() && self.has_pending_digest()
    }

    /// The next event.
    pub fn poll(&mut self) -> Option<Event> {
        self.stages.gate.poll()
    }

    /// The next finding. It may be about any line that has come in, so take the events first.
    pub fn poll_finding(&mut self) -> Option<Finding> {
        self.stages.gate.poll_finding()
    }

    /// Where the program stands, if there is evidence of that.
    pub fn state(&self) -> Option<State> {
        self.stages.gate.state()
    }

    /// The state of each tagged program in the output for which there has been any evidence.
    pub fn parts(&self) -> BTreeMap<String, Option<State>> {
        self.stages.gate.triage.parts()
    }

    /// Whether silence is what to expect: from a server, a prompt, or a watcher between its runs.
    pub fn is_at_rest(&self) -> bool {
        self.stages.gate.triage.is_at_rest() || self.state() == Some(State::Waiting)
    }

    /// Where its runs stand.
    pub fn standing(&self) -> Standing {
        self.stages.gate.triage.standing()
    }

    /// Whether a line has matched `ready`.
    pub fn has_matched_ready(&self) -> bool {
        self.stages.gate.triage.has_matched_ready
    }

    /// Whether `port` was given, and has not been open yet.
    pub fn awaits_port(&self) -> bool {
        self.stages.gate.triage.awaits_port()
    }

    /// Whether `port` has been open, and `ready` has matched if that was given too.
    pub fn has_opened_port(&self) -> bool {
        self.stages.gate.triage.has_opened_port()
    }

    /// Set once the command should be stopped.
    pub fn closed(&self) -> Option<Close> {
        self.stages.closed.or((self.stages.gate.events_left() == 0).then_some(Close::MaxEvents))
    }

    /// What has become of the lines so far.
    pub fn tally(&self) -> Tally {
        let tally = self.stages.gate.tally;
        Tally { lines: self.cleaner.lines(), blank: tally.blank + self.cleaner.drawn_lines(), ..tally }
    }

    /// The number of the line that the next byte belongs to.
    pub fn line_number(&self) -> u64 {
        self.cleaner.line_number()
    }

    /// Passes on the text that no newline has ended, and sees whether it asks for something.
    fn flush(&mut self, now: Instant) {
        let is_quiet = self.unfinished_since.take().is_some() && now >= self.quiet_at();
        let menu = self.menu.take().filter(|_| is_quiet);
        let first_line = self.cleaner.first_unsent();
        if let Some(length) = menu {
            self.cleaner.repeat(length, |piece| self.stages.take(piece, false, now));
        }
        self.cleaner.flush(|piece| self.stages.take(piece, false, now));
        if menu.is_some() {
            self.stages.wait_for_input(first_line, now);
        } else if is_quiet {
            self.stages.look_for_prompt(now);
        }
    }

    fn quiet_at(&self) -> Instant {
        self.last_output + if self.menu.is_some() { MENU_QUIET } else { UNFINISHED_QUIET }
    }

    fn unfinished_due(&self) -> Option<Instant> {
        self.unfinished_since.map(|since| self.quiet_at().min(since + UNFINISHED_LIMIT))
    }

    fn stall_due(&self) -> Option<Instant> {
        if self.is_stalled || !self.is_running() {
            return None;
        }
        Some(self.last_output + self.stall.after(self.is_at_rest())?)
    }

    fn idle_due(&self) -> Option<Instant> {
        self.idle_timeout.filter(|_| self.is_running()).map(|timeout| self.last_output + timeout)
    }

    /// False while it waits for a file to change, which does not count as silence.
    fn is_running(&self) -> bool {
        !self.stages.gate.triage.is_between_runs()
    }
}
