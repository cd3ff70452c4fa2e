//! Parses the part of sed's language that only edits the stream.

use super::super::reason::{Check, Reason};
use super::regex;

pub(super) fn check(script: &str) -> Check {
    let mut rest = script;
    loop {
        rest = rest.trim_start_matches([' ', '\t', '\n', ';']);
        if rest.is_empty() {
            return Ok(());
        }
        rest = command(rest).ok_or_else(|| {
            let excerpt: String = rest.chars().take_while(|&c| c != '\n').take(30).collect();
            Reason::Other(format!("has a script that may do more than print, at `{excerpt}`"))
        })?;
    }
}

fn skip_blanks(text: &str) -> &str {
    text.trim_start_matches([' ', '\t'])
}

fn skip_digits(text: &str) -> &str {
    text.trim_start_matches(|c: char| c.is_ascii_digit())
}

/// Each parser returns the text after what it parsed.
fn command(text: &str) -> Option<&str> {
    let mut rest = skip_blanks(address(text)?);
    if let Some(second) = rest.strip_prefix(',') {
        rest = address(skip_blanks(second))?;
    }
    let mut chars = rest.trim_start_matches([' ', '\t', '!']).chars();
    let (name, rest) = (chars.next()?, chars.as_str());
    let rest = skip_blanks(match name {
        '{' => return Some(rest),
        '}' | '=' | 'd' | 'D' | 'F' | 'g' | 'G' | 'h' | 'H' | 'n' | 'N' | 'p' | 'P' | 'x' | 'z' => rest,
        'l' | 'q' | 'Q' => skip_digits(skip_blanks(rest)),
        // To BSD's sed the rest of the line is the label, so it runs no more than GNU's does.
        ':' | 'b' | 't' | 'T' => skip_blanks(rest).trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_'),
        's' => two_parts(rest)?.trim_start_matches(|c: char| c.is_ascii_digit() || "gpiImM".contains(c)),
        'y' => two_parts(rest)?,
        _ => return None,
    });
    (rest.is_empty() || rest.starts_with([';', '\n', '}'])).then_some(rest)
}

fn address(text: &str) -> Option<&str> {
    match text.strip_prefix('/') {
        Some(pattern) => Some(regex::skip(pattern, '/')?.trim_start_matches(['I', 'M'])),
        None => Some(text.trim_start_matches(|c: char| c.is_ascii_digit() || "$~+".contains(c))),
    }
}

/// `/pattern/replacement/`, with any ordinary delimiter.
fn two_parts(text: &str) -> Option<&str> {
    let mut chars = text.chars();
    let delimiter = chars.next().filter(|&c| "/|#,:@!%_~=+".contains(c))?;
    let mut replacement = regex::skip(chars.as_str(), delimiter)?.chars();
    loop {
        match replacement.next()? {
            '\n' => return None,
            '\\' => drop(replacement.next().filter(|&c| c != '\n')?),
            c if c == delimiter => return Some(replacement.as_str()),
            _ => {}
        }
    }
}
