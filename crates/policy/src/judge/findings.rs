//! What a check finds out about a command.

use crate::Refusal;
use crate::expand::TooComplex;
use std::collections::BTreeSet;
use std::path::PathBuf;
use tailcue_shell::Insertion;

/// The approval that a question needs, from least to most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Approval {
    /// An allow rule will do.
    Rule,
    /// The command might meet a deny rule, so it takes the user's "always" for this very command.
    Saved,
    /// The user is asked each time.
    EachTime,
}

/// What a check found, short of a refusal.
#[derive(Default)]
pub(crate) struct Findings<'a> {
    pub question: Option<(Approval, String)>,
    /// The first allow rule that covers a command.
    pub rule: Option<&'a str>,
    /// The simple commands that no rule covers.
    pub uncovered: Vec<&'a str>,
    /// What the launch script must gain for the verdict to hold.
    pub insertions: Vec<Insertion<'a>>,
    pub follows: Follows,
    /// The files and folders that the command names.
    pub reads: BTreeSet<PathBuf>,
    /// It also reads paths that are not known.
    pub reads_more: bool,
}

impl Findings<'_> {
    /// Keeps the first question that needs the most approval.
    pub fn ask(&mut self, approval: Approval, reason: String) {
        if self.question.as_ref().is_none_or(|(own, _)| *own < approval) {
            self.question = Some((approval, reason));
        }
    }
}

/// What a command follows.
#[derive(Debug, Default)]
pub(crate) struct Follows {
    /// Files that are followed by descriptor, so that a new file of the same name is missed.
    pub files: Vec<PathBuf>,
    pub replays_old_lines: bool,
}

/// Why judging ended early.
pub(super) enum Stop {
    Refused(Refusal),
    TooComplex,
}

impl From<TooComplex> for Stop {
    fn from(_: TooComplex) -> Self {
        Self::TooComplex
    }
}

pub(super) type Outcome<T = ()> = Result<T, Stop>;

/// A reason why something is not read-only.
pub(super) type Doubt = Option<String>;
