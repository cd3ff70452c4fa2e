//! Deny and ask rules as data: the user's own, and the limits that the user has set in an agent host.

use crate::links::spellings;
use crate::pattern::{Token, exact, fixed_folder, matches, overlap, starred, wildcard};
use crate::regular_file::{MAX_HOST_FILE_MIB, read_if_present};
use crate::rules::{CommandPattern, PathPattern, Rule, Target, path_tokens};
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use std::path::{Path, PathBuf};

/// Paths that a host may not read and commands that it may not run, or must ask about. They act as deny and ask rules do.
///
/// In each method `label` names the limit in messages, which go on as in "`ls` is denied by …".
#[derive(Debug, Clone, Default)]
pub struct ReadLimits {
    pub(crate) commands: Vec<CommandLimit>,
    pub(crate) paths: Vec<PathLimit>,
}

/// What a limit does to a command that meets it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effect {
    Deny,
    Ask,
}

/// Whether a command is known to meet a limit. If it only may, a limit that denies asks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Match {
    Sure,
    Possible,
}

#[derive(Debug, Clone)]
pub(crate) struct CommandLimit {
    pub effect: Effect,
    pub label: String,
    pub pattern: CommandPattern,
    exceptions: Vec<Exception>,
}

#[derive(Debug, Clone)]
pub(crate) struct PathLimit {
    pub effect: Effect,
    pub label: String,
    scope: Scope,
    /// Folders and files that are left out of the scope, with all below them.
    spared: Vec<PathPattern>,
    exceptions: Vec<Exception>,
}

/// A stronger rule of the same host, which lifts a limit where it matches.
#[derive(Debug, Clone)]
struct Exception {
    pattern: Vec<Token>,
    /// `Possible` if the pattern may match more than the host's rule does.
    certainty: Match,
}

#[derive(Debug, Clone)]
enum Scope {
    /// A rule of the user's own.
    Fixed(PathPattern),
    /// A host's rule. The text and anchor are kept because `~` is only known once there is a workspace.
    Pattern { text: String, anchor: PathBuf, paths: PathPattern },
    /// `matcher` decides on one path. `at_most` leaves out the exceptions, and can be compared with a glob.
    Ignored { folders: Vec<PathBuf>, matcher: Gitignore, at_most: Vec<PathPattern> },
    /// All that lies outside these folders.
    Outside(Vec<PathBuf>),
}

