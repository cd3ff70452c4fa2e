//! Lists, pipelines and simple commands.

use super::{Parser, Result};
use crate::syntax::{is_name, is_name_char};
use crate::{Assignment, Command, Function, Part, Pipeline, Span, Word};

const LIST_ENDS: &[&str] = &["then", "elif", "else", "fi", "do", "done", "esac", "}"];
/// Builtins whose arguments may be array assignments.
const DECLARERS: &[&str] = &["declare", "typeset", "local", "export", "readonly", "alias", "eval", "let"];

impl Parser<'_> {
    /// Parses commands up to a token that cannot start one. Returns whether there were any.
    pub(super) fn list(&mut self) -> Result<bool> {
        let mut any = false;
        self.skip_lines()?;
        while !self.at_list_end() {
            any = true;
            let start = self.position;
            let last = self.and_or()?;
            if self.depth == 0 {
                self.script.last_list = start..self.position;
                self.script.last_command = last;
            }
            let start = self.position;
            if self.eat("&") {
                let span = start..self.position;
                self.skip_lines()?;
                if self.depth == 0 && self.peek().is_none() {
                    self.script.final_ampersand = Some(span);
                } else {
                    self.script.background.push(span);
                }
            } else if !self.at_case_end() && (self.eat(";") || self.at("\n")) {
                self.skip_lines()?;
            } else {
                break;
            }
        }
        Ok(any)
    }

    pub(super) fn required_list(&mut self) -> Result<()> {
        if self.list()? { Ok(()) } else { Err(self.expected("a command")) }
    }

    fn at_case_end(&mut self) -> bool {
        self.at(";;") || self.at(";&")
    }

    fn at_list_end(&mut self) -> bool {
        matches!(self.peek(), None | Some(')')) || self.at_case_end() || self.at_keyword(LIST_ENDS)
    }

    /// Returns the index of the last command if it is simple and stands alone.
    fn and_or(&mut self) -> Result<Option<usize>> {
        loop {
            let last = self.pipeline()?;
            if !(self.eat("&&") || self.eat("||")) {
                return Ok(last);
            }
            self.skip_lines()?;
        }
    }

    fn pipeline(&mut self) -> Result<Option<usize>> {
        let prefixed = self.pipeline_prefix();
        if prefixed && matches!(self.peek(), None | Some(';' | '\n')) {
            return Ok(None);
        }
        let outer = self.upstream.clone();
        let first = self.script.commands.len();
        let (index, stage) = self.stage()?;
        let mut stages = vec![stage];
        let mut last_stage = first;
        while !self.at("||") && (self.eat_bash_only("|&") || self.eat("|")) {
            self.skip_lines()?;
            last_stage = self.script.commands.len();
            self.upstream = first..last_stage;
            stages.push(self.stage()?.1);
        }
        let is_alone = !prefixed && stages.len() == 1;
        if stages.len() > 1 {
            self.script.pipelines.push(Pipeline { stages, end: self.position, prefixed });
        }
        self.upstream = outer;
        for command in self.script.commands.get_mut(first..last_stage).unwrap_or_default() {
            command.piped = true;
        }
        Ok(if is_alone { index } else { None })
    }

    /// Like [`Self::command`], and returns where the command stands too.
    fn stage(&mut self) -> Result<(Option<usize>, Span)> {
        let start = self.position;
        let index = self.command()?;
        let simple = index.and_then(|index| self.script.commands.get(index));
        Ok((index, start..simple.map_or(self.position, |command| command.span.end)))
    }

    /// Reads any `time` and `!` before a pipeline, and says whether there was one.
    fn pipeline_prefix(&mut self) -> bool {
        let mut prefixed = false;
        loop {
            if self.eat_keyword("time") {
                self.script.bash_only = true;
                for option in ["-p", "--"] {
                    self.skip_blanks();
                    self.eat_keyword(option);
                }
            } else if !self.eat_keyword("!") {
                return prefixed;
            }
            prefixed = true;
            self.skip_blanks();
        }
    }

    /// Parses one command and the blanks after it. Returns its index if it is simple.
    pub(super) fn command(&mut self) -> Result<Option<usize>> {
        if self.at_compound() {
            self.compound()?;
            Ok(None)
        } else if self.at_keyword(LIST_ENDS) || self.at_keyword(&["in", "]]", "!"]) {
            Err(self.expected("a command"))
        } else {
            self.simple_command()
        }
    }

    fn simple_command(&mut self) -> Result<Option<usize>> {
        let mut command = Command {
            span: self.position..self.position,
            upstream: self.upstream.clone(),
            open_loops: self.open_loops,
            ..Command::default()
        };
        loop {
            if let Some(redirect) = self.redirect()? {
                command.redirects.push(redirect);
            } else if !self.at_word() {
                break;
            } else if let Some(name) = command.words.first() {
                let declares = DECLARERS.iter().any(|declarer| name.is_bare(declarer));
                let mut word = self.word()?;
                if declares {
                    self.array_value(&mut word)?;
                }
                command.words.push(word);
            } else {
                self.assignment_or_name(&mut command)?;
            }
            command.span.end = self.position;
            self.skip_blanks();
        }
        if command.span.is_empty() {
            return Err(self.expected("a command"));
        }
        if let [name] = command.words.as_slice()
            && name.span == command.span
            && self.eat("(")
        {
            self.skip_blanks();
            self.require(")")?;
            self.function_body(name, name.span.start)?;
            return Ok(None);
        }
        self.script.commands.push(command);
        Ok(Some(self.script.commands.len() - 1))
    }

    pub(super) fn function_body(&mut self, name: &Word, start: usize) -> Result<()> {
        let name = name.literal().ok_or_else(|| self.expected("a plain function name before this"))?;
        self.skip_lines()?;
        self.compound()?;
        self.script.functions.push(Function { span: start..self.position, name });
        Ok(())
    }

    /// Parses a word where an assignment may stand. There a subscript may hold blanks.
    fn assignment_or_name(&mut self, command: &mut Command) -> Result<()> {
        let start = self.position;
        let name = self.take_while(is_name_char);
        if !is_name(&name) || !(self.at("[") || self.at("=") || self.at("+=")) {
            self.position = start;
            command.words.push(self.word()?);
            return Ok(());
        }
        let plain = self.eat("=");
        let mut value = Word::empty(self.position);
        if !plain {
            self.script.bash_only = true;
            self.leading_subscript(&mut value)?;
        }
        if !(plain || self.at("=") || self.at("+=")) {
            value.span.start = start;
            value.parts.insert(0, Part::Literal(name));
            command.words.push(self.finish_word(value, false)?);
            return Ok(());
        }
        let mut value = self.finish_word(value, true)?;
        let array = self.array_value(&mut value)?;
        command.assignments.push(Assignment { name, value, plain: plain && !array });
        Ok(())
    }

    fn leading_subscript(&mut self, word: &mut Word) -> Result<()> {
        if self.eat("[") {
            word.push(Part::Arithmetic(self.bracketed_arithmetic()?));
        }
        Ok(())
    }

    /// Parses the `(…)` of an array assignment, if `word` stops before one.
    fn array_value(&mut self, word: &mut Word) -> Result<bool> {
        let after_equals = match word.parts.last() {
            Some(Part::Literal(text)) => text.ends_with('='),
            last => last.is_none(),
        };
        if !(after_equals && self.eat_bash_only("(")) {
            return Ok(false);
        }
        let mut elements = Vec::new();
        self.skip_lines()?;
        while self.at_word() {
            let mut element = Word::empty(self.position);
            self.leading_subscript(&mut element)?;
            elements.push(self.finish_word(element, false)?);
            self.skip_lines()?;
        }
        self.require(")")?;
        if self.at_word() {
            return Err(self.expected("a blank after the array"));
        }
        word.push(Part::Array(elements));
        word.span.end = self.position;
        Ok(true)
    }
}
