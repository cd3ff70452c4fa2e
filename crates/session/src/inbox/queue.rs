//! What one monitor has for the agent: its backlog, its reasons for a wake, and its ending.

use super::frame::{Frame, Notification};
use super::wake::WakeClock;
use crate::{Status, Task, Wake, notes};
use std::sync::Arc;
use std::time::{Duration, Instant};
use tailcue_stream::{Backlog, Finding, Masker, Occasion, Reason, Report, State, Stream};

/// Under `wake: all` an event waits this long, so that a burst and its exit are still one wake.
const EVENT_DELAY: Duration = Duration::from_millis(30);
const MAX_NOTICES: usize = 4;

pub(super) struct Queue {
    pub(super) task: Task,
    pub(super) agent: String,
    wake: Wake,
    masker: Arc<Masker>,
    clock: WakeClock,
    backlog: Backlog,
    /// The number of the oldest pending event.
    first_seq: u64,
    notices: Vec<String>,
    /// The length of a silence that the agent has not been told of.
    stalled_for: Option<Duration>,
    /// How many lines the agent has been shown.
    shown: u64,
    /// The state that the agent was last told.
    told: Option<State>,
}

/// A queue's content as text.
pub(super) struct Rendered {
    pub(super) text: String,
    pub(super) chars: usize,
    /// The numbers of the lines in it.
    pub(super) lines: Vec<u64>,
}

impl Queue {
    pub(super) fn new(task: Task, agent: String, wake: Wake, masker: Arc<Masker>, now: Instant) -> Self {
        let (clock, backlog) = (WakeClock::new(now), Backlog::default());
        Queue {
            task,
            agent,
            wake,
            masker,
            clock,
            backlog,
            first_seq: 1,
            notices: Vec::new(),
            stalled_for: None,
            shown: 0,
            told: None,
        }
    }

    /// Takes over what the stream has yielded.
    pub(super) fn absorb(&mut self, stream: &mut Stream, now: Instant) {
        if self.task.ending.is_some() {
            return;
        }
        self.task.state = stream.state();
        while let Some(event) = stream.poll() {
            self.task.tally.events = event.seq;
            self.backlog.push(event);
            match self.wake {
                Wake::All => self.clock.raise(Reason::EveryEvent, now + EVENT_DELAY),
                _ => self.clock.raise(Reason::Summary, now),
            }
        }
        while let Some(finding) = stream.poll_finding() {
            self.backlog.note(&finding);
            match finding {
                // Waiting for the ending must not mean waiting for ever.
                Finding::News(reason, _)
                    if self.wake != Wake::End || matches!(reason, Reason::HiddenFailure | Reason::Waiting) =>
                {
                    self.clock.raise(reason, now);
                }
                Finding::Stalled(silence) => {
                    self.stalled_for = Some(silence);
                    self.clock.raise(Reason::Stalled, now);
                }
                _ => {}
            }
        }
        self.stalled_for.take_if(|_| self.task.state != Some(State::Stalled));
        // What a later state has made untrue is no reason any more, and neither are lines that have been delivered.
        let state = self.task.state;
        let (is_stalled, was_stalled) = (self.stalled_for.is_some(), self.told == Some(State::Stalled));
        let has_news = is_stalled
            || !self.notices.is_empty()
            || !self.backlog.is_empty()
            || state != self.told
            || stream.has_pending_digest();
        self.clock.retain(|reason| {
            has_news
                && match reason {
                    Reason::Summary => state.is_none(),
                    Reason::Waiting => state == Some(State::Waiting),
                    Reason::Stalled => is_stalled,
                    Reason::Resumed => was_stalled,
                    _ => true,
                }
        });
    }

    pub(super) fn end(&mut self, task: &Task, now: Instant) {
        self.task = task.clone();
        self.clock.raise(Reason::Ended, now);
    }

    pub(super) fn notice(&mut self, text: &str, reason: Option<Reason>, now: Instant) {
        let notice = format!("[tailcue: {text}]");
        if self.notices.len() < MAX_NOTICES && !self.notices.contains(&notice) {
            self.notices.push(notice);
        }
        reason.inspect(|reason| self.clock.raise(*reason, now));
    }

