//! Follows one agent's turns and its pending push. Time is an argument.

use super::profile::{Confirmation, Payload, Profile, Route};
use std::fmt;
use std::time::{Duration, Instant};

/// A transport that has neither sent a push nor failed by now is taken to have failed.
const SEND_TIMEOUT: Duration = Duration::from_secs(30);
/// After a lost push the next waits this long, and twice as long after each further one.
const FIRST_RETRY: Duration = Duration::from_secs(1);
const LONGEST_RETRY: Duration = Duration::from_secs(600);

/// What a host or a transport reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    /// The user has typed a prompt.
    Prompted,
    /// A hook has fired in a turn.
    Working,
    /// The model has called a tool. This alone does not show that hooks run.
    Acted,
    /// The turn has ended.
    Idle,
    /// Whether a push can be of any use. It cannot once the user has quit, or a subagent has finished.
    Reachable(bool),
    /// The transport has handed over the push with this number.
    Sent(u64),
    /// The model has been sent it.
    Read(u64),
    /// The transport did not send it, because the host turned out to be in a turn.
    Deferred(u64),
    /// The transport has failed.
    Failed(u64),
}

impl Signal {
    /// Whether it shows that the host runs our hooks.
    pub fn is_from_hook(self) -> bool {
        matches!(self, Signal::Prompted | Signal::Working | Signal::Idle)
    }
}

/// What became of a push.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PushOutcome {
    Arrived,
    Lost,
}

/// Why no push may go out now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    Unreachable,
    Unconfirmed,
    Busy(Instant),
    Spacing(Instant),
    TooManyInARow,
}

pub struct Turn {
    profile: &'static Profile,
    /// The last hook of a turn that has not been seen to end.
    busy_since: Option<Instant>,
    has_hooks: bool,
    is_reachable: bool,
    pending: Option<PendingPush>,
    /// When the host takes the next push. A prompt does not bring this forward.
    spaced_until: Option<Instant>,
    /// When a lost push is tried again.
    retry_at: Option<Instant>,
    /// How many pushes in a row were lost.
    losses: u32,
    /// How many pushes have counted against [`Route::max_in_a_row`].
    in_a_row: u32,
    /// A push was handed over during a turn, and the host shows it only after the model's next tool call.
    is_queued: bool,
}

/// A push whose outcome is not known yet. There is one at a time, so that a lost one cannot be overtaken.
struct PendingPush {
    number: u64,
    route: &'static Route,
    /// When its timeout began: at its start, when it was sent, or when the turn ahead of it ended.
    since: Instant,
    is_sent: bool,
    /// A turn that it did not start may be running. That turn's hooks do not confirm it.
    is_behind_a_turn: bool,
    started_a_turn: bool,
}

impl Turn {
    pub fn new(profile: &'static Profile) -> Self {
        Turn {
            profile,
            busy_since: None,
            has_hooks: false,
            is_reachable: true,
            pending: None,
            spaced_until: None,
            retry_at: None,
            losses: 0,
            in_a_row: 0,
            is_queued: false,
        }
    }

    /// Takes in a signal, and returns the outcome of the pending push if the signal decides it.
    pub fn handle(&mut self, signal: Signal, now: Instant) -> Option<PushOutcome> {
        match signal {
            Signal::Prompted => {
                self.busy_since = Some(now);
                self.retry_at = None;
                self.losses = 0;
                self.in_a_row = 0;
                self.is_queued = false;
            }
            Signal::Working => self.busy_since = Some(now),
            Signal::Acted => {
                self.in_a_row = 0;
                self.is_queued = false;
            }
            Signal::Idle => {
                self.busy_since = None;
                self.is_queued = false;
            }
            Signal::Reachable(is_reachable) => self.is_reachable = is_reachable,
            Signal::Deferred(number) if self.pending.as_ref().is_some_and(|push| push.number == number) => {
                self.pending = None;
                self.retry_at = Some(now + FIRST_RETRY);
                return Some(PushOutcome::Lost);
            }
            Signal::Sent(_) | Signal::Read(_) | Signal::Deferred(_) | Signal::Failed(_) => {}
        }
        self.has_hooks |= signal.is_from_hook();
        let outcome = self.pending.as_mut()?.handle(signal, self.has_hooks, now)?;
        self.settle(outcome, now);
        Some(outcome)
    }

    /// When the pending push is to be given up.
    pub fn deadline(&self) -> Option<Instant> {
        let push = self.pending.as_ref()?;
        Some(match push.route.confirmation {
            Confirmation::NextTurn(timeout) | Confirmation::Receipt(timeout) if push.is_sent => {
                // A host may hold a push back until the turn that is running has ended.
                push.since.max(self.busy_since.unwrap_or(push.since)) + timeout
            }
            _ => push.since + SEND_TIMEOUT,
        })
    }

