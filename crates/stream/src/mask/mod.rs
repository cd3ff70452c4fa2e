//! Hides secrets in text that is on its way to a model.
//!
//! It runs on finished text, so its cost follows what is delivered and not what is printed.
//! A line may have been cut by then, which is why the start of a secret counts at a cut.

mod shapes;
mod variables;

use crate::TRUNCATED;
use std::borrow::Cow;
use std::ffi::OsString;
use std::ops::Range;

/// What stands in a secret's place.
pub const MASKED: &str = "[masked]";
/// Fewer characters of a secret than this give nothing away.
const SHORTEST_PART: usize = 5;

/// Knows the shapes of tokens and keys, and the values of a command's secret variables.
#[derive(Default)]
pub struct Masker {
    values: Vec<String>,
}

impl Masker {
    /// A masker for commands that run with this environment.
    pub fn new(environment: impl IntoIterator<Item = (OsString, OsString)>) -> Self {
        let secret = |(name, value): (OsString, OsString)| {
            variables::is_secret_name(name.to_str()?).then(|| value.into_string().ok())?
        };
        let values: Vec<String> = environment.into_iter().filter_map(secret).collect();
        let lines = values.iter().flat_map(|value| value.lines()).map(str::trim);
        Masker { values: lines.filter(|line| variables::is_secret_value(line)).map(str::to_owned).collect() }
    }

    /// `text` with each secret in it replaced by [`MASKED`].
    pub fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let mut secrets = shapes::find(text);
        for value in &self.values {
            secrets.extend(text.match_indices(value).map(|(at, _)| at..at + value.len()));
            secrets.extend(text.match_indices(TRUNCATED).filter_map(|(cut, _)| start_before(text, cut, value)));
        }
        if secrets.is_empty() {
            return text.into();
        }
        secrets.sort_unstable_by_key(|secret| secret.start);
        let (mut masked, mut done) = (String::with_capacity(text.len()), 0);
        for secret in secrets {
            // Overlapping finds are one secret.
            if secret.start >= done {
                masked.extend([&text[done..secret.start], MASKED]);
            }
            done = done.max(secret.end);
        }
        (masked + &text[done..]).into()
    }
}

/// How many secrets show in `text` by their shape or their label.
pub(crate) fn count_secrets(text: &str) -> usize {
    shapes::find(text).len()
}

/// The start of `value`, if `text` has it just before `cut`.
fn start_before(text: &str, cut: usize, value: &str) -> Option<Range<usize>> {
    let is_there = |length: &usize| value.get(..*length).is_some_and(|start| text[..cut].ends_with(start));
    (SHORTEST_PART..value.len()).rev().find(is_there).map(|length| cut - length..cut)
}
