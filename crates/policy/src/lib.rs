//! Decides whether tailcue may run a command.
//!
//! A [`Workspace`] says where commands may start, and with which variables. A [`Policy`] gives each a [`Verdict`].
//! Only an allowed command, or a [`Question`] that a person said yes to, becomes an [`Approved`],
//! and nothing starts without one.
//!
//! ```
//! use tailcue_policy::{Policy, Verdict, Workspace};
//!
//! let workspace = Workspace::new(vec![std::env::temp_dir()])?;
//! let policy = Policy::load(&workspace)?;
//! assert!(matches!(policy.check("echo hello", None), Verdict::Allow(_)));
//! assert!(matches!(policy.check("touch new", None), Verdict::Ask(_)));
//! assert!(matches!(policy.check("echo $(pwd)", None), Verdict::Deny(_)));
//! # Ok::<(), tailcue_policy::Refusal>(())
//! ```

mod cmd;
mod config;
mod confinement;
mod expand;
mod judge;
mod limits;
mod links;
mod pattern;
mod permissions;
mod policy;
mod programs;
mod refusal;
mod regular_file;
mod rules;
mod secret_names;
mod secrets;
mod verdict;
mod workspace;

pub use config::{Config, ConfigError, LogSettings, OverflowSetting, ProjectFiles, UserConfig, replace_file};
pub use limits::{HostLimits, ReadLimits};
pub use permissions::Permissions;
pub use policy::{MAX_COMMAND_BYTES, Policy};
pub use refusal::Refusal;
pub use regular_file::read_settings;
pub use rules::RuleError;
pub use tailcue_process::Confinement;
pub use verdict::{Approved, Question, Verdict};
pub use workspace::Workspace;
