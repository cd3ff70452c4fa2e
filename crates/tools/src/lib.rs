//! The tools that a model calls: their JSON schemas, and their dispatch. They need no async runtime.
//!
//! Each tool is a table of [`Argument`]s and a function. A [`Caller`] says who calls, and an [`Approver`] turns the
//! arguments of `monitor` into a command that may start.

#![forbid(unsafe_code)]

mod approver;
mod arguments;
mod call;
mod caller;
mod catalog;
mod check;
mod dispatch;
mod failure;
mod monitor;
mod others;
mod output;
mod steer;
mod tasks;
mod unblock;

pub use approver::{Approved, Approver, NOT_APPROVED, not_asked};
pub use arguments::{Argument, BadArguments, Kind, one_of, parse};
pub use call::Call;
pub use caller::{Answer, BY_WAITING, BoxFuture, Caller};
pub use catalog::{Definition, INSTRUCTIONS, definitions};
pub use dispatch::{CallError, Reply, Tools, dispatch};
pub use failure::Failure;
pub use monitor::arguments as monitor_arguments;
pub use others::introduction;
pub use unblock::unblock;
