//! Monitors that outlive their server.
//!
//! Under a host the session lives in a *keeper* process, behind the server that the host has started. When that server
//! goes, the session is *abandoned*: it delivers nothing more, and its monitors run on, *unclaimed*. The host's next
//! session, the *successor*, subscribes to each. It gets the undelivered news, and from then on the pump's batches, over
//! a *link*. The pump and the processes stay where they are, so the monitor is only *lent*.
//!
//! A successor that is abandoned in its turn gives each such monitor back, so that links never form a chain. A link that
//! breaks in any other way ends its monitor.

mod custody;
mod keeper;
mod lender;
mod link;
mod protocol;
mod successor;

pub(crate) use custody::Custody;
pub use keeper::{abandon, keep};
pub(crate) use keeper::{end_declined, offers};
pub(crate) use lender::lend;
pub(crate) use link::Link;
pub(crate) use protocol::{Order, Report};
pub(crate) use successor::Postponed;
pub use successor::{Agents, take_over};
