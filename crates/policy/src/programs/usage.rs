//! The arguments that the read-only table is given, and what it reports of their use.

use super::reason::{Check, Reason};
use crate::pattern::Token;
use std::path::PathBuf;

/// One argument of a program, after quote removal and brace and tilde expansion.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Arg {
    /// Exactly this text, as one word.
    Literal(String),
    /// A glob, with `\` before each character that is not special. It becomes one or more words,
    /// which depend on the files there are when it runs. If it starts with a wildcard or a dash,
    /// any of them may look like a flag.
    Glob(String),
    /// Text that is not known, and is neither a secret nor code: a line that `read` took in, a
    /// counter, `$PWD`. Unquoted it may be any number of words, flags among them.
    Unknown {
        /// It is exactly one word.
        single: bool,
        /// The literal text that its first word starts with.
        prefix: String,
        /// All that is unknown in it is a whole number.
        numeric: bool,
    },
}

impl Arg {
    pub(super) fn as_literal(&self) -> Option<&str> {
        match self {
            Self::Literal(text) => Some(text),
            _ => None,
        }
    }

    /// The text of an argument that has to be inspected, such as a script.
    pub(super) fn spelled_out(&self, role: &'static str) -> Check<&str> {
        self.as_literal().ok_or(Reason::NotLiteral(role))
    }

    /// The text that it is sure to start with.
    pub(super) fn known_start(&self) -> String {
        match self {
            Self::Literal(text) | Self::Unknown { prefix: text, .. } => text.clone(),
            Self::Glob(pattern) => {
                let mut start = String::new();
                let mut chars = pattern.chars();
                while let Some(c) = chars.next() {
                    match c {
                        '\\' => start.extend(chars.next()),
                        '*' | '?' | '[' | '@' | '+' | '!' | '(' => break,
                        _ => start.push(c),
                    }
                }
                start
            }
        }
    }

    pub(super) fn is_one_word(&self) -> bool {
        matches!(self, Self::Literal(_) | Self::Unknown { single: true, .. }) || self.is_numeric()
    }

    pub(super) fn is_numeric(&self) -> bool {
        matches!(self, Self::Unknown { numeric: true, .. })
    }

    /// Whether it may split into words that do not share its known start.
    pub(super) fn may_split(&self) -> bool {
        matches!(self, Self::Unknown { .. }) && !self.is_one_word()
    }

    /// Whether expansion may produce a flag that cannot be seen now.
    pub(super) fn may_hide_flag(&self) -> bool {
        let start = self.known_start();
        self.as_literal().is_none() && (self.may_split() || start.is_empty() || start.starts_with('-'))
    }
}

/// Something that a read-only use of a program looks at.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Read {
    /// The path, relative to the program's working directory. `.` where the program defaults to it.
    pub(crate) path: Arg,
    /// Everything below it is read too.
    pub(crate) recursive: bool,
    /// Only names and metadata are shown, not contents.
    pub(crate) names_only: bool,
}

/// A use of a program that changes nothing, runs nothing and shows no secret by itself.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Usage {
    pub(crate) reads: Vec<Read>,
    /// Where the program moves before it reads, as with `git -C`, in order.
    pub(crate) changes_to: Vec<String>,
    /// Globs that would become a flag if they matched a name that starts with a dash.
    pub(super) flag_globs: Vec<String>,
    /// If the program loads a Compose project, the files that its `-f` flags name.
    pub(super) compose_files: Option<Vec<String>>,
    /// For a git query that shows contents, how to learn of which files.
    pub(crate) shown: Option<Shown>,
    pub(crate) search: Search,
}

/// Which files a recursive read opens. The default is all of them, through symlinks too.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Search {
    /// None of the working tree: git is asked which files it shows.
    pub(crate) is_by_git: bool,
    pub(crate) skips_links: bool,
    /// Hidden files are skipped, unless an ignore file makes an exception of them.
    pub(crate) skips_hidden: bool,
    /// What ripgrep's ignore files list is skipped.
    pub(crate) skips_ignored: bool,
    /// If there are any, only files whose names match one.
    pub(crate) only: Vec<Vec<Token>>,
}

/// How to learn from git which files a query shows.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Shown {
    /// The arguments of queries that together list those files, or more, with a NUL after each.
    pub(crate) listings: Vec<Vec<String>>,
    /// The words that may name objects.
    pub(crate) objects: Vec<String>,
}

/// How much of a path a program shows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Reach {
    Contents,
    ContentsBelow,
    Names,
    NamesBelow,
}

impl Usage {
    /// Where the program reads, for each of the folders that it may start in.
    pub(crate) fn directories(&self, starts: &[PathBuf]) -> Vec<PathBuf> {
        let moved: PathBuf = self.changes_to.iter().collect();
        starts.iter().map(|start| start.join(&moved)).collect()
    }

    pub(super) fn report(&mut self, path: &Arg, reach: Reach) {
        self.reads.push(Read {
            path: path.clone(),
            recursive: matches!(reach, Reach::ContentsBelow | Reach::NamesBelow),
            names_only: matches!(reach, Reach::Names | Reach::NamesBelow),
        });
    }

    pub(super) fn note_flag_glob(&mut self, arg: &Arg) {
        if let Arg::Glob(glob) = arg
            && arg.may_hide_flag()
        {
            self.flag_globs.push(glob.clone());
        }
    }

    /// Reports files, among which `-` stands for standard input.
    pub(super) fn report_inputs(&mut self, paths: &[Arg], reach: Reach) {
        for path in paths.iter().filter(|path| path.as_literal() != Some("-")) {
            self.report(path, reach);
        }
    }

    /// Reports `paths`, or the working directory if there are none.
    pub(super) fn report_or_here(&mut self, paths: &[Arg], reach: Reach) {
        if paths.is_empty() {
            self.report(&Arg::Literal(".".into()), reach);
        }
        for path in paths {
            self.report(path, reach);
        }
    }
}
