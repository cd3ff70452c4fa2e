//! One agent session of tailcue: its monitors, its inbox and their logs.
//!
//! - [`Session`] checks and starts commands, at most 16 at a time.
//! - Each monitor has a *pump*, a thread that alone owns its stream. It takes commands and sends batches.
//! - The *inbox* holds the batches' events until the agent takes them, and decides when they are worth a wake.
//!   It has no I/O and no clock.
//! - [`Receiver`] waits for one agent's wakes, and takes its events under a [`Lease`].
//! - [`Store`] is the state folder: a record and a [`Log`] per monitor, shared by all sessions.

#![forbid(unsafe_code)]

mod access;
mod agent;
mod args;
mod batch;
mod builder;
mod check;
pub mod checkout;
mod command;
mod control;
mod conversations;
mod ending_notes;
mod error;
mod files;
mod followed;
pub mod hosting;
mod inbox;
mod launch;
mod lease;
mod monitor;
mod notes;
mod others;
mod permit;
mod port;
mod priority;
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
mod start;
mod store;
mod table;
mod takeover;
mod task;
mod unresolved;
mod watcher;

pub use access::Clearance;
pub use agent::{Agent, Scope};
pub use args::{
    Changes, DAY_MS, DEFAULT_IDLE_TIMEOUT_MS, DEFAULT_MAX_EVENTS, DEFAULT_STALL_AFTER_MS, MAX_IDLE_TIMEOUT_MS,
    MAX_MAX_EVENTS, MIN_EVERY_MS, MonitorArgs, Wake,
};
pub use builder::SessionBuilder;
pub use check::Check;
pub use control::{
    Hangup, HookAnswer, HookHandler, Offer, Offers, Owner, Request, Response, ServerReply, read_message, write_message,
};
pub use error::{ChangeError, MAX_MONITORS, StartError, UnknownTask};
pub use inbox::{DELIVERY_CHARS, Frame, Layout, LeaseId, Notification, PREAMBLE};
pub use launch::{Launch, Prepared, Unapproved, verdict};
pub use lease::Lease;
pub use monitor::{LogQuery, Monitor};
pub use receiver::{Receiver, Reservation, Woken};
pub use routing::{Change, Routing};
pub use session::Session;
pub use settings::{SessionPolicy, Settings};
pub use simulation::Simulation;
pub use start::Started;
pub use store::{Conversation, Log, LogLimits, LogLine, LogReader, Store};
pub use task::{Cause, Ending, Status, Task, TaskId, one_line};
pub use watcher::{Event, Update};
