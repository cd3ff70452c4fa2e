//! What a stream can say to the question whether all is well.

use crate::gate::Gate;
use crate::{Backlog, Block, Occasion, Options, Report, State};
use serde::{Deserialize, Serialize};
use std::ops::RangeInclusive;
use std::time::Instant;

/// Where a monitor's runs stand.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Standing {
    /// It has shown itself to be a watcher or a server, or is failing.
    pub gives_verdicts: bool,
    /// A run has begun, and its verdict is to come.
    pub is_under_way: bool,
    /// The latest of each part that has had one.
    pub verdicts: Vec<Verdict>,
}

/// How one part's latest run came out.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Verdict {
    /// Empty where the output has no parts.
    pub part: String,
    /// The part's state now.
    pub state: Option<State>,
    /// When the run began. It cannot have seen an edit that came later.
    #[serde(with = "crate::instant")]
    pub began: Instant,
    /// The part says when it starts a run. Otherwise it may be in the midst of one that nothing shows.
    pub announces_runs: bool,
    /// When it came out.
    #[serde(with = "crate::instant")]
    pub at: Instant,
    /// When the run before it came out.
    #[serde(with = "crate::instant::option")]
    pub follows: Option<Instant>,
    /// The run's lines. While the part fails, those of the run that failed.
    pub lines: RangeInclusive<u64>,
}

impl Verdict {
    /// Whether the part is failing.
    pub fn is_failing(&self) -> bool {
        self.state == Some(State::Failing)
    }
}

/// Makes a digest of a failed run's lines, as they are read back from the log.
pub struct Postmortem {
    gate: Gate,
    now: Instant,
}

impl Postmortem {
    /// One that has no lines yet.
    pub fn new(now: Instant) -> Self {
        Postmortem { gate: Gate::new(&Options { only_at_end: true, ..Options::default() }, now), now }
    }

    /// Adds the next line.
    pub fn add(&mut self, number: u64, text: &str) {
        self.gate.admit(Block::new(&[text, "\n"].concat(), number), None, self.now);
    }

    /// The lines that best say what failed, in at most `max_chars` characters.
    pub fn report(mut self, max_chars: usize) -> Report {
        self.gate.flush(self.now);
        self.gate.offer_now();
        let mut backlog = Backlog::default();
        while let Some(event) = self.gate.poll() {
            backlog.push(event);
        }
        backlog.report(Occasion::Postmortem, max_chars)
    }
}
