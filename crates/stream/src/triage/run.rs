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
    pub(super) number: u64,
    pub(super) text: &'a str,
    pub(super) features: Features,
    pub(super) signs: Signs,
    pub(super) study: Study,
    /// It reports a failure, and does not just mention one.
    pub(super) is_failure: bool,
    /// It says that a watcher starts over, or the screen was cleared before it.
    pub(super) announces_rerun: bool,
}

/// What a run's own lines add up to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum RunOutcome {
    Failed,
    /// It has failure lines that may be about one request, or about nothing.
    Troubled,
    Good(Good),
    /// A request was served, and nothing has failed since.
    Served,
    /// It only says what the monitor has said before.
    Routine,
    Nothing,
}

/// A line of good news.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Good {
    pub(super) sign: Sign,
    pub(super) tool: Option<&'static str>,
    pub(super) at: Instant,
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
    FatalInCapitals,
    /// A known tool's verdict or diagnostic.
    Certain,
}

#[derive(Default)]
pub(super) struct Run {
    /// A tool has said that it began, or the run follows a verdict. Otherwise it is any output after a pause.
    pub(super) has_begun: bool,
    /// The tools whose verdicts the table knows: the last that said it had begun, and the one that announced the run.
    pub(super) tool: Option<&'static str>,
    pub(super) watcher: Option<&'static str>,
    /// The heading of the line that announced it, even if that tool gives no verdicts.
    pub(super) announcer: Option<&'static str>,
    pub(super) has_verdict: bool,
    /// A server has said that it has seen a change.
    pub(super) has_edit: bool,
    pub(super) is_idle: bool,
    /// The latest good news, unless something has taken it back.
    pub(super) good: Option<Good>,
    /// How many lines of good news came before any certain failure, and when the last of them did.
    pub(super) good_lines: u32,
    pub(super) last_good_at: Option<Instant>,
    pub(super) trouble: Trouble,
    pub(super) failed_at: Option<Instant>,
    lines: u32,
    lines_after_good: u32,
    failed_after_good: bool,
    has_request: bool,
    has_served: bool,
    has_old_words: bool,
    has_new_words: bool,
}

impl Run {
    pub(super) fn add(&mut self, line: &Line<'_>, now: Instant) {
        let Signs { sign, tool, is_idle, .. } = line.signs;
        match sign {
            Some(Sign::Start | Sign::Rerun) => {
                self.has_begun = true;
                self.tool = tool;
                self.good = None;
                self.has_verdict = false;
                self.is_idle = false;
                if sign == Some(Sign::Rerun) && self.watcher.is_none() {
                    self.watcher = tool;
                    self.announcer = Some(line.signs.heading);
                }
            }
            // "Done in 2s" adds nothing to the verdict before it.
            Some(Sign::Done) if self.good.is_some() && !self.failed_after_good => {}
            Some(sign) if sign.is_good() => {
                self.good = Some(Good { sign, tool, at: now });
                self.has_verdict = true;
                self.lines_after_good = 0;
                self.failed_after_good = false;
                if self.trouble < Trouble::Certain {
                    self.good_lines += u32::from(!sign.is_up());
                    self.last_good_at = Some(now);
                }
            }
            Some(Sign::Failed) => self.has_verdict = true,
            Some(Sign::Edit) => self.has_edit = true,
            Some(Sign::Served) => {
                self.has_request = true;
                self.has_served = true;
            }
            Some(_) => {}
            None => {
                self.has_old_words |= line.study.count > 1;
                self.has_new_words |= line.study.count == 1;
                // A table of coverage follows many a pass, and a server may print anything once it is up.
                self.lines_after_good += u32::from(!line.text.contains('|') && !self.is_idle);
                if self.lines_after_good > LINES_AFTER_PASS && self.good.is_some_and(|good| !good.sign.is_up()) {
                    self.good = None;
                }
            }
        }
        self.lines = self.lines.saturating_add(1);
        self.is_idle |= is_idle;
        if line.is_failure {
            self.trouble = self.trouble.max(match line.features.severity {
                _ if sign >= Some(Sign::Error) => Trouble::Certain,
                Severity::Fatal if line.features.in_capitals => Trouble::FatalInCapitals,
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

    pub(super) fn outcome(&self) -> RunOutcome {
        let is_fatal = self.trouble >= Trouble::Fatal;
        match self.good {
            _ if self.trouble == Trouble::Certain => RunOutcome::Failed,
            Some(good) if self.trouble == Trouble::None => RunOutcome::Good(good),
            // Tests that pass may well log errors, and so may a server on its way up.
            Some(good)
                if good.sign >= Sign::Passed && self.trouble < Trouble::FatalInCapitals && !self.failed_after_good =>
            {
                RunOutcome::Good(good)
            }
            _ if self.has_served => RunOutcome::Served,
            None if self.trouble == Trouble::None && self.has_old_words && !self.has_new_words => RunOutcome::Routine,
            None if self.trouble == Trouble::None => RunOutcome::Nothing,
            Some(good) if good.sign == Sign::Done && !self.failed_after_good => RunOutcome::Failed,
            _ if self.has_request => RunOutcome::Troubled,
            // A crash, whatever banner stands before or after it.
            Some(good) if is_fatal && (good.sign.is_up() || self.failed_after_good) => RunOutcome::Failed,
            None if (self.has_begun || self.is_idle) && self.lines <= CRASH_LINES => RunOutcome::Failed,
            _ => RunOutcome::Troubled,
        }
    }
}
