//! How often each template has come, and the statuses in its lines.

use super::pace::{BURST_GAP, Pace};
use crate::features::Template;
use std::collections::HashMap;

/// Fills a table of 4096 slots without growing it.
const MAX_TEMPLATES: usize = 3500;
/// This many equal readings show that a value is a status. In a busy stream some number always repeats by chance.
const SETTLED: u32 = 3;
const SETTLED_WHEN_BUSY: u32 = 100;

/// How a line compares with the earlier lines of its template.
pub(super) struct Facts {
    /// How many lines have had its template, this one included.
    pub(super) count: u32,
    /// A line of an earlier burst had its template.
    pub(super) is_old: bool,
    /// Times and ids aside, it equals the last line of its template.
    pub(super) is_repeat: bool,
    pub(super) follows_same_template: bool,
    /// A settled status has changed, as from `200` to `503` or from `pending` to `done`.
    pub(super) status_changed: bool,
    pub(super) became_not_finite: bool,
}

#[derive(Default)]
pub(super) struct Templates {
    templates: HashMap<u64, Seen>,
    /// The last line, and how many lines in a row have had its words and have been equal to it.
    last: Template,
    alike: u32,
    equal: u32,
}

struct Seen {
    count: u32,
    first_burst: u64,
    last: Template,
    /// How many lines in a row have had the status of the last.
    steady: u32,
    /// Its status has been settled and has changed, so any further change is news.
    is_polled: bool,
}

impl Templates {
    pub(super) fn record(&mut self, template: Template, is_request: bool, pace: &Pace) -> Facts {
        if self.templates.len() >= MAX_TEMPLATES {
            self.forget_rare();
        }
        let first = Seen { count: 0, first_burst: pace.burst, last: template, steady: 0, is_polled: false };
        let seen = self.templates.entry(template.id).or_insert(first);
        let last = std::mem::replace(&mut seen.last, template);
        seen.count = seen.count.saturating_add(1);

        let changed_class = last.status.zip(template.status).is_some_and(|(old, new)| old / 100 != new / 100);
        let is_settled = seen.steady >= if pace.is_busy() { SETTLED_WHEN_BUSY } else { SETTLED };
        // Statuses differ from one request to the next, so only the end of an outage is news there.
        let number_changed = if is_request {
            changed_class && seen.steady >= SETTLED && last.status >= Some(500)
        } else {
            changed_class && (is_settled || seen.is_polled)
        };
        seen.is_polled |= number_changed && !pace.is_busy();
        seen.steady = if last.status == template.status { seen.steady.saturating_add(1) } else { 1 };

        // A line that turns up now and then, as "saved" does among "step" lines, is no new status.
        let ends_series =
            template.key != self.last.key && (self.equal >= SETTLED || self.alike >= SETTLED && seen.count == 1);
        let word_changed = ends_series && !is_request && pace.burst_lines == 1 && pace.gap >= BURST_GAP;
        self.alike = if template.id == self.last.id && !is_request { self.alike.saturating_add(1) } else { 1 };
        self.equal = if template.exact == self.last.exact && !is_request { self.equal.saturating_add(1) } else { 1 };
        self.last = template;
        Facts {
            count: seen.count,
            is_old: seen.first_burst < pace.burst,
            is_repeat: seen.count > 1 && last.exact == template.exact,
            follows_same_template: self.alike > 1,
            status_changed: number_changed || word_changed,
            became_not_finite: template.not_finite > last.not_finite,
        }
    }

    pub(super) fn count(&self, template: u64) -> u32 {
        self.templates.get(&template).map_or(0, |seen| seen.count)
    }

    /// Halves the table at least, so that forgetting costs a constant per line.
    fn forget_rare(&mut self) {
        let mut least = 2u64;
        while self.templates.len() > MAX_TEMPLATES / 2 {
            self.templates.retain(|_, seen| u64::from(seen.count) >= least);
            least *= 2;
        }
    }
}
