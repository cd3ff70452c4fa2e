//! The rules in force, merged from every config file.

use crate::limits::{Limit, ReadLimits, Subject};
use crate::rules::{Rule, path_tokens};
use std::path::PathBuf;

/// What the user's and the project's files say, as far as they are trusted.
#[derive(Debug, Clone, Default)]
pub struct Permissions {
    pub(crate) allow: Vec<Rule>,
    pub(crate) ask: Vec<Rule>,
    pub(crate) deny: Vec<Rule>,
    /// What the agent host may not read, or must ask about.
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
    /// Whether some rule or limit denies.
    pub(crate) fn denies(&self) -> bool {
        !self.deny.is_empty() || !self.limits.deny.is_empty()
    }

    /// Whether some rule or limit asks.
    pub(crate) fn asks(&self) -> bool {
        !self.ask.is_empty() || !self.limits.ask.is_empty()
    }

    /// Whether some rule or limit is about paths.
    pub(crate) fn limits_reading(&self) -> bool {
        !self.limits.deny.is_empty()
            || !self.limits.ask.is_empty()
            || self.deny.iter().chain(&self.ask).any(|rule| rule.path().is_some())
    }

    /// The first `Read` rule or limit that denies a path of `subject`, and the first that asks about one.
    pub(crate) fn covering(&self, subject: Subject<'_>) -> [Option<&str>; 2] {
        let tokens = match subject {
            Subject::Path(path) => &path_tokens(path),
            Subject::Pattern(tokens) => tokens,
        };
        [(&self.deny, &self.limits.deny), (&self.ask, &self.limits.ask)].map(|(rules, limits)| {
            let rule = rules.iter().find(|rule| rule.path().is_some_and(|pattern| pattern.overlaps(tokens)));
            rule.map(Rule::text).or_else(|| limits.iter().find(|limit| limit.covers(subject, tokens)).map(Limit::text))
        })
    }
}
