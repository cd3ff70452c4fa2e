//! What can be wrong with a rule.

/// Why a rule is not accepted.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say it")]
pub enum RuleError {
    #[error("the rule `{0}` must end with `)`")]
    Unclosed(String),
    #[error("the rule `{rule}` is empty; write `{tool}` alone to match everything")]
    Empty { rule: String, tool: String },
    #[error("the rule `{0}` {1}")]
    Path(String, PathError),
    #[error("the rule `{rule}` has no effect: {advice}")]
    NoEffect { rule: String, advice: String },
    #[error("{0:?} is not a monitor rule. A rule looks like 'Monitor(npm run dev)'.")]
    NotMonitor(String),
}

/// Each message follows the name of the rule.
#[derive(Debug, thiserror::Error)]
pub enum PathError {
    #[error("needs a home folder, and there is none; write the path as `//full/path`")]
    NoHome,
    #[error("has more than {0} alternatives; split it or use `*`")]
    TooManyAlternatives(usize),
}
