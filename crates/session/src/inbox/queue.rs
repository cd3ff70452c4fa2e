//! What one monitor has for the agent: its backlog, its reasons for a wake, and its ending.

use super::LeaseId;
use super::frame::{Frame, Notification};
use super::pending::{Pending, Untold};
use super::wake::WakeClock;
use crate::{Agent, Status, Task, Wake, notes};
use std::time::{Duration, Instant};
use tailcue_stream::{Finding, Occasion, Reason, Report, State, Stream, cut};

/// Under `wake: all` an event waits this long, so that a burst and its exit are still one wake.
const EVENT_DELAY: Duration = Duration::from_millis(30);
/// What has waited longer than this says how old it is.
const LATE: Duration = Duration::from_secs(1);
const LAST_LINE_CHARS: usize = 200;

pub(super) struct Queue {
    pub(super) task: Task,
    pub(super) agent: Agent,
    pub(super) wake: Wake,
    /// When it first was ready, failed, asked for input or ended.
    pub(super) started_up: Option<Instant>,
    /// The command's latest line, for news that brings no lines of its own.
    last_line: Option<String>,
    /// As of the last look at its stream.
    is_mid_run: bool,
    clock: WakeClock,
    pending: Pending,
    /// What has gone out in deliveries that are not confirmed yet.
    lent: Vec<Lent>,
    /// How many lines the agent has been shown.
    shown: u64,
    /// The state that the agent was last told.
    told: Option<State>,
    /// What the delivery that is being made says of its age.
    age: Option<String>,
}

struct Lent {
    lease: LeaseId,
    pending: Pending,
    reason: Option<Reason>,
    shown: u64,
}

/// A queue's content as text.
pub(super) struct Rendered {
    pub(super) text: String,
    pub(super) chars: usize,
    /// The numbers of the lines in it.
    pub(super) lines: Vec<u64>,
}

impl Queue {
    pub(super) fn new(task: Task, agent: Agent, wake: Wake, now: Instant) -> Self {
        let (clock, pending) = (WakeClock::new(now), Pending::default());
        Queue {
            task,
            agent,
            wake,
            started_up: None,
            last_line: None,
            is_mid_run: false,
            clock,
            pending,
            lent: Vec::new(),
            shown: 0,
            told: None,
            age: None,
        }
    }

    /// Takes over what the stream has yielded.
    pub(super) fn absorb(&mut self, stream: &mut Stream, now: Instant) {
        if self.task.ending.is_some() {
            return;
        }
        self.task.follow(stream);
        self.is_mid_run = stream.is_mid_run(now);
        while let Some(event) = stream.poll() {
            self.task.tally.events = event.seq;
            self.pending.add_events(event.seq..=event.seq);
            self.pending.event_at = Some(now);
            self.pending.backlog.push(event);
            match self.wake {
                Wake::All => self.clock.raise(Reason::EveryEvent, now + EVENT_DELAY),
                _ => self.clock.raise(Reason::Summary, now),
            }
        }
        while let Some(finding) = stream.poll_finding() {
            self.pending.backlog.note(&finding);
            let reason = match finding {
                Finding::News(reason, _) => reason,
                Finding::Stalled(silence) => {
                    self.pending.stalled_for = Some(silence);
                    Reason::Stalled
                }
                Finding::Notice(text) => {
                    self.notice(&text, None, now);
                    continue;
                }
                Finding::Run { .. } | Finding::Erased(_) => continue,
            };
            self.pending.news_at = Some(now);
            if (stream.has_matched_ready() && !stream.awaits_port())
                || matches!(reason, Reason::Failing | Reason::Fatal | Reason::Waiting)
            {
                self.started_up.get_or_insert(now);
            }
            // Waiting for the ending must not mean waiting for ever.
            let needs_agent =
                matches!(reason, Reason::HiddenFailure | Reason::Waiting | Reason::Reply | Reason::Stalled);
            if self.wake != Wake::End || needs_agent {
                self.clock.raise(reason, now);
            }
        }
        if stream.has_opened_port() {
            self.started_up.get_or_insert(now);
        }
        if self.pending.backlog.is_empty() {
            self.last_line = stream.last_line().map(|(line, _)| line);
        }
        let state = self.task.state;
        self.pending.stalled_for.take_if(|_| state != Some(State::Stalled));
        // What a later state has made untrue is no reason any more, and neither are lines that have been delivered.
        let has_lines = !self.pending.is_empty() || stream.has_pending_digest();
        let (is_stalled, told, is_at_rest) = (self.pending.stalled_for.is_some(), self.told, stream.is_at_rest());
        self.clock.retain(|reason| match reason {
            Reason::Summary => has_lines && !is_at_rest,
            Reason::Waiting => state == Some(State::Waiting),
            Reason::Stalled => is_stalled,
            Reason::Resumed => told == Some(State::Stalled),
            _ => has_lines || state != told,
        });
    }

