//! What one monitor has for the agent: its backlog, its reasons for a wake, and its ending.

use super::content::Content;
use super::pending::{Pending, Takeover, Untold};
use super::wake::WakeClock;
use crate::batch::Batch;
use crate::{Agent, Status, Task, Wake, notes};
use serde::{Deserialize, Serialize};
use std::time::{Duration, Instant};
use tailcue_stream::{Finding, Reason, State};

/// Under `wake: all` an event waits this long, so that a burst and its exit are still one wake.
const EVENT_DELAY: Duration = Duration::from_millis(30);
/// What has waited longer than this says how old it is.
const LATE: Duration = Duration::from_secs(1);

/// Names a delivery that has not been confirmed yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LeaseId(pub(crate) u64);

pub(super) struct Queue {
    pub(super) task: Task,
    pub(super) agent: Agent,
    pub(super) wake: Wake,
    /// When it first was ready, failed, asked for input or ended.
    pub(super) started_up: Option<Instant>,
    /// The command's latest line, for news that brings no lines of its own.
    last_line: Option<String>,
    /// As of its last batch.
    is_mid_run: bool,
    clock: WakeClock,
    pending: Pending,
    /// What has gone out in deliveries that are not confirmed yet.
    lent: Vec<Lent>,
    /// How many lines the agent has been shown.
    shown: u64,
    /// The state that the agent was last told.
    told: Option<State>,
    /// How many drafts that are being rendered hold a [`Content`] of it.
    pub(super) drafts: usize,
}

struct Lent {
    lease: LeaseId,
    pending: Pending,
    reason: Option<Reason>,
    shown: u64,
}

/// A queue on its way to another session. Its wake budget starts afresh there.
#[derive(Serialize, Deserialize)]
pub(crate) struct Undelivered {
    pub(crate) task: Task,
    pub(crate) agent: Agent,
    wake: Wake,
    last_line: Option<String>,
    is_mid_run: bool,
    reasons: Vec<Reason>,
    pending: Pending,
    shown: u64,
    told: Option<State>,
}

impl Undelivered {
    /// For an ended monitor of which the agent has heard all.
    pub(crate) fn nothing(task: Task, agent: Agent) -> Self {
        let now = Instant::now();
        Queue::new(task, agent, Wake::Auto, now).pack(now)
    }

    /// Has the next delivery say that it was taken over. That wakes nobody.
    pub(crate) fn note_takeover(&mut self, was_interactive: bool) {
        if self.task.ending.is_none() || self.pending.has_ending {
            self.pending.takeover = Some(Takeover { was_interactive });
        }
    }
}

impl Queue {
    /// A delivery that has not been confirmed counts as lost. No draft of it may be out.
    pub(super) fn pack(mut self, now: Instant) -> Undelivered {
        while let Some(lease) = self.lent.last().map(|lent| lent.lease) {
            self.take_back(lease, now);
        }
        let reasons = self.clock.reasons().collect();
        let Queue { task, agent, wake, last_line, is_mid_run, pending, shown, told, .. } = self;
        Undelivered { task, agent, wake, last_line, is_mid_run, reasons, pending, shown, told }
    }

    pub(super) fn unpack(undelivered: Undelivered, now: Instant) -> Self {
        let Undelivered { task, agent, wake, last_line, is_mid_run, reasons, pending, shown, told } = undelivered;
        let mut queue = Queue { last_line, is_mid_run, pending, shown, told, ..Queue::new(task, agent, wake, now) };
        for reason in reasons {
            queue.clock.raise(reason, now);
        }
        queue
    }

    pub(super) fn new(task: Task, agent: Agent, wake: Wake, now: Instant) -> Self {
        Queue {
            task,
            agent,
            wake,
            started_up: None,
            last_line: None,
            is_mid_run: false,
            clock: WakeClock::new(now),
            pending: Pending::default(),
            lent: Vec::new(),
            shown: 0,
            told: None,
            drafts: 0,
        }
    }

