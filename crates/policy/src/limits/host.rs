//! What only the readers of the hosts' settings need, and the `tailcue` library does not offer.

use super::{Effect, Exception, Match, PathLimit, ReadLimits, Scope, parse_pattern};
use crate::links::spellings;
use crate::pattern::{Token, starred, wildcard};
use crate::rules::{CommandPattern, path_tokens};
use std::io;
use std::ops::{Deref, DerefMut};
use std::path::{Path, PathBuf};

/// [`ReadLimits`] that can also be given limits on commands, and exceptions.
#[derive(Debug, Default)]
pub struct HostLimits(pub ReadLimits);

impl Deref for HostLimits {
    type Target = ReadLimits;

    fn deref(&self) -> &ReadLimits {
        &self.0
    }
}

impl DerefMut for HostLimits {
    fn deref_mut(&mut self) -> &mut ReadLimits {
        &mut self.0
    }
}

impl HostLimits {
    /// Like [`ReadLimits::deny`], less the `exceptions`, each a pattern and its anchor. One that holds all of
    /// `pattern` and more is the less specific, and does not count.
    ///
    /// # Errors
    /// When a pattern is malformed.
    pub fn deny_except(
        &mut self,
        pattern: &str,
        anchor: &Path,
        exceptions: &[(String, PathBuf)],
        label: &str,
    ) -> io::Result<()> {
        let paths = parse_pattern(pattern, anchor, label)?;
        let mut spared = Vec::new();
        for (exception, anchor) in exceptions {
            let exception = parse_pattern(exception, anchor, label)?;
            if !exception.holds_parent_of(&paths) {
                spared.push(exception);
            }
        }
        let scope = Scope::Pattern { text: pattern.into(), anchor: anchor.into(), paths };
        self.paths.push(PathLimit { spared, ..PathLimit::new(Effect::Deny, scope, label) });
        Ok(())
    }

    /// Denies what `lines`, in gitignore syntax, ignore below `folder`.
    ///
    /// # Errors
    /// When a line has too many alternatives.
    pub fn deny_ignored(&mut self, lines: &str, folder: &Path, label: &str) -> io::Result<()> {
        self.add_ignored(Effect::Deny, lines, folder, label)
    }

    /// Like [`HostLimits::deny_ignored`], but a read asks each time.
    ///
    /// # Errors
    /// When a line has too many alternatives.
    pub fn ask_ignored(&mut self, lines: &str, folder: &Path, label: &str) -> io::Result<()> {
        self.add_ignored(Effect::Ask, lines, folder, label)
    }

    /// Denies the commands of `pattern`, which is written as inside `Monitor(…)`.
    pub fn deny_command(&mut self, pattern: &str, label: &str) {
        self.add_command(Effect::Deny, CommandPattern::new(pattern), label);
    }

    /// Denies this command. With more words or in another form, it asks.
    pub fn deny_exact_command(&mut self, command: &str, label: &str) {
        self.add_command(Effect::Deny, CommandPattern::with_no_more_words(command), label);
        self.ask_command(command, label);
    }

    /// Like [`HostLimits::deny_command`], but such a command asks each time.
    pub fn ask_command(&mut self, pattern: &str, label: &str) {
        self.add_command(Effect::Ask, CommandPattern::new(pattern), label);
    }

    /// Lifts the limits on commands that were added so far, for a simple command whose text matches `pattern`.
    /// In it `*` is any text, and a final ` *` may also be none. This allows nothing: the other rules still apply.
    pub fn lift_commands(&mut self, pattern: &str) {
        if pattern == "*" {
            self.commands.clear();
        }
        self.add_command_exception(pattern, Match::Sure);
    }

    /// Like [`HostLimits::lift_commands`], for a `pattern` that may match too much. What it matches still asks.
    pub fn may_lift_commands(&mut self, pattern: &str) {
        self.add_command_exception(pattern, Match::Possible);
    }

    /// Lifts the limits on paths that were added so far, for a file whose path from `anchor` matches `pattern`.
    /// In it `*` is any text, slashes included.
    pub fn lift_paths(&mut self, pattern: &str, anchor: &Path) {
        if pattern == "*" {
            self.paths.clear();
        }
        self.add_path_exception(pattern, anchor, Match::Sure);
    }

    /// Like [`HostLimits::lift_paths`], for a `pattern` that may match too much. What it matches still asks.
    pub fn may_lift_paths(&mut self, pattern: &str, anchor: &Path) {
        self.add_path_exception(pattern, anchor, Match::Possible);
    }

    fn add_command_exception(&mut self, pattern: &str, certainty: Match) {
        for limit in &mut self.commands {
            limit.exceptions.push(Exception { pattern: wildcard(pattern), certainty });
        }
    }

    fn add_path_exception(&mut self, pattern: &str, anchor: &Path, certainty: Match) {
        for anchor in spellings(anchor) {
            let mut tokens = path_tokens(&anchor);
            for name in pattern.split('/').filter(|name| !name.is_empty()) {
                tokens.extend(starred(name));
                tokens.push(Token::Gap);
            }
            for limit in &mut self.paths {
                limit.exceptions.push(Exception { pattern: tokens.clone(), certainty });
            }
        }
    }
}