    pub(super) fn end(&mut self, task: &Task, now: Instant) {
        (self.task, self.pending.has_ending, self.pending.stalled_for) = (task.clone(), true, None);
        self.started_up.get_or_insert(now);
        self.pending.news_at = Some(now);
        self.clock.raise(Reason::Ended, now);
    }

    /// Works out what a delivery that is made `now` says of its age, given when the agent last edited a file.
    pub(super) fn set_age(&mut self, last_edit: Option<Instant>, now: Instant) {
        let at = self.pending.news_at.or(self.pending.event_at);
        let age = at.map(|at| now.saturating_duration_since(at));
        self.age = match age.map(|age| (notes::age(age), age > LATE)) {
            Some((age, _)) if at < last_edit => Some(format!("It came {age} ago, before your last edit.")),
            Some((age, true)) => Some(format!("It came {age} ago.")),
            _ => None,
        };
    }

    pub(super) fn notice(&mut self, text: &str, reason: Option<Reason>, now: Instant) {
        self.pending.add_notice(format!("[tailcue: {text}]"));
        reason.inspect(|reason| self.clock.raise(*reason, now));
    }

    /// Whether it goes into a delivery that is made now. Half a run does not ride along.
    /// A wake that is due can always be delivered: with no lines of its own, it repeats the last.
    pub(super) fn is_deliverable(&self, now: Instant) -> bool {
        let can_ride = !self.pending.is_empty() && (!self.is_mid_run || self.task.ending.is_some());
        can_ride || self.due().is_some_and(|due| due <= now)
    }

    /// Whether it has said all that it ever will.
    pub(super) fn is_done(&self) -> bool {
        self.task.ending.is_some() && self.pending.is_empty() && self.lent.is_empty()
    }

    /// Whether it has ended, and nothing of it is on its way to the agent.
    pub(super) fn is_unheard_ending(&self) -> bool {
        self.pending.has_ending && self.lent.is_empty()
    }

    /// Takes over the duty to say that `other` has ended, as a count.
    pub(super) fn count_in(&mut self, other: &Queue) {
        let failed = usize::from(other.task.status() == Status::Failed);
        self.pending.untold.add(other.pending.untold);
        self.pending.untold.add(Untold { endings: 1, failed });
    }

    pub(super) fn is_repeat(&self) -> bool {
        self.pending.is_repeat
    }

    /// Whether it has a failure to report, or has stopped making progress.
    pub(super) fn is_urgent(&self) -> bool {
        let is_stuck = |reason| matches!(reason, Reason::Stalled | Reason::Waiting | Reason::BrokenWatch);
        self.task.status() == Status::Failed
            || self.reason().is_some_and(|reason| reason.is_failure() || is_stuck(reason))
    }

    pub(super) fn due(&self) -> Option<Instant> {
        self.clock.due().filter(|_| self.task.status() != Status::Cancelled)
    }

    /// Lower goes first: new failures, failed endings, known failures, other endings, the rest.
    pub(super) fn rank(&self) -> u8 {
        match self.task.status() {
            _ if self.reason().is_some_and(Reason::is_failure) => 0,
            Status::Failed => 1,
            _ if self.pending.backlog.has_failure() => 2,
            Status::Completed | Status::Cancelled => 3,
            Status::Running => 4,
        }
    }

    /// Its lines where room is no limit. Choosing them is most of the cost of a delivery, so it is done once.
    pub(super) fn full_report(&self) -> Report {
        self.report(usize::MAX)
    }

    /// All of the `full` report, with the ending in an element of its own.
    pub(super) fn render_whole(&self, full: &Report, frame: Frame) -> Rendered {
        self.render(full.clone(), frame, false)
    }

    /// One element, with fewer and fewer lines until it is within `max_chars` or can shrink no further.
    pub(super) fn render_within(&self, full: &Report, frame: Frame, max_chars: usize) -> Rendered {
        let mut rendered = self.render(full.clone(), frame, true);
        let mut budget = max_chars.saturating_sub(self.render(Report::default(), frame, true).chars);
        while rendered.chars > max_chars {
            rendered = self.render(self.report(budget), frame, true);
            if budget == 0 {
                break;
            }
            // Escaping can make text several times longer, so shrink by ratio and not by difference.
            budget = (budget * max_chars / rendered.chars).min(budget * 19 / 20);
        }
        rendered
    }

    /// Sets aside its content, which went out as `rendered`, until the lease is confirmed or taken back.
    pub(super) fn lend(&mut self, lease: LeaseId, rendered: &Rendered, now: Instant) {
        let (reason, shown) = (self.reason(), rendered.lines.len() as u64);
        self.lent.push(Lent { lease, pending: self.pending.take(&rendered.lines), reason, shown });
        self.shown += shown;
        self.told = self.task.state;
        self.clock.delivered(now);
    }

