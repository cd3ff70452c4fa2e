//! What a monitor has printed before. It records each line and states the facts; it decides nothing.

use super::cue::{Cue, Cues};
use super::kinds::{Kinds, Novelty};
use super::pace::Pace;
use super::status::{Field, SETTLED, Source};
use super::template::{FIELDS, Template};
use super::vocabulary::Vocabulary;
use crate::Row;
use std::collections::HashMap;
use std::time::Instant;

/// Fills a table of 4096 slots without growing it.
const MAX_TEMPLATES: usize = 3500;

/// What is known about one line.
pub(super) struct Facts {
    pub(super) cues: Cues,
    /// The id of its template, or for a failure the id of its kind.
    pub(super) kind: u64,
    /// How many lines have had its template, this one included.
    pub(super) count: u32,
    /// How many of its words the monitor has not printed before.
    pub(super) new_words: u32,
    /// Lines of an earlier burst had its template, or at least its shape and nearly all its words.
    pub(super) is_usual: bool,
    /// Clock times aside, it equals the last line of its template.
    pub(super) is_repeat: bool,
    /// For a failure, how new it is.
    pub(super) failure: Option<Novelty>,
    /// A status in it changed, or it ends a series of equal lines.
    pub(super) status_changed: bool,
    /// It has NaN or infinity where its template had a number.
    pub(super) became_not_finite: bool,
}

#[derive(Default)]
pub(super) struct History {
    templates: HashMap<u64, Seen>,
    vocabulary: Vocabulary,
    kinds: Kinds,
    series: Series,
}

/// What is kept about one template.
struct Seen {
    count: u32,
    first_burst: u64,
    wording: u64,
    /// Lines of it have made up a settled series, as a status does.
    was_status: bool,
    not_finite: u8,
    fields: [Field; FIELDS],
}

/// The latest lines, as far back as they are alike.
#[derive(Default)]
struct Series {
    template: u64,
    same_template: u8,
    wording: u64,
    same_wording: u8,
    /// The last line was a failure that broke into a settled series.
    interrupted: bool,
}

impl History {
    pub(super) fn record(&mut self, row: &Row, pace: &Pace, now: Instant) -> Facts {
        let is_failure = row.features.is_failure();
        let cues = Cues::of(&row.text, is_failure);
        let mut new_words = 0;
        let template = Template::of(&row.text, |word| new_words += u32::from(self.vocabulary.learn(word)));
        let has_usual_shape = self.vocabulary.is_usual(template.shape, new_words, pace.burst());
        if self.templates.len() >= MAX_TEMPLATES {
            self.forget_rare();
        }
        let seen = self.templates.entry(template.id).or_insert_with(|| Seen {
            count: 0,
            first_burst: pace.burst(),
            wording: !template.wording,
            was_status: false,
            not_finite: template.not_finite,
            fields: Default::default(),
        });
        seen.count = seen.count.saturating_add(1);

        let source = match cues.first {
            Some(Cue::Request) => Source::Request,
            _ if pace.is_busy() || pace.burst() == 1 && pace.burst_lines() > 1 => Source::Busy,
            _ => Source::Poll,
        };
        let mut status_changed = false;
        for (field, value) in seen.fields.iter_mut().zip(template.fields) {
            status_changed |= field.read(value, source);
        }
        let broke_series = self.series.extend(&template, is_failure, seen.count == 1 || seen.was_status);
        seen.was_status |= self.series.same_template >= SETTLED;

        let (kind, failure) = match is_failure.then(|| self.kinds.record(&row.text, template.id, now)) {
            Some((kind, novelty)) => (kind, Some(novelty)),
            None => (template.id, None),
        };
        let became_not_finite = template.not_finite > seen.not_finite;
        seen.not_finite = seen.not_finite.max(template.not_finite);
        let is_old = seen.first_burst < pace.burst();
        Facts {
            cues,
            kind,
            count: seen.count,
            new_words,
            is_usual: is_old
                || (source == Source::Request && pace.burst() > 1)
                || has_usual_shape
                || (pace.is_busy() && pace.burst() > 1 && new_words == 0),
            is_repeat: std::mem::replace(&mut seen.wording, template.wording) == template.wording,
            failure,
            status_changed: status_changed || (broke_series && source == Source::Poll && pace.is_one_by_one()),
            became_not_finite,
        }
    }

    /// Brings the row's frequency up to date with the lines that came after it.
    pub(super) fn recount(&self, row: &mut Row) {
        if let Some(seen) = self.templates.get(&row.template) {
            row.frequency = row.frequency.max(seen.count);
        }
    }

    /// The program has started afresh, so a failure from before is news again.
    pub(super) fn start_afresh(&mut self) {
        self.kinds.start_afresh();
    }

    /// Halves the table at least, so that forgetting costs a constant per line.
    fn forget_rare(&mut self) {
        let mut least = 2u32;
        while self.templates.len() > MAX_TEMPLATES / 2 {
            self.templates.retain(|_, seen| seen.count > least - 1 && least < u32::MAX);
            least = least.saturating_mul(2);
        }
    }
}

impl Series {
    /// Adds a line, and says whether it reads as a change of status. A line in other words does so only if it
    /// `could_be_status`, which rules out one that turns up now and then, as "saved" does among "step" lines.
    fn extend(&mut self, template: &Template, is_failure: bool, could_be_status: bool) -> bool {
        let (new_template, new_wording) = (template.id != self.template, template.wording != self.wording);
        let changed = match new_template {
            true => could_be_status && (self.same_template >= SETTLED || self.interrupted),
            false => new_wording && self.same_wording >= SETTLED,
        };
        let count = |is_new: bool, count: u8| if is_new { 1 } else { count.saturating_add(1) };
        *self = Series {
            template: template.id,
            same_template: count(new_template, self.same_template),
            wording: template.wording,
            same_wording: count(new_wording, self.same_wording),
            interrupted: is_failure && (self.same_wording >= SETTLED || (self.interrupted && !new_template)),
        };
        changed
    }
}
