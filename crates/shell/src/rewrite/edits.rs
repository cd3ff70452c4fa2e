//! Changes to the text of a command.

use crate::{Analysis, Span};

/// Words that the script must gain, beyond those that make it flush.
#[derive(Debug, Clone, Copy)]
pub struct Insertion<'a> {
    /// The command, or one of the shell strings in it.
    pub text: &'a Analysis,
    /// The offset in that text.
    pub at: usize,
    /// The words, with the blanks around them.
    pub words: &'static str,
}

/// Replacements in one text. Insertions at one place keep the order in which they were made.
#[derive(Default)]
pub(super) struct Edits(Vec<(Span, String)>);

impl Edits {
    pub fn insert(&mut self, at: usize, text: String) {
        self.replace(at..at, text);
    }

    pub fn replace(&mut self, span: Span, text: String) {
        self.0.push((span, text));
    }

    pub fn apply(mut self, source: &str) -> String {
        self.0.sort_by_key(|(span, _)| (span.start, span.end));
        let mut result = String::new();
        let mut done = 0;
        for (span, text) in self.0 {
            result.extend([source.get(done..span.start).unwrap_or_default(), &text]);
            done = span.end;
        }
        result + source.get(done..).unwrap_or_default()
    }
}

/// Quotes `text` as one word for any POSIX shell.
pub fn quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}
