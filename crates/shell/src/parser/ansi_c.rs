//! `$'…'` strings.

use super::expansions::Quoting;
use super::{Parser, Result};
use crate::{ErrorKind, Part, Word};
use std::iter::Peekable;
use std::str::Chars;

impl Parser<'_> {
    pub(super) fn ansi_c_quoted(&mut self, word: &mut Word, quoting: Quoting) -> Result<()> {
        let start = self.position;
        self.eat_bash_only("$'");
        let mut raw = String::new();
        loop {
            match self.bump().ok_or_else(|| self.unclosed("`$'`", start))? {
                '\'' => break,
                '\\' => raw.extend(['\\'].into_iter().chain(self.bump())),
                c => raw.push(c),
            }
        }
        let text = decode(&raw);
        // Here bash decodes the string and then expands the result, or in a heredoc expands it as written.
        // An empty string would join the syntax on its two sides.
        let special = |text: &String| text.is_empty() || text.contains(['$', '`', '\\', '"', '\'', '}', '(', '<', '>']);
        if (quoting.expands_single_quotes || self.in_quoted_operand) && text.as_ref().is_none_or(special) {
            return Err(
                self.error(ErrorKind::Unsupported("a `$'…'` with shell syntax inside a quoted `${…}` or arithmetic"))
            );
        }
        word.push(text.map_or(Part::Bytes, Part::Quoted));
        Ok(())
    }
}

/// The string's value, unless it is not text or depends on the locale or version of bash.
fn decode(raw: &str) -> Option<String> {
    let mut bytes = Vec::new();
    let mut chars = raw.chars().peekable();
    while let Some(c) = chars.next() {
        if c != '\\' {
            bytes.extend(c.encode_utf8(&mut [0; 4]).bytes());
        } else if chars.peek().is_some_and(|next| "abeEfnrtv\\'\"?01234567xuUc".contains(*next)) {
            bytes.push(escape(&mut chars).filter(|byte| *byte != 0)?);
        } else {
            bytes.push(b'\\');
        }
    }
    String::from_utf8(bytes).ok()
}

fn escape(chars: &mut Peekable<Chars<'_>>) -> Option<u8> {
    if chars.peek()?.is_digit(8) {
        return number(chars, 8, 3);
    }
    match chars.next()? {
        'a' => Some(7),
        'b' => Some(8),
        'e' | 'E' => Some(27),
        'f' => Some(12),
        'n' => Some(b'\n'),
        'r' => Some(b'\r'),
        't' => Some(b'\t'),
        'v' => Some(11),
        'x' => number(chars, 16, 2),
        'u' | 'U' | 'c' => None,
        c => u8::try_from(c).ok(),
    }
}

fn number(chars: &mut Peekable<Chars<'_>>, radix: u32, most: usize) -> Option<u8> {
    let digits: String = std::iter::from_fn(|| chars.next_if(|c| c.is_digit(radix))).take(most).collect();
    u8::from_str_radix(&digits, radix).ok()
}
