//! The start that a burst's lines share, which a digest says once.

use crate::Row;
use crate::features::{Features, Severity, split_prefix};

/// With fewer lines than this, a note about their prefix saves nothing.
const LEAST_LINES: usize = 4;
/// A shorter shared start is not worth a note, and a longer one is the message itself.
const SHARED_BYTES: std::ops::RangeInclusive<usize> = 4..=100;

/// What is left off the front of each line.
pub(super) struct Prefix {
    drops_times: bool,
    /// What every line starts with, apart from its time: a job, a container or a host.
    shared: String,
}

impl Prefix {
    pub(super) fn of(rows: &[Row]) -> Self {
        let timed = rows.iter().filter(|row| !split_prefix(&row.text).time.is_empty());
        let mut prefix = Prefix { drops_times: timed.take(LEAST_LINES).count() == LEAST_LINES, shared: String::new() };
        if rows.len() >= LEAST_LINES {
            prefix.shared = shared_start(rows.iter().map(|row| prefix.strip(&row.text))).unwrap_or_default();
        }
        prefix
    }

    /// Whether the lines share more than the form of their time.
    pub(super) fn is_shared(&self) -> bool {
        !self.shared.is_empty()
    }

    /// The line as a digest shows it.
    pub(super) fn strip(&self, line: &str) -> String {
        let parts = split_prefix(line);
        let untimed = if self.drops_times { [parts.source, parts.body].concat() } else { line.to_owned() };
        untimed.strip_prefix(&self.shared).map(str::to_owned).unwrap_or(untimed)
    }

    /// What was left off `rows`, for a digest's header.
    pub(super) fn note(&self, rows: &[Row]) -> String {
        let times = rows.iter().map(|row| split_prefix(&row.text).time.trim().trim_matches(['[', ']']));
        let mut times = times.filter(|time| self.drops_times && !time.is_empty());
        let mut note = match (times.next(), times.next_back()) {
            (Some(first), Some(last)) if minute(first) != minute(last) => {
                format!("; {first} to {}", without_date_of(first, last))
            }
            (Some(first), Some(_)) => format!("; at {first}"),
            // The time of a lone line is not worth a note.
            _ => String::new(),
        };
        if self.is_shared() && !rows.is_empty() {
            note += &format!("; each after \"{}\"", self.shared.trim_end());
        }
        note
    }
}

/// A time less its seconds.
fn minute(time: &str) -> &str {
    time.match_indices(':').nth(1).map_or(time, |(at, _)| &time[..at])
}

/// The time `last`, less its date if that is the date of `first` too.
fn without_date_of<'a>(first: &str, last: &'a str) -> &'a str {
    let hour = last.find(':').map_or(0, |colon| last[..colon].trim_end_matches(|c: char| c.is_ascii_digit()).len());
    if first.get(..hour) == last.get(..hour) { &last[hour..] } else { last }
}

/// The longest start of all `lines` that ends as a tag does. A level or a file's name is no mere tag.
fn shared_start(mut lines: impl Iterator<Item = String>) -> Option<String> {
    let mut shared = lines.next()?;
    for line in lines {
        let same = shared.chars().zip(line.chars()).take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum();
        shared.truncate(same);
        if same < *SHARED_BYTES.start() {
            return None;
        }
    }
    shared.truncate(["| ", "] ", ": "].iter().filter_map(|end| Some(shared.rfind(end)? + end.len())).max()?);
    let features = Features::of(&shared);
    let is_tag =
        features.level.is_none() && features.severity == Severity::None && !features.location && !shared.contains('{');
    (is_tag && SHARED_BYTES.contains(&shared.len())).then_some(shared)
}
