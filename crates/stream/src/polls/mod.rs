//! Polls: output that mostly repeats, of which only the changes are news.

mod by_pause;
mod by_run;
mod difference;
mod structure;
mod ticking;

pub(crate) use by_pause::{Changes, Comparison};
pub(crate) use by_run::Polls;
pub(crate) use difference::Tell;
