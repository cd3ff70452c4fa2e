//! The values that a command gives its own variables.

use super::field::{Piece, is_number};
use super::{Budget, MAX_VARIANTS, TooComplex, Variants, certain_commands, names};
use crate::Workspace;
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::path::Path;
use tailcue_process::Environment;
use tailcue_shell::{Analysis, Call, Dialect, Part, Span, Word};

/// How long a chain of variables defined by each other is followed.
const MAX_CHAIN: usize = 16;
/// More numbers than this are judged as "some number".
const MAX_DISTINCT_NUMBERS: usize = 3;

enum Source<'a> {
    Value(&'a Analysis, &'a Word),
    Loop(&'a Analysis, &'a [Word]),
    Fixed(Piece),
}

#[derive(Default)]
struct Variable<'a> {
    sources: Vec<Source<'a>>,
    /// Where it is sure to have been set.
    set_within: Vec<(&'a Analysis, Span)>,
}

/// Every variable that a command sets, in any of its shell strings.
pub(crate) struct Variables<'a> {
    own: HashMap<String, Variable<'a>>,
    known: RefCell<HashMap<String, Variants>>,
    depth: Cell<usize>,
    environment: &'a Environment,
    home: Option<&'a str>,
    /// The working directory, if the command never changes it.
    directory: Option<&'a str>,
    pub(crate) budget: Budget,
}

/// The name in a `name=value` argument, and the value if it is literal.
pub(crate) fn assigned_word(word: &Word) -> Option<(&str, Option<String>)> {
    let value = word.literal().and_then(|text| Some(text.split_once('=')?.1.to_owned()));
    Some((word.assigned_name()?, value))
}

/// The variables that `read` fills. `None` for options that are not understood.
pub(crate) fn read_names(arguments: &[Word]) -> Option<Vec<String>> {
    let words: Vec<String> = arguments.iter().map(Word::literal).collect::<Option<_>>()?;
    let mut words = words.into_iter().peekable();
    while let Some(option) = words.next_if(|word| word.starts_with('-')) {
        match option.get(1..)?.trim_start_matches(['r', 's']) {
            "" => {}
            "d" | "n" | "N" | "t" | "u" | "p" => drop(words.next()?),
            valued if valued.starts_with(['d', 'n', 'N', 't', 'u']) => {}
            _ => return None,
        }
    }
    let names: Vec<String> = words.collect();
    Some(if names.is_empty() { vec!["REPLY".into()] } else { names })
}

/// Whether the command is a builtin that sets variables in a way that is not followed.
fn sets_unknown_variables(call: &Call<'_>) -> bool {
    let arguments = call.arguments();
    match call.name().unwrap_or_default().as_str() {
        "declare" | "typeset" | "local" | "readonly" | "unset" | "mapfile" | "readarray" | "getopts" | "let" => true,
        "printf" => arguments.first().and_then(Word::literal).is_some_and(|word| word.starts_with("-v")),
        "read" => read_names(arguments).is_none(),
        "eval" => call.nested.is_none(),
        _ => false,
    }
}

/// The text of an arithmetic expression, with `$` for each expansion. `None` if it has other syntax.
fn arithmetic_text(expression: &Word) -> Option<String> {
    let mut text = String::new();
    for part in &expression.parts {
        match part {
            Part::Literal(own) if own.chars().all(|c| is_name_char(c) || " \t\n+-*/%<>=!&|^~?:,;()#".contains(c)) => {
                text.push_str(own);
            }
            Part::Parameter(_) | Part::Arithmetic(_) => text.push('$'),
            _ => return None,
        }
    }
    Some(text)
}

fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// The names, numbers and expansions in [`arithmetic_text`].
fn operands(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_name_char(c) && c != '$').filter(|operand| !operand.is_empty())
}

impl<'a> Variables<'a> {
    pub(crate) fn new(analysis: &'a Analysis, workspace: &'a Workspace, directory: &'a Path, budget: Budget) -> Self {
        let texts = analysis.all();
        let moves = texts.iter().flat_map(|text| text.calls()).any(|call| {
            call.name().is_none() || call.changes_directory() || call.wrappers.iter().any(|one| one.changes_directory)
        });
        let mut variables = Self {
            own: HashMap::new(),
            known: RefCell::default(),
            depth: Cell::new(0),
            environment: workspace.environment(),
            home: workspace.command_home().and_then(Path::to_str),
            directory: directory.to_str().filter(|_| !moves),
            budget,
        };
        for text in &texts {
            variables.collect(text);
        }
        for expression in texts.iter().flat_map(|text| &text.script().arithmetic).filter_map(arithmetic_text) {
            let assigns = ["=", "++", "--"].iter().any(|operator| expression.contains(operator));
            for name in operands(&expression) {
                if assigns || variables.own.contains_key(name) {
                    variables.add(name, Source::Fixed(Piece::Number));
                }
            }
        }
        // These builtins are not followed, so any variable may hold anything once a rule lets one run.
        if texts.iter().flat_map(|text| text.calls()).any(|call| sets_unknown_variables(&call)) {
            for variable in variables.own.values_mut() {
                variable.sources.push(Source::Fixed(Piece::Unknown));
            }
        }
        variables.own.retain(|name, _| names::is_free(name, workspace.environment()));
        variables
    }

