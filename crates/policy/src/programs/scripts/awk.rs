//! Tokenises an awk program to see that it only reads its input and prints to standard output.

use super::super::reason::{Check, Reason, require};
use super::regex;
use tailcue_shell::listed;

const FORBIDDEN: &str = "system ENVIRON ARGV SYMTAB FUNCTAB PROCINFO extension bindtextdomain dcgettext dcngettext";
const BEFORE_EXPRESSION: &str = "print printf return else do";
const BEFORE_CONDITION: &str = "if while for switch";
/// Reserved in at least one awk, so that a `/` after one of them is not surely a division.
const RESERVED: &str = "BEGIN END BEGINFILE ENDFILE break case continue default delete exit func function getline
                        in length next nextfile";

/// What a `/` would mean after the last token.
#[derive(Clone, Copy, PartialEq, Eq)]
enum After {
    /// It starts a regular expression.
    Operator,
    /// It divides.
    Value,
    /// `if` and the like: a `/` after the closing parenthesis is unclear.
    Condition,
    /// It depends on the awk.
    Unclear,
}

struct Scanner<'a> {
    rest: &'a str,
    after: After,
    /// For each open parenthesis, what its closing one will be.
    parentheses: Vec<After>,
    /// How many parentheses were open at the `print` of the current statement.
    print_depth: Option<usize>,
    saw_getline: bool,
}

pub(super) fn check(program: &str) -> Check {
    let mut scanner = Scanner {
        rest: program,
        after: After::Operator,
        parentheses: Vec::new(),
        print_depth: None,
        saw_getline: false,
    };
    while let Some(first) = scanner.rest.chars().next() {
        scanner.after = match first {
            'a'..='z' | 'A'..='Z' | '0'..='9' | '_' | '.' => scanner.word()?,
            _ => scanner.symbol(first)?,
        };
    }
    Ok(())
}

fn unclear(what: &str) -> Reason {
    Reason::Other(format!("has a program that could be read in more than one way, at `{what}`"))
}

impl Scanner<'_> {
    fn eat(&mut self, c: char) -> bool {
        let Some(rest) = self.rest.strip_prefix(c) else { return false };
        self.rest = rest;
        true
    }

    fn word(&mut self) -> Check<After> {
        let is_number = self.rest.starts_with(|c: char| c.is_ascii_digit() || c == '.');
        let end = self.rest.find(|c: char| !(c.is_ascii_alphanumeric() || c == '_' || (is_number && c == '.')));
        let (word, rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        self.rest = rest;
        if is_number {
            // In `1e1system("x")` a name follows the number.
            return word.parse::<f64>().map(|_| After::Value).map_err(|_| unclear(word));
        }
        if listed(FORBIDDEN, word) {
            return Err(Reason::Other(format!("has a program that uses `{word}`")));
        }
        if matches!(word, "print" | "printf") {
            self.print_depth = Some(self.parentheses.len());
        }
        self.saw_getline |= word == "getline";
        let kinds =
            [(BEFORE_EXPRESSION, After::Operator), (BEFORE_CONDITION, After::Condition), (RESERVED, After::Unclear)];
        Ok(kinds.into_iter().find(|(words, _)| listed(words, word)).map_or(After::Value, |(_, kind)| kind))
    }

    fn symbol(&mut self, symbol: char) -> Check<After> {
        self.eat(symbol);
        match symbol {
            ' ' | '\t' => return Ok(self.after),
            '#' => {
                let (comment, rest) = self.rest.split_at(self.rest.find('\n').unwrap_or(self.rest.len()));
                self.rest = rest;
                require(!comment.contains(['\\', '\r']), unclear("#"))?;
                return Ok(self.after);
            }
            '"' => return self.string().ok_or_else(|| unclear("\"")),
            '/' => return self.slash().ok_or_else(|| unclear("/")),
            '(' => self.parentheses.push(if self.after == After::Condition { After::Unclear } else { After::Value }),
            ')' => return self.parentheses.pop().ok_or_else(|| unclear(")")),
            ']' => return Ok(After::Value),
            '$' => return Ok(After::Unclear),
            '+' | '-' if self.eat(symbol) => return Ok(After::Unclear),
            '|' => require(self.eat('|'), "has a program that pipes to or from a command")?,
            '<' => require(!self.saw_getline, "has a program that may read a file with `getline`")?,
            '>' => {
                let compares = self.print_depth.is_none_or(|depth| self.parentheses.len() > depth);
                require(compares, "has a program that redirects its output")?;
            }
            ';' | '}' => self.print_depth = None,
            '\n' => match self.after {
                After::Condition => return Ok(After::Condition),
                After::Value if self.parentheses.is_empty() => self.print_depth = None,
                // After an operator or a comma, the statement goes on.
                _ => {}
            },
            '{' | '[' | ',' | '+' | '-' | '*' | '%' | '^' | '!' | '=' | '~' | '&' | '?' | ':' => {}
            _ => return Err(Reason::Other(format!("has a program that uses `{}`", symbol.escape_default()))),
        }
        Ok(After::Operator)
    }

    fn string(&mut self) -> Option<After> {
        let mut chars = self.rest.chars();
        loop {
            match chars.next()? {
                '"' => break,
                '\n' => return None,
                '\\' => drop(chars.next()?),
                _ => {}
            }
        }
        self.rest = chars.as_str();
        Some(After::Value)
    }

    fn slash(&mut self) -> Option<After> {
        match self.after {
            // gawk may take `/=` for the start of a regular expression.
            After::Value if !self.rest.starts_with('=') => Some(After::Operator),
            After::Operator => {
                self.rest = regex::skip(self.rest, '/')?;
                Some(After::Unclear)
            }
            _ => None,
        }
    }
}
