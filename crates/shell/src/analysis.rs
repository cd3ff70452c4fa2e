//! Sees through wrappers and into literal shell strings.

use crate::builtins::listed;
use crate::wrappers::{self, Role, Wrapper, base_name};
use crate::{Command, ErrorKind, ParseError, Script, Span, SubstitutionKind, Word, parse};
use std::collections::HashSet;
use std::ops::Range;

/// How deep shell strings may nest. A string is never longer than the text around it, so this
/// also bounds the total work.
const MAX_STRING_DEPTH: usize = 8;

/// Builtins that can make the shell end before its last command.
const END_EARLY: &str = "set exit exec source . eval";

/// The long options of bash that have no value. Before any short option, one dash will do for them.
const LONG_FLAGS: &str = "debug debugger dump-po-strings dump-strings help login noediting noprofile norc posix \
    pretty-print restricted verbose version";

/// A parsed text, with the shell strings inside it parsed too.
#[derive(Debug, Clone)]
pub struct Analysis {
    source: String,
    dialect: Dialect,
    script: Script,
    /// One entry for each of the script's commands.
    call_parts: Vec<CallParts>,
    backticks: Vec<Analysis>,
}

/// What a [`Call`] borrows besides its command.
#[derive(Debug, Clone)]
struct CallParts {
    wrappers: Vec<Wrapper>,
    nested: Option<Nested>,
}

/// The shell that will read a text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// Bash.
    Bash,
    /// `sh`, `dash` or `ash`. The parse holds only if [`Script::bash_only`] is false.
    Posix,
}

/// The literal string of `bash -c`, `sh -c` or `eval`.
#[derive(Debug, Clone)]
pub struct Nested {
    /// The indices of the command's words that make up the string. The shell's options stand
    /// before them and its positional parameters after.
    pub words: Range<usize>,
    /// Where those words stand in the outer text.
    pub span: Span,
    /// The string, parsed.
    pub analysis: Analysis,
}

/// A simple command, split into its wrappers and the program they start.
#[derive(Debug, Clone, Copy)]
pub struct Call<'a> {
    /// The whole command.
    pub command: &'a Command,
    /// Its wrappers, outermost first.
    pub wrappers: &'a [Wrapper],
    /// The shell string it runs, if that is literal.
    pub nested: Option<&'a Nested>,
}

impl<'a> Call<'a> {
    /// The word that names the program behind the wrappers.
    pub fn program(&self) -> Option<&'a Word> {
        self.command.words.get(program_index(self.wrappers))
    }

    /// The program's arguments.
    pub fn arguments(&self) -> &'a [Word] {
        self.command.words.get(program_index(self.wrappers) + 1..).unwrap_or_default()
    }

    /// The program's name without its folder, if it is literal.
    pub fn name(&self) -> Option<String> {
        Some(base_name(&self.program()?.literal()?).to_owned())
    }

    pub(crate) fn is_named(&self, name: &str) -> bool {
        self.name().as_deref() == Some(name)
    }

    pub(crate) fn is_among(&self, names: &HashSet<&str>) -> bool {
        self.name().is_some_and(|name| names.contains(name.as_str()))
    }

    /// Where the program's name stands among the command's words.
    pub fn program_index(&self) -> usize {
        program_index(self.wrappers)
    }

    /// The program's role, if it is known to start others but was not parsed as a wrapper.
    pub fn role(&self) -> Option<Role> {
        Role::of(&self.name()?)
    }

    /// Whether a builtin in the program's place would be run by the shell itself.
    pub fn in_shell(&self) -> bool {
        self.wrappers.last().is_none_or(Wrapper::keeps_shell)
    }

    /// Whether the program is one of the builtins that change the shell's folder.
    pub fn changes_directory(&self) -> bool {
        self.name().is_some_and(|name| listed("cd pushd popd", &name))
    }

    /// The `name=value` words that its wrappers put in the program's environment.
    pub fn wrapper_assignments(&self) -> impl Iterator<Item = &'a Word> + use<'a> {
        let words = &self.command.words;
        self.wrappers.iter().flat_map(|wrapper| words.get(wrapper.assignments.clone()).unwrap_or_default())
    }
}

fn program_index(wrappers: &[Wrapper]) -> usize {
    wrappers.last().map_or(0, |wrapper| wrapper.words.end)
}

impl Analysis {
    /// Parses a bash command and every literal shell string in it.
    ///
    /// # Errors
    /// When any of them is not valid or they nest too deep.
    pub fn new(source: &str) -> Result<Self, ParseError> {
        Self::at_depth(source.to_owned(), Dialect::Bash, 0)
    }

    fn at_depth(source: String, dialect: Dialect, depth: usize) -> Result<Self, ParseError> {
        let script = parse(&source)?;
        let inner = |text: String, dialect, start| {
            if depth >= MAX_STRING_DEPTH {
                return Err(ParseError::new(ErrorKind::TooComplex, &source, start));
            }
            Self::at_depth(text, dialect, depth + 1).map_err(|error| {
                let kind = match error.kind {
                    ErrorKind::Nested(_) | ErrorKind::TooComplex => error.kind,
                    _ => ErrorKind::Nested(Box::new(error)),
                };
                ParseError::new(kind, &source, start)
            })
        };
        let mut call_parts = Vec::new();
        for command in &script.commands {
            let wrappers = wrappers::leading(&command.words);
            let mut nested = None;
            if let Some((words, dialect)) = shell_string(&command.words, program_index(&wrappers), dialect)
                && let Some((text, span)) = joined(&command.words, words.clone())
            {
                nested = Some(Nested { words, analysis: inner(text, dialect, span.start)?, span });
            }
            call_parts.push(CallParts { wrappers, nested });
        }
        let mut backticks = Vec::new();
        for substitution in &script.substitutions {
            if let SubstitutionKind::Backticks(text) = &substitution.kind {
                backticks.push(inner(text.clone(), dialect, substitution.span.start)?);
            }
        }
        Ok(Self { source, dialect, script, call_parts, backticks })
    }

