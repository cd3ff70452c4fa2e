//! What a monitor has printed before, and therefore whether a line is news.

use crate::state::{Field, SETTLED};
use crate::template::{FIELDS, Template};
use crate::vocabulary::Vocabulary;
use crate::{Row, Urgency};
use std::collections::HashMap;
use std::time::{Duration, Instant};

/// Fills a table of 4096 slots without growing it.
const MAX_TEMPLATES: usize = 3500;
/// A failure or a match that has been absent this long is news again.
const FORGOTTEN_AFTER: Duration = Duration::from_secs(30);
/// So is one that a whole burst has gone without, after this long: the build broke again.
const RELAPSE_AFTER: Duration = Duration::from_secs(5);
/// An unseen kind of line is news when none has come for this long.
const CALM: Duration = Duration::from_secs(2);
/// In a busy stream a calm must also span this many lines.
const BUSY_CALM_LINES: u64 = 400;

/// How a line arrived.
#[derive(Clone, Copy)]
pub(crate) struct Arrival {
    pub(crate) now: Instant,
    /// The output has been over the rate for longer than a burst takes.
    pub(crate) steady: bool,
    /// It has been so for seconds.
    pub(crate) busy: bool,
    /// The user's `match` pattern asked for it.
    pub(crate) wanted: bool,
}

#[derive(Default)]
pub(crate) struct History {
    templates: HashMap<u64, Seen>,
    vocabulary: Vocabulary,
    /// When, and at which index, a template was last new.
    last_novelty: Option<(Instant, u64)>,
    /// The latest template, and how many lines in a row have had it.
    run: (u64, u8),
    /// Advances between bursts. Lines shown in an earlier one are familiar.
    burst: u64,
}

struct Seen {
    count: u32,
    last: Instant,
    last_burst: u64,
    wording: u64,
    shown_in_burst: Option<u64>,
    /// It has made up a settled run, as a state does.
    was_state: bool,
    fields: [Field; FIELDS],
}

impl History {
    /// Fills in what history knows about `row`, and says how urgent that makes it.
    pub(crate) fn observe(&mut self, row: &mut Row, arrival: Arrival) -> Urgency {
        let Arrival { now, steady, busy, wanted } = arrival;
        let mut new_words = 0;
        let template = Template::of(&row.text, |word| new_words += u32::from(self.vocabulary.learn(word)));
        let usual = self.vocabulary.is_usual(template.shape, new_words, self.burst);
        let alike = (usual || (steady && self.burst > 0 && new_words == 0)) && !row.signs.is_failure();
        let (last_id, run) = self.run;
        let switched = last_id != template.id;
        self.run = (template.id, if switched { 1 } else { run.saturating_add(1) });
        if self.templates.len() >= MAX_TEMPLATES {
            self.forget_rare();
        }
        let seen = self.templates.entry(template.id).or_insert_with(|| Seen {
            count: 0,
            last: now,
            last_burst: self.burst,
            wording: template.wording,
            shown_in_burst: None,
            was_state: false,
            fields: Default::default(),
        });

        let top = if busy { Urgency::Alarming } else { Urgency::Immediate };
        let sought = wanted || row.signs.is_failure();
        let mut change = Urgency::Routine;
        for (field, value) in seen.fields.iter_mut().zip(template.fields) {
            change = change.max(field.read(value, steady).min(top));
        }
        let left_a_state = !steady && switched && run >= SETTLED;
        let mut urgency = Urgency::Routine;
        let absence = now - seen.last;
        if seen.count == 0 && alike && !left_a_state {
            urgency = if wanted && !busy { Urgency::Notable } else { Urgency::Routine };
        } else if seen.count == 0 {
            let calm = self
                .last_novelty
                .replace((now, row.index))
                .is_none_or(|(at, index)| now - at >= CALM && (!busy || row.index - index >= BUSY_CALM_LINES));
            if calm {
                change = if left_a_state { top } else { Urgency::Notable };
            }
            if sought {
                urgency = top;
            }
        } else if left_a_state && seen.was_state {
            change = change.max(Urgency::Notable);
        } else if sought
            && (absence >= FORGOTTEN_AFTER || (!busy && absence >= RELAPSE_AFTER && self.burst > seen.last_burst + 1))
        {
            urgency = if busy { Urgency::Notable } else { top };
        } else if sought && !busy && (seen.wording != template.wording || (switched && absence >= CALM)) {
            urgency = Urgency::Notable;
        }

        seen.count = seen.count.saturating_add(1);
        (seen.last, seen.last_burst) = (now, self.burst);
        seen.wording = template.wording;
        seen.was_state |= self.run.1 >= SETTLED;
        row.template = template.id;
        row.frequency = seen.count;
        row.news = change > Urgency::Routine;
        urgency = urgency.max(change);
        // A template too common to have been picked for a digest is still more of the same.
        let known = alike || seen.shown_in_burst.is_some_and(|burst| burst < self.burst) || (busy && seen.count > 2);
        row.familiar = known && urgency == Urgency::Routine;
        urgency
    }

    /// Brings the row's frequency up to date with the lines that came after it.
    pub(crate) fn recount(&self, row: &mut Row) {
        if let Some(seen) = self.templates.get(&row.template) {
            row.frequency = row.frequency.max(seen.count);
        }
    }

    pub(crate) fn mark_shown(&mut self, row: &Row) {
        if let Some(seen) = self.templates.get_mut(&row.template) {
            seen.shown_in_burst.get_or_insert(self.burst);
        }
    }

    pub(crate) fn end_burst(&mut self) {
        self.burst += 1;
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
