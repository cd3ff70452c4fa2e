//! The socket on which a session answers other processes of the same user.
//!
//! It can list, stop, and hand over events and abandoned monitors. It can never start, approve or type, because an
//! agent has a shell and the same user id.

mod client;
mod hooks;
mod protocol;
mod server;

pub use client::{Owner, ServerReply};
pub use hooks::{Hangup, HookAnswer, HookHandler};
pub use protocol::{Offer, Offers, Request, Response, read_message, write_message};
pub(crate) use server::Control;