    /// The text that was parsed.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// The part of [`Analysis::source`] that a span covers.
    pub fn text(&self, span: &Span) -> &str {
        self.source.get(span.clone()).unwrap_or_default()
    }

    /// The shell that will read this text.
    pub fn dialect(&self) -> Dialect {
        self.dialect
    }

    /// What this text holds, apart from the contents of its shell strings and backticks.
    pub fn script(&self) -> &Script {
        &self.script
    }

    /// The commands of [`Analysis::script`], in the same order.
    pub fn calls(&self) -> impl Iterator<Item = Call<'_>> {
        self.script.commands.iter().zip(&self.call_parts).map(|(command, parts)| Call {
            command,
            wrappers: &parts.wrappers,
            nested: parts.nested.as_ref(),
        })
    }

    /// The texts in this text's own backticks.
    pub fn backticks(&self) -> &[Self] {
        &self.backticks
    }

    /// This text and every text nested in it, at any depth.
    pub fn all(&self) -> Vec<&Self> {
        let inner = self.calls().filter_map(|call| Some(&call.nested?.analysis)).chain(&self.backticks);
        std::iter::once(self).chain(inner.flat_map(Self::all)).collect()
    }

    /// The stages of the pipeline that ends the text. Empty if there is none, or if the shell might
    /// end on another pipeline instead.
    pub fn last_pipeline(&self) -> Vec<&str> {
        let list = &self.script.last_list;
        let Some((last, others)) = self.script.pipelines.split_last() else { return Vec::new() };
        let Some(first) = last.stages.first() else { return Vec::new() };
        let may_end_early = self.calls().any(|call| call.name().is_some_and(|name| listed(END_EARLY, &name)));
        let mut rivals = others.iter().filter_map(|other| other.stages.first()).filter(|it| it.start < first.start);
        if last.prefixed || last.end != list.end || rivals.any(|rival| may_end_early || rival.start >= list.start) {
            return Vec::new();
        }
        last.stages.iter().map(|span| self.text(span).trim()).collect()
    }

    /// The first background `&` or `coproc` that is not final: the text it is in, and where.
    ///
    /// An `&` is final at the end of the command, or at the end of a shell string that is itself
    /// the last command.
    pub fn background(&self) -> Option<(&Self, Span)> {
        let finals: Vec<&Self> = std::iter::successors(Some(self), |text| text.last_string()).collect();
        for text in self.all() {
            if let Some(span) = text.script.background.first() {
                return Some((text, span.clone()));
            }
            if let Some(span) = &text.script.final_ampersand
                && !finals.iter().any(|last| std::ptr::eq(*last, text))
            {
                return Some((text, span.clone()));
            }
        }
        None
    }

    /// The shell string that the last command runs.
    fn last_string(&self) -> Option<&Self> {
        let nested = self.call_parts.get(self.script.last_command?)?.nested.as_ref()?;
        Some(&nested.analysis)
    }
}

/// The words that the program at `program` reads as shell code, and in which dialect.
fn shell_string(words: &[Word], program: usize, outer: Dialect) -> Option<(Range<usize>, Dialect)> {
    let name = words.get(program)?.literal()?;
    let mut next = program + 1;
    if name == "eval" {
        if words.get(next)?.literal()? == "--" {
            next += 1;
        }
        return Some((next..words.len(), outer));
    }
    let dialect = match base_name(&name) {
        "bash" => Dialect::Bash,
        "sh" | "dash" | "ash" => Dialect::Posix,
        _ => return None,
    };
    let mut has_string = false;
    let mut takes_long = dialect == Dialect::Bash;
    while let Some(option) = words.get(next)?.literal().filter(|text| text.starts_with(['-', '+'])) {
        next += 1;
        match option.as_str() {
            "-" | "--" => break,
            "--rcfile" | "--init-file" => next += 1,
            long if long.starts_with("--") => {}
            "-rcfile" | "-init-file" if takes_long => next += 1,
            long if takes_long && long.strip_prefix('-').is_some_and(|name| listed(LONG_FLAGS, name)) => {}
            letters => {
                takes_long = false;
                has_string |= letters.contains('c');
                next += letters.matches(['o', 'O']).count();
            }
        }
    }
    has_string.then_some((next..next + 1, dialect))
}

/// The text that `eval` would make of these words, and where they stand. `None` unless all are literal.
fn joined(words: &[Word], range: Range<usize>) -> Option<(String, Span)> {
    let words = words.get(range)?;
    let texts: Vec<String> = words.iter().map(Word::literal).collect::<Option<_>>()?;
    Some((texts.join(" "), words.first()?.span.start..words.last()?.span.end))
}
