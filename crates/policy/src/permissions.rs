//! The rules in force, merged from every config file.

use crate::rules::Rule;
use std::path::PathBuf;

/// What the user's and the project's files say, as far as they are trusted.
#[derive(Debug, Clone, Default)]
pub struct Permissions {
    pub(crate) allow: Vec<Rule>,
    pub(crate) ask: Vec<Rule>,
    pub(crate) deny: Vec<Rule>,
    /// Command substitution is a question instead of a refusal.
    pub(crate) substitution_asks: bool,
    /// Commands that the user answered "always" to in this project, with the folder of each.
    pub(crate) always: Vec<(String, PathBuf)>,
}
