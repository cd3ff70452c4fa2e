//! The limits on reading and on commands that a user has set in an agent host, as data.

use crate::links::spellings;
use crate::pattern::Token;
use crate::rules::{PathPattern, Rule, path_tokens};
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

/// Paths that a host may not read and commands that it may not run, or must ask about. They act as deny and ask rules do.
///
/// In each method `source` names the host's file or setting, for messages.
#[derive(Debug, Clone, Default)]
pub struct ReadLimits {
    pub(crate) deny: Vec<Limit>,
    pub(crate) ask: Vec<Limit>,
    pub(crate) denied_commands: Vec<Rule>,
    pub(crate) asked_commands: Vec<Rule>,
}

#[derive(Debug, Clone)]
pub(crate) struct Limit {
    /// The limit and its source, as a message shows them.
    text: String,
    scope: Scope,
    /// Paths within the scope that it leaves alone.
    exceptions: Vec<PathPattern>,
}

#[derive(Debug, Clone)]
enum Scope {
    /// The text and anchor are kept because `~` is only known once there is a workspace.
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
    pub fn deny(&mut self, pattern: &str, anchor: &Path, source: &str) -> Result<(), String> {
        self.deny.push(Limit::pattern(pattern, anchor, source)?);
        Ok(())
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
        source: &str,
    ) -> Result<(), String> {
        let mut limit = Limit::pattern(pattern, anchor, source)?;
        for (exception, anchor) in exceptions {
            let exception = Limit::pattern(exception, anchor, source)?;
            if let (Scope::Pattern { paths: denied, .. }, Scope::Pattern { paths, .. }) =
                (&limit.scope, exception.scope)
                && !paths.holds_parent_of(denied)
            {
                limit.exceptions.push(paths);
            }
        }
        self.deny.push(limit);
        Ok(())
    }

    /// Denies the commands of `pattern`, which is written as inside `Monitor(…)`.
    pub fn deny_command(&mut self, pattern: &str, source: &str) {
        self.denied_commands.push(Rule::for_command(pattern, source));
    }

    /// Denies this command. With more words or in another form, it asks.
    pub fn deny_exact_command(&mut self, command: &str, source: &str) {
        self.denied_commands.push(Rule::for_exact_command(command, source));
        self.ask_command(command, source);
    }

    /// Like [`ReadLimits::deny_command`], but such a command asks each time.
    pub fn ask_command(&mut self, pattern: &str, source: &str) {
        self.asked_commands.push(Rule::for_command(pattern, source));
    }

    /// Like [`ReadLimits::deny`], but a read asks each time.
    ///
    /// # Errors
    /// When the pattern is malformed.
    pub fn ask(&mut self, pattern: &str, anchor: &Path, source: &str) -> Result<(), String> {
        self.ask.push(Limit::pattern(pattern, anchor, source)?);
        Ok(())
    }

