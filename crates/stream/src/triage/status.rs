//! Tells a number that is a status, as in `200` or `503`, from one that is a measurement.

/// This many equal readings in a row show that a value is a status and not a passing one.
pub(super) const SETTLED: u8 = 3;
/// In a busy stream it takes this many, since some number always repeats by chance.
const SETTLED_WHEN_BUSY: u8 = 100;

/// One number in a template.
#[derive(Clone, Copy, Default)]
pub(super) struct Field {
    value: Option<u16>,
    run: u8,
    /// How often it has changed in ways that a status would not.
    stray_changes: u8,
    /// A server error has lasted here before, so the next one is likely another outage.
    had_outage: bool,
}

/// What kind of line a number is read from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Source {
    /// The result of a poll, or any other line in a calm stream.
    Poll,
    /// A line in a busy stream.
    Busy,
    /// A line of an access log, where statuses differ from one request to the next.
    Request,
}

impl Field {
    /// Takes a new reading, and says whether a status has changed its class.
    pub(super) fn read(&mut self, value: Option<u16>, source: Source) -> bool {
        let (old, run) = (std::mem::replace(&mut self.value, value), self.run);
        if old == value {
            self.run = run.saturating_add(1);
            return false;
        }
        self.run = 1;
        let (Some(old), Some(new)) = (old, value) else { return false };
        let changed_class = is_status(old) && is_status(new) && old / 100 != new / 100;
        let (trusted, settled) = (self.stray_changes < 2, run >= SETTLED);
        if !changed_class || !settled {
            self.stray_changes = self.stray_changes.saturating_add(1);
        } else if run == u8::MAX {
            self.stray_changes = 0;
        }
        let outage_ended = changed_class && settled && old / 100 == 5;
        self.had_outage |= outage_ended;
        changed_class
            && match source {
                Source::Poll => settled || trusted,
                Source::Busy => run >= SETTLED_WHEN_BUSY || (trusted && settled && new / 100 == 5),
                Source::Request => outage_ended || (self.had_outage && settled && new / 100 == 5),
            }
    }
}

/// An HTTP status in common use, or the 000 that curl prints for no answer.
fn is_status(number: u16) -> bool {
    matches!(number, 0 | 200..=206 | 301..=308 | 400..=429 | 500..=504 | 520..=530)
}
