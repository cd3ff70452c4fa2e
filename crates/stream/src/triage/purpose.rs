//! What the caller has said that a monitor is for, which narrows what is worth a wake.

use super::cue::{Cue, Cues};
use crate::{Options, Pattern, Reason};

pub(super) enum Purpose {
    /// Nothing was said, so the output must show it.
    Unknown,
    /// A server that is up once a line matches. Only that, failures and recoveries are news.
    Server(Pattern),
    /// A poll. Its lines are differences, and a failure among them may be one that was removed.
    Poll,
}

impl Purpose {
    pub(super) fn of(options: &Options) -> Self {
        match &options.ready {
            _ if options.every.is_some() => Purpose::Poll,
            Some(pattern) => Purpose::Server(pattern.clone()),
            None => Purpose::Unknown,
        }
    }

    /// A line's cues, as they count for this purpose.
    pub(super) fn adjust(&self, cues: Cues, line: &str, is_failure: bool) -> Cues {
        match self {
            // Only the first match says that the server is up. Any later sign of life is a recovery.
            Purpose::Server(pattern) if cues.first == Some(Cue::Ready) || (!is_failure && pattern.is_match(line)) => {
                Cues { first: Some(Cue::Passed), ..cues }
            }
            Purpose::Unknown | Purpose::Server(_) => cues,
            Purpose::Poll => Cues::default(),
        }
    }

    pub(super) fn wakes_for(&self, reason: Reason) -> bool {
        use Reason::{Changed, FirstOutput, Picked, PossibleFailure, Ready, Recovered, Reply, Resumed, Waiting};
        match self {
            Purpose::Unknown => true,
            Purpose::Server(_) => {
                reason.is_failure()
                    || matches!(reason, Picked | PossibleFailure | Ready | Recovered | Reply | Resumed | Waiting)
            }
            Purpose::Poll => matches!(reason, FirstOutput | Changed | Ready | Resumed),
        }
    }
}
