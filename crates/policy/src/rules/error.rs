//! What can be wrong with a rule.

#[derive(Debug, thiserror::Error)]
pub(crate) enum RuleError {
    #[error("the rule `{0}` must end with `)`")]
    Unclosed(String),
    #[error("the rule `{rule}` is empty; write `{tool}` alone to match everything")]
    Empty { rule: String, tool: String },
    #[error("the rule `{0}` {1}")]
    Path(String, PathError),
    #[error("the rule `{rule}` has no effect: {advice}")]
    NoEffect { rule: String, advice: String },
}

/// Each message follows the name of the rule.
#[derive(Debug, thiserror::Error)]
pub(crate) enum PathError {
    #[error("needs a home folder, and there is none; write the path as `//full/path`")]
    NoHome,
    #[error("has more than {0} alternatives; split it or use `*`")]
    TooManyAlternatives(usize),
}
