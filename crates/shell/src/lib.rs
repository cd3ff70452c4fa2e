//! Parses bash commands for tailcue and makes their output unbuffered.
//!
//! Three layers, each built on the one before:
//!
//! - [`parse`] reads one text into a [`Script`]: flat lists of all that it would run or expand.
//! - [`Analysis`] finds the program behind each wrapper and parses literal `bash -c` strings.
//! - [`Rewrite`] edits the text so that its output flows line by line.
//!
//! ```
//! let analysis = tailcue_shell::Analysis::new("timeout 5 bash -c 'tail -f log | grep x'")?;
//! let programs: Vec<_> = analysis
//!     .all()
//!     .into_iter()
//!     .flat_map(|text| text.calls())
//!     .filter_map(|call| call.name())
//!     .collect();
//! assert_eq!(programs, ["bash", "tail", "grep"]);
//! # Ok::<(), tailcue_shell::ParseError>(())
//! ```

mod analysis;
mod builtins;
mod error;
mod lookup;
mod parser;
mod rewrite;
mod syntax;
mod wrappers;

pub use analysis::{Analysis, Call, Dialect, Nested};
pub use builtins::{is_builtin, listed};
pub use error::{ErrorKind, ParseError};
pub use lookup::SearchPath;
pub use parser::{MAX_NESTING, parse};
pub use rewrite::{Insertion, Rewrite, System, quote};
pub use syntax::{
    Assignment, Command, Conditional, Function, Loop, Parameter, Part, Pipeline, Redirect, RedirectKind, Script, Span,
    Substitution, SubstitutionKind, Word,
};
pub use wrappers::{Role, Wrapper};
