//! What a line has in common with others of its kind: its words, less numbers, times and ids.

use crate::features::after_timestamp;

/// How many of a line's numbers are watched for a change of state.
pub(super) const FIELDS: usize = 8;
/// A line's kind shows in its start; the limit keeps long lines cheap.
const READ_BYTES: usize = 400;

/// The fixed and the variable parts of a line.
pub(super) struct Template {
    /// Equal for lines that differ only in tokens that hold a digit.
    pub(super) id: u64,
    /// Equal for lines that differ only in clock times.
    pub(super) wording: u64,
    /// Equal for lines with words and variable tokens in the same places, whatever the words are.
    pub(super) shape: u64,
    /// The first variable tokens, where they are small whole numbers such as a status.
    pub(super) fields: [Option<u16>; FIELDS],
    /// How many of its numbers are NaN or infinity.
    pub(super) not_finite: u8,
}

impl Template {
    /// `on_word` gets a hash of each word.
    pub(super) fn of(line: &str, mut on_word: impl FnMut(u64)) -> Self {
        let line = after_timestamp(line).trim_start().as_bytes();
        let mut template = Template { id: 0, wording: 0, shape: 0, fields: [None; FIELDS], not_finite: 0 };
        let mut fields = template.fields.iter_mut();
        for token in tokens(line) {
            let (hash, variable) = (token.hash(), token.is_variable());
            template.shape = mix(template.shape, 1 + u64::from(variable));
            if !variable {
                on_word(hash);
                template.id = mix(template.id, hash);
            } else if is_time(token.text) {
                continue;
            } else if let Some(field) = fields.next() {
                *field = small_number(token.text);
            }
            template.not_finite = template.not_finite.saturating_add(is_not_finite(token.text).into());
            template.wording = mix(template.wording, hash);
        }
        if template.id == 0 {
            // No words: tell rules, carets and brackets apart from each other and from numbers.
            template.id = line.first().filter(|b| !b.is_ascii_alphanumeric()).map_or(0, |&b| mix(1, b.into()));
        }
        template
    }
}

/// A word or a number, and where in its line it starts.
pub(super) struct Token<'a> {
    pub(super) start: usize,
    pub(super) text: &'a [u8],
}

impl Token<'_> {
    pub(super) fn hash(&self) -> u64 {
        mix(0, self.text.iter().fold(0u64, |hash, &b| hash.wrapping_mul(131).wrapping_add(b.into())))
    }

    /// Whether it is a number or an id. A hex id can happen to hold no digit.
    pub(super) fn is_variable(&self) -> bool {
        let text = self.text;
        text.iter().any(u8::is_ascii_digit)
            || (text.len() >= 4 && text.iter().all(u8::is_ascii_hexdigit))
            || is_not_finite(text)
    }
}

fn mix(hash: u64, value: u64) -> u64 {
    (hash.rotate_left(23) ^ value).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// Runs of ASCII letters and digits, or of other scripts. Punctuation next to a digit joins,
/// so that a timestamp, a version or a UUID is one token.
pub(super) fn tokens(line: &[u8]) -> impl Iterator<Item = Token<'_>> {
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

/// `12:30:05` anywhere in the token, or seconds since the epoch.
fn is_time(token: &[u8]) -> bool {
    token.windows(4).any(|w| w[0] == b':' && w[3] == b':')
        || (token.len() >= 10 && token[..10].iter().all(u8::is_ascii_digit))
}

fn small_number(token: &[u8]) -> Option<u16> {
    (token.len() <= 4 && token.iter().all(u8::is_ascii_digit))
        .then(|| token.iter().fold(0, |number, digit| number * 10 + u16::from(digit - b'0')))
}

#[cfg(test)]
mod tests {
    use super::Template;

    fn template(line: &str) -> Template {
        Template::of(line, drop)
    }

    #[test]
    fn times_and_ids_do_not_change_the_kind() {
        let a = template("2026-03-01T10:00:01.5Z req=9f3a-abcd-77 GET /users/17 200 已处理12个");
        let b = template("2026-03-02T11:10:09.25Z req=beef-01ab-c3 GET /users/4 503 已处理7个");
        assert_eq!(a.id, b.id);
        assert_ne!(a.wording, b.wording);
        assert!(a.fields.contains(&Some(200)) && b.fields.contains(&Some(503)));
        assert_ne!(a.id, template("2026-03-01T10:00:01.5Z req=9f3a PUT /users/17 200 已处理12个").id);
    }

    #[test]
    fn a_later_time_is_the_same_wording() {
        assert_eq!(template("[10:00:01] retry 3").wording, template("[10:00:02] retry 3").wording);
    }
}
