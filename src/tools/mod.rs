//! The tools that a model calls: their JSON schemas, and their dispatch. They need no async runtime.
//!
//! Give the model [`INSTRUCTIONS`] and the [`definitions`], and pass each of its calls to [`Tools::call`].
//!
//! ```standalone_crate
//! use serde_json::json;
//! use tailcue::tools::Tools;
//!
//! tailcue::guardian_entry();
//! let builder = tailcue::Session::builder().policy(Default::default());
//! # let state = tempfile::tempdir()?;
//! # let builder = builder.store(tailcue::Store::at(state.path()));
//! let tools = Tools::new(builder.build()?);
//! // A real agent shows the question to its user.
//! let ask_user = |_: &tailcue::Question| false;
//!
//! let reply = tools.call("monitor", json!({"command": "touch new"}), &ask_user)?;
//! assert!(reply.is_error);
//! assert!(reply.confirm().contains("did not approve"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod arguments;
mod call;
mod caller;
mod catalog;
mod check;
mod dispatch;
mod monitor;
mod output;
mod steer;
mod tasks;
mod unblock;

pub use arguments::{Argument, Kind, one_of, parse};
pub use call::{BoxFuture, Failure};
pub use caller::{Answer, Approved, BY_WAITING, Caller, NOT_APPROVED};
pub use catalog::{Definition, INSTRUCTIONS, definitions};
pub use dispatch::{CallError, Reply, Tools};
pub use monitor::arguments as monitor_arguments;