    pub(super) fn absorb(&mut self, Batch { events, findings, warnings, snapshot }: Batch, now: Instant) {
        if self.task.ending.is_some() {
            return;
        }
        self.task.state = snapshot.state;
        self.task.parts = snapshot.parts;
        self.is_mid_run = snapshot.is_mid_run;
        for event in events {
            self.task.tally.events = event.seq;
            self.pending.add_events(event.seq..=event.seq);
            self.pending.event_at = Some(now);
            self.pending.backlog.push(event);
            match self.wake {
                Wake::All => self.clock.raise(Reason::EveryEvent, now + EVENT_DELAY),
                _ => self.clock.raise(Reason::Summary, now),
            }
        }
        for warning in warnings {
            self.pending.add_notice(format!("[tailcue: {warning}]"));
            self.clock.raise(Reason::BrokenWatch, now);
        }
        for finding in findings {
            self.pending.backlog.note(&finding);
            let reason = match finding {
                Finding::News(reason, _) => reason,
                Finding::Stalled(silence) => {
                    self.pending.stalled_for = Some(silence);
                    Reason::Stalled
                }
                Finding::Notice(text) => {
                    self.pending.add_notice(format!("[tailcue: {text}]"));
                    continue;
                }
                Finding::Run { .. } | Finding::Erased(_) => continue,
            };
            self.pending.news_at = Some(now);
            if (snapshot.has_matched_ready && !snapshot.awaits_port)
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
        if snapshot.has_opened_port {
            self.started_up.get_or_insert(now);
        }
        if self.pending.backlog.is_empty() {
            self.last_line = snapshot.last_line.map(|line| line.text);
        }
        let state = self.task.state;
        self.pending.stalled_for.take_if(|_| state != Some(State::Stalled));
        // What a later state has made untrue is no reason any more, and neither are lines that have been delivered.
        let has_lines = !self.pending.is_empty() || snapshot.has_pending_digest;
        self.clock.retain(|reason| match reason {
            Reason::Summary => has_lines && !snapshot.is_at_rest,
            Reason::Waiting => state == Some(State::Waiting),
            Reason::Stalled => self.pending.stalled_for.is_some(),
            Reason::Resumed => self.told == Some(State::Stalled),
            _ => has_lines || state != self.told,
        });
    }

    pub(super) fn end(&mut self, task: &Task, now: Instant) {
        self.task = task.clone();
        self.pending.has_ending = true;
        self.pending.stalled_for = None;
        self.started_up.get_or_insert(now);
        self.pending.news_at = Some(now);
        self.clock.raise(Reason::Ended, now);
    }

    /// Whether it goes into a delivery that is made now. Half a run does not ride along.
    /// A wake that is due can always be delivered: with no lines of its own, it repeats the last.
    pub(super) fn is_deliverable(&self, now: Instant) -> bool {
        let can_ride = !self.pending.is_empty() && (!self.is_mid_run || self.task.ending.is_some());
        can_ride || self.due().is_some_and(|due| due <= now)
    }

    /// Whether it has said all that it ever will.
    pub(super) fn is_done(&self) -> bool {
        self.task.ending.is_some() && self.pending.is_empty() && !self.has_content_out()
    }

    /// Whether it has ended, and nothing of it is on its way to the agent.
    pub(super) fn is_unheard_ending(&self) -> bool {
        self.pending.has_ending && !self.has_content_out()
    }

    fn has_content_out(&self) -> bool {
        self.drafts > 0 || !self.lent.is_empty()
    }

    /// Adds the ending of `other`, which is being dropped, to the count of endings that this one reports.
    pub(super) fn count_ending_of(&mut self, other: &Queue) {
        let failed = usize::from(other.task.status() == Status::Failed);
        self.pending.untold.add(other.pending.untold);
        self.pending.untold.add(Untold { endings: 1, failed });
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

    /// Takes out what is pending, to be rendered. [`Queue::lend`] or [`Queue::return_unsent`] must follow.
    pub(super) fn draft(&mut self, last_edit: Option<Instant>, now: Instant) -> Content {
        self.drafts += 1;
        Content {
            task: self.task.clone(),
            wake: self.wake,
            reason: self.reason(),
            age: self.age(last_edit, now),
            last_line: self.last_line.clone(),
            shown: self.shown,
            told: std::mem::replace(&mut self.told, self.task.state),
            reasons: self.clock.take(),
            pending: self.pending.take(),
        }
    }

    /// What to say of its age, given when the agent last edited a file.
    fn age(&self, last_edit: Option<Instant>, now: Instant) -> Option<String> {
        let at = self.pending.news_at.or(self.pending.event_at)?;
        let age = now.saturating_duration_since(at);
        if Some(at) < last_edit {
            Some(format!("It came {} ago, before your last edit.", notes::age(age)))
        } else if age > LATE {
            Some(format!("It came {} ago.", notes::age(age)))
        } else {
            None
        }
    }

    /// Keeps a content that went out with these `lines`, until the lease is confirmed or taken back.
    pub(super) fn lend(&mut self, lease: LeaseId, content: Content, lines: &[u64], now: Instant) {
        self.drafts -= 1;
        self.clock.charge(&content.reasons, now);
        self.pending.backlog.note_report(&content.pending.backlog, lines);
        let shown = lines.len() as u64;
        self.shown += shown;
        self.lent.push(Lent { lease, pending: content.pending, reason: content.reason, shown });
    }

    /// Takes back a content for which the delivery had no room.
    pub(super) fn return_unsent(&mut self, content: Content) {
        self.drafts -= 1;
        self.told = content.told;
        for (reason, since) in content.reasons {
            self.clock.raise(reason, since);
        }
        self.restore(content.pending);
    }

    pub(super) fn confirm(&mut self, lease: LeaseId) {
        self.lent.retain(|lent| lent.lease != lease);
    }

    /// Makes pending again what went out under `lease`, and says whether anything did.
    pub(super) fn take_back(&mut self, lease: LeaseId, now: Instant) -> bool {
        let Some(lent) = self.lent.extract_if(.., |lent| lent.lease == lease).next() else { return false };
        self.restore(Pending { is_repeat: true, ..lent.pending });
        self.shown -= lent.shown;
        // A state with no lines of its own is pending for as long as it differs from the one last told.
        self.told = None;
        if let Some(reason) = lent.reason {
            self.clock.raise(reason, now);
        }
        self.clock.raise(Reason::Redelivery, now);
        if self.pending.has_ending {
            self.clock.raise(Reason::Ended, now);
        }
        true
    }

    fn restore(&mut self, pending: Pending) {
        self.pending.restore(pending);
        // If the ending has gone out since, it comes again, so that these lines do not say that the monitor runs.
        self.pending.has_ending |= self.task.ending.is_some();
        self.pending.stalled_for.take_if(|_| self.task.state != Some(State::Stalled));
    }

    /// The greatest reason that the present state has not made untrue.
    fn reason(&self) -> Option<Reason> {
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
        // If the state has overtaken every reason, something has still changed, and the lines show what.
        let is_outdated = self.task.ending.is_none() && self.clock.reasons().any(|reason| reason != Reason::Summary);
        self.clock.reasons().filter(holds).max().or(is_outdated.then_some(Reason::Changed))
    }
}