    /// Denies what the file at `path`, in gitignore syntax, ignores below its folder. A missing file ignores nothing.
    ///
    /// # Errors
    /// When the file cannot be read.
    pub fn ignore_file(&mut self, path: &Path, source: &str) -> Result<(), String> {
        let failed = |cause: &dyn std::fmt::Display| format!("{}: {cause}", path.display());
        let bytes = match crate::regular_file::host_bytes(path) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(()),
            other => other.map_err(|error| failed(&error))?,
        };
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        let folder = path.parent().unwrap_or(path);
        let (mut builder, mut at_most) = (GitignoreBuilder::new("."), Vec::new());
        // The hosts match these files without regard to case.
        builder.case_insensitive(true).map_err(|error| failed(&error))?;
        for line in text.split(['\n', '\r']) {
            // The hosts trim each line. To git a brace is a letter, and a line that makes no sense matches nothing.
            let line =
                line.trim_start().replace("\\{", "{").replace("\\}", "}").replace('{', "[{]").replace('}', "[}]");
            let glob = line.trim_end().trim_end_matches('/');
            if builder.add_line(None, &line).is_ok() && !glob.is_empty() && !glob.starts_with(['#', '!']) {
                let start = if glob.contains('/') { "./" } else { "**/" };
                let paths =
                    PathPattern::new(&[start, &glob.replace("[{]", "?").replace("[}]", "?")].concat(), folder, None);
                at_most.push(paths.map_err(|cause| failed(&cause))?);
            }
        }
        if !at_most.is_empty() {
            let matcher = builder.build().map_err(|error| failed(&error))?;
            let scope = Scope::Ignored { folders: spellings(folder), matcher, at_most };
            self.deny.push(Limit { text: format!("ignored by {source}"), scope, exceptions: Vec::new() });
        }
        Ok(())
    }

    /// Makes a read outside all of `folders` ask each time.
    pub fn only_within(&mut self, folders: &[PathBuf], source: &str) {
        self.ask.push(Limit::outside(folders, source));
    }

    /// Like [`ReadLimits::only_within`], but such a read is denied.
    pub fn deny_outside(&mut self, folders: &[PathBuf], source: &str) {
        self.deny.push(Limit::outside(folders, source));
    }

    /// Adds `other`, with `~` standing for `home`.
    pub(crate) fn extend(&mut self, other: Self, home: Option<&Path>) {
        let at_home = |mut limit: Limit| {
            if let Scope::Pattern { text, anchor, paths } = &mut limit.scope
                && let Ok(moved) = PathPattern::new(text, anchor, home)
            {
                *paths = moved;
            }
            limit
        };
        self.deny.extend(other.deny.into_iter().map(at_home));
        self.ask.extend(other.ask.into_iter().map(at_home));
    }
}

impl Limit {
    fn pattern(pattern: &str, anchor: &Path, source: &str) -> Result<Self, String> {
        let text = format!("Read({pattern}) in {source}");
        let paths = PathPattern::new(pattern, anchor, etcetera::home_dir().ok().as_deref())
            .map_err(|cause| format!("the rule {text} {cause}"))?;
        Ok(Self {
            text,
            scope: Scope::Pattern { text: pattern.into(), anchor: anchor.into(), paths },
            exceptions: Vec::new(),
        })
    }

    fn outside(folders: &[PathBuf], source: &str) -> Self {
        let scope = Scope::Outside(folders.iter().flat_map(|folder| spellings(folder)).collect());
        Self { text: format!("outside the folders of {source}"), scope, exceptions: Vec::new() }
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    /// Whether it covers a path of `subject`, whose tokens are `tokens`.
    pub(crate) fn covers(&self, subject: Subject<'_>, tokens: &[Token]) -> bool {
        // All of a glob's paths lie in the folder that it starts with.
        let fixed = tokens.iter().take_while(|token| matches!(token, Token::Char(_) | Token::Gap)).count();
        let folder = &tokens[..tokens[..fixed].iter().rposition(|token| *token == Token::Gap).map_or(0, |at| at + 1)];
        match (&self.scope, subject) {
            _ if self.exceptions.iter().any(|exception| exception.overlaps(folder)) => false,
            (Scope::Pattern { paths, .. }, _) => paths.overlaps(tokens),
            (Scope::Ignored { at_most, .. }, Subject::Pattern(_)) => at_most.iter().any(|paths| paths.overlaps(tokens)),
            (Scope::Ignored { folders, matcher, .. }, Subject::Path(path)) => {
                folders.iter().filter_map(|folder| path.strip_prefix(folder).ok()).any(|below| {
                    // As in git, an exception cannot bring back a file whose folder is ignored.
                    let mut parts = below.ancestors().filter(|part| !part.as_os_str().is_empty());
                    parts.any(|part| matcher.matched(part, part != below || path.is_dir()).is_ignore())
                })
            }
            (Scope::Outside(folders), Subject::Path(path)) => {
                spellings(path).last().is_none_or(|real| !folders.iter().any(|folder| real.starts_with(folder)))
            }
            (Scope::Outside(folders), Subject::Pattern(_)) => {
                !folders.iter().any(|folder| tokens.starts_with(&path_tokens(folder)))
            }
        }
    }
}
