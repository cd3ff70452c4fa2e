//! The question put to the read-only table, and its answer.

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
    pub(crate) shown: Option<super::Shown>,
}
