//! Words and quoting.

use super::expansions::Quoting;
use super::{Parser, Result, ends_word};
use crate::{ErrorKind, Parameter, Part, Span, SubstitutionKind, Word};

impl Parser<'_> {
    pub(super) fn word(&mut self) -> Result<Word> {
        if !self.at_word() {
            return Err(self.expected("a word"));
        }
        self.finish_word(Word::empty(self.position), false)
    }

    /// Reads the rest of a word. In the value of an assignment a tilde may follow `:`.
    pub(super) fn finish_word(&mut self, mut word: Word, is_value: bool) -> Result<Word> {
        while self.at_word() {
            if self.quoting_or_expansion(&mut word, Quoting::NONE)? {
                continue;
            }
            let Some(c) = self.bump() else { break };
            match c {
                '?' | '*' | '+' | '@' | '!' if self.at("(") => {
                    self.script.bash_only = true;
                    word.push(Part::Glob(c));
                    self.pattern_group(&mut word)?;
                }
                '*' | '?' | '[' => word.push(Part::Glob(c)),
                '{' | ',' | '}' => word.push(Part::Brace(c)),
                '~' if tilde_expands(&word, is_value) => {
                    let user = self.take_while(|c| c.is_alphanumeric() || "_-+.".contains(c));
                    word.push(Part::Tilde(user));
                }
                _ => word.push(Part::Literal(c.into())),
            }
        }
        word.span.end = self.position;
        if !is_value {
            self.check_braces(&word)?;
        }
        let word = demote_unpaired(word);
        self.script.bash_only |= word.parts.contains(&Part::Brace('{'));
        Ok(word)
    }

    /// Refuses a word whose braces mean something to bash that its parts do not show.
    fn check_braces(&mut self, word: &Word) -> Result<()> {
        let source = self.source;
        let written = |span: &Span| source.get(span.clone()).unwrap_or_default().replace("\\\n", "");
        // `{a[i]}>file` stores a descriptor in an array, and evaluating the subscript can run code.
        if word.parts.first() == Some(&Part::Brace('{'))
            && written(&word.span).ends_with("]}")
            && matches!(self.peek(), Some('<' | '>'))
        {
            return Err(self.error(ErrorKind::Unsupported("an array element before a redirection")));
        }
        // Brace expansion takes the second `"` of `"${x:-"{a,b}"}"` to end the first, and so expands quoted text.
        let nests_quotes = |part: &Part| matches!(part, Part::Parameter(one) if nests_quotes(one, source));
        if word.parts.iter().any(nests_quotes) {
            let text = written(&word.span);
            let open = text
                .match_indices('{')
                .find(|(at, _)| text.get(..*at).is_none_or(|before| !before.ends_with('$') || before.ends_with("\\$")));
            if open.and_then(|(at, _)| text.get(at..)).is_some_and(|rest| rest.contains(',') || rest.contains("..")) {
                return Err(self.error(ErrorKind::Unsupported("a list in braces beside quotes in a quoted `${…}`")));
            }
        }
        Ok(())
    }

    /// The right side of `=~`, where `|` and parenthesised groups belong to the word.
    pub(super) fn regex(&mut self) -> Result<Word> {
        let mut word = Word::empty(self.position);
        while let Some(c) = self.peek() {
            if self.quoting_or_expansion(&mut word, Quoting::NONE)? {
                continue;
            } else if c == '(' {
                self.pattern_group(&mut word)?;
            } else if c == '|' || !ends_word(c) {
                self.bump();
                word.push(Part::Literal(c.into()));
            } else {
                break;
            }
        }
        word.span.end = self.position;
        Ok(word)
    }

    fn pattern_group(&mut self, word: &mut Word) -> Result<()> {
        let start = self.position;
        let mut open = 0_usize;
        loop {
            if self.quoting_or_expansion(word, Quoting::NONE)? {
                continue;
            }
            let c = self.bump().ok_or_else(|| self.unclosed("`(`", start))?;
            word.push(if "()|*?[".contains(c) { Part::Glob(c) } else { Part::Literal(c.into()) });
            match c {
                '(' => open += 1,
                ')' if open <= 1 => return Ok(()),
                ')' => open -= 1,
                _ => {}
            }
        }
    }

    /// Reads an escape, a quoted string or an expansion into `word`, if one starts here.
    pub(super) fn quoting_or_expansion(&mut self, word: &mut Word, quoting: Quoting) -> Result<bool> {
        match self.peek() {
            Some('\\') => {
                self.bump();
                word.push(Part::Quoted(self.bump().unwrap_or('\\').into()));
            }
            Some('\'') => self.single_quoted(word, quoting)?,
            Some('"') => self.double_quoted(word)?,
            Some('`') => self.backticks(word, false)?,
            Some('$') if self.at("$'") => self.ansi_c_quoted(word, quoting)?,
            Some('$') if self.at("$\"") && !quoting.expands_single_quotes => {
                self.eat_bash_only("$");
                self.double_quoted(word)?;
            }
            Some('$') => self.dollar(word, quoting.expands_single_quotes)?,
            Some('<' | '>') if quoting.substitutes_processes && self.at_process_substitution() => {
                let start = self.position;
                self.bump();
                self.eat_bash_only("(");
                self.substitution(word, start, SubstitutionKind::Process, ")")?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn single_quoted(&mut self, word: &mut Word, quoting: Quoting) -> Result<()> {
        let start = self.position;
        self.bump();
        let (text, _) = self.rest().split_once('\'').ok_or_else(|| self.unclosed("`'`", start))?;
        let span = self.position..self.position + text.len();
        self.position = span.end + 1;
        if !quoting.expands_single_quotes {
            word.push(Part::Quoted(text.into()));
            return Ok(());
        }
        self.script.bash_only = true;
        word.push(Part::Quoted("'".into()));
        self.expanding_text(span, word)?;
        word.push(Part::Quoted("'".into()));
        Ok(())
    }

    fn double_quoted(&mut self, word: &mut Word) -> Result<()> {
        let start = self.position;
        self.require("\"")?;
        if self.at("\"") {
            word.push(Part::Quoted(String::new()));
        }
        self.quoted_text(word, true)?;
        if self.eat("\"") { Ok(()) } else { Err(self.unclosed("`\"`", start)) }
    }

    /// Reads a stretch where expansions work and quotes do not, such as a heredoc body.
    pub(super) fn expanding_text(&mut self, span: Span, word: &mut Word) -> Result<()> {
        let position = std::mem::replace(&mut self.position, span.start);
        let limit = std::mem::replace(&mut self.limit, span.end);
        let result = self.quoted_text(word, false);
        self.position = position;
        self.limit = limit;
        result
    }

    fn quoted_text(&mut self, word: &mut Word, in_double_quotes: bool) -> Result<()> {
        while let Some(c) = self.peek() {
            match c {
                '"' if in_double_quotes => break,
                '$' => self.dollar(word, true)?,
                '`' => self.backticks(word, in_double_quotes)?,
                _ => word.push(Part::Quoted(self.unescaped(in_double_quotes).into_iter().collect())),
            }
        }
        Ok(())
    }

    /// Takes one character, dropping a backslash that escapes it in double quotes or backticks.
    pub(super) fn unescaped(&mut self, in_double_quotes: bool) -> Option<char> {
        let c = self.bump()?;
        let escapes = |next| "$`\\".contains(next) || in_double_quotes && next == '"';
        if c == '\\' && self.rest().starts_with(escapes) { self.bump() } else { Some(c) }
    }
}

/// Whether it holds double quotes within double quotes.
fn nests_quotes(parameter: &Parameter, source: &str) -> bool {
    let operand = &parameter.operand;
    parameter.quoted && source.get(operand.span.clone()).is_some_and(|text| text.contains('"'))
        || operand.parts.iter().any(|part| matches!(part, Part::Parameter(inner) if nests_quotes(inner, source)))
}

fn tilde_expands(word: &Word, is_value: bool) -> bool {
    match word.parts.last() {
        None | Some(Part::Brace(_)) => true,
        Some(Part::Literal(text)) => text.ends_with(['=', ':']) && (is_value || word.assigned_name().is_some()),
        Some(_) => false,
    }
}

/// Turns into plain text a `[` with no `]`, and braces with no `,` or `..` between them.
fn demote_unpaired(word: Word) -> Word {
    let has = |part: &Part, wanted: &str| matches!(part, Part::Literal(text) if text.contains(wanted));
    let mut parts = word.parts.iter();
    let braces = parts.any(|part| *part == Part::Brace('{'))
        && parts.any(|part| *part == Part::Brace(',') || has(part, ".."))
        && parts.any(|part| *part == Part::Brace('}'));
    let brackets = word.parts.iter().any(|part| match part {
        Part::Literal(_) => has(part, "]"),
        Part::Parameter(_) | Part::Substitution(_) => true,
        _ => false,
    });
    let mut result = Word { span: word.span, parts: Vec::new() };
    for part in word.parts {
        let after_text =
            !braces && matches!(result.parts.last(), Some(Part::Literal(text)) if !text.ends_with(['=', ':']));
        result.push(match part {
            Part::Brace(c) if !braces => Part::Literal(c.into()),
            Part::Glob('[') if !brackets => Part::Literal("[".into()),
            Part::Tilde(user) if after_text => Part::Literal(format!("~{user}")),
            part => part,
        });
    }
    result
}
