//! The rules for output that does not move the cursor, written the slow, plain way, for the cleaner to be compared with.

use regex::Regex;
use std::sync::LazyLock;

/// A sequence, a control or one character of text.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let tokens = [
        r"(\x1b\[|\u{9b})(?<parameters>[ -?]*)(?<last>[@-~])?",
        r"\x1b[\]PX^_][^\x07\x1b\u{9c}]*[\x07\u{9c}]?",
        r"\x1b[ -/]*[0-~]?",
        r"[\p{Cc}\p{Bidi_Control}\u{feff}--\t]",
        r"(?<text>.)",
    ];
    Regex::new(&tokens.join("|")).unwrap()
});

/// The lines that are not blank, with their numbers. `None` if the output may move the cursor.
pub fn lines(bytes: &[u8]) -> Option<Vec<(u64, String)>> {
    let mut lines = Vec::new();
    for (number, line) in (1..).zip(String::from_utf8_lossy(bytes).split('\n')) {
        lines.extend(frames(line)?.into_iter().rfind(|frame| !frame.trim().is_empty()).map(|frame| (number, frame)));
    }
    Some(lines)
}

/// The frames of `line` that have not been erased.
fn frames(line: &str) -> Option<Vec<String>> {
    let (mut frames, mut frame) = (Vec::new(), String::new());
    for token in TOKEN.captures_iter(line) {
        match &token[0] {
            "\r" | "\x1b[1G" => frames.push(std::mem::take(&mut frame)),
            "\x1b[K" => frames.clear(),
            "\x1b[2K" => (frames, frame) = Default::default(),
            "\x08" | "\x1bc" | "\x1b7" | "\x1b8" | "\x1bD" | "\x1bE" | "\x1bM" => return None,
            _ if token.name("last").is_some_and(|last| last.as_str() != "m") => return None,
            _ => frame.extend(token.name("text").map(|text| text.as_str())),
        }
    }
    frames.push(frame);
    Some(frames)
}
