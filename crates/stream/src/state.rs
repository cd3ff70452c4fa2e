//! Tells a number that is a state, such as an HTTP status, from one that is a measurement.

use crate::Urgency;

/// This many equal readings in a row make a state.
pub(crate) const SETTLED: u8 = 3;

/// One number in a template.
#[derive(Clone, Copy, Default)]
pub(crate) struct Field {
    value: Option<u16>,
    run: u8,
    /// How often it has changed in ways that a state would not.
    restlessness: u8,
}

impl Field {
    /// Takes a new reading, and says how much a change in it matters.
    pub(crate) fn read(&mut self, value: Option<u16>, steady: bool) -> Urgency {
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
        match (statuses, steady) {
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
