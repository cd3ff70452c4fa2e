//! One agent session of tailcue: its monitors, its inbox and their logs.
//!
//! - [`Session`] checks and starts commands, at most 16 at a time. One thread per monitor pumps
//!   the command's output into the log and through a stream.
//! - [`Inbox`] holds events until the agent takes them, and decides when they are worth a wake.
//!   It has no I/O and no clock.
//! - [`Receiver`] waits for one agent's wakes, and takes its events under a [`Lease`].
//! - [`Store`] is the state folder: a record and a log per monitor, shared by all sessions.

#![forbid(unsafe_code)]

mod access;
mod agent;
mod args;
mod builder;
mod check;
pub mod checkout;
mod control;
mod conversations;
mod error;
mod files;
mod followed;
mod inbox;
mod launch;
mod lease;
mod monitor;
mod notes;
mod outbox;
mod port;
mod pump;
mod read_pacer;
mod receiver;
mod routing;
mod runner;
mod schedule;
mod session;
mod settings;
mod shared;
mod simulation;
mod store;
mod task;

pub use agent::{Agent, Scope};
pub use args::{
    Changes, DAY_MS, DEFAULT_IDLE_TIMEOUT_MS, DEFAULT_MAX_EVENTS, DEFAULT_STALL_AFTER_MS, MAX_IDLE_TIMEOUT_MS,
    MAX_MAX_EVENTS, MIN_EVERY_MS, MonitorArgs, Wake,
};
pub use builder::{SessionBuilder, SessionOptions};
pub use check::Check;
pub use control::{Answer, Hangup, HookHandler, Owner, Reply, Request, Response, read_message, write_message};
pub use error::{ChangeError, StartError, UnknownTask};
pub use files::GlobError;
pub use inbox::{DELIVERY_CHARS, Delivery, Frame, Inbox, Layout, LeaseId, Notification, PREAMBLE};
pub use launch::{Launch, Prepared, Unapproved, verdict};
pub use lease::Lease;
pub use monitor::Monitor;
pub use outbox::Update;
pub use receiver::{Receiver, Reservation, Woken};
pub use routing::{Change, Routing};
pub use session::{MAX_MONITORS, Session, Started};
pub use settings::{SessionPolicy, Settings};
pub use simulation::Simulation;
pub use store::{Conversation, KeptLine, LogLimits, LogLine, LogPiece, LogQuery, LogReader, Store};
pub use task::{Cause, Ending, Status, Task, TaskId, one_line};
