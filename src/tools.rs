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

pub use tailcue_tools::{Answer, BoxFuture, CallError, Caller, Definition, INSTRUCTIONS, Reply, Tools, definitions};
