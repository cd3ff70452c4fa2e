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

    /// The line that tells what was left off `rows`.
    pub(super) fn note(&self, rows: &[Row]) -> Option<String> {
        let times = rows.iter().map(|row| split_prefix(&row.text).time.trim().trim_matches(['[', ']']));
        let mut times = times.filter(|time| self.drops_times && !time.is_empty());
        let times = times.next().map(|first| match times.next_back() {
            Some(last) if last != first => format!("times {first} to {last}"),
            _ => format!("time {first}"),
        });
        let shared = (!self.shared.is_empty()).then(|| format!("\"{}\"", self.shared.trim_end()));
        let parts: Vec<String> = times.into_iter().chain(shared).collect();
        // The time of a lone line is not worth a note.
        (!parts.is_empty() && rows.len() > usize::from(!self.is_shared()))
            .then(|| format!("[left off each line: {}]", parts.join(" and ")))
    }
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
