//! Wildcard patterns, and whether two of them can stand for the same text.
//!
//! A rule has wildcards and so has a command that is not literal, so matching is symmetric.

/// One step of a pattern.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Token {
    Char(char),
    /// The boundary between two words, or between two names in a path.
    Gap,
    /// One character, from these ranges if there are any.
    One(Vec<(char, char)>),
    /// Any text with no gap.
    Star,
    /// Any text.
    Anything,
    /// The next two tokens may be left out.
    Optional,
    /// The next character is not a dot.
    Visible,
}

impl Token {
    fn repeats(&self) -> bool {
        matches!(self, Self::Star | Self::Anything)
    }

    /// Whether one character or gap fits both tokens.
    fn meets(&self, other: &Self, no_dot: bool) -> bool {
        match (self, other) {
            (Self::Optional | Self::Visible, _) | (_, Self::Optional | Self::Visible) => false,
            (Self::Char('.'), _) | (_, Self::Char('.')) if no_dot => false,
            (Self::Gap, token) | (token, Self::Gap) => matches!(token, Self::Gap | Self::Anything),
            (Self::Char(a), Self::Char(b)) => a == b,
            // In some locales a range of letters takes in both cases.
            (Self::Char(c), Self::One(ranges)) | (Self::One(ranges), Self::Char(c)) => {
                let cases = [c.to_ascii_lowercase(), c.to_ascii_uppercase()];
                ranges.is_empty() || ranges.iter().any(|(low, high)| cases.iter().any(|c| (low..=high).contains(&c)))
            }
            _ => true,
        }
    }
}

/// Whether some text matches both patterns.
pub(crate) fn overlap(left: &[Token], right: &[Token]) -> bool {
    // A search over states: a place in each pattern, and whether the next character must not be a dot.
    let mut seen = std::collections::BTreeSet::new();
    let mut open = vec![(0, 0, false)];
    while let Some(state @ (i, j, no_dot)) = open.pop() {
        if !seen.insert(state) {
            continue;
        }
        let (a, b) = (left.get(i), right.get(j));
        // First the moves that take no character, on each side.
        for (token, di, dj) in [(a, 1, 0), (b, 0, 1)] {
            match token {
                Some(Token::Optional) => open.extend([(i + di, j + dj, no_dot), (i + 3 * di, j + 3 * dj, no_dot)]),
                Some(Token::Visible) => open.push((i + di, j + dj, true)),
                Some(token) if token.repeats() => open.push((i + di, j + dj, no_dot)),
                _ => {}
            }
        }
        match (a, b) {
            (None, None) => return true,
            (Some(a), Some(b)) if a.meets(b, no_dot) => {
                open.push((i + usize::from(!a.repeats()), j + usize::from(!b.repeats()), false));
            }
            _ => {}
        }
    }
    false
}

/// Exactly `text`.
pub(crate) fn exact(text: &str) -> impl Iterator<Item = Token> {
    text.chars().map(Token::Char)
}

/// `text`, with each `*` standing for any text.
pub(crate) fn starred(text: &str) -> impl Iterator<Item = Token> {
    text.chars().map(|c| if c == '*' { Token::Anything } else { Token::Char(c) })
}

/// A pattern for the text of a command. Each `*` is any text, and a final ` *` may also be none.
pub(crate) fn wildcard(text: &str) -> Vec<Token> {
    match text.strip_suffix(" *") {
        Some(stem) => starred(stem).chain([Token::Optional, Token::Char(' '), Token::Anything]).collect(),
        None => starred(text).collect(),
    }
}

/// Whether `text` matches `pattern`.
pub(crate) fn matches(pattern: &[Token], text: &str) -> bool {
    // Most texts fail on the ending, which is far cheaper to compare.
    let ending = pattern.iter().rev().map_while(|token| if let Token::Char(c) = token { Some(*c) } else { None });
    ending.zip(text.chars().rev()).all(|(a, b)| a == b) && overlap(pattern, &exact(text).collect::<Vec<_>>())
}

/// The glob for one file name. It may match more than the glob does, never less.
pub(crate) fn name_glob(glob: &str) -> Vec<Token> {
    let mut tokens = Vec::new();
    let mut chars = glob.chars();
    while let Some(c) = chars.next() {
        tokens.push(match c {
            '\\' => Token::Char(chars.next().unwrap_or('\\')),
            '*' => Token::Star,
            '?' => Token::One(Vec::new()),
            '[' => match chars.as_str().split_once(']').and_then(|(set, rest)| Some((ranges(set)?, rest))) {
                Some((ranges, rest)) => {
                    chars = rest.chars();
                    Token::One(ranges)
                }
                None => {
                    chars = chars.as_str().rsplit_once(']').map_or("", |(_, rest)| rest).chars();
                    Token::Star
                }
            },
            c => Token::Char(c),
        });
    }
    tokens
}

/// The ranges of a bracket expression that every shell reads alike.
fn ranges(set: &str) -> Option<Vec<(char, char)>> {
    if set.is_empty() || !set.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c)) {
        return None;
    }
    let (mut ranges, mut rest) = (Vec::new(), set.as_bytes());
    loop {
        let (low, high, more) = match rest {
            [low, b'-', high, more @ ..] => (low, high, more),
            [one, more @ ..] => (one, one, more),
            [] => return Some(ranges),
        };
        ranges.push((char::from(*low), char::from(*high)));
        rest = more;
    }
}

/// The text of a pattern that has no wildcard.
pub(crate) fn literal(tokens: &[Token]) -> Option<String> {
    tokens.iter().map(|token| if let Token::Char(c) = token { Some(*c) } else { None }).collect()
}

/// The folder that a glob starts with, in which all of its paths lie. For a plain path, the path itself.
pub(crate) fn fixed_folder(tokens: &[Token]) -> &[Token] {
    let fixed = tokens.iter().take_while(|token| matches!(token, Token::Char(_) | Token::Gap)).count();
    let end = tokens[..fixed].iter().rposition(|token| *token == Token::Gap).map_or(0, |at| at + 1);
    &tokens[..end]
}
