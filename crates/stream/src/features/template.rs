//! What a line has in common with others of its kind, in any language: its words, less times, ids and durations.

use regex_automata::meta::Regex;
use std::borrow::Cow;
use std::sync::LazyLock;

/// A line's kind shows in its start; the limit keeps long lines cheap.
const READ_BYTES: usize = 400;
/// A number with more digits than this is taken for an id, a seed or a time.
const LONGEST_COUNT: usize = 4;
/// A number before one of these is a duration or a size.
const UNITS: &[&str] = &["ms", "s", "sec", "secs", "seconds", "B", "bytes", "kB", "KB", "KiB", "MB", "MiB"];

/// Three hashes of a line, each of which tells more lines apart than the one before.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Template {
    /// Its words alone.
    pub(crate) id: u64,
    /// Also which of its counts are zero, since "0 errors" is not "2 errors" in any language.
    pub(crate) key: u64,
    /// Also its counts and codes, but not the places in a file that an edit moves.
    pub(crate) exact: u64,
    /// The first number in it that could be an HTTP status.
    pub(crate) status: Option<u16>,
    /// How many of its numbers are NaN or infinity.
    pub(crate) not_finite: u8,
}

impl Template {
    pub(crate) fn of(gist: &str) -> Self {
        let line = gist.as_bytes();
        let mut template = Template::default();
        let mut tokens = tokens(line).peekable();
        while let Some(token) = tokens.next() {
            if !token.is_variable() {
                template.id = mix(template.id, token.hash());
                continue;
            }
            template.not_finite = template.not_finite.saturating_add(is_not_finite(token.text).into());
            let has_unit = tokens.peek().is_some_and(|next| UNITS.iter().any(|unit| unit.as_bytes() == next.text));
            if has_unit || is_incidental(token.text) {
                continue;
            }
            template.status = template.status.or(status(token.text));
            if !is_place(&line[..token.start], &line[token.start + token.text.len()..]) {
                if token.text == b"0" {
                    template.key = mix(template.key, !template.id);
                }
                template.exact = mix(template.exact, token.hash());
            }
        }
        if template.id == 0 {
            // No words: tell rules, carets and brackets apart from each other and from numbers.
            template.id = line.first().filter(|b| !b.is_ascii_alphanumeric()).map_or(0, |&b| mix(1, b.into()));
        }
        Template { key: mix(template.key, template.id), exact: mix(template.exact, template.id), ..template }
    }
}

/// The whole numbers in a line that count something, as against a duration or a size.
pub(crate) fn counts(line: &str) -> Vec<u32> {
    let mut counts = Vec::new();
    let mut words = line.split([' ', ',', '(', ')', '=']).filter(|word| !word.is_empty()).peekable();
    while let Some(word) = words.next() {
        if !words.peek().is_some_and(|next| UNITS.contains(next)) {
            counts.extend(word.parse::<u32>());
        }
    }
    counts
}

static MESSAGE_FIELDS: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r#"(?-u:"(?:msg|message|event|error|err|type)": ?")(?:[^"\\]|\\.)*"#).ok());

/// The part of a line, less its time, that tells it from others. In JSON the message of a failure or of a long line
/// would be lost among the fields that every line has.
pub(crate) fn gist(line: &str, is_failure: bool) -> Cow<'_, str> {
    let text = line.trim_start();
    if !text.starts_with('{') || !(is_failure || text.len() > READ_BYTES) {
        return text.into();
    }
    let fields = MESSAGE_FIELDS.iter().flat_map(|regex| regex.find_iter(text));
    let messages: Vec<&str> = fields.map(|field| &text[field.range()]).collect();
    if messages.is_empty() { text.into() } else { messages.join(" ").into() }
}

/// A word or a number, and where in its line it starts.
pub(crate) struct Token<'a> {
    pub(crate) start: usize,
    pub(crate) text: &'a [u8],
}

impl Token<'_> {
    pub(crate) fn hash(&self) -> u64 {
        hash_text(self.text)
    }

    /// Whether it is a number or an id. A hex id can happen to hold no digit.
    pub(crate) fn is_variable(&self) -> bool {
        let text = self.text;
        text.iter().any(u8::is_ascii_digit)
            || (text.len() >= 4 && text.iter().all(u8::is_ascii_hexdigit))
            || is_not_finite(text)
    }
}

