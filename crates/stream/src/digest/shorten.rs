//! Makes a line shorter and keeps what it says.

use super::json::essentials_first;
use crate::features::{is_stroke, without_spelled_colours};
use crate::row::cut;

/// A run of one stroke is shrunk to this many.
const RULE_CHARS: usize = 8;

/// At most `chars` characters of `text`, with a mark if there were more. A JSON line that is too long
/// is first put in the order of [`essentials_first`].
pub(crate) fn shorten(text: &str, chars: usize) -> String {
    // Screens pad their rows to the width of the window.
    let text = if text.ends_with("    ") { text.trim_end() } else { text };
    let is_long = text.len() > chars && text.chars().nth(chars).is_some();
    let reordered = if is_long { essentials_first(text) } else { None };
    cut(reordered.as_deref().unwrap_or(text), chars)
}

/// The line with its rules shrunk, and with no colour codes spelled out in it.
pub(super) fn tidy(text: &str) -> String {
    let text = without_spelled_colours(text);
    // Dashes and carets under source text point at a column, and in quotes they are a value, so their length matters.
    if text.contains(['^', '"']) {
        return text.into_owned();
    }
    let mut tidied = text.into_owned();
    let (mut last, mut run) = (' ', 0);
    tidied.retain(|c| {
        run = if c == last { run + 1 } else { 1 };
        last = c;
        run <= RULE_CHARS || !(is_stroke(c) || c == '.')
    });
    tidied
}

#[cfg(test)]
mod tests {
    use super::shorten;

    #[test]
    fn a_long_json_line_keeps_its_message() {
        let line = format!(r#"{{"pid":7,"cookie":"{}","level":30,"msg":"paid"}}"#, "c".repeat(3000));
        assert!(shorten(&line, 2000).starts_with(r#"{"level":30,"msg":"paid","pid":7,"cookie":"ccc"#));
        assert_eq!(shorten(&line, 4000), line);
        assert_eq!(shorten("{not json}", 4), "{not...[truncated]");
    }
}
