//! Compound commands.

use super::{Parser, Result};
use crate::syntax::{is_name, is_name_char};
use crate::{Conditional, ErrorKind, Loop, Part, Word};

const OPENERS: &[&str] = &["{", "if", "while", "until", "for", "select", "case", "[[", "function", "coproc"];

fn is_unary_operator(word: &Word) -> bool {
    matches!(word.parts.as_slice(), [Part::Literal(text)] if matches!(text.as_bytes(), [b'-', b'A'..=b'z']))
}

impl Parser<'_> {
    pub(super) fn at_compound(&mut self) -> bool {
        self.at("(") || self.at_keyword(OPENERS)
    }

    /// Parses a compound command, its redirections and the blanks after them.
    pub(super) fn compound(&mut self) -> Result<()> {
        let first = self.script.commands.len();
        self.nested(Self::compound_body)?;
        let inside = first..self.script.commands.len();
        self.skip_blanks();
        while let Some(redirect) = self.redirect()? {
            for command in self.script.commands.get_mut(inside.clone()).unwrap_or_default() {
                command.stored |= redirect.stores_output();
            }
            self.script.compound_redirects.push(redirect);
            self.skip_blanks();
        }
        Ok(())
    }

    fn compound_body(&mut self) -> Result<()> {
        let start = self.position;
        if self.double_parentheses()?.is_some() {
            self.script.bash_only = true;
            return Ok(());
        }
        if self.eat("(") {
            self.required_list()?;
            return self.require(")");
        }
        let opener = OPENERS.iter().copied().find(|opener| self.eat_keyword(opener));
        self.script.bash_only |= matches!(opener, Some("select" | "[[" | "function" | "coproc"));
        self.skip_blanks();
        match opener {
            Some("{") => self.list_until("}"),
            Some("if") => self.if_clause(),
            Some("while" | "until") => self.open_loop(|parser| {
                parser.list_until("do")?;
                parser.list_until("done")
            }),
            Some("for" | "select") => self.for_clause(start),
            Some("case") => self.case_clause(),
            Some("[[") => self.conditional(start),
            Some("function") => self.function(start),
            Some("coproc") => self.coprocess(start),
            _ => Err(self.expected("a compound command such as `{ …; }`")),
        }
    }

    fn list_until(&mut self, keyword: &str) -> Result<()> {
        self.required_list()?;
        self.require_keyword(keyword)
    }

    fn open_loop(&mut self, parse: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.open_loops += 1;
        let result = parse(self);
        self.open_loops -= 1;
        result
    }

    fn if_clause(&mut self) -> Result<()> {
        loop {
            self.list_until("then")?;
            self.required_list()?;
            if !self.eat_keyword("elif") {
                break;
            }
        }
        if self.eat_keyword("else") {
            self.required_list()?;
        }
        self.require_keyword("fi")
    }

    fn for_clause(&mut self, start: usize) -> Result<()> {
        if self.double_parentheses()?.is_some() {
            self.script.bash_only = true;
            return self.open_loop(Self::for_body);
        }
        let variable = self.take_while(is_name_char);
        if !is_name(&variable) || self.at_word() {
            return Err(self.expected("a variable name"));
        }
        self.skip_lines()?;
        let mut words = None;
        if self.eat_keyword("in") {
            let words = words.insert(Vec::new());
            self.skip_blanks();
            while self.at_word() {
                words.push(self.word()?);
                self.skip_blanks();
            }
        }
        self.for_body()?;
        self.script.loops.push(Loop { span: start..self.position, variable, words });
        Ok(())
    }

    fn for_body(&mut self) -> Result<()> {
        self.skip_blanks();
        self.eat(";");
        self.skip_lines()?;
        if self.eat_keyword("{") {
            self.script.bash_only = true;
            return self.list_until("}");
        }
        self.require_keyword("do")?;
        self.list_until("done")
    }

    fn case_clause(&mut self) -> Result<()> {
        self.case_word()?;
        self.skip_lines()?;
        self.require_keyword("in")?;
        loop {
            self.skip_lines()?;
            if self.eat_keyword("esac") {
                return Ok(());
            }
            self.eat("(");
            self.case_word()?;
            while self.eat("|") {
                self.case_word()?;
            }
            self.require(")")?;
            self.list()?;
            if !(self.eat_bash_only(";;&") || self.eat(";;") || self.eat_bash_only(";&")) {
                return self.require_keyword("esac");
            }
        }
    }

    fn case_word(&mut self) -> Result<()> {
        self.skip_blanks();
        let word = self.word()?;
        self.script.case_words.push(word);
        self.skip_blanks();
        Ok(())
    }

    /// Reads the tokens of `[[ … ]]`. Their order is left for bash to check: it runs nothing of
    /// a malformed conditional.
    fn conditional(&mut self, start: usize) -> Result<()> {
        let mut words: Vec<Word> = Vec::new();
        // Where in `words` the test that is being read starts.
        let mut test = 0;
        loop {
            self.skip_lines()?;
            let token = self.position;
            if self.eat_keyword("]]") {
                break;
            } else if self.at_word() {
                let word = self.word()?;
                let matches = word.is_bare("=~");
                // In `-z =~ ||-v x` it is an operand, and what follows is no regular expression.
                if matches && !matches!(words.get(test..), Some([left]) if !is_unary_operator(left)) {
                    return Err(self.error(ErrorKind::Unsupported("an unquoted `=~` as an operand")));
                }
                if test == words.len() && word.is_bare("!") {
                    test += 1;
                }
                words.push(word);
                self.skip_blanks();
                if matches && !self.at_keyword(&["]]"]) {
                    words.push(self.regex()?);
                }
            } else if let Some(operator) = ["<", ">"].into_iter().find(|text| self.eat(text)) {
                words.push(Word { span: token..self.position, parts: vec![Part::Literal(operator.into())] });
            } else if ["&&", "||", "(", ")"].into_iter().any(|text| self.eat(text)) {
                test = words.len();
            } else {
                return Err(self.expected("`]]`"));
            }
        }
        self.script.conditionals.push(Conditional { span: start..self.position, words });
        Ok(())
    }

    fn function(&mut self, start: usize) -> Result<()> {
        let name = self.word()?;
        self.skip_blanks();
        let before = self.position;
        if self.eat("(") {
            self.skip_blanks();
            if !self.eat(")") {
                // The parenthesis opens the body.
                self.position = before;
            }
        }
        self.function_body(&name, start)
    }

    fn coprocess(&mut self, start: usize) -> Result<()> {
        self.script.background.push(start..self.position);
        let before = self.position;
        if !self.at_compound() {
            self.take_while(is_name_char);
            self.skip_blanks();
            if !self.at_compound() {
                self.position = before;
            }
        }
        self.command().map(drop)
    }
}