/// A quick hash, for short text.
pub(crate) fn hash_text(text: impl AsRef<[u8]>) -> u64 {
    mix(0, text.as_ref().iter().fold(0u64, |hash, &b| hash.wrapping_mul(131).wrapping_add(b.into())))
}

fn mix(hash: u64, value: u64) -> u64 {
    (hash.rotate_left(23) ^ value).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// Runs of ASCII letters and digits, or of other scripts. Punctuation next to a digit joins,
/// so that a timestamp, a version or a UUID is one token.
pub(crate) fn tokens(line: &[u8]) -> impl Iterator<Item = Token<'_>> {
    let line = &line[..line.len().min(READ_BYTES)];
    let is_word = |b: u8| b.is_ascii_alphanumeric() || b == b'_';
    let mut at = 0;
    std::iter::from_fn(move || {
        let start = at + line[at..].iter().position(|&b| is_word(b) || !b.is_ascii())?;
        at = start + 1;
        while let Some(&b) = line.get(at) {
            let joins = || {
                let (before, after) = (line[at - 1], line.get(at + 1).copied().unwrap_or(b' '));
                let digits = u8::from(before.is_ascii_digit()) + u8::from(after.is_ascii_digit());
                is_word(after) && (b == b'-' && digits > 0 || matches!(b, b'.' | b':') && digits == 2)
            };
            let continues = if line[start].is_ascii() { is_word(b) || joins() } else { !b.is_ascii() };
            if !continues {
                break;
            }
            at += 1;
        }
        Some(Token { start, text: &line[start..at] })
    })
}

/// `INF` is left out, since loggers write it for the info level.
fn is_not_finite(token: &[u8]) -> bool {
    matches!(token, b"nan" | b"NaN" | b"NAN" | b"inf" | b"Inf" | b"Infinity" | b"infinity")
}

/// Whether a variable token differs from run to run by itself: a time, a duration such as `12ms`, or an id.
/// Counts, decimals and short codes such as `TS2322` do not.
fn is_incidental(token: &[u8]) -> bool {
    match token {
        [b'0'..=b'9', ..] => {
            let whole_digits = token.iter().take_while(|b| b.is_ascii_digit()).count();
            whole_digits > LONGEST_COUNT || !token.iter().all(|&b| b.is_ascii_digit() || b == b'.')
        }
        // A run's number, as in `x2`, is no code.
        [b'x', ..] => true,
        _ => !is_not_finite(token) && (token.len() > 6 || token.iter().all(u8::is_ascii_hexdigit)),
    }
}

/// Whether the number between these two is a line or a column: `a.c:3:1`, `a.ts(3,1)`, `line 3` or `3 | code`.
fn is_place(before: &[u8], after: &[u8]) -> bool {
    matches!(before, [.., b'a'..=b'z', b':'] | [.., b'(' | b'[' | b'#'] | [.., b'0'..=b'9', b','])
        || before.ends_with(b"line ")
        || after.starts_with(b" |")
        || after.starts_with(" │".as_bytes())
}

/// An HTTP status in common use, or the 000 that curl prints for no answer.
fn status(token: &[u8]) -> Option<u16> {
    let number = str::from_utf8(token).ok().filter(|token| token.len() == 3)?.parse().ok()?;
    matches!(number, 0 | 200..=206 | 301..=308 | 400..=429 | 500..=504 | 520..=530).then_some(number)
}

#[cfg(test)]
mod tests {
    use super::{Template, gist};

    fn template(line: &str) -> Template {
        Template::of(&gist(crate::features::untimed(line), false))
    }

    #[test]
    fn times_ids_durations_and_places_make_no_difference() {
        for (one, other) in [
            ("[10:00:01] retry 3", "[10:00:02] retry 3"),
            ("req=9f3a-abcd-77 took 12ms, 3 kB", "req=beef-01ab-c3 took 1.5s, 0 kB"),
            ("a.ts(2,7): error TS2322", "a.ts(14,1): error TS2322"),
            ("a.c:3:1: x, seed 48213", "a.c:9:12: x, seed 90211"),
        ] {
            assert_eq!(template(one).exact, template(other).exact, "{one}");
        }
    }

    #[test]
    fn a_count_differs_exactly_and_a_zero_always() {
        let [none, two, three] = ["0 件のエラー", "2 件のエラー", "3 件のエラー"].map(template);
        assert!(none.id == two.id && none.key != two.key);
        assert!(two.key == three.key && two.exact != three.exact);
    }
}
