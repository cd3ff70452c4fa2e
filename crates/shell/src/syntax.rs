//! What the parser finds in a text.
//!
//! The result is flat rather than a tree: a check that reads each list of [`Script`] has seen
//! everything, and cannot forget to descend into some kind of node.

use std::ops::Range;

/// A range of bytes in the parsed text.
pub type Span = Range<usize>;

/// All that one text would run or expand, at any depth.
#[derive(Debug, Clone, Default)]
pub struct Script {
    /// Simple commands, including those in function bodies and in `$(…)`.
    pub commands: Vec<Command>,
    /// Redirections of compound commands. A simple command holds its own.
    pub compound_redirects: Vec<Redirect>,
    /// The bodies of heredocs. A quoted heredoc is one quoted part.
    pub heredocs: Vec<Word>,
    /// `for` and `select` loops over words.
    pub loops: Vec<Loop>,
    /// The subjects and patterns of `case`.
    pub case_words: Vec<Word>,
    /// Function definitions.
    pub functions: Vec<Function>,
    /// `[[ … ]]` commands.
    pub conditionals: Vec<Conditional>,
    /// Text evaluated as arithmetic: `((…))`, `$((…))`, `$[…]`, subscripts and substring offsets.
    /// Evaluation can run a command hidden in a value, so only plain numbers are harmless.
    pub arithmetic: Vec<Word>,
    /// Command and process substitutions, wherever bash would expand them.
    pub substitutions: Vec<Substitution>,
    /// Each background `&` and `coproc`, except [`Script::final_ampersand`].
    pub background: Vec<Span>,
    /// A top-level `&` that no command follows.
    pub final_ampersand: Option<Span>,
    /// The index of the last top-level command, if it is simple and has no pipe, `!` or `time`.
    pub last_command: Option<usize>,
    /// Each pipeline of two or more stages, inner ones first.
    pub pipelines: Vec<Pipeline>,
    /// The last top-level list of commands joined by `&&` and `||`.
    pub last_list: Span,
    /// Whether the text uses syntax that a POSIX `sh` would reject or read differently.
    pub bash_only: bool,
}

/// A simple command.
#[derive(Debug, Clone, Default)]
pub struct Command {
    /// Where it stands.
    pub span: Span,
    /// The assignments before its name.
    pub assignments: Vec<Assignment>,
    /// Its name and arguments. Empty when it only assigns or redirects.
    pub words: Vec<Word>,
    /// Its redirections.
    pub redirects: Vec<Redirect>,
    /// Whether it, or a compound command around it, writes to a pipe.
    pub piped: bool,
    /// Whether a compound command around it sends its output to a file.
    pub stored: bool,
    /// The indices of the commands in earlier stages of the pipeline that feeds it.
    pub upstream: Range<usize>,
    /// How many `while`, `until` and `for ((…))` loops surround it.
    pub open_loops: usize,
}

/// Two or more commands joined by `|`.
#[derive(Debug, Clone)]
pub struct Pipeline {
    /// Where each stage stands.
    pub stages: Vec<Span>,
    /// Where it ends, after any blanks and comment.
    pub end: usize,
    /// Whether `!` or `time` stands before it.
    pub prefixed: bool,
}

/// `name=value`, `name+=value`, `name[i]=value` or `name=(values)`.
#[derive(Debug, Clone)]
pub struct Assignment {
    /// The variable.
    pub name: String,
    /// All after the name, from the subscript or operator on, unless the assignment is a plain
    /// `name=value`: then the value alone.
    pub value: Word,
    /// Whether it is a plain `name=value`.
    pub plain: bool,
}

/// A redirection.
#[derive(Debug, Clone)]
pub struct Redirect {
    /// Where it stands.
    pub span: Span,
    /// The descriptor number before the operator.
    pub descriptor: Option<u32>,
    /// The variable that `{name}>file` assigns.
    pub variable: Option<String>,
    /// What it does.
    pub kind: RedirectKind,
    /// The word after the operator.
    pub target: Word,
}

/// What a [`Redirect`] does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RedirectKind {
    /// `<`, or `<&` before a word that is not known to be a descriptor.
    Read,
    /// `>`, `>>`, `>|`, `<>`, `&>`, `&>>`, or `>&` before a word not known to be a descriptor.
    Write,
    /// Copies, moves or closes a descriptor, as in `2>&1`.
    Duplicate,
    /// `<<` or `<<-`. The target is the delimiter; the body is in [`Script::heredocs`].
    Heredoc,
    /// `<<<`.
    HereString,
}

/// `for variable in words` or `select variable in words`.
#[derive(Debug, Clone)]
pub struct Loop {
    /// The whole loop, with its body.
    pub span: Span,
    /// The variable it assigns.
    pub variable: String,
    /// `None` without `in`: the loop takes the positional parameters.
    pub words: Option<Vec<Word>>,
}

