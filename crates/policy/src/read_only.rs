//! Decides whether a command only reads. Whatever is not fully understood is a doubt.

use crate::Workspace;
use crate::refusal::excerpt;
use crate::secrets::may_hold_secret;
use std::path::Path;
use tailcue_shell::{Analysis, Command, Redirect, RedirectKind, SearchPath, Word, is_builtin};

/// `Err` holds the reason to ask.
type Outcome<T = ()> = Result<T, String>;

/// What a program does with its operands.
#[derive(PartialEq)]
enum Operands {
    /// It may read them as files.
    Files,
    /// It opens nothing and has no harmful option.
    Text,
    /// It takes only `+FORMAT`: anything else would set the clock.
    Format,
}

/// A read-only program, its safe short options and its safe long ones.
struct Program(&'static str, Operands, &'static str, &'static str);

#[rustfmt::skip]
const PROGRAMS: &[Program] = &[
    Program("cat", Operands::Files, "AbeEnstTuv", "number"),
    Program("head", Operands::Files, "cnqv0123456789", "bytes lines quiet"),
    Program("tail", Operands::Files, "cfFnqsv+0123456789", "bytes follow lines pid quiet retry sleep-interval"),
    Program("grep", Operands::Files, "ABCEFGHILPabcehilmnoqsvwx0123456789",
        "line-buffered color ignore-case invert-match extended-regexp fixed-strings max-count"),
    Program("date", Operands::Format, "uR", "utc iso-8601"),
    Program("echo", Operands::Text, "", ""),
    Program("sleep", Operands::Text, "", ""),
    Program("seq", Operands::Text, "", ""),
    Program("true", Operands::Text, "", ""),
    Program("false", Operands::Text, "", ""),
    Program(":", Operands::Text, "", ""),
    Program("pwd", Operands::Text, "", ""),
    Program("exit", Operands::Text, "", ""),
];

pub(crate) struct ReadOnlyCheck<'a> {
    pub workspace: &'a Workspace,
    pub path: &'a SearchPath,
    pub directory: &'a Path,
}

impl ReadOnlyCheck<'_> {
    pub fn command(&self, analysis: &Analysis) -> Outcome {
        let script = analysis.script();
        let constructs = [
            (script.functions.is_empty(), "defines a function"),
            (script.loops.is_empty(), "sets a loop variable"),
            (script.conditionals.is_empty() && script.arithmetic.is_empty(), "evaluates an expression"),
        ];
        if let Some((_, action)) = constructs.iter().find(|(absent, _)| !absent) {
            return Err(format!("The command {action}, which can change what runs."));
        }
        for word in script.heredocs.iter().chain(&script.case_words) {
            literal(analysis, word)?;
        }
        let redirects = script.commands.iter().flat_map(|command| &command.redirects);
        for redirect in redirects.chain(&script.compound_redirects) {
            self.redirect(analysis, redirect)?;
        }
        script.commands.iter().try_for_each(|command| self.simple_command(analysis, command))
    }

    fn redirect(&self, analysis: &Analysis, redirect: &Redirect) -> Outcome {
        let target = literal(analysis, &redirect.target)?;
        let text = || excerpt(analysis.text(&redirect.span));
        match redirect.kind {
            _ if redirect.variable.is_some() => Err(format!("`{}` sets a variable.", text())),
            RedirectKind::Write if target != "/dev/null" => Err(format!("`{}` writes to a file.", text())),
            RedirectKind::Read => self.file(&target),
            _ => Ok(()),
        }
    }

    fn simple_command(&self, analysis: &Analysis, command: &Command) -> Outcome {
        if let Some(assignment) = command.assignments.first() {
            return Err(format!("Setting `{}` can change what a program does.", excerpt(&assignment.name)));
        }
        let words: Vec<String> = command.words.iter().map(|word| literal(analysis, word)).collect::<Outcome<_>>()?;
        let Some((name, arguments)) = words.split_first() else {
            return Ok(());
        };
        let Program(name, operands, short, long) = self.program(name)?;
        if *operands == Operands::Text {
            return Ok(());
        }
        for argument in arguments {
            let safe = match (argument.strip_prefix("--"), argument.strip_prefix('-')) {
                (Some(option), _) => {
                    let option = option.split_once('=').map_or(option, |(option, _)| option);
                    option.is_empty() || long.split(' ').any(|known| known == option)
                }
                (_, Some(letters)) => letters.chars().all(|letter| short.contains(letter)),
                _ => *operands == Operands::Files || argument.starts_with('+'),
            };
            if !safe {
                return Err(format!("`{name}` is not known to be read-only with `{}`.", excerpt(argument)));
            }
            if *operands == Operands::Files {
                self.file(argument)?;
            }
        }
        Ok(())
    }

    fn program(&self, word: &str) -> Outcome<&'static Program> {
        let shown = excerpt(word);
        let name = word.rsplit('/').next().unwrap_or(word);
        let program = PROGRAMS.iter().find(|program| program.0 == name);
        let program = program.ok_or_else(|| format!("`{shown}` is not known to be read-only."))?;
        if is_builtin(word) {
            return Ok(program);
        }
        let file = self.path.find(word, self.directory).ok_or_else(|| format!("`{shown}` was not found."))?;
        // The folder counts too: a link in the workspace can point at any program.
        let places = [file.parent(), Some(&*file)].map(|path| path?.canonicalize().ok());
        if places.iter().any(|place| place.as_ref().is_none_or(|place| self.workspace.contains(place))) {
            return Err(format!("`{shown}` is a program inside the workspace."));
        }
        // Anyone can leave a program called `cat` in a folder such as /tmp.
        let installed = self.path.find(name, self.directory).and_then(|file| file.canonicalize().ok());
        if installed != file.canonicalize().ok() {
            return Err(format!("`{shown}` is not the `{name}` on the PATH."));
        }
        Ok(program)
    }

    fn file(&self, path: &str) -> Outcome {
        if may_hold_secret(&self.directory.join(path), self.workspace) {
            return Err(format!("`{}` may hold secrets.", excerpt(path)));
        }
        Ok(())
    }
}

fn literal(analysis: &Analysis, word: &Word) -> Outcome<String> {
    word.literal()
        .ok_or_else(|| format!("The value of `{}` is not known until it runs.", excerpt(analysis.text(&word.span))))
}
