//! The rules in force, merged from every config file.

use crate::limits::ReadLimits;
use crate::rules::Rule;
use std::path::PathBuf;

/// What the user's and the project's files say, as far as they are trusted.
#[derive(Debug, Clone, Default)]
pub struct Permissions {
    pub(crate) allow: Vec<Rule>,
    /// The deny and ask rules, and after them the limits of the agent host.
    pub(crate) limits: ReadLimits,
    /// Command substitution is a question instead of a refusal.
    pub(crate) substitution_asks: bool,
    /// Commands that the user answered "always" to in this project.
    pub(crate) always: Vec<Saved>,
}

#[derive(Debug, Clone)]
pub(crate) struct Saved {
    pub(crate) command: String,
    pub(crate) directory: PathBuf,
    /// The yes covers running it again and again, and not only once for each start.
    pub(crate) repeats: bool,
}
