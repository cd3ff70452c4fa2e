//! Redirections and heredocs.

use super::{Parser, Result};
use crate::syntax::{is_name, is_name_char};
use crate::{ErrorKind, Part, Redirect, RedirectKind, Word};

/// Longer operators come before their prefixes.
const OPERATORS: &[&str] = &["<<<", "<<-", "<<", "<>", "<&", "<", ">>", ">|", ">&", ">", "&>>", "&>"];

/// A heredoc whose body starts after the next newline.
#[derive(Clone)]
pub(super) struct Heredoc {
    delimiter: String,
    quoted: bool,
    strips_tabs: bool,
}

/// Whether the word after `>&` is `1`, `1-` or `-`. With any quoting, `1-` is the name of a file.
fn is_descriptor(word: &Word) -> bool {
    word.literal().is_some_and(|text| {
        let may_move = text == "-" || word.is_bare(&text);
        let number = text.strip_suffix('-').filter(|_| may_move).unwrap_or(&text);
        !text.is_empty() && number.chars().all(|c| c.is_ascii_digit())
    })
}

impl Parser<'_> {
    /// Parses a redirection if one starts here.
    pub(super) fn redirect(&mut self) -> Result<Option<Redirect>> {
        let start = self.position;
        let Some((descriptor, variable, operator)) = self.redirect_operator() else {
            self.position = start;
            return Ok(None);
        };
        self.skip_blanks();
        let duplicates = operator.ends_with('&');
        let dash = self.position;
        // Bash ends the token at the `-` of `>&-`, so what follows it is the next word.
        let target = if duplicates && self.eat("-") {
            self.script.bash_only |= self.at_word();
            Word { span: dash..self.position, parts: vec![Part::Literal("-".into())] }
        } else {
            self.word()?
        };
        let kind = match operator {
            "<<<" => RedirectKind::HereString,
            "<<" | "<<-" => {
                self.queue_heredoc(&target, operator == "<<-")?;
                RedirectKind::Heredoc
            }
            _ if duplicates && is_descriptor(&target) => RedirectKind::Duplicate,
            "<" | "<&" => RedirectKind::Read,
            _ => RedirectKind::Write,
        };
        self.script.bash_only |=
            matches!(operator, "<<<" | "&>" | "&>>") || duplicates && kind != RedirectKind::Duplicate;
        Ok(Some(Redirect { span: start..self.position, descriptor, variable, kind, target }))
    }

    /// Reads an operator and the descriptor or `{variable}` before it. On `None` the caller resets the position.
    fn redirect_operator(&mut self) -> Option<(Option<u32>, Option<String>, &'static str)> {
        let digits = self.take_while(|c| c.is_ascii_digit());
        let (mut descriptor, mut variable) = (None, None);
        if !digits.is_empty() {
            // Bash reads a number too large for an `int` as a word.
            descriptor = Some(digits.parse::<i32>().ok()?.unsigned_abs());
        } else if self.eat("{") {
            let name = self.take_while(is_name_char);
            if !(is_name(&name) && self.eat("}")) {
                return None;
            }
            variable = Some(name);
        }
        let prefixed = descriptor.is_some() || variable.is_some();
        if self.at_process_substitution() || prefixed && self.at("&") {
            return None;
        }
        let operator = OPERATORS.iter().find(|operator| self.eat(operator))?;
        self.script.bash_only |= digits.len() > 1 || variable.is_some();
        Some((descriptor, variable, operator))
    }

    fn queue_heredoc(&mut self, word: &Word, strips_tabs: bool) -> Result<()> {
        let unsupported = ErrorKind::Unsupported("a heredoc delimiter with an expansion or a control character");
        let mut delimiter = String::new();
        for part in &word.parts {
            match part {
                Part::Literal(text) | Part::Quoted(text) => delimiter.push_str(text),
                Part::Glob(c) | Part::Brace(c) => delimiter.push(*c),
                Part::Tilde(user) => delimiter.extend(["~", user]),
                _ => return Err(self.error(unsupported)),
            }
        }
        if delimiter.contains(|c: char| c.is_control() && c != '\r') {
            return Err(self.error(unsupported));
        }
        let quoted = word.parts.iter().any(|part| matches!(part, Part::Quoted(_)));
        self.pending_heredocs.push(Heredoc { delimiter, quoted, strips_tabs });
        Ok(())
    }

    pub(super) fn heredoc_bodies(&mut self) -> Result<()> {
        for heredoc in std::mem::take(&mut self.pending_heredocs) {
            let start = self.position;
            let end = self.skip_heredoc(&heredoc);
            let mut body = Word { span: start..end, parts: Vec::new() };
            if heredoc.quoted {
                body.push(Part::Quoted(self.source.get(start..end).unwrap_or_default().into()));
            } else {
                self.expanding_text(start..end, &mut body)?;
            }
            self.script.heredocs.push(body);
        }
        Ok(())
    }

    /// Moves past the delimiter's line and returns where the body ends. As in bash, the end of
    /// the text also ends a body.
    fn skip_heredoc(&mut self, heredoc: &Heredoc) -> usize {
        while !self.rest().is_empty() {
            let start = self.position;
            let mut line = String::new();
            while let Some(c) = self.bump().filter(|c| *c != '\n') {
                if c != '\\' || heredoc.quoted {
                    line.push(c);
                    continue;
                }
                match self.bump() {
                    // Shells differ on whether joined lines can form the delimiter.
                    Some('\n') => self.script.bash_only = true,
                    escaped => line.extend([c].into_iter().chain(escaped)),
                }
            }
            let line = if heredoc.strips_tabs { line.trim_start_matches('\t') } else { &line };
            if line == heredoc.delimiter {
                return start;
            }
        }
        self.position
    }
}
