//! Follows one agent's turns and the push that is on its way to it. Time is an argument.

use super::{Confirmation, Load, Profile, Route};
use std::fmt;
use std::time::{Duration, Instant};

/// A transport that has neither sent a push nor failed by now is taken to have failed.
const SEND_TIMEOUT: Duration = Duration::from_secs(30);
/// After a lost push the next waits this long, and twice as long after each further one.
const FIRST_RETRY: Duration = Duration::from_secs(1);
const LAST_RETRY: Duration = Duration::from_secs(600);

/// What a host or a transport has shown.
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

/// What became of a push.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Arrived,
    Lost,
}

/// Why no push may go out now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    Unreachable,
    InFlight,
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
    flight: Option<Flight>,
    /// When the host takes the next push. A prompt does not bring this forward.
    spaced_until: Option<Instant>,
    /// When a lost push is tried again.
    retry_at: Option<Instant>,
    losses: u32,
    in_a_row: u32,
    /// A push was handed over during a turn, and the host shows it only after the model's next tool call.
    is_queued: bool,
}

/// A push whose fate is not known yet. There is one at a time, so that a lost one cannot be overtaken.
struct Flight {
    number: u64,
    route: &'static Route,
    /// When it was begun, or sent, or last had a chance to start a turn.
    since: Instant,
    is_sent: bool,
    /// A turn that it did not start may be running, whose hooks say nothing about it.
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
            flight: None,
            spaced_until: None,
            retry_at: None,
            losses: 0,
            in_a_row: 0,
            is_queued: false,
        }
    }

    /// Takes in a signal, and returns the fate of the push in flight if that settles it.
    pub fn handle(&mut self, signal: Signal, now: Instant) -> Option<Fate> {
        match signal {
            Signal::Prompted => (self.busy_since, self.retry_at, self.losses, self.in_a_row) = (Some(now), None, 0, 0),
            Signal::Working => self.busy_since = Some(now),
            Signal::Acted => self.in_a_row = 0,
            Signal::Idle => self.busy_since = None,
            Signal::Reachable(is_reachable) => self.is_reachable = is_reachable,
            Signal::Deferred(number) if self.flight.as_ref().is_some_and(|flight| flight.number == number) => {
                (self.flight, self.retry_at) = (None, Some(now + FIRST_RETRY));
                return Some(Fate::Lost);
            }
            Signal::Sent(_) | Signal::Read(_) | Signal::Deferred(_) | Signal::Failed(_) => {}
        }
        self.is_queued &= !matches!(signal, Signal::Prompted | Signal::Acted | Signal::Idle);
        self.has_hooks |= matches!(signal, Signal::Prompted | Signal::Working | Signal::Idle);
        let fate = self.flight.as_mut()?.handle(signal, self.has_hooks, now)?;
        Some(self.settle(fate, now))
    }

    /// When the push in flight is to be given up.
    pub fn deadline(&self) -> Option<Instant> {
        let flight = self.flight.as_ref()?;
        Some(match flight.route.confirmation {
            Confirmation::NextTurn(timeout) | Confirmation::Receipt(timeout) if flight.is_sent => {
                // A host may hold a push back until the turn that is running has ended.
                flight.since.max(self.busy_since.unwrap_or(flight.since)) + timeout
            }
            _ => flight.since + SEND_TIMEOUT,
        })
    }

    /// Gives up the push in flight if its time is over.
    pub fn expire(&mut self, now: Instant) -> Option<Fate> {
        self.deadline().filter(|deadline| *deadline <= now).map(|_| self.settle(Fate::Lost, now))
    }

    pub fn may_push(&self, route: &Route, now: Instant) -> Result<(), Obstacle> {
        let ahead = |at: Option<Instant>| at.filter(|at| *at > now);
        let busy_until = self.busy_since.filter(|_| !route.mid_turn).map(|since| since + self.profile.busy_for);
        match (ahead(busy_until), ahead(self.spaced_until.max(self.retry_at))) {
            _ if !self.is_reachable => Err(Obstacle::Unreachable),
            _ if self.flight.is_some() => Err(Obstacle::InFlight),
            _ if self.pushes_left(route) == Some(0) => Err(Obstacle::TooManyInARow),
            (Some(until), _) => Err(Obstacle::Busy(until)),
            (None, Some(until)) => Err(Obstacle::Spacing(until)),
            (None, None) => Ok(()),
        }
    }

    /// Notes that a push with this number is about to be sent.
    pub fn begin(&mut self, number: u64, route: &'static Route, now: Instant) {
        let is_behind_a_turn = self.busy_since.is_some();
        self.flight =
            Some(Flight { number, route, since: now, is_sent: false, is_behind_a_turn, started_a_turn: false });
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
        // A push counts from when it takes its events: the host can have it before the transport says so.
        self.is_queued || self.flight.as_ref().is_some_and(|flight| flight.route.load != Load::Doorbell)
    }

    pub fn has_push_in_flight(&self) -> bool {
        self.flight.is_some()
    }

    fn settle(&mut self, fate: Fate, now: Instant) -> Fate {
        let Some(Flight { route, is_behind_a_turn, .. }) = self.flight.take() else { return fate };
        self.is_queued |= fate == Fate::Arrived && is_behind_a_turn && route.is_queued_in_a_turn;
        let retry = match fate {
            Fate::Arrived => Duration::ZERO,
            Fate::Lost => FIRST_RETRY.saturating_mul(2u32.saturating_pow(self.losses)).min(LAST_RETRY),
        };
        self.losses = if fate == Fate::Lost { self.losses.saturating_add(1) } else { 0 };
        self.in_a_row += u32::from(fate == Fate::Arrived && route.max_in_a_row.is_some());
        (self.spaced_until, self.retry_at) = (Some(now + route.spacing), Some(now + retry));
        fate
    }
}