    fn add(&mut self, name: &str, source: Source<'a>) -> &mut Variable<'a> {
        let variable = self.own.entry(name.to_owned()).or_default();
        variable.sources.push(source);
        variable
    }

    fn collect(&mut self, text: &'a Analysis) {
        let unknown = || Source::Fixed(Piece::Unknown);
        let certain = certain_commands(text, |command| command.words.is_empty());
        for (index, call) in text.calls().enumerate() {
            let command = call.command;
            for assignment in &command.assignments {
                let source = if assignment.plain { Source::Value(text, &assignment.value) } else { unknown() };
                let variable = self.add(&assignment.name, source);
                if command.words.is_empty() && certain.binary_search(&index).is_ok() {
                    variable.set_within.push((text, command.span.end..usize::MAX));
                }
            }
            let name = call.name().unwrap_or_default();
            let exported = if name == "export" { call.arguments() } else { &[] };
            let assigning = call.wrapper_assignments().chain(exported);
            for (name, value) in assigning.filter_map(assigned_word) {
                self.add(name, Source::Fixed(value.map_or(Piece::Unknown, Piece::Quoted)));
            }
            if name == "read" {
                for name in read_names(call.arguments()).unwrap_or_default() {
                    self.add(&name, unknown());
                }
            }
        }
        for each in &text.script().loops {
            let source = each.words.as_ref().map_or_else(unknown, |words| Source::Loop(text, words));
            let body = each.words.iter().flatten().last().map_or(each.span.start, |word| word.span.end);
            self.add(&each.variable, source).set_within.push((text, body..each.span.end));
        }
    }

    pub(super) fn home(&self) -> Piece {
        self.home.map_or(Piece::Unknown, |home| Piece::Quoted(home.into()))
    }

    /// The values that `name` may have at the offset `at` of `text`.
    pub(super) fn values(&self, text: &Analysis, at: usize, name: &str) -> Result<Variants, TooComplex> {
        let Some(variable) = self.own.get(name) else {
            let known = |value: Option<String>| vec![vec![value.map_or(Piece::Unknown, Piece::Quoted)]];
            return Ok(match name {
                "?" | "$" | "#" => vec![vec![Piece::Number]],
                "HOME" => vec![vec![self.home()]],
                "PWD" => known(self.directory.map(String::from)),
                "USER" | "LOGNAME" => known(self.environment.get(name).and_then(|value| value.into_string().ok())),
                _ if names::is_shell_number(name, self.environment) && text.dialect() == Dialect::Bash => {
                    vec![vec![Piece::Number]]
                }
                _ => known(None),
            });
        };
        self.budget.spend(variable.set_within.len())?;
        let mut values = self.assigned(name, variable)?;
        if !variable.set_within.iter().any(|(own, span)| std::ptr::eq(*own, text) && span.contains(&at)) {
            values.push(Vec::new());
        }
        Ok(values)
    }

    fn assigned(&self, name: &str, variable: &Variable<'a>) -> Result<Variants, TooComplex> {
        if let Some(values) = self.known.borrow().get(name) {
            self.budget.spend(values.iter().flatten().map(Piece::size).sum())?;
            return Ok(values.clone());
        } else if self.depth.get() >= MAX_CHAIN {
            return Ok(vec![vec![Piece::Unknown]]);
        }
        // A variable that depends on itself may hold anything.
        self.known.borrow_mut().insert(name.to_owned(), vec![vec![Piece::Unknown]]);
        self.depth.set(self.depth.get() + 1);
        let values = self.evaluate(variable);
        self.depth.set(self.depth.get() - 1);
        self.known.borrow_mut().insert(name.to_owned(), values.clone()?);
        values
    }

    fn evaluate(&self, variable: &Variable<'a>) -> Result<Variants, TooComplex> {
        let mut values = Vec::new();
        for source in &variable.sources {
            match source {
                Source::Value(text, word) => values.extend(self.scalar(text, word)?),
                Source::Loop(text, words) => {
                    values.extend(self.fields(text, words)?.iter().flatten().map(super::Field::value));
                }
                Source::Fixed(piece) => values.push(vec![piece.clone()]),
            }
        }
        values.dedup();
        let is_digits = |value: &Vec<Piece>| is_number(value) && value.iter().any(|piece| !piece.unquoted().is_empty());
        if values.is_empty() || values.len() > MAX_DISTINCT_NUMBERS && values.iter().all(is_digits) {
            values = vec![vec![Piece::Number]];
        }
        if values.len() > MAX_VARIANTS { Err(TooComplex) } else { Ok(values) }
    }

    /// The first variable in `word` that comes from the environment and may hold a secret.
    pub(crate) fn inherited<'w>(&self, word: &'w Word) -> Option<&'w str> {
        word.parts.iter().find_map(|part| match part {
            Part::Parameter(one)
                if !self.own.contains_key(&one.name) && !names::is_public(&one.name, self.environment) =>
            {
                Some(&*one.name)
            }
            Part::Parameter(one) => self.inherited(&one.operand),
            _ => None,
        })
    }

    /// Whether `word` can only be a whole number or empty.
    pub(crate) fn is_number(&self, text: &Analysis, word: &Word) -> Result<bool, TooComplex> {
        Ok(self.scalar(text, word)?.iter().all(|value| is_number(value)))
    }

    /// Whether an expression works on numbers alone. Any other value would be evaluated as code.
    pub(crate) fn is_plain_arithmetic(&self, text: &Analysis, expression: &Word) -> Result<bool, TooComplex> {
        let Some(source) = arithmetic_text(expression) else { return Ok(false) };
        for operand in operands(&source) {
            let is_plain = match operand {
                "$" => true,
                _ if operand.contains('$') => false,
                _ if operand.starts_with(|c: char| c.is_ascii_digit()) => true,
                name => self.values(text, expression.span.start, name)?.iter().all(|value| is_number(value)),
            };
            if !is_plain {
                return Ok(false);
            }
        }
        for part in expression.parts.iter().filter(|part| matches!(part, Part::Parameter(_))) {
            let word = Word { span: expression.span.clone(), parts: vec![part.clone()] };
            if !super::is_understood(&word) || !self.is_number(text, &word)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