    /// Gives up the pending push as lost if its time is over, and returns whether it did.
    pub fn expire(&mut self, now: Instant) -> bool {
        let is_over = self.deadline().is_some_and(|deadline| deadline <= now);
        if is_over {
            self.settle(PushOutcome::Lost, now);
        }
        is_over
    }

    pub fn may_push(&self, route: &Route, now: Instant) -> Result<(), Obstacle> {
        if !self.is_reachable {
            return Err(Obstacle::Unreachable);
        }
        if self.pending.is_some() {
            return Err(Obstacle::Unconfirmed);
        }
        if self.pushes_left(route) == Some(0) {
            return Err(Obstacle::TooManyInARow);
        }
        if let Some(until) = self.busy_since.map(|since| since + self.profile.busy_for)
            && until > now
            && !route.mid_turn
        {
            return Err(Obstacle::Busy(until));
        }
        match self.spaced_until.max(self.retry_at) {
            Some(until) if until > now => Err(Obstacle::Spacing(until)),
            _ => Ok(()),
        }
    }

    /// Notes that a push with this number is about to be sent.
    pub fn begin(&mut self, number: u64, route: &'static Route, now: Instant) {
        let is_behind_a_turn = self.busy_since.is_some();
        self.pending =
            Some(PendingPush { number, route, since: now, is_sent: false, is_behind_a_turn, started_a_turn: false });
    }

    /// How many more pushes the host will take by this route before the model acts, if it limits them.
    pub fn pushes_left(&self, route: &Route) -> Option<u32> {
        route.max_in_a_row.map(|most| most.saturating_sub(self.in_a_row))
    }

    pub fn has_hooks(&self) -> bool {
        self.has_hooks
    }

    /// Whether the host has events that it will show the model only after the tool call that is being made.
    pub fn has_queued_events(&self) -> bool {
        // A pending push counts, because the host can have it before the transport says so.
        self.is_queued || self.pending.as_ref().is_some_and(|push| push.route.payload != Payload::Doorbell)
    }

    pub fn has_pending_push(&self) -> bool {
        self.pending.is_some()
    }

    fn settle(&mut self, outcome: PushOutcome, now: Instant) {
        let Some(PendingPush { route, is_behind_a_turn, .. }) = self.pending.take() else { return };
        self.spaced_until = Some(now + route.spacing);
        match outcome {
            PushOutcome::Arrived => {
                self.retry_at = None;
                self.losses = 0;
                self.is_queued |= is_behind_a_turn && route.is_queued_in_a_turn;
                if route.max_in_a_row.is_some() {
                    self.in_a_row += 1;
                }
            }
            PushOutcome::Lost => {
                let delay = FIRST_RETRY.saturating_mul(2u32.saturating_pow(self.losses));
                self.retry_at = Some(now + delay.min(LONGEST_RETRY));
                self.losses = self.losses.saturating_add(1);
            }
        }
    }
}

impl PendingPush {
    fn handle(&mut self, signal: Signal, has_hooks: bool, now: Instant) -> Option<PushOutcome> {
        let is_doorbell = self.route.payload == Payload::Doorbell;
        match signal {
            Signal::Failed(number) if number == self.number => return Some(PushOutcome::Lost),
            Signal::Read(number) if number == self.number => return Some(PushOutcome::Arrived),
            Signal::Sent(number) if number == self.number => {
                self.is_sent = true;
                self.since = now;
            }
            // Any turn fetches the events, whoever started it.
            Signal::Prompted | Signal::Working | Signal::Acted if is_doorbell => self.started_a_turn = true,
            Signal::Prompted => self.is_behind_a_turn = true,
            Signal::Working if !self.is_behind_a_turn => self.started_a_turn = true,
            Signal::Idle if self.is_sent && matches!(self.route.confirmation, Confirmation::Receipt(_)) => {
                return Some(PushOutcome::Lost);
            }
            Signal::Idle if self.is_behind_a_turn => {
                self.is_behind_a_turn = false;
                self.since = now;
            }
            _ => {}
        }
        let has_arrived = match self.route.confirmation {
            Confirmation::Sent => true,
            Confirmation::NextTurn(_) => self.started_a_turn || (!has_hooks && !is_doorbell),
            Confirmation::Receipt(_) => false,
        };
        (self.is_sent && has_arrived).then_some(PushOutcome::Arrived)
    }
}

impl Obstacle {
    /// When it ends by itself, if it does.
    pub fn until(self) -> Option<Instant> {
        match self {
            Obstacle::Busy(until) | Obstacle::Spacing(until) => Some(until),
            Obstacle::Unreachable | Obstacle::Unconfirmed | Obstacle::TooManyInARow => None,
        }
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Obstacle::Unreachable => "nobody is there to see a turn",
            Obstacle::Unconfirmed => "the last push is not confirmed yet",
            Obstacle::Busy(_) => "it is in a turn, whose hooks carry events",
            Obstacle::Spacing(_) => "the last push was too recent, or was lost",
            Obstacle::TooManyInARow => "the host takes no more wakes until the model calls a tool",
        })
    }
}
