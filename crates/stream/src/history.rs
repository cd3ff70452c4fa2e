//! What a monitor has printed before, and therefore whether a line is news.

use crate::template::{FIELDS, Template};
use crate::{Row, Urgency};
use std::collections::HashMap;
use std::time::{Duration, Instant};

/// Fills a table of 4096 slots without growing it.
const MAX_TEMPLATES: usize = 3500;
/// A failure or a match that has been absent this long is news again.
const FORGOTTEN_AFTER: Duration = Duration::from_secs(30);
/// An unseen kind of line is news when none has come for this long.
const CALM: Duration = Duration::from_secs(2);
/// In a busy stream a calm must also span this many lines.
const BUSY_CALM_LINES: u64 = 400;
/// This many equal readings in a row make a state.
const SETTLED: u8 = 3;

/// How a line arrived.
#[derive(Clone, Copy)]
pub(crate) struct Arrival {
    pub(crate) now: Instant,
    /// The output has been over the rate for a while.
    pub(crate) busy: bool,
    /// The user's `match` pattern asked for it.
    pub(crate) wanted: bool,
}

#[derive(Default)]
pub(crate) struct History {
    templates: HashMap<u64, Seen>,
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
    wording: u64,
    shown_in_burst: Option<u64>,
    /// It has made up a settled run, as a state does.
    was_state: bool,
    fields: [Field; FIELDS],
}

/// One number in a template.
#[derive(Clone, Copy, Default)]
struct Field {
    value: Option<u16>,
    run: u8,
    /// How often it has changed in ways that a state would not.
    restlessness: u8,
}

impl History {
    /// Fills in what history knows about `row`, and says how urgent that makes it.
    pub(crate) fn observe(&mut self, row: &mut Row, arrival: Arrival) -> Urgency {
        let Arrival { now, busy, wanted } = arrival;
        let template = Template::of(&row.text);
        let (last_id, run) = self.run;
        let switched = last_id != template.id;
        self.run = (template.id, if switched { 1 } else { run.saturating_add(1) });
        if self.templates.len() >= MAX_TEMPLATES {
            self.forget_rare();
        }
        let seen = self.templates.entry(template.id).or_insert_with(|| Seen {
            count: 0,
            last: now,
            wording: template.wording,
            shown_in_burst: None,
            was_state: false,
            fields: Default::default(),
        });

        let top = if busy { Urgency::Alarming } else { Urgency::Immediate };
        let sought = wanted || row.signs.is_failure();
        let mut change = Urgency::Routine;
        for (field, value) in seen.fields.iter_mut().zip(template.fields) {
            change = change.max(field.read(value, busy).min(top));
        }
        let left_a_state = !busy && switched && run >= SETTLED;
        let mut urgency = Urgency::Routine;
        if seen.count == 0 {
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
        } else if sought && now - seen.last >= FORGOTTEN_AFTER {
            urgency = if busy { Urgency::Notable } else { top };
        } else if sought && !busy && (seen.wording != template.wording || (switched && now - seen.last >= CALM)) {
            urgency = Urgency::Notable;
        }

        seen.count = seen.count.saturating_add(1);
        seen.last = now;
        seen.wording = template.wording;
        seen.was_state |= self.run.1 >= SETTLED;
        row.template = template.id;
        row.frequency = seen.count;
        row.news = change > Urgency::Routine;
        urgency = urgency.max(change);
        // A template too common to have been picked for a digest is still more of the same.
        let known = seen.shown_in_burst.is_some_and(|burst| burst < self.burst) || (busy && seen.count > 2);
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

impl Field {
    /// Takes a new reading, and says how much a change in it matters.
    fn read(&mut self, value: Option<u16>, busy: bool) -> Urgency {
        let (old, run) = (std::mem::replace(&mut self.value, value), self.run);
        if old == value {
            self.run = run.saturating_add(1);
            return Urgency::Routine;
        }
        self.run = 1;
        let (Some(old), Some(new)) = (old, value) else { return Urgency::Routine };
        let statuses = is_status(old) && is_status(new) && old / 100 != new / 100;
        let trusted = self.restlessness < 2;
        if !statuses || run < SETTLED {
            self.restlessness = self.restlessness.saturating_add(1);
        } else if run == u8::MAX {
            self.restlessness = 0;
        }
        match (statuses, busy) {
            (true, false) if trusted || run >= SETTLED => Urgency::Immediate,
            (true, true) if run >= 100 || (trusted && run >= SETTLED && new / 100 == 5) => Urgency::Alarming,
            (false, false) if trusted && run >= SETTLED => Urgency::Notable,
            _ => Urgency::Routine,
        }
    }
}

/// An HTTP status in common use, or the 000 that curl prints for no answer.
fn is_status(number: u16) -> bool {
    matches!(number, 0 | 200..=206 | 301..=308 | 400..=429 | 500..=504 | 520..=530)
}