impl Flight {
    fn handle(&mut self, signal: Signal, has_hooks: bool, now: Instant) -> Option<Fate> {
        let is_doorbell = self.route.load == Load::Doorbell;
        match signal {
            Signal::Failed(number) if number == self.number => return Some(Fate::Lost),
            Signal::Read(number) if number == self.number => return Some(Fate::Arrived),
            Signal::Sent(number) if number == self.number => (self.is_sent, self.since) = (true, now),
            // Any turn fetches the events, whoever started it.
            Signal::Prompted | Signal::Working | Signal::Acted if is_doorbell => self.started_a_turn = true,
            Signal::Prompted => self.is_behind_a_turn = true,
            Signal::Working => self.started_a_turn |= !self.is_behind_a_turn,
            Signal::Idle if self.is_sent && matches!(self.route.confirmation, Confirmation::Receipt(_)) => {
                return Some(Fate::Lost);
            }
            Signal::Idle if self.is_behind_a_turn => (self.is_behind_a_turn, self.since) = (false, now),
            _ => {}
        }
        let has_arrived = match self.route.confirmation {
            Confirmation::Sent => true,
            Confirmation::NextTurn(_) => self.started_a_turn || (!has_hooks && !is_doorbell),
            Confirmation::Receipt(_) => false,
        };
        (self.is_sent && has_arrived).then_some(Fate::Arrived)
    }
}

impl Obstacle {
    /// When it ends by itself, if it does.
    pub fn until(self) -> Option<Instant> {
        match self {
            Obstacle::Busy(until) | Obstacle::Spacing(until) => Some(until),
            Obstacle::Unreachable | Obstacle::InFlight | Obstacle::TooManyInARow => None,
        }
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Obstacle::Unreachable => "nobody is there to see a turn",
            Obstacle::InFlight => "the last push is not confirmed yet",
            Obstacle::Busy(_) => "it is in a turn, whose hooks carry events",
            Obstacle::Spacing(_) => "the last push was too recent, or was lost",
            Obstacle::TooManyInARow => "the host takes no more wakes until the model calls a tool",
        })
    }
}
