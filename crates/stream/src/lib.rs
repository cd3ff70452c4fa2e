//! Turns a command's bytes into tailcue's events, with no I/O and no clock.
//!
//! Three types do the work:
//!
//! - [`Cleaner`] turns bytes into [`Block`]s: runs of whole, printable lines.
//! - [`Stream`] filters and throttles those lines, and yields [`Event`]s.
//! - [`Digest`] stands for the lines that came too fast, and shows the ones that matter.
//!
//! Time is an argument. The caller feeds bytes, calls [`Stream::tick`] when
//! [`Stream::deadline`] passes, and takes events with [`Stream::poll`].

#![forbid(unsafe_code)]

mod block;
mod changes;
mod clean;
mod digest;
mod event;
mod filter;
mod gate;
mod history;
mod pattern;
mod row;
mod signs;
mod state;
mod stream;
mod template;
mod throttle;
mod ticking;
mod vocabulary;

pub use block::Block;
pub use clean::{Cleaner, MAX_KEPT_LINE_BYTES, Piece};
pub use digest::{Digest, MAX_DIGEST_CHARS};
pub use event::{Body, Event, Tally, Urgency};
pub use gate::Overflow;
pub use pattern::{Pattern, PatternError};
pub use row::{MAX_LINE_CHARS, Row, TRUNCATED, cut};
pub use stream::{Close, Options, Stream};
pub use throttle::Bucket;
