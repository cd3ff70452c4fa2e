//! Why a text could not be parsed.

use crate::MAX_NESTING;

/// A text that is not bash, or that is beyond the parser's limits.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{kind} (line {line}, column {column})")]
pub struct ParseError {
    /// What is wrong.
    pub kind: ErrorKind,
    /// The line of the fault, from 1.
    pub line: usize,
    /// The column of the fault in characters, from 1.
    pub column: usize,
}

/// The kinds of [`ParseError`].
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The grammar needs something else here.
    #[error("expected {expected} but found {found}")]
    Expected {
        /// What would be valid.
        expected: String,
        /// What stands there.
        found: String,
    },
    /// A quote or bracket has no partner.
    #[error("{0} is never closed")]
    Unclosed(&'static str),
    /// Syntax whose meaning differs between versions of bash, or that bash expands twice.
    #[error("{0} is not supported")]
    Unsupported(&'static str),
    /// More than [`MAX_NESTING`] levels.
    #[error("it nests more than {MAX_NESTING} levels deep")]
    TooDeep,
    /// Too many strings within strings, or too many `((` that turn out to be subshells.
    #[error("it nests too many shell strings or ambiguous `((`")]
    TooComplex,
    /// A fault inside a `bash -c` string, an `eval` string or backticks.
    #[error("{0}, inside the shell string that starts here")]
    Nested(Box<ParseError>),
}

impl ParseError {
    pub(crate) fn new(kind: ErrorKind, source: &str, offset: usize) -> Self {
        let before = source.get(..offset).unwrap_or(source);
        let last_line = before.rsplit('\n').next().unwrap_or_default();
        Self { kind, line: before.matches('\n').count() + 1, column: last_line.chars().count() + 1 }
    }
}
