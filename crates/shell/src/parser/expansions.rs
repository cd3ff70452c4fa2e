//! What follows a `$` or a backtick.

use super::{Parser, Result};
use crate::syntax::is_name_char;
use crate::{ErrorKind, Parameter, Part, Script, Substitution, SubstitutionKind, Word};

const SPECIAL_PARAMETERS: &str = "@*#?-$!";
/// Longer operators come before their prefixes.
const POSIX_OPERATORS: &[&str] = &[":-", ":=", ":?", ":+", "-", "=", "?", "+", "##", "#", "%%", "%"];
const BASH_OPERATORS: &[&str] = &["//", "/", "^^", "^", ",,", ",", "~~", "~", ":", "@", "*"];

/// How bash treats the two constructs whose meaning depends on what surrounds them.
#[derive(Clone, Copy)]
pub(super) struct Quoting {
    /// Single quotes pair up but do not stop expansion, as in `"${x:-'$(a)'}"`.
    pub expands_single_quotes: bool,
    /// `<(…)` runs a command.
    pub substitutes_processes: bool,
}

impl Quoting {
    pub const NONE: Self = Self { expands_single_quotes: false, substitutes_processes: true };
    const DOUBLE: Self = Self { expands_single_quotes: true, substitutes_processes: false };
    /// Where versions of bash differ, whatever any of them expands counts.
    const EITHER: Self = Self { expands_single_quotes: true, substitutes_processes: true };
}

impl Parser<'_> {
    pub(super) fn dollar(&mut self, word: &mut Word, quoted: bool) -> Result<()> {
        self.nested(|parser| parser.after_dollar(word, quoted))
    }

    fn after_dollar(&mut self, word: &mut Word, quoted: bool) -> Result<()> {
        let start = self.position;
        self.bump();
        if let Some(index) = self.double_parentheses()? {
            word.push(Part::Arithmetic(index));
        } else if self.eat("(") {
            self.substitution(word, start, SubstitutionKind::Command, ")")?;
        } else if self.eat_bash_only("[") {
            word.push(Part::Arithmetic(self.bracketed_arithmetic()?));
        } else if ["{ ", "{\t", "{\n", "{|"].into_iter().any(|text| self.eat_bash_only(text)) {
            self.substitution(word, start, SubstitutionKind::Command, "}")?;
        } else if self.eat("{") {
            word.push(Part::Parameter(self.braced_parameter(start, quoted)?));
        } else if let Some(name) = self.parameter_name(false) {
            // When bash looks for the end of `"$$(…"`, it takes the second `$` to open an expansion.
            if name == "$" && self.peek().is_some_and(|c| "({[".contains(c) || c == '\'' && !quoted) {
                return Err(self.error(ErrorKind::Unsupported("a bracket or quote right after `$$`")));
            }
            word.push(Part::Parameter(Box::new(Parameter { name, quoted, ..Parameter::default() })));
        } else {
            self.check_lone_dollar()?;
            word.push(if quoted { Part::Quoted("$".into()) } else { Part::Literal("$".into()) });
        }
        Ok(())
    }

    /// In `"${x:-"$"(a)}"` bash drops the inner quotes first, which forms a new expansion.
    fn check_lone_dollar(&mut self) -> Result<()> {
        let joins = self.in_quoted_operand
            && self.look_ahead(|parser| {
                !parser.take_while(|c| c == '"' || c == '\\').is_empty()
                    && parser.peek().is_some_and(|c| is_name_char(c) || "({[".contains(c))
            });
        if joins {
            return Err(self.error(ErrorKind::Unsupported("a `$` before a quote or backslash inside `${…}`")));
        }
        Ok(())
    }

    fn parameter_name(&mut self, braced: bool) -> Option<String> {
        let c = self.peek()?;
        if SPECIAL_PARAMETERS.contains(c) || c.is_ascii_digit() && !braced {
            self.bump().map(String::from)
        } else {
            is_name_char(c).then(|| self.take_while(is_name_char))
        }
    }

    fn braced_parameter(&mut self, start: usize, quoted: bool) -> Result<Box<Parameter>> {
        let mut parameter = Box::new(Parameter { quoted, ..Parameter::default() });
        let prefixed = self.look_ahead(|parser| {
            (parser.eat("#") || parser.eat("!"))
                && (parser.peek().is_some_and(is_name_char) || parser.parameter_name(true).is_some() && parser.at("}"))
        });
        if prefixed {
            self.peek();
            parameter.prefix = self.bump();
        }
        parameter.name = self.parameter_name(true).ok_or_else(|| self.expected("a parameter name"))?;
        if self.eat_bash_only("[") {
            parameter.subscript = Some(self.bracketed_arithmetic()?);
        }
        self.script.bash_only |= parameter.prefix == Some('!');
        if self.eat("}") {
            return Ok(parameter);
        }
        let operator = POSIX_OPERATORS.iter().chain(BASH_OPERATORS).find(|text| self.eat(text));
        parameter.operator = operator.ok_or_else(|| self.expected("`}`"))?;
        self.script.bash_only |= BASH_OPERATORS.contains(&parameter.operator);
        let quoting = match parameter.operator {
            ":" => Quoting::EITHER,
            _ if self.in_quoted_operand => Quoting::EITHER,
            ":-" | ":=" | ":+" | "-" | "=" | "+" if quoted => Quoting::DOUBLE,
            ":?" | "?" | "/" | "//" if quoted => Quoting::EITHER,
            _ => Quoting::NONE,
        };
        let outer = self.in_quoted_operand;
        self.in_quoted_operand |= quoted;
        parameter.operand = self.enclosed(None, '}', quoting)?.ok_or_else(|| self.unclosed("`${`", start))?;
        self.in_quoted_operand = outer;
        if parameter.operator == ":" {
            let index = self.record_arithmetic(parameter.operand.clone());
            parameter.operand.parts = vec![Part::Arithmetic(index)];
        }
        Ok(parameter)
    }

    /// Reads up to and past the unpaired `close`. `None` if the text ends first.
    fn enclosed(&mut self, open: Option<char>, close: char, quoting: Quoting) -> Result<Option<Word>> {
        let mut word = Word::empty(self.position);
        let mut depth = 0_usize;
        loop {
            if self.quoting_or_expansion(&mut word, quoting)? {
                continue;
            }
            word.span.end = self.position;
            let Some(c) = self.bump() else { return Ok(None) };
            if c == close {
                let Some(outer) = depth.checked_sub(1) else { return Ok(Some(word)) };
                depth = outer;
            } else if Some(c) == open {
                depth += 1;
            }
            word.push(Part::Literal(c.into()));
        }
    }

    fn record_arithmetic(&mut self, expression: Word) -> usize {
        self.script.arithmetic.push(expression);
        self.script.arithmetic.len() - 1
    }

    /// Reads a subscript or `$[…]`, after its `[`.
    pub(super) fn bracketed_arithmetic(&mut self) -> Result<usize> {
        let start = self.position;
        let expression = self.enclosed(Some('['), ']', Quoting::EITHER)?;
        Ok(self.record_arithmetic(expression.ok_or_else(|| self.unclosed("`[`", start))?))
    }

    /// Reads `((…))`. Reads nothing if the two parentheses close apart, as in `((a); b)`.
    pub(super) fn double_parentheses(&mut self) -> Result<Option<usize>> {
        let start = self.position;
        if !self.eat("((") {
            return Ok(None);
        }
        let checkpoint = Checkpoint::of(&self.script);
        let expression = self.enclosed(Some('('), ')', Quoting::DOUBLE)?;
        let expression = expression.ok_or_else(|| self.unclosed("`((`", start))?;
        if self.eat(")") {
            // Bash skips a comment when it looks for the end again, and may then find a command substitution.
            let has_comment = |text: &str| [" #", "\t#", "\n#"].iter().any(|start| text.contains(start));
            if expression.parts.iter().any(|part| matches!(part, Part::Literal(text) if has_comment(text))) {
                return Err(self.error(ErrorKind::Unsupported("a comment inside arithmetic")));
            }
            return Ok(Some(self.record_arithmetic(expression)));
        }
        let left = self.reread_budget.checked_sub(self.position - start);
        self.reread_budget = left.ok_or_else(|| self.error(ErrorKind::TooComplex))?;
        checkpoint.roll_back(&mut self.script);
        self.position = start;
        Ok(None)
    }

    /// Reads the commands of a substitution, after its opening.
    pub(super) fn substitution(
        &mut self,
        word: &mut Word,
        start: usize,
        kind: SubstitutionKind,
        close: &str,
    ) -> Result<()> {
        let outer_heredocs = std::mem::take(&mut self.pending_heredocs);
        let outer_operand = std::mem::take(&mut self.in_quoted_operand);
        self.nested(Self::list)?;
        self.require(close)?;
        if !self.pending_heredocs.is_empty() {
            return Err(self.error(ErrorKind::Unsupported("a heredoc whose body is outside its substitution")));
        }
        self.pending_heredocs = outer_heredocs;
        self.in_quoted_operand = outer_operand;
        self.record_substitution(word, start, kind);
        Ok(())
    }

    pub(super) fn backticks(&mut self, word: &mut Word, in_double_quotes: bool) -> Result<()> {
        let start = self.position;
        self.bump();
        let mut body = String::new();
        while !self.eat("`") {
            body.push(self.unescaped(in_double_quotes).ok_or_else(|| self.unclosed("a backtick", start))?);
        }
        self.record_substitution(word, start, SubstitutionKind::Backticks(body));
        Ok(())
    }

    fn record_substitution(&mut self, word: &mut Word, start: usize, kind: SubstitutionKind) {
        word.push(Part::Substitution(self.script.substitutions.len()));
        self.script.substitutions.push(Substitution { span: start..self.position, kind });
    }
}

