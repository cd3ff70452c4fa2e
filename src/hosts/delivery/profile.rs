//! What differs between hosts in how they are woken, as data.

use std::time::Duration;
use tailcue::Layout;

pub struct Profile {
    /// How long after a hook a turn is taken to be running, if nothing says that it has ended.
    /// Most hosts fire no hook when the user interrupts a turn.
    pub busy_for: Duration,
    /// The ways to wake the agent, best first. One is used only while those before it are down.
    pub routes: &'static [&'static Route],
    /// Every agent that has given a signal can be woken. Otherwise only the main agent can.
    pub wakes_every_agent: bool,
}

impl Profile {
    pub const fn new(busy_for: Duration, routes: &'static [&'static Route]) -> Self {
        Profile { busy_for, routes, wakes_every_agent: false }
    }
}

/// One way to start a turn, or to add to one.
#[derive(Debug, PartialEq, Eq)]
pub struct Route {
    /// For the trace and for `doctor`.
    pub name: &'static str,
    pub payload: Payload,
    pub confirmation: Confirmation,
    /// The host drops pushes that come closer together than this.
    pub spacing: Duration,
    /// The model reads a push while it works. Otherwise the hooks carry events until the turn ends.
    pub mid_turn: bool,
    /// A push that comes during a turn is shown after the next tool call, and nothing says when.
    pub is_queued_in_a_turn: bool,
    /// The host drops further pushes until the model calls a tool or the user speaks.
    pub max_in_a_row: Option<u32>,
}

impl Route {
    /// A route that carries events between turns, and cannot lose them once they are sent.
    pub const fn new(name: &'static str, layout: Layout) -> Self {
        Route {
            name,
            payload: Payload::Events(layout),
            confirmation: Confirmation::Sent,
            spacing: Duration::ZERO,
            mid_turn: false,
            is_queued_in_a_turn: false,
            max_in_a_row: None,
        }
    }

    /// A route that carries no events, because the host would show them as the user's words. It only starts a turn,
    /// in which a hook or a tool call fetches them. It is used again if no turn has started within `timeout`.
    pub const fn doorbell(name: &'static str, timeout: Duration) -> Self {
        Route {
            payload: Payload::Doorbell,
            confirmation: Confirmation::NextTurn(timeout),
            // The turn needs a moment to fetch the events.
            spacing: Duration::from_secs(1),
            ..Route::new(name, Layout::XML)
        }
    }
}

/// What a push carries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Payload {
    Events(Layout),
    Doorbell,
}

/// What shows that a push has reached the model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Confirmation {
    /// The transport has handed it over.
    Sent,
    /// It starts a turn within this time. Where no hook has ever called, sending is all that can be known.
    NextTurn(Duration),
    /// The host says that the model was sent it, before the turn ends and within this time.
    Receipt(Duration),
}
