//! The vocabulary that the table is written in.

use super::options::{self, Call};
use super::usage::Reach;
use super::{Arg, Usage};

/// `Err` is the reason to ask, worded to follow the program's name.
pub(super) type Outcome = Result<(), String>;

/// The name of the verb that applies when none is given.
pub(super) const NO_VERB: &str = "(none)";

/// Flags that are known to be safe, separated by white space.
#[derive(Clone, Copy)]
pub(super) enum Flags {
    /// They take no value.
    Switch(&'static str),
    /// They take a value, attached or as the next word.
    Value(&'static str),
    /// They take the next word. Some version reads what is attached to them as further flags.
    Detached(&'static str),
    /// They take a value only if it is attached: `--color`, `--color=always`, `-M50`.
    Optional(&'static str),
    /// They take the next two words.
    Pair(&'static str),
    /// They take a file, which is read.
    Path(&'static str),
    /// They take a folder that the program moves to.
    Folder(&'static str),
    /// They take a value, which has to be literal and pass the check.
    Checked(&'static str, fn(&str) -> Outcome),
    /// As `Checked`, for a value that is taken only if it is attached.
    CheckedOptional(&'static str, fn(&str) -> Outcome),
    /// As `Checked`, for a file that is read.
    CheckedPath(&'static str, fn(&str) -> Outcome),
    /// A count may be written as a flag: `-5`.
    Counts,
    /// Flags that several entries share.
    Shared(&'static [Flags]),
}

/// What the arguments that are not flags mean.
#[derive(Clone, Copy)]
pub(super) enum Operands {
    /// There may be none.
    Nothing,
    /// Anything but paths: names of units, processes or containers.
    Text,
    /// Whole numbers, such as an interval and a count.
    Numbers,
    /// Files whose contents are read.
    Files,
    /// Paths of which only names and metadata are shown.
    Names,
    /// A subcommand, which takes the remaining arguments.
    Verbs(&'static [Program]),
    /// As `Verbs`, once the function has seen the flags before the subcommand.
    CheckedVerbs(fn(&Call, &mut Usage) -> Outcome, &'static [Program]),
    /// The function decides, once the flags are parsed.
    Custom(fn(&Call, &mut Usage) -> Outcome),
    /// The program does not follow the option conventions, so the function gets every argument.
    Unparsed(fn(&[Arg], &mut Usage) -> Outcome),
}

/// A program, or one of its subcommands.
pub(super) struct Program {
    /// Separated by white space.
    pub(super) names: &'static str,
    pub(super) flags: &'static [Flags],
    pub(super) operands: Operands,
    /// No flag or operand, listed or not, can make it write or run anything.
    pub(super) harmless: bool,
}

/// An entry for a program of which only the listed uses are safe.
pub(super) const fn program(names: &'static str, flags: &'static [Flags], operands: Operands) -> Program {
    Program { names, flags, operands, harmless: false }
}

/// An entry for a program that no argument can make write or run anything.
pub(super) const fn harmless(names: &'static str, flags: &'static [Flags], operands: Operands) -> Program {
    Program { names, flags, operands, harmless: true }
}

/// The entry of a white-space separated list that equals `word`.
pub(super) fn entry(list: &'static str, word: &str) -> Option<&'static str> {
    list.split_ascii_whitespace().find(|entry| *entry == word)
}

pub(super) fn listed(list: &'static str, word: &str) -> bool {
    entry(list, word).is_some()
}

pub(super) fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

pub(super) fn require(holds: bool, reason: &str) -> Outcome {
    if holds { Ok(()) } else { Err(reason.into()) }
}

/// The reason to ask about a word that the table does not list.
pub(super) fn unlisted(word: &str) -> String {
    format!("is not known to be read-only with `{word}`")
}

impl Program {
    pub(super) fn find(programs: &'static [Self], name: &str) -> Option<&'static Self> {
        programs.iter().find(|program| listed(program.names, name))
    }

    pub(super) fn judge(&self, args: &[Arg], usage: &mut Usage) -> Outcome {
        let call = match self.operands {
            Operands::Unparsed(check) => return check(args, usage),
            _ => options::parse(self, args, usage)?,
        };
        match self.operands {
            Operands::Text | Operands::Unparsed(_) => {}
            Operands::Nothing => every_operand(&call, |_| false)?,
            Operands::Numbers => every_operand(&call, is_number)?,
            Operands::Files => call.report_files(0, Reach::Contents, usage),
            Operands::Names => call.report_files(0, Reach::Names, usage),
            Operands::Custom(check) => check(&call, usage)?,
            Operands::Verbs(verbs) => judge_verb(verbs, &call, usage)?,
            Operands::CheckedVerbs(check, verbs) => {
                check(&call, usage)?;
                judge_verb(verbs, &call, usage)?;
            }
        }
        Ok(())
    }
}

fn judge_verb(verbs: &'static [Program], call: &Call, usage: &mut Usage) -> Outcome {
    let (name, rest) = match call.operands.split_first() {
        Some((verb, rest)) => (verb.spelled_out("a subcommand")?, rest),
        None => (NO_VERB, &[][..]),
    };
    let verb = Program::find(verbs, name).ok_or_else(|| match name {
        NO_VERB => "is not known to be read-only without a subcommand".into(),
        _ => unlisted(name),
    })?;
    verb.judge(rest, usage)
}

/// Requires each operand to be literal and `safe`.
pub(super) fn every_operand(call: &Call, safe: impl Fn(&str) -> bool) -> Outcome {
    for operand in &call.operands {
        let text = operand.spelled_out("an operand")?;
        if !safe(text) {
            return Err(unlisted(text));
        }
    }
    Ok(())
}
