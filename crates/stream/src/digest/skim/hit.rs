//! What the few bytes around a hit say about it.
//!
//! This runs for every hit of a flood, so it dismisses only what is plainly harmless. A line
//! that passes is judged properly later.

use std::ops::Range;

/// How far the letters around a hit are followed.
const LONGEST_WORD: usize = 24;

/// A search's hit in lower-cased text, widened to the end of its word.
pub(super) struct Hit<'a> {
    before: &'a [u8],
    /// What the search found.
    keyword: &'a [u8],
    /// The rest of the word.
    ending: &'a [u8],
    after: &'a [u8],
}

impl<'a> Hit<'a> {
    pub(super) fn new(lower: &'a [u8], found: Range<usize>) -> Self {
        let (keyword, rest) = (&lower[found.clone()], &lower[found.end..]);
        let is_open = keyword.last().is_some_and(u8::is_ascii_lowercase);
        let (ending, after) = rest.split_at(if is_open { leading(rest, u8::is_ascii_lowercase).len() } else { 0 });
        Hit { before: &lower[..found.start], keyword, ending, after }
    }

    pub(super) fn is_harmless(&self) -> bool {
        let Hit { before, keyword, ending, after } = *self;
        let starts_word = !before.last().is_some_and(u8::is_ascii_alphanumeric);
        match keyword {
            // glog starts a line with a level's letter, the date and the time: `E0102 10:00:01`.
            [b'\n', _, b'0' | b'1'] => !matches!(after, [_, _, b'0'..=b'9', b' ', _, _, b':', ..]),
            [b'l', b'"', ..] => !before.ends_with(b"\"leve") || after.first().is_some_and(u8::is_ascii_digit),
            [b':', b' ', ..] => !before.ends_with(b"\"level\""),
            b"exit" => !starts_word || !gives_failing_status(after),
            b"nan" | b"ftl" | b"crit" | b"emerg" => {
                let ends_word = matches!(ending, b"" | b"ical") && !after.first().is_some_and(u8::is_ascii_digit);
                !(starts_word && ends_word) || self.is_in_name()
            }
            _ if !keyword.last().is_some_and(u8::is_ascii_lowercase) => false,
            _ => {
                // A short keyword inside a word is there by chance, unless it ends a compound such as `TypeError`.
                let is_word = starts_word || keyword.len() > 5 || matches!(keyword, b"error" | b"fail");
                empty_value_length(after).is_some()
                    || !is_word
                    || !self.has_usual_ending()
                    || self.is_in_name()
                    || self.is_denied()
            }
        }
    }

    /// If the word is given an empty value, the length from the hit to the byte that ends that value.
    pub(super) fn empty_field_length(&self) -> Option<usize> {
        let value =
            empty_value_length(self.after).filter(|_| self.keyword.first().is_some_and(u8::is_ascii_lowercase))?;
        Some(self.keyword.len() + self.ending.len() + value)
    }

    /// Equal for hits on the same word between the same punctuation.
    pub(super) fn word_kind(&self) -> u64 {
        let class = |b: Option<&u8>| b.copied().filter(|b| !b.is_ascii_alphanumeric()).unwrap_or(0);
        let sides = [class(self.before.last()), class(self.after.first()), u8::from(self.follows_zero())];
        hash(hash(hash(0, self.keyword), self.ending), &sides)
    }

    /// Equal for hits of one [`Hit::word_kind`] that the same word follows. Numbers and ids count as one word.
    pub(super) fn phrase_kind(&self, word_kind: u64) -> u64 {
        let gap = leading(self.after, |b| b.is_ascii_punctuation() || *b == b' ');
        let next = leading(&self.after[gap.len()..], |b| b.is_ascii_alphanumeric() || !b.is_ascii());
        hash(!word_kind, if next.iter().any(u8::is_ascii_digit) { b"0" } else { next })
    }

    fn has_usual_ending(&self) -> bool {
        let is_usual = matches!(self.ending, b"" | b"s" | b"ed" | b"ing" | b"ure" | b"ures" | b"ked");
        // The other endings finish "segmentation f", "undefined ref" and German words.
        is_usual || matches!(self.ending, b"ault" | b"erence" | b"lagen" | b"n")
    }

    /// Part of a path or an identifier, as against a label or a state such as `BUILD_FAILED`.
    fn is_in_name(&self) -> bool {
        match self.after {
            [b'_' | b'/', ..] | [b':', b':', ..] => true,
            [b':', ..] => false,
            _ => self.ending != b"ed" && matches!(self.before, [.., b'/' | b'_'] | [.., b':', b':']),
        }
    }

    /// "0 errors" and "no errors", but not "worker 0 failed".
    fn is_denied(&self) -> bool {
        self.ending.ends_with(b"s") && (self.follows_zero() || self.before.ends_with(b" no "))
    }

    fn follows_zero(&self) -> bool {
        matches!(self.before, [.., b' ' | b'\n' | b'(', b'0', b' '])
    }
}

/// The length of what follows the word in `"errors":0,` or `error=null `.
fn empty_value_length(after: &[u8]) -> Option<usize> {
    let (value, is_field) = match after {
        [b'"' | b'\'', b':', b' ', value @ ..] | [b'"' | b'\'', b':', value @ ..] | [b'=', value @ ..] => (value, true),
        [b':', b' ', value @ ..] | [b':', value @ ..] => (value, false),
        _ => return None,
    };
    let rest = match value {
        [b'0', rest @ ..] | [b'"', b'"', rest @ ..] | [b'[', b']', rest @ ..] | [b'{', b'}', rest @ ..] => Some(rest),
        _ => ["null", "false", "none", "nil", "<nil>"].iter().find_map(|empty| value.strip_prefix(empty.as_bytes())),
    };
    // After a plain colon, more words make the value a message, as in "Error: null pointer".
    let (end, rest) = rest?.split_first()?;
    (matches!(end, b',' | b'}' | b')' | b';' | b'\n') || (is_field && *end == b' ')).then(|| after.len() - rest.len())
}

/// Whether a number other than zero comes soon after "exit", in the same line.
fn gives_failing_status(after: &[u8]) -> bool {
    let mut near = after.iter().take(32).take_while(|b| **b != b'\n');
    near.find(|b| b.is_ascii_digit()).is_some_and(|digit| *digit != b'0')
}

fn leading(bytes: &[u8], belongs: impl Fn(&u8) -> bool) -> &[u8] {
    &bytes[..bytes.iter().take(LONGEST_WORD).take_while(|b| belongs(b)).count()]
}

fn hash(seed: u64, bytes: &[u8]) -> u64 {
    bytes.iter().fold(seed, |hash, &b| hash.rotate_left(7) ^ u64::from(b)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}
