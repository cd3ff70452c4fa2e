//! What differs between hosts in how they are woken, as data.

use std::time::Duration;
use tailcue::Layout;

pub struct Profile {
    /// How long after a hook a turn is taken to be running, if nothing says that it has ended.
    /// Most hosts fire no hook when the user interrupts a turn.
    pub busy_for: Duration,
    /// The ways to wake the agent, best first. One is used only while those before it are down.
    pub routes: &'static [&'static Route],
}

/// One way to start a turn, or to add to one.
#[derive(Debug, PartialEq, Eq)]
pub struct Route {
    /// For the trace and for `doctor`.
    pub name: &'static str,
    pub load: Load,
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
        let (load, confirmation) = (Load::Events(layout), Confirmation::Sent);
        Route {
            name,
            load,
            confirmation,
            spacing: Duration::ZERO,
            mid_turn: false,
            is_queued_in_a_turn: false,
            max_in_a_row: None,
        }
    }

    /// A route whose text passes for the user's words, so it only starts a turn, in which a hook or a tool call
    /// fetches the events. It is rung again if that has not happened within `timeout`.
    pub const fn doorbell(name: &'static str, timeout: Duration) -> Self {
        let (load, confirmation) = (Load::Doorbell, Confirmation::NextTurn(timeout));
        // The turn needs a moment to fetch them.
        Route {
            name,
            load,
            confirmation,
            spacing: Duration::from_secs(1),
            mid_turn: false,
            is_queued_in_a_turn: false,
            max_in_a_row: None,
        }
    }
}

/// What a push carries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Load {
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
