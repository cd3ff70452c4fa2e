//! The way from the inbox to the model, for every host.
//!
//! - A [`Profile`] is a host's routes and numbers, as data.
//! - A [`Turn`](turn::Turn) follows one agent from the [`Signal`]s that its host gives, and says when a push may go
//!   out and what became of the last one. It has no lock and no clock.
//! - The [`Driver`] joins the turns to the session's inbox. It is the only code that waits.
//!
//! A host's adapter decodes its hooks into signals, and carries each [`Push`] by its own transport.

mod driver;
mod inbox;
mod profile;
#[cfg(test)]
mod tests;
mod turn;

pub use driver::{Driver, Push};
pub use profile::{Confirmation, Profile, Route};
pub use turn::Signal;
