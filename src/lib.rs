//! Runs a long-lived shell command for a coding agent, and says when something happens.
//!
//! This is the library behind the `tailcue` command and its MCP server, on the same start path:
//! [`Session::prepare`] checks a command against the user's rules, and what it returns is the only
//! thing that [`Session::start`] and [`Session::watch`] accept.
//!
//! Each command runs under a *guardian*, a second run of the calling program that ends the
//! command's processes even if the caller is killed. Call [`guardian_entry`] first in `main`, or
//! name a `tailcue` binary in [`SessionBuilder::guardian`].
//!
//! [`Session::builder`] gives a session its own policy, store and environment. Each start returns a
//! [`Monitor`] handle. [`tools`] has the schemas that a model is shown, and runs its calls.
//!
//! # Events one by one
//!
//! ```standalone_crate
//! use tailcue::{MonitorArgs, Prepared, Session, Status, Update};
//!
//! tailcue::guardian_entry();
//! let builder = Session::builder();
//! # let state = tempfile::tempdir()?;
//! # let builder = builder.store(tailcue::Store::at(state.path()));
//! let session = builder.build()?;
//! let launch = match session.prepare(MonitorArgs::new("echo ready"))? {
//!     Prepared::Ready(launch) => launch,
//!     // Show `asking.question()` to the user, and call `asking.approve()` on a yes.
//!     Prepared::NeedsApproval(asking) => return Err(asking.question().reason().into()),
//! };
//! let (_started, updates) = session.watch(launch)?;
//! for update in updates {
//!     match update {
//!         Update::Event(event) => assert_eq!(event.text(), "ready"),
//!         Update::Notice(text) => eprintln!("{text}"),
//!         Update::Ended(task) => assert_eq!(task.status(), Status::Completed),
//!     }
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Batched for a model
//!
//! The session's inbox batches events, decides when they are worth a turn, and frames them so
//! that output cannot pass for an instruction.
//!
//! ```standalone_crate
//! use tailcue::{Layout, MonitorArgs, Scope, Session, Woken};
//!
//! tailcue::guardian_entry();
//! let builder = Session::builder();
//! # let state = tempfile::tempdir()?;
//! # let builder = builder.store(tailcue::Store::at(state.path()));
//! let session = builder.build()?;
//! session.start(session.prepare(MonitorArgs::new("echo '<b>'; exit 3"))?.approved_by_user())?;
//!
//! let mut prompt = String::new();
//! let receiver = session.receiver(Scope::All);
//! while receiver.wait(None) == Woken::Due {
//!     prompt.extend(receiver.lease(Layout::default()).map(|lease| lease.confirm()));
//! }
//! assert!(prompt.contains("<result>&lt;b&gt;</result>"));
//! assert!(prompt.contains("<result>Exit code 3</result>"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod tools;

pub use tailcue_policy::{Question, ReadLimits};
pub use tailcue_process::{Sweep, adopt_orphans, guardian_entry};
pub use tailcue_session::{
    Agent, Cause, ChangeError, Changes, Check, Ending, Event, Frame, Launch, Layout, Lease, LogLimits, LogLine,
    LogQuery, Monitor, MonitorArgs, Prepared, Receiver, Scope, Session, SessionBuilder, SessionPolicy, Settings,
    StartError, Started, Status, Store, Task, TaskId, Unapproved, UnknownTask, Update, Wake, Woken,
};
pub use tailcue_stream::{Overflow, State, Tally};
