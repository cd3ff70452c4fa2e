//! The line rules written the slow, plain way, for the cleaner to be compared with.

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

/// The lines that are not blank, with their numbers.
pub fn lines(bytes: &[u8]) -> Vec<(u64, String)> {
    let text = String::from_utf8_lossy(bytes);
    (1..).zip(text.split('\n')).filter_map(|(number, line)| Some((number, visible(line)?))).collect()
}

/// The last frame of `line` that is neither blank nor erased.
fn visible(line: &str) -> Option<String> {
    let (mut frames, mut frame) = (Vec::<Vec<char>>::new(), Vec::new());
    let (mut behind, mut at_top) = (0usize, false);
    for token in TOKEN.captures_iter(line) {
        let first = token.name("parameters").and_then(|found| found.as_str().split(';').next()).unwrap_or("");
        let number = if first.is_empty() { Some(0) } else { first.parse::<usize>().ok() };
        // Each control is spelled as the control sequence that does the same.
        let (last, number) = match &token[0] {
            "\r" | "\x1bM" | "\x1bc" => ("G", 0),
            "\x08" => ("D", 1),
            "\x1b8" => ("u", 0),
            _ => token.name("last").map(|last| last.as_str()).zip(number).unwrap_or(("", 0)),
        };
        let clears = last == "J" && (matches!(number, 2 | 3) || (number == 0 && at_top && frame.is_empty()));
        if "HfdurLMST".contains(last) && !last.is_empty() {
            at_top = matches!((last, number), ("H" | "f", 0 | 1));
        }
        match (last, number) {
            _ if clears || matches!((last, number), ("A" | "B" | "E" | "F", _) | ("G" | "H" | "f", 0 | 1)) => {
                frames.push(std::mem::take(&mut frame));
                behind = 0;
            }
            ("C", _) => behind = behind.saturating_sub(number.max(1)),
            ("D", _) => behind += number.max(1),
            ("K" | "J", 0) => {
                frame.truncate(frame.len().saturating_sub(std::mem::take(&mut behind)));
                frames.clear();
            }
            ("K", 1 | 2) => (frames, frame, behind) = Default::default(),
            _ => {}
        }
        if let Some(text) = token.name("text") {
            frame.truncate(frame.len().saturating_sub(std::mem::take(&mut behind)));
            frame.extend(text.as_str().chars());
        }
    }
    frames.push(frame);
    frames.iter().rev().map(String::from_iter).find(|frame| !frame.trim().is_empty())
}
