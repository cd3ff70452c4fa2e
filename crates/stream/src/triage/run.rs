//! One run of a part: the lines from a change, or from a pause, to a verdict. It gathers the evidence.

use crate::features::{Features, Severity, Sign, Signs};
use crate::history::Study;
use std::time::Instant;

/// A pass that this many more lines follow was about some step. Jest's key hints, the longest seen, are 13 lines.
const LINES_AFTER_PASS: u32 = 25;
/// A tool that crashes says so in fewer lines than this. In a longer run, failure lines may be what its tests log.
const CRASH_LINES: u32 = 200;

/// One line, as a part takes it.
pub(super) struct Line<'a> {
    pub(super) text: &'a str,
    pub(super) features: Features,
    pub(super) signs: Signs,
    pub(super) study: Study,
    /// How many lines like it the monitor has printed.
    pub(super) count: u32,
    /// It says that a watcher starts over, or the screen was cleared before it.
    pub(super) announces_rerun: bool,
}

impl Line<'_> {
    /// Whether it reports a failure, and does not just mention one.
    pub(super) fn is_failure(&self) -> bool {
        match self.signs.sign {
            None | Some(Sign::Served) => self.features.is_failure() && self.features.stressed,
            Some(sign) => sign >= Sign::Error,
        }
    }
}

/// What a run's own lines add up to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Outcome {
    Failed,
    /// It has failure lines that may be about one request, or about nothing.
    Troubled,
    Good(Sign),
    /// A request was served, and nothing has failed since.
    Served,
    /// It only says what the monitor has said before.
    Routine,
    Nothing,
}

/// The worst of a run's failure lines.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Trouble {
    #[default]
    None,
    Failure,
    /// Such as a traceback, which a test may still log on purpose.
    Fatal,
    /// FATAL or the like, in capitals.
    Shouted,
    /// A known tool's verdict or diagnostic.
    Certain,
}

#[derive(Default)]
pub(super) struct Run {
    /// A tool has said that it began, or the run follows a verdict. Otherwise it is any output after a pause.
    pub(super) has_begun: bool,
    /// The table knows the verdict of the tool that began it.
    pub(super) is_of_known_tool: bool,
    /// A verdict should end it, and has neither come nor been given up on.
    pub(super) awaits_verdict: bool,
    pub(super) has_verdict: bool,
    pub(super) is_idle: bool,
    /// The latest good news that nothing has taken back, and when it came.
    pub(super) good: Option<(Sign, Instant)>,
    lines: u32,
    lines_after_good: u32,
    pub(super) trouble: Trouble,
    pub(super) failed_at: Option<Instant>,
    failed_after_good: bool,
    has_request: bool,
    has_served: bool,
    /// It has a line that the monitor has printed before, and one that it has not.
    has_old_words: bool,
    has_new_words: bool,
}

impl Run {
    pub(super) fn add(&mut self, line: &Line<'_>, now: Instant) {
        match line.signs.sign {
            Some(Sign::Start | Sign::Rerun) => {
                *self = Run { has_begun: true, good: None, has_verdict: false, is_idle: false, ..*self };
                self.is_of_known_tool = line.signs.tool.is_some();
            }
            // "Done in 2s" adds nothing to the verdict before it.
            Some(Sign::Done) if self.good.is_some() => {}
            Some(sign) if sign.is_good() => {
                *self = Run { good: Some((sign, now)), lines_after_good: 0, failed_after_good: false, ..*self };
                self.has_verdict = true;
            }
            Some(Sign::Failed) => self.has_verdict = true,
            Some(Sign::Served) => *self = Run { has_request: true, has_served: true, ..*self },
            // A table of coverage follows many a pass, and a server may print anything once it is up.
            _ if line.text.contains('|') || self.is_idle => {}
            _ => {
                self.lines_after_good += 1;
                self.good.take_if(|(sign, _)| !sign.is_up() && self.lines_after_good > LINES_AFTER_PASS);
            }
        }
        if line.signs.sign.is_none() {
            self.has_old_words |= line.count > 1;
            self.has_new_words |= line.count == 1;
        }
        self.lines = self.lines.saturating_add(1);
        self.is_idle |= line.signs.is_idle;
        if line.is_failure() {
            self.trouble = self.trouble.max(match line.features.severity {
                _ if line.signs.sign >= Some(Sign::Error) => Trouble::Certain,
                Severity::Fatal if line.features.shouted => Trouble::Shouted,
                Severity::Fatal => Trouble::Fatal,
                _ => Trouble::Failure,
            });
            self.failed_at.get_or_insert(now);
            self.failed_after_good = self.good.is_some();
            self.has_served = false;
        }
    }

    /// Whether it has said how it came out.
    pub(super) fn is_over(&self) -> bool {
        self.has_verdict || self.is_idle || self.trouble != Trouble::None
    }

    pub(super) fn outcome(&self) -> Outcome {
        match (self.good.map(|(sign, _)| sign), self.trouble) {
            (_, Trouble::Certain) => Outcome::Failed,
            (Some(sign), Trouble::None) => Outcome::Good(sign),
            // Tests that pass may well log errors, and so may a server on its way up.
            (Some(sign @ (Sign::Passed | Sign::Ready)), Trouble::Failure | Trouble::Fatal)
                if !self.failed_after_good =>
            {
                Outcome::Good(sign)
            }
            _ if self.has_served => Outcome::Served,
            (None, Trouble::None) if self.has_old_words && !self.has_new_words => Outcome::Routine,
            (None, Trouble::None) => Outcome::Nothing,
            (Some(Sign::Done), _) if !self.failed_after_good => Outcome::Failed,
            _ if self.has_request => Outcome::Troubled,
            // A crash, whatever banner stands before or after it.
            (Some(sign), Trouble::Fatal | Trouble::Shouted) if sign.is_up() || self.failed_after_good => {
                Outcome::Failed
            }
            (None, _) if self.has_begun && self.lines <= CRASH_LINES => Outcome::Failed,
            _ => Outcome::Troubled,
        }
    }
}