    pub(super) fn confirm(&mut self, lease: LeaseId) {
        self.lent.retain(|lent| lent.lease != lease);
    }

    /// Makes pending again what went out under `lease`, and says whether anything did.
    pub(super) fn take_back(&mut self, lease: LeaseId, now: Instant) -> bool {
        let Some(lent) = self.lent.extract_if(.., |lent| lent.lease == lease).next() else { return false };
        self.pending.restore(lent.pending);
        // If the ending has gone out since, it comes again, so that the repeat does not say that the monitor runs.
        self.pending.has_ending |= self.task.ending.is_some();
        self.pending.stalled_for.take_if(|_| self.task.state != Some(State::Stalled));
        // A state with no lines of its own is pending for as long as it differs from the one last told.
        (self.shown, self.told) = (self.shown - lent.shown, None);
        lent.reason.into_iter().chain([Reason::Redelivery]).for_each(|reason| self.clock.raise(reason, now));
        if self.pending.has_ending {
            self.clock.raise(Reason::Ended, now);
        }
        true
    }

    /// The greatest reason that the present state has not made untrue.
    pub(super) fn reason(&self) -> Option<Reason> {
        let is_failing = self.task.state == Some(State::Failing) || self.task.status() == Status::Failed;
        let holds = |reason: &Reason| match reason {
            Reason::Failing | Reason::OtherFailures | Reason::CrashLoop => is_failing,
            Reason::Ready | Reason::Passing | Reason::Recovered => self.task.state.is_some_and(State::is_good),
            Reason::StateUnknown => self.task.state.is_none() && self.task.ending.is_none(),
            Reason::PartChanged => !self.task.state.is_some_and(State::is_good) && self.task.ending.is_none(),
            Reason::Unusual => self.task.ending.is_none(),
            Reason::Summary | Reason::Ended => false,
            _ => true,
        };
        // Such news has still come to something, which the state and the lines show.
        let is_outdated = self.task.ending.is_none() && self.clock.reasons().any(|reason| reason != Reason::Summary);
        self.clock.reasons().filter(holds).max().or(is_outdated.then_some(Reason::Changed))
    }

    fn report(&self, max_chars: usize) -> Report {
        let occasion = match self.task.status() {
            _ if self.wake == Wake::All => Occasion::EveryEvent,
            _ if self.wake == Wake::End => Occasion::Postmortem,
            Status::Failed => Occasion::Postmortem,
            Status::Completed => Occasion::Completion,
            Status::Running | Status::Cancelled => Occasion::Update,
        };
        self.pending.backlog.report(occasion, max_chars)
    }

    /// The report's `text`, then tailcue's own words. News that has neither repeats the command's last line.
    fn output(&self, text: String) -> String {
        let mut output = self.pending.notices.clone();
        if !text.is_empty() {
            output.insert(0, text);
        }
        if let Untold { endings: endings @ 1.., failed } = self.pending.untold {
            output.push(format!(
                "[tailcue: too many to report: {endings} more ended earlier, and {failed} of those failed]"
            ));
        }
        if self.task.ending.is_none() {
            let needs_last_line = output.is_empty() && self.pending.backlog.is_empty();
            output.extend(self.pending.stalled_for.map(|silence| format!("[tailcue: {}]", notes::stall(silence))));
            if let Some(line) = self.last_line.as_ref().filter(|_| needs_last_line) {
                output.push(format!("Its last line was: {}", cut(line, LAST_LINE_CHARS)));
            }
        }
        output.join("\n")
    }

    fn render(&self, Report { text, lines, .. }: Report, frame: Frame, single: bool) -> Rendered {
        let output = self.output(text);
        let mut task = self.task.clone();
        task.tally.omitted = (task.tally.omitted + task.tally.shown).saturating_sub(self.shown + lines.len() as u64);
        let reason = self.reason().or(task.ending.is_none().then_some(Reason::Summary));
        let running = |output| match &self.pending.events {
            Some(events) => Notification::events(&task, *events.start(), *events.end(), output).because(reason),
            None => Notification::notice(&task, output).because(self.reason()),
        };
        let mut elements = match task.ending.filter(|_| self.pending.has_ending) {
            None => vec![running(output)],
            Some(ending) if single || output.is_empty() || self.is_repeat() => {
                vec![Notification::ending(&task, ending.cause, &output)]
            }
            Some(ending) => vec![running(output), Notification::ending(&task, ending.cause, "")],
        };
        if let (Some(first), Some(age)) = (elements.first_mut(), &self.age) {
            first.add_to_summary(age);
        }
        let text = elements.iter().map(|element| element.render(frame)).collect::<Vec<_>>().join("\n");
        Rendered { chars: text.chars().count(), text, lines }
    }
}