/// How long each of a script's lists was, so that what was parsed after that can be taken back.
struct Checkpoint {
    commands: usize,
    compound_redirects: usize,
    heredocs: usize,
    loops: usize,
    case_words: usize,
    functions: usize,
    conditionals: usize,
    arithmetic: usize,
    substitutions: usize,
    background: usize,
    pipelines: usize,
}

impl Checkpoint {
    fn of(script: &Script) -> Self {
        Checkpoint {
            commands: script.commands.len(),
            compound_redirects: script.compound_redirects.len(),
            heredocs: script.heredocs.len(),
            loops: script.loops.len(),
            case_words: script.case_words.len(),
            functions: script.functions.len(),
            conditionals: script.conditionals.len(),
            arithmetic: script.arithmetic.len(),
            substitutions: script.substitutions.len(),
            background: script.background.len(),
            pipelines: script.pipelines.len(),
        }
    }

    fn roll_back(self, script: &mut Script) {
        script.commands.truncate(self.commands);
        script.compound_redirects.truncate(self.compound_redirects);
        script.heredocs.truncate(self.heredocs);
        script.loops.truncate(self.loops);
        script.case_words.truncate(self.case_words);
        script.functions.truncate(self.functions);
        script.conditionals.truncate(self.conditionals);
        script.arithmetic.truncate(self.arithmetic);
        script.substitutions.truncate(self.substitutions);
        script.background.truncate(self.background);
        script.pipelines.truncate(self.pipelines);
    }
}
