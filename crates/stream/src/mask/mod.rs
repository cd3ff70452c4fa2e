//! Hides secrets in lines that are on their way to a model.
//!
//! A line is masked whole, before anything cuts, folds or compares it. A secret shows by its shape (`shapes`), by the
//! name before it (`labels`), by the lines before it (`preceding`, `table`, `traced`), or by being the value of a secret
//! variable. No rule goes by randomness alone, so commit hashes and ids stay.

mod fingerprint;
mod labels;
mod names;
mod preceding;
mod shapes;
mod table;
mod traced;
mod values;

pub use fingerprint::Fingerprint;

use preceding::Preceding;
use std::borrow::Cow;
use std::ffi::OsString;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;
use table::Table;
use traced::Traced;

/// What stands in a secret's place.
pub const MASKED: &str = "[masked]";
/// Fewer characters of a secret than this give nothing away.
const SHORTEST_PART: usize = 5;
/// Appended to an unfinished line, so that the start of a secret matches as a whole one would.
const CONTINUATION: &str = "A1B2C3D4E5F6G7H8i9j0K1l2M3n4O5p6Q7r8S9t0";

/// Knows the shapes of tokens and keys, and the values of a command's secret variables.
#[derive(Clone, Default)]
pub struct Masker {
    values: Vec<String>,
    /// Of the values that only another session knows.
    fingerprints: Vec<Fingerprint>,
}

impl Masker {
    /// A masker for commands that run with this environment.
    pub fn new(environment: impl IntoIterator<Item = (OsString, OsString)>) -> Self {
        let mut secrets = Vec::new();
        for (name, value) in environment {
            let Some(value) = value.to_str() else { continue };
            // A driver may print the password of `DATABASE_URL` apart from the rest.
            if value.contains("://") && value.contains('@') {
                let passwords = shapes::find(value).into_iter().map(|range| value[range].to_owned());
                secrets.extend(passwords.filter(|it| values::is_secret_anywhere(names::SecretKind::Password, it)));
            }
            let Some(kind) = name.to_str().and_then(names::kind_of) else { continue };
            let lines = value.lines().map(str::trim);
            secrets.extend(lines.filter(|line| values::is_secret_anywhere(kind, line)).map(str::to_owned));
        }
        Masker { values: secrets, fingerprints: Vec::new() }
    }

    /// One for each secret value that it knows. The `salt` must be random.
    pub fn fingerprints(&self, salt: u64) -> Vec<Fingerprint> {
        self.values.iter().map(|value| Fingerprint::of(value, salt)).collect()
    }

    /// The same masker, which also hides the values that these stand for.
    #[must_use]
    pub fn with_fingerprints(&self, fingerprints: Vec<Fingerprint>) -> Self {
        Masker { values: self.values.clone(), fingerprints }
    }

    /// `text`, which may have several lines, with each secret in it replaced by [`MASKED`].
    pub fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let mut context = Context::default();
        let mut secrets = Vec::new();
        let mut start = 0;
        for (number, line) in (1..).zip(text.split('\n')) {
            let found = self.find(line).into_iter().chain(context.find(number, line));
            secrets.extend(found.map(|secret| start + secret.start..start + secret.end));
            start += line.len() + 1;
        }
        replace(text, secrets)
    }

    /// Masks a piece of a line, given what came `before` it. If the line `is_open`, the start of a secret counts too.
    pub(crate) fn mask_piece<'a>(&self, before: &str, text: &'a str, is_open: bool) -> Cow<'a, str> {
        let line = [before, text].concat();
        let mut secrets = self.find(&line);
        secrets.extend(shapes::full_key_line(&line).or(shapes::last_key_line(&line, false)));
        if is_open {
            secrets.extend(shapes::open_key_line(&line));
            secrets.extend(self.find(&[&line, CONTINUATION].concat()));
            secrets.extend(shapes::open_password(&line));
            secrets.extend(self.values.iter().filter_map(|value| start_of(value, &line)));
        }
        let in_piece = |at: usize| at.clamp(before.len(), line.len()) - before.len();
        replace(text, secrets.into_iter().map(|secret| in_piece(secret.start)..in_piece(secret.end)).collect())
    }

    /// Where the secrets in one line are, in any order.
    fn find(&self, line: &str) -> Vec<Range<usize>> {
        let mut secrets = shapes::find(line);
        secrets.extend(labels::find(line));
        secrets.extend(self.values.iter().flat_map(|value| places_of(value, line)));
        for fingerprint in &self.fingerprints {
            secrets.extend(fingerprint.find(line));
        }
        secrets
    }
}

impl fmt::Debug for Masker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Masker").finish_non_exhaustive()
    }
}

/// Masks the lines of one output in their order, since some secrets show only by the line before them.
#[derive(Clone, Debug, Default)]
pub struct LineMasker {
    masker: Arc<Masker>,
    context: Context,
}

impl LineMasker {
    /// One that has seen no line yet.
    pub fn new(masker: Arc<Masker>) -> Self {
        LineMasker { masker, context: Context::default() }
    }

    /// The line with this number, masked. Lines may be skipped.
    pub fn mask<'a>(&mut self, number: u64, line: &'a str) -> Cow<'a, str> {
        let mut secrets = self.masker.find(line);
        secrets.extend(self.context.find(number, line));
        replace(line, secrets)
    }
}

/// What the lines so far say of the secrets in the next.
#[derive(Clone, Default)]
struct Context {
    preceding: Preceding,
    table: Table,
    traced: Traced,
}

impl Context {
    fn find(&mut self, number: u64, line: &str) -> Vec<Range<usize>> {
        let mut secrets = self.table.find(line);
        secrets.extend(self.preceding.find(number, line));
        secrets.extend(self.traced.find(line));
        secrets
    }
}

impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context").finish_non_exhaustive()
    }
}

fn places_of(value: &str, line: &str) -> Vec<Range<usize>> {
    // `contains` is much the quicker search, and mostly says no.
    if !line.contains(value) {
        return Vec::new();
    }
    line.match_indices(value).map(|(at, _)| at..at + value.len()).collect()
}

fn replace(text: &str, mut secrets: Vec<Range<usize>>) -> Cow<'_, str> {
    secrets.retain(|secret| !secret.is_empty());
    if secrets.is_empty() {
        return text.into();
    }
    secrets.sort_unstable_by_key(|secret| secret.start);
    let mut masked = String::with_capacity(text.len());
    let mut done = 0;
    for secret in secrets {
        // Overlapping finds are one secret.
        if secret.start >= done {
            masked.extend([&text[done..secret.start], MASKED]);
        }
        done = done.max(secret.end);
    }
    (masked + &text[done..]).into()
}

/// The start of `value`, if `line` ends with it.
fn start_of(value: &str, line: &str) -> Option<Range<usize>> {
    let is_there = |length: &usize| value.get(..*length).is_some_and(|start| line.ends_with(start));
    (SHORTEST_PART..value.len()).rev().find(is_there).map(|length| line.len() - length..line.len())
}
