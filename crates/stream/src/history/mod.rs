//! How new a line is, by what the monitor has printed before. The digest ranks by that, and some lines are
//! news by themselves: a new kind of failure, a changed status, a number that has turned into NaN.

mod kinds;
mod pace;
mod templates;

pub(crate) use pace::{HOLD, LONG_HOLD, PAUSE, Pace};

use crate::features::{Level, Severity, Sign, Template, gist};
use crate::{Reason, Row};
use kinds::{Kinds, Novelty};
use std::time::{Duration, Instant};
use templates::Templates;

/// A line that differs only in its numbers wakes this many times. After that it is progress.
const FIRST_FEW: u32 = 4;
const LONG_SILENCE: Duration = Duration::from_secs(60);

/// What the past says about one line.
#[derive(Clone, Copy)]
pub(crate) struct Study {
    /// Equal for lines that count as the same in a log. Failures of one kind do, even with other names in them.
    pub(crate) key: u64,
    /// Equal for lines that count as the same in a watcher's run. There a failure with another name is another failure.
    pub(crate) key_in_a_run: u64,
    /// How many lines of its template the monitor has printed, this one included.
    pub(crate) count: u32,
    /// It differs from the line just before it only in its numbers.
    pub(crate) is_progress: bool,
    /// It reads as a failure, and is no verdict or request that says otherwise.
    pub(crate) is_failure: bool,
    /// Why it is worth a wake, whatever becomes of its run.
    pub(crate) reason: Option<Reason>,
    /// Why it is worth one if it is a log's line, and no part of a run.
    pub(crate) reason_in_a_log: Option<Reason>,
}

pub(crate) struct History {
    pub(crate) pace: Pace,
    /// The agent's own filter picks every line.
    pub(crate) is_filtered: bool,
    templates: Templates,
    kinds: Kinds,
}

impl History {
    pub(crate) fn new(is_filtered: bool, now: Instant) -> Self {
        History { pace: Pace::new(now), is_filtered, templates: Templates::default(), kinds: Kinds::default() }
    }

    /// Records the row, whose time ends at `start`, and fills in what the digest needs to know about it.
    pub(crate) fn study(&mut self, row: &mut Row, start: usize, sign: Option<Sign>, now: Instant) -> Study {
        let is_request = sign.is_some_and(Sign::is_request);
        let is_plain = matches!(sign, None | Some(Sign::Served));
        let gist = gist(&row.text[start..], row.features.is_failure());
        let template = Template::of(&gist);
        // "404 Not Found" is a request's answer.
        let is_answered =
            is_request && template.status.is_some_and(|status| status < 500) && row.features.level < Some(Level::Error);
        let is_failure = row.features.is_failure() && !is_answered && (is_plain || sign >= Some(Sign::Error));
        let facts = self.templates.record(template, is_request, &self.pace);
        let (failure_kind, novelty) = is_failure.then(|| self.kinds.record(&gist, template.id, now)).unzip();

        let follows_pause = self.pace.gap >= PAUSE;
        let is_busy = self.pace.is_busy() && !follows_pause;
        let has_new_numbers = facts.count <= FIRST_FEW && !facts.is_repeat && novelty != Some(Novelty::Known);
        let features = row.features;
        let reason = match novelty {
            _ if sign == Some(Sign::Rotated) => Some(Reason::Rotated),
            Some(Novelty::New) if features.reports_failure() && features.severity == Severity::Fatal => {
                Some(Reason::Fatal)
            }
            Some(Novelty::New) if !is_busy => Some(Reason::NewFailure),
            Some(Novelty::New) if features.reports_failure() => Some(Reason::NewFailureWhileBusy),
            _ if facts.became_not_finite => Some(Reason::NotANumber),
            _ if facts.status_changed && is_plain => Some(Reason::StatusChanged),
            Some(Novelty::New | Novelty::Variant) => Some(Reason::PossibleFailure),
            _ if self.is_filtered && (follows_pause || (has_new_numbers && !is_busy)) => Some(Reason::Picked),
            None if self.pace.is_busy() && facts.count == 1 && sign.is_none() => Some(Reason::Unusual),
            _ => None,
        };
        let reason_in_a_log = match sign {
            None if self.pace.gap >= LONG_SILENCE => Some(Reason::AfterSilence),
            None if follows_pause && has_new_numbers && facts.is_old && !self.pace.is_busy() => {
                Some(Reason::NewNumbers)
            }
            _ => None,
        };

        row.template = failure_kind.unwrap_or(template.id);
        row.frequency = facts.count;
        // In one large burst every failure is new, so being new sets a line apart only in an older stream.
        row.news = reason >= Some(Reason::Picked) && !self.pace.is_pouring();
        let is_known = novelty.map_or(facts.is_old || is_request, |novelty| novelty == Novelty::Known);
        row.familiar = is_known && reason.is_none() && self.pace.burst > 1;
        let key_in_a_run = if is_failure { template.exact } else { template.key };
        Study {
            key: failure_kind.unwrap_or(template.key),
            count: facts.count,
            is_progress: facts.follows_same_template && !follows_pause,
            is_failure,
            key_in_a_run,
            reason,
            reason_in_a_log,
        }
    }

    /// Brings each row's frequency up to date with the lines that came after it.
    pub(crate) fn recount(&self, rows: &mut [Row]) {
        for row in rows {
            row.frequency = row.frequency.max(self.templates.count(row.template));
        }
    }

    /// A server has started afresh, so a failure from before is news again.
    pub(crate) fn start_afresh(&mut self) {
        self.kinds.start_afresh();
    }
}
