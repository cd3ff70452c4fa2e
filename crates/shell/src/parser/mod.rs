//! A recursive-descent parser for bash. This file holds its state and its cursor.
//!
//! There is no separate lexer, because what a character means depends on where it stands.
//! Only `((` is ever read twice, and a budget keeps the total of that linear.

mod ansi_c;
mod commands;
mod compound;
mod expansions;
mod redirects;
mod words;

use crate::{ErrorKind, ParseError, Script};
use std::ops::Range;

/// How deep commands and expansions may nest.
pub const MAX_NESTING: usize = 48;

type Result<T> = std::result::Result<T, ParseError>;

/// Parses one text as bash.
///
/// # Errors
/// When the text is not valid bash or nests too deep.
pub fn parse(source: &str) -> Result<Script> {
    let mut parser = Parser {
        source,
        position: 0,
        limit: source.len(),
        depth: 0,
        open_loops: 0,
        in_quoted_operand: false,
        upstream: 0..0,
        reread_budget: 8 * source.len() + 4096,
        pending_heredocs: Vec::new(),
        script: Script::default(),
    };
    parser.list()?;
    if parser.peek().is_some() {
        return Err(parser.expected("a command"));
    }
    Ok(parser.script)
}

struct Parser<'a> {
    source: &'a str,
    position: usize,
    /// The end of what may be read: less than the source inside a heredoc body.
    limit: usize,
    depth: usize,
    open_loops: usize,
    /// Inside the operand of a quoted `${…}`, where bash reads nested quoting irregularly.
    in_quoted_operand: bool,
    /// The commands in the earlier stages of the pipeline being read.
    upstream: Range<usize>,
    /// How many more bytes may be read a second time, after a `((` that turns out to be two subshells.
    reread_budget: usize,
    pending_heredocs: Vec<redirects::Heredoc>,
    script: Script,
}

fn ends_word(c: char) -> bool {
    " \t\n;&|()<>".contains(c)
}

impl<'a> Parser<'a> {
    fn rest(&self) -> &'a str {
        self.source.get(self.position..self.limit).unwrap_or_default()
    }

    /// The next character, after any line continuations.
    fn peek(&mut self) -> Option<char> {
        while self.rest().starts_with("\\\n") {
            self.position += 2;
        }
        self.rest().chars().next()
    }

    /// Takes the next character, even the backslash of a line continuation.
    fn bump(&mut self) -> Option<char> {
        let c = self.rest().chars().next()?;
        self.position += c.len_utf8();
        Some(c)
    }

    fn eat(&mut self, text: &str) -> bool {
        self.peek();
        let start = self.position;
        let found = text.chars().all(|c| self.peek() == Some(c) && self.bump().is_some());
        if !found {
            self.position = start;
        }
        found
    }

    fn at(&mut self, text: &str) -> bool {
        self.peek();
        self.look_ahead(|parser| parser.eat(text))
    }

    fn look_ahead<T>(&mut self, look: impl FnOnce(&mut Self) -> T) -> T {
        let start = self.position;
        let seen = look(self);
        self.position = start;
        seen
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> String {
        let mut text = String::new();
        while self.peek().is_some_and(&wanted) {
            text.extend(self.bump());
        }
        text
    }

    fn at_process_substitution(&mut self) -> bool {
        self.at("<(") || self.at(">(")
    }

    fn at_word(&mut self) -> bool {
        self.peek().is_some_and(|c| !ends_word(c)) || self.at_process_substitution()
    }

    fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.peek();
        let start = self.position;
        let found = self.eat(keyword) && !self.at_word();
        if !found {
            self.position = start;
        }
        found
    }

    fn at_keyword(&mut self, keywords: &[&str]) -> bool {
        self.peek();
        keywords.iter().any(|word| self.look_ahead(|parser| parser.eat_keyword(word)))
    }

    fn eat_bash_only(&mut self, text: &str) -> bool {
        let found = self.eat(text);
        self.script.bash_only |= found;
        found
    }

    /// Skips blanks and a comment, up to the end of the line.
    fn skip_blanks(&mut self) {
        while matches!(self.peek(), Some(' ' | '\t')) {
            self.bump();
        }
        if self.peek() == Some('#') {
            self.position += self.rest().find('\n').unwrap_or(self.rest().len());
        }
    }

    /// Skips blanks, comments and newlines, and reads the heredocs that start after them.
    fn skip_lines(&mut self) -> Result<()> {
        self.skip_blanks();
        while self.eat("\n") {
            self.heredoc_bodies()?;
            self.skip_blanks();
        }
        Ok(())
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth >= MAX_NESTING {
            return Err(self.error(ErrorKind::TooDeep));
        }
        self.depth += 1;
        let result = parse(self);
        self.depth -= 1;
        result
    }

    fn require(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    fn require_keyword(&mut self, keyword: &str) -> Result<()> {
        if self.eat_keyword(keyword) { Ok(()) } else { Err(self.expected(&format!("`{keyword}`"))) }
    }

    fn error(&self, kind: ErrorKind) -> ParseError {
        ParseError::new(kind, self.source, self.position)
    }

    fn unclosed(&self, what: &'static str, start: usize) -> ParseError {
        ParseError::new(ErrorKind::Unclosed(what), self.source, start)
    }

    fn expected(&self, expected: &str) -> ParseError {
        let token: String = self.rest().chars().take_while(|c| !c.is_whitespace()).take(20).collect();
        let found = if self.rest().is_empty() {
            "the end".to_owned()
        } else if token.is_empty() {
            "the end of the word or line".to_owned()
        } else {
            format!("`{token}`")
        };
        self.error(ErrorKind::Expected { expected: expected.to_owned(), found })
    }
}
