//! Turns a command's bytes into tailcue's events, with no I/O and no clock.
//!
//! Four types do the work:
//!
//! - [`Cleaner`] turns bytes into [`Block`]s: runs of whole, printable lines.
//! - [`Stream`] filters and throttles those lines, and yields [`Event`]s. It also keeps a [`State`], and
//!   yields [`Finding`]s: what is worth a wake, and for what [`Reason`].
//! - [`Digest`] stands for the lines that came too fast, and shows the ones that matter.
//! - [`Backlog`] gathers events and findings until the agent takes them, and then makes one text of them.
//!
//! Time is an argument. The caller feeds bytes, calls [`Stream::tick`] when
//! [`Stream::deadline`] passes, and takes events with [`Stream::poll`].

#![forbid(unsafe_code)]

mod backlog;
mod block;
mod clean;
mod digest;
mod event;
mod features;
mod filter;
mod gate;
mod glance;
mod history;
pub mod instant;
mod mask;
mod news;
mod pattern;
mod polls;
mod reruns;
mod row;
mod silence;
mod stages;
mod stall;
mod standing;
mod stream;
mod throttle;
mod triage;

pub use backlog::{Backlog, Occasion, Report};
pub use block::Block;
pub use clean::{Cleaner, Piece, USUAL_COLUMNS};
pub use digest::{Digest, MAX_DIGEST_CHARS};
pub use event::{Body, Event, Tally};
pub use features::unmatched_rows;
pub use gate::Overflow;
pub use mask::{Fingerprint, LineMasker, MASKED, Masker};
pub use news::{Finding, Reason, State, Urgency};
pub use pattern::{Pattern, PatternError};
pub use reruns::exit_line;
pub use row::{Erased, MAX_LINE_CHARS, Row, TRUNCATED, cut};
pub use stall::Stall;
pub use standing::{Postmortem, Standing, Verdict};
pub use stream::{Close, Options, Stream};
pub use throttle::Bucket;