/// What a command reads.
#[derive(Clone, Copy)]
pub(crate) enum Subject<'a> {
    /// One absolute path.
    Path(&'a Path),
    /// Every path that these tokens stand for.
    Pattern(&'a [Token]),
}

impl ReadLimits {
    /// Denies the paths of `pattern`, which is written as inside `Read(…)`. A relative one starts at `anchor`.
    ///
    /// # Errors
    /// When the pattern is malformed.
    pub fn deny(&mut self, pattern: &str, anchor: &Path, label: &str) -> Result<(), String> {
        self.deny_except(pattern, anchor, &[], label)
    }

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
    ) -> Result<(), String> {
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

    /// Like [`ReadLimits::deny`], but a read asks each time.
    ///
    /// # Errors
    /// When the pattern is malformed.
    pub fn ask(&mut self, pattern: &str, anchor: &Path, label: &str) -> Result<(), String> {
        let paths = parse_pattern(pattern, anchor, label)?;
        let scope = Scope::Pattern { text: pattern.into(), anchor: anchor.into(), paths };
        self.paths.push(PathLimit::new(Effect::Ask, scope, label));
        Ok(())
    }

    /// Denies what the file at `path`, in gitignore syntax, ignores below its folder. A missing file ignores nothing.
    ///
    /// # Errors
    /// When the file cannot be read.
    pub fn ignore_file(&mut self, path: &Path, label: &str) -> Result<(), String> {
        let bytes = read_if_present(path, MAX_HOST_FILE_MIB).map_err(|error| format!("{}: {error}", path.display()))?;
        let bytes = bytes.unwrap_or_default();
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        self.deny_ignored(&text, path.parent().unwrap_or(path), label)
    }

    /// Denies what `lines`, in gitignore syntax, ignore below `folder`.
    ///
    /// # Errors
    /// When a line has too many alternatives.
    pub fn deny_ignored(&mut self, lines: &str, folder: &Path, label: &str) -> Result<(), String> {
        self.add_ignored(Effect::Deny, lines, folder, label)
    }

    /// Like [`ReadLimits::deny_ignored`], but a read asks each time.
    ///
    /// # Errors
    /// When a line has too many alternatives.
    pub fn ask_ignored(&mut self, lines: &str, folder: &Path, label: &str) -> Result<(), String> {
        self.add_ignored(Effect::Ask, lines, folder, label)
    }

    /// Makes a read outside all of `folders` ask each time.
    pub fn only_within(&mut self, folders: &[PathBuf], label: &str) {
        self.paths.push(PathLimit::new(Effect::Ask, Scope::outside(folders), label));
    }

    /// Like [`ReadLimits::only_within`], but such a read is denied.
    pub fn deny_outside(&mut self, folders: &[PathBuf], label: &str) {
        self.paths.push(PathLimit::new(Effect::Deny, Scope::outside(folders), label));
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

    /// Like [`ReadLimits::deny_command`], but such a command asks each time.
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

    /// Like [`ReadLimits::lift_commands`], for a `pattern` that may match too much. What it matches still asks.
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

    /// Like [`ReadLimits::lift_paths`], for a `pattern` that may match too much. What it matches still asks.
    pub fn may_lift_paths(&mut self, pattern: &str, anchor: &Path) {
        self.add_path_exception(pattern, anchor, Match::Possible);
    }

    /// Adds deny or ask rules of the user's own.
    pub(crate) fn add_rules(&mut self, effect: Effect, rules: Vec<Rule>) {
        for rule in rules {
            let label = format!("the rule `{}`", rule.text);
            match rule.target {
                Target::Command(pattern) => self.add_command(effect, pattern, &label),
                Target::Path(paths) => self.paths.push(PathLimit::new(effect, Scope::Fixed(paths), &label)),
            }
        }
    }

    /// Adds `other`, with `~` standing for `home`.
    pub(crate) fn extend(&mut self, other: Self, home: Option<&Path>) {
        self.commands.extend(other.commands);
        for mut limit in other.paths {
            if let Scope::Pattern { text, anchor, paths } = &mut limit.scope
                && let Ok(moved) = PathPattern::new(text, anchor, home)
            {
                *paths = moved;
            }
            self.paths.push(limit);
        }
    }

    /// Whether some limit has this effect.
    pub(crate) fn has(&self, effect: Effect) -> bool {
        self.commands.iter().any(|limit| limit.effect == effect)
            || self.paths.iter().any(|limit| limit.effect == effect)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.commands.is_empty() && self.paths.is_empty()
    }

    fn add_command(&mut self, effect: Effect, pattern: CommandPattern, label: &str) {
        self.commands.push(CommandLimit { effect, label: label.into(), pattern, exceptions: Vec::new() });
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

    fn add_ignored(&mut self, effect: Effect, lines: &str, folder: &Path, label: &str) -> Result<(), String> {
        let failed = |error: ignore::Error| format!("{label}: {error}");
        let mut builder = GitignoreBuilder::new(".");
        // The hosts match these lines without regard to case.
        builder.case_insensitive(true).map_err(failed)?;
        let mut at_most = Vec::new();
        for line in lines.split(['\n', '\r']) {
            // The hosts trim each line. To git a brace is a letter, and a line that makes no sense matches nothing.
            let line =
                line.trim_start().replace("\\{", "{").replace("\\}", "}").replace('{', "[{]").replace('}', "[}]");
            let glob = line.trim_end().trim_end_matches('/');
            if builder.add_line(None, &line).is_ok() && !glob.is_empty() && !glob.starts_with(['#', '!']) {
                let start = if glob.contains('/') { "./" } else { "**/" };
                let pattern = format!("{start}{}", glob.replace("[{]", "?").replace("[}]", "?"));
                at_most.push(parse_pattern(&pattern, folder, label)?);
            }
        }
        if !at_most.is_empty() {
            let matcher = builder.build().map_err(failed)?;
            let scope = Scope::Ignored { folders: spellings(folder), matcher, at_most };
            self.paths.push(PathLimit::new(effect, scope, label));
        }
        Ok(())
    }
}

fn parse_pattern(pattern: &str, anchor: &Path, label: &str) -> Result<PathPattern, String> {
    PathPattern::new(pattern, anchor, etcetera::home_dir().ok().as_deref()).map_err(|cause| format!("{label} {cause}"))
}

impl CommandLimit {
    /// What the exceptions leave of a match on the command `text`. `from_program` is that text without the
    /// assignments before its program, which hosts treat in different ways.
    pub(crate) fn after_exceptions(&self, mut found: Match, text: &str, from_program: &str) -> Option<Match> {
        for Exception { pattern, certainty } in &self.exceptions {
            if *certainty == Match::Sure && matches(pattern, text) {
                return None;
            } else if matches(pattern, text) || matches(pattern, from_program) {
                found = Match::Possible;
            }
        }
        Some(found)
    }
}

impl PathLimit {
    fn new(effect: Effect, scope: Scope, label: &str) -> Self {
        Self { effect, label: label.into(), scope, spared: Vec::new(), exceptions: Vec::new() }
    }

    /// Whether it covers a path of `subject`. It is only `Possible` where an exception may hold.
    pub(crate) fn covers(&self, subject: Subject<'_>) -> Option<Match> {
        let tokens = match subject {
            Subject::Path(path) => &path_tokens(path),
            Subject::Pattern(tokens) => tokens,
        };
        if !self.scope.covers(subject, tokens) || self.spared.iter().any(|spared| spared.overlaps(fixed_folder(tokens)))
        {
            return None;
        }
        let mut found = Match::Sure;
        for exception in self.exceptions.iter().filter(|exception| exception.holds_for(subject, tokens)) {
            match exception.certainty {
                Match::Sure => return None,
                Match::Possible => found = Match::Possible,
            }
        }
        Some(found)
    }
}

impl Exception {
    /// Whether it matches every path of `subject`, whose tokens are `tokens`.
    fn holds_for(&self, subject: Subject<'_>, tokens: &[Token]) -> bool {
        match subject {
            // A folder on the way to a file that may be read is open. Each file in it is judged alone.
            Subject::Path(path) if path.is_dir() => overlap(&self.pattern, &[tokens, &[Token::Anything]].concat()),
            Subject::Path(_) => overlap(&self.pattern, tokens),
            Subject::Pattern(_) => {
                // No rule holds a NUL, so only a `*` of the exception matches a wildcard of the glob.
                let mut text = Vec::new();
                for token in tokens {
                    match token {
                        Token::Char(_) | Token::Gap => text.push(token.clone()),
                        Token::Visible => {}
                        _ => text.extend(exact("\0")),
                    }
                }
                overlap(&self.pattern, &text)
            }
        }
    }
}

impl Scope {
    fn outside(folders: &[PathBuf]) -> Self {
        Self::Outside(folders.iter().flat_map(|folder| spellings(folder)).collect())
    }

    /// Whether it holds a path of `subject`, whose tokens are `tokens`.
    fn covers(&self, subject: Subject<'_>, tokens: &[Token]) -> bool {
        match (self, subject) {
            (Self::Fixed(paths) | Self::Pattern { paths, .. }, _) => paths.overlaps(tokens),
            (Self::Ignored { at_most, .. }, Subject::Pattern(_)) => at_most.iter().any(|paths| paths.overlaps(tokens)),
            (Self::Ignored { folders, matcher, .. }, Subject::Path(path)) => {
                folders.iter().filter_map(|folder| path.strip_prefix(folder).ok()).any(|below| {
                    // As in git, an exception cannot bring back a file whose folder is ignored.
                    let mut parts = below.ancestors().filter(|part| !part.as_os_str().is_empty());
                    parts.any(|part| matcher.matched(part, part != below || path.is_dir()).is_ignore())
                })
            }
            (Self::Outside(folders), Subject::Path(path)) => {
                spellings(path).last().is_none_or(|real| !folders.iter().any(|folder| real.starts_with(folder)))
            }
            (Self::Outside(folders), Subject::Pattern(_)) => {
                !folders.iter().any(|folder| tokens.starts_with(&path_tokens(folder)))
            }
        }
    }
}
