//! Why the table does not take a use of a program for read-only.

/// Each message follows the program's name.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Reason {
    #[error("is not known to be read-only")]
    UnknownProgram,
    #[error("is not known to be read-only with `{0}`")]
    Unlisted(String),
    #[error("is given a glob or variable that could turn into a flag or a further argument")]
    HiddenFlag,
    #[error("is given {0} that is not known until it runs")]
    NotLiteral(&'static str),
    #[error("is given `{0}` without its value")]
    MissingValue(String),
    #[error("{0}")]
    Other(String),
}

impl From<&str> for Reason {
    fn from(text: &str) -> Self {
        Self::Other(text.into())
    }
}

pub(super) type Check<T = ()> = Result<T, Reason>;

pub(super) fn require(holds: bool, reason: impl Into<Reason>) -> Check {
    if holds { Ok(()) } else { Err(reason.into()) }
}

pub(super) fn unlisted(word: &str) -> Reason {
    Reason::Unlisted(word.into())
}
