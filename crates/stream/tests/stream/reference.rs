//! The line rules written the slow, plain way, for the cleaner to be compared with.

use regex::Regex;
use std::sync::LazyLock;

static REMOVED: LazyLock<Regex> = LazyLock::new(|| {
    let sequences = [
        r"(\x1b\[|\u{9b})[ -?]*[@-~]?",
        r"\x1b[\]PX^_][^\x07\x1b\u{9c}]*[\x07\u{9c}]?",
        r"\x1b[ -/]*[0-~]?",
        r"[\p{Cc}\p{Bidi_Control}--[\t\r]]",
    ];
    Regex::new(&sequences.join("|")).unwrap()
});

/// The lines that are not blank, with their numbers.
pub fn lines(bytes: &[u8]) -> Vec<(u64, String)> {
    let text = String::from_utf8_lossy(bytes);
    let visible = |line| {
        let cleaned = REMOVED.replace_all(line, "");
        cleaned.rsplit('\r').find(|frame| !frame.trim().is_empty()).map(str::to_owned)
    };
    (1..).zip(text.split('\n')).filter_map(|(number, line)| Some((number, visible(line)?))).collect()
}
