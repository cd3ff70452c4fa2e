//! Deny and ask rules as data: the user's own, and the limits that the user has set in an agent host.

mod host;

pub use host::HostLimits;

use crate::links::spellings;
use crate::pattern::{Token, exact, fixed_folder, matches, overlap};
use crate::regular_file::{MAX_HOST_FILE_MIB, read_if_present};
use crate::rules::{CommandPattern, PathPattern, Rule, Target, path_tokens};
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

/// Paths that a host may not read, or must ask about. They act as deny and ask rules do.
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
    pub fn deny(&mut self, pattern: &str, anchor: &Path, label: &str) -> io::Result<()> {
        self.paths.push(PathLimit::new(Effect::Deny, Scope::pattern(pattern, anchor, label)?, label));
        Ok(())
    }

    /// Like [`ReadLimits::deny`], but a read asks each time.
    ///
    /// # Errors
    /// When the pattern is malformed.
    pub fn ask(&mut self, pattern: &str, anchor: &Path, label: &str) -> io::Result<()> {
        self.paths.push(PathLimit::new(Effect::Ask, Scope::pattern(pattern, anchor, label)?, label));
        Ok(())
    }

    /// Denies what the file at `path`, in gitignore syntax, ignores below its folder. A missing file ignores nothing.
    ///
    /// # Errors
    /// When the file cannot be read.
    pub fn ignore_file(&mut self, path: &Path, label: &str) -> io::Result<()> {
        let bytes = read_if_present(path, MAX_HOST_FILE_MIB)
            .map_err(|error| io::Error::new(error.kind(), format!("{}: {error}", path.display())))?;
        let bytes = bytes.unwrap_or_default();
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        self.add_ignored(Effect::Deny, &text, path.parent().unwrap_or(path), label)
    }

    /// Makes a read outside all of `folders` ask each time.
    pub fn only_within(&mut self, folders: &[PathBuf], label: &str) {
        self.paths.push(PathLimit::new(Effect::Ask, Scope::outside(folders), label));
    }

    /// Like [`ReadLimits::only_within`], but such a read is denied.
    pub fn deny_outside(&mut self, folders: &[PathBuf], label: &str) {
        self.paths.push(PathLimit::new(Effect::Deny, Scope::outside(folders), label));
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

    fn add_ignored(&mut self, effect: Effect, lines: &str, folder: &Path, label: &str) -> io::Result<()> {
        let failed = |error: ignore::Error| io::Error::new(ErrorKind::InvalidInput, format!("{label}: {error}"));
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

fn parse_pattern(pattern: &str, anchor: &Path, label: &str) -> io::Result<PathPattern> {
    PathPattern::new(pattern, anchor, etcetera::home_dir().ok().as_deref())
        .map_err(|cause| io::Error::new(ErrorKind::InvalidInput, format!("{label} {cause}")))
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
    fn pattern(text: &str, anchor: &Path, label: &str) -> io::Result<Self> {
        Ok(Self::Pattern { text: text.into(), anchor: anchor.into(), paths: parse_pattern(text, anchor, label)? })
    }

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
