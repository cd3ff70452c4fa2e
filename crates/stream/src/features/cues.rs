//! The few bytes that every failure line has somewhere, so that a flood can be searched and not read.
//!
//! The classifier's own tables give them, and the classifier judges each line that has one.

use super::keywords::{FAILURE, FAILURE_WIDE, FATAL};
use super::{Features, Level, after_prefix, level, shape, wording};
use std::ops::Range;

/// A byte that is no part of a word.
pub(super) const EDGE: &str = r"[\t\n\x20-/:-@\[-`{-~]";

/// What a search has found, which decides how its line is judged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cue {
    /// A field such as `"errors":0`, which a structured log has in every line.
    EmptyField,
    Fatal,
    Level,
    Word,
    /// A mark in the margin, or a number that may be an HTTP status.
    Shape,
    NotANumber,
}

impl Cue {
    /// A regex for each cue, in lower case. It matches three bytes or more, and is cheaper to find with five.
    /// Of two that match at one place, the first counts.
    pub(crate) fn patterns() -> Vec<(Cue, String)> {
        let mut patterns = vec![(Cue::EmptyField, wording::empty_field_pattern())];
        patterns.extend(FATAL.iter().map(|word| (Cue::Fatal, anywhere(word))));
        for (name, level) in level::NAMES {
            match level {
                Level::Fatal => patterns.push((Cue::Fatal, as_a_word(name))),
                Level::Error => patterns.push((Cue::Level, as_a_word(name))),
                _ => {}
            }
        }
        patterns.extend(level::patterns().into_iter().map(|pattern| (Cue::Level, pattern)));
        // A log viewer's spelled-out colour, which may stand between any cue and its edge.
        patterns.push((Cue::Level, r"\^\[\[[139][0-9;]".into()));
        patterns.extend(FAILURE.iter().chain(FAILURE_WIDE).map(|word| (Cue::Word, anywhere(word))));
        patterns.extend(shape::PATTERNS.iter().map(|pattern| (Cue::Shape, pattern.to_string())));
        patterns.push((Cue::NotANumber, as_a_word("nan")));
        patterns
    }

    /// Whether `line` is worth studying for this cue, which was `found` there. The commonest cues are checked
    /// only by the part of the classifier that they come from, which is several times quicker.
    pub(crate) fn is_confirmed(self, line: &str, found: Range<usize>) -> bool {
        match self {
            Cue::EmptyField => false,
            Cue::Fatal | Cue::Level => Features::of(line).is_failure(),
            Cue::Word => wording::announces_in(line, found),
            Cue::Shape => shape::is_failing(after_prefix(line)),
            Cue::NotANumber => true,
        }
    }
}

fn anywhere(word: &str) -> String {
    // The search stops wherever a cue's first bytes are, and those of these words are in every line of many logs.
    let rare_ends = ["ceback", "med out", "f memory", "t found", "e dump"];
    let word = rare_ends.into_iter().find(|end| word.ends_with(end)).unwrap_or(word);
    word.bytes().map(|b| format!(r"\x{b:02x}")).collect()
}

fn as_a_word(word: &str) -> String {
    match word.len() {
        ..5 => format!("{EDGE}{word}{EDGE}"),
        _ => format!(r"\b{word}(?:\b|_)"),
    }
}