    pub(super) fn is_pending(&self) -> bool {
        let has_new_state = (self.task.state != self.told || self.stalled_for.is_some()) && self.due().is_some();
        !self.backlog.is_empty() || has_new_state || !self.notices.is_empty() || self.task.ending.is_some()
    }

    pub(super) fn due(&self) -> Option<Instant> {
        self.clock.due().filter(|_| self.task.status() != Status::Cancelled)
    }

    /// Lower goes first: new failures, failed endings, known failures, other endings, the rest.
    pub(super) fn rank(&self) -> u8 {
        match self.task.status() {
            _ if self.reason().is_some_and(Reason::is_failure) => 0,
            Status::Failed => 1,
            _ if self.backlog.has_failure() => 2,
            Status::Completed | Status::Cancelled => 3,
            Status::Running => 4,
        }
    }

    /// Everything, with the ending in an element of its own.
    pub(super) fn render_whole(&self, frame: Frame) -> Rendered {
        self.render(self.report(usize::MAX), frame, false)
    }

    /// One element, with fewer and fewer lines until it is within `max_chars` or can shrink no further.
    pub(super) fn render_within(&self, frame: Frame, max_chars: usize) -> Rendered {
        let mut rendered = self.render(self.report(usize::MAX), frame, true);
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

    /// Empties the queue, whose content went out as `rendered`.
    pub(super) fn delivered(&mut self, rendered: &Rendered, now: Instant) {
        self.shown += rendered.lines.len() as u64;
        self.first_seq = self.task.tally.events + 1;
        self.backlog.clear(&rendered.lines);
        self.notices.clear();
        self.stalled_for = None;
        self.told = self.task.state;
        self.clock.delivered(now);
    }

    /// The greatest reason that the present state has not made untrue.
    fn reason(&self) -> Option<Reason> {
        let is_failing = self.task.state == Some(State::Failing);
        let holds = |reason: &Reason| match reason {
            Reason::Failing | Reason::OtherFailures => is_failing,
            Reason::Ready | Reason::Passing | Reason::Recovered => !is_failing,
            Reason::Summary | Reason::Ended => false,
            _ => true,
        };
        self.clock.reasons().filter(holds).max()
    }

    fn report(&self, max_chars: usize) -> Report {
        let occasion = match self.task.status() {
            _ if self.wake == Wake::All => Occasion::EveryEvent,
            _ if self.wake == Wake::End => Occasion::Postmortem,
            Status::Failed => Occasion::Postmortem,
            Status::Completed => Occasion::Completion,
            Status::Running | Status::Cancelled => Occasion::Update,
        };
        let report = self.backlog.report(occasion, max_chars);
        Report { text: self.masker.mask(&report.text).into(), ..report }
    }

    fn render(&self, Report { text, lines }: Report, frame: Frame, single: bool) -> Rendered {
        let stall = self
            .stalled_for
            .filter(|_| self.task.ending.is_none())
            .map(|silence| format!("[tailcue: {}]", notes::stall(silence)));
        let parts = std::iter::once(&text).filter(|text| !text.is_empty()).chain(&self.notices).chain(&stall);
        let output = parts.map(String::as_str).collect::<Vec<_>>().join("\n");
        let mut task = self.task.clone();
        let events = task.tally.events;
        task.tally.omitted = (task.tally.omitted + task.tally.shown).saturating_sub(self.shown + lines.len() as u64);
        let reason = self.reason().or(task.ending.is_none().then_some(Reason::Summary));
        let running = |output| match events >= self.first_seq {
            true => Notification::events(&task, self.first_seq, events, output).because(reason),
            false => Notification::notice(&task, output).because(self.reason()),
        };
        let elements = match task.ending {
            None => vec![running(output)],
            Some(ending) if single || output.is_empty() => vec![Notification::ending(&task, ending.cause, &output)],
            Some(ending) => vec![running(output), Notification::ending(&task, ending.cause, "")],
        };
        let text = elements.iter().map(|element| element.render(frame)).collect::<Vec<_>>().join("\n");
        Rendered { chars: text.chars().count(), text, lines }
    }
}