/// A function definition.
#[derive(Debug, Clone)]
pub struct Function {
    /// The whole definition.
    pub span: Span,
    /// Its name.
    pub name: String,
}

/// `[[ … ]]`.
#[derive(Debug, Clone)]
pub struct Conditional {
    /// Where it stands.
    pub span: Span,
    /// Operands and operators in order, without `&&`, `||` and parentheses.
    pub words: Vec<Word>,
}

/// A command or process substitution.
#[derive(Debug, Clone)]
pub struct Substitution {
    /// Where it stands.
    pub span: Span,
    /// How it is written.
    pub kind: SubstitutionKind,
}

/// The forms of [`Substitution`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum SubstitutionKind {
    /// `$(…)` or `${ …; }`.
    Command,
    /// `<(…)` or `>(…)`.
    Process,
    /// Backticks, with their text unescaped. [`crate::Analysis`] parses it.
    Backticks(String),
}

/// One word before expansion.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Word {
    /// Where it stands.
    pub span: Span,
    /// Its pieces in order.
    pub parts: Vec<Part>,
}

/// A piece of a [`Word`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Part {
    /// Unquoted text with no special meaning.
    Literal(String),
    /// Text that was quoted or escaped, with the quoting removed.
    Quoted(String),
    /// `$name` or `${…}`.
    Parameter(Box<Parameter>),
    /// An arithmetic expansion or subscript: an index into [`Script::arithmetic`].
    Arithmetic(usize),
    /// An unquoted `*`, `?`, `[`, or the `(`, `|`, `)` of an extended pattern.
    Glob(char),
    /// A `{`, `,` or `}` in a word with brace expansion. Bash expands braces first, so
    /// `{$,}HOME` makes a parameter out of literal parts.
    Brace(char),
    /// `~` or `~user`, with the user's name.
    Tilde(String),
    /// An index into [`Script::substitutions`].
    Substitution(usize),
    /// The elements of `name=(…)`.
    Array(Vec<Word>),
    /// A `$'…'` whose value is not UTF-8, holds a NUL or depends on the locale.
    Bytes,
}

/// A parameter expansion.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Parameter {
    /// A variable, a number, or a special character such as `?`.
    pub name: String,
    /// `#` for a length, `!` for an indirection.
    pub prefix: Option<char>,
    /// The subscript: an index into [`Script::arithmetic`].
    pub subscript: Option<usize>,
    /// `:-`, `##`, `/`, `@` and so on, or empty.
    pub operator: &'static str,
    /// All between the operator and the closing brace.
    pub operand: Word,
    /// Whether quoting keeps the value from being split and globbed.
    pub quoted: bool,
}

impl Redirect {
    /// Whether it sends stdout to a file, and not to a device or a process.
    pub(crate) fn stores_output(&self) -> bool {
        let is_live = self.target.is_device() || self.target.is_substitution();
        self.kind == RedirectKind::Write && self.descriptor.unwrap_or(1) == 1 && !is_live
    }
}

impl Word {
    /// Whether it names a device other than `/dev/null`.
    pub(crate) fn is_device(&self) -> bool {
        let is_device =
            |path: String| path.starts_with("/dev/") && path != "/dev/null" && !path.starts_with("/dev/shm/");
        self.literal().is_some_and(is_device)
    }

    /// A word with no parts yet, which starts at this offset.
    pub(crate) fn empty(start: usize) -> Self {
        Word { span: start..start, parts: Vec::new() }
    }

    pub(crate) fn has_parameter(&self) -> bool {
        self.parts.iter().any(|part| matches!(part, Part::Parameter(_)))
    }

    pub(crate) fn is_substitution(&self) -> bool {
        matches!(self.parts.as_slice(), [Part::Substitution(_)])
    }

    /// The word's value, if no expansion can change it.
    pub fn literal(&self) -> Option<String> {
        self.parts
            .iter()
            .map(|part| match part {
                Part::Literal(text) | Part::Quoted(text) => Some(text.as_str()),
                _ => None,
            })
            .collect()
    }

    /// Whether the word is exactly `text`, with no quoting.
    pub fn is_bare(&self, text: &str) -> bool {
        matches!(self.parts.as_slice(), [Part::Literal(own)] if own == text)
    }

    /// The variable's name, if the word starts with `name=`.
    pub fn assigned_name(&self) -> Option<&str> {
        let (Part::Literal(text) | Part::Quoted(text)) = self.parts.first()? else {
            return None;
        };
        let (name, _) = text.split_once('=')?;
        is_name(name).then_some(name)
    }

    /// Appends a part, merging it into text of the same kind.
    pub(crate) fn push(&mut self, part: Part) {
        match (self.parts.last_mut(), part) {
            (Some(Part::Literal(text)), Part::Literal(more)) | (Some(Part::Quoted(text)), Part::Quoted(more)) => {
                text.push_str(&more)
            }
            (_, part) => self.parts.push(part),
        }
    }
}

pub(crate) fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

pub(crate) fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit()) && text.chars().all(is_name_char)
}
