//! The rules in force, merged from every config file.

use crate::Workspace;
use crate::limits::{Effect, ReadLimits};
use crate::rules::{Rule, RuleError, check_effect};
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

impl Permissions {
    /// Permissions made of these rules alone, with paths taken from the workspace's root and home.
    ///
    /// # Errors
    /// When a `Monitor` or `Read` rule is malformed.
    pub fn from_rules(workspace: &Workspace, allow: &[&str], ask: &[&str], deny: &[&str]) -> Result<Self, RuleError> {
        let parse = |texts: &[&str]| -> Result<Vec<Rule>, RuleError> {
            let rules =
                texts.iter().filter_map(|text| Rule::parse(text, workspace.root(), workspace.home()).transpose());
            rules.collect()
        };
        let mut permissions = Self { allow: parse(allow)?, ..Self::default() };
        permissions.limits.add_rules(Effect::Ask, parse(ask)?);
        permissions.limits.add_rules(Effect::Deny, parse(deny)?);
        Ok(permissions)
    }

    /// Checks that a rule would have an effect, as is done for those of a config file.
    ///
    /// # Errors
    /// When it is misspelt or could match nothing.
    pub fn check_rule(text: &str, allows: bool) -> Result<(), RuleError> {
        check_effect(text, allows)
    }

    /// Makes command substitution a question instead of a refusal.
    #[must_use]
    pub fn asking_about_substitution(self) -> Self {
        Self { substitution_asks: true, ..self }
    }

    /// Adds a command that the user answered "always" to in `directory`.
    #[must_use]
    pub fn with_always(mut self, command: &str, directory: impl Into<PathBuf>) -> Self {
        self.always.push(Saved { command: command.to_owned(), directory: directory.into(), repeats: false });
        self
    }
}
