//! The vocabulary that the table is written in.

use super::options::{self, ParsedArgs};
use super::reason::{Check, require, unlisted};
use super::usage::{Arg, Reach, Usage};
use tailcue_shell::listed;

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
    Checked(&'static str, fn(&str) -> Check),
    /// As `Checked`, for a value that is taken only if it is attached.
    CheckedOptional(&'static str, fn(&str) -> Check),
    /// A count may be written as a flag: `-5`.
    Counts,
    /// Flags that several entries share.
    Shared(&'static [Flags]),
}

/// What the arguments that are not flags mean.
#[derive(Clone, Copy)]
pub(super) enum Operands {
    /// None is allowed.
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
    CheckedVerbs(fn(&ParsedArgs, &mut Usage) -> Check, &'static [Program]),
    /// The function decides, once the flags are parsed.
    Custom(fn(&ParsedArgs, &mut Usage) -> Check),
    /// The program does not follow the option conventions, so the function gets every argument.
    Unparsed(fn(&[Arg], &mut Usage) -> Check),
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

pub(super) fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

impl Program {
    pub(super) fn find(programs: &'static [Self], name: &str) -> Option<&'static Self> {
        programs.iter().find(|program| listed(program.names, name))
    }

    pub(super) fn judge(&self, args: &[Arg], usage: &mut Usage) -> Check {
        if let Operands::Unparsed(check) = self.operands {
            return check(args, usage);
        }
        let call = options::parse(self, args, usage)?;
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

fn judge_verb(verbs: &'static [Program], call: &ParsedArgs, usage: &mut Usage) -> Check {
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
pub(super) fn every_operand(call: &ParsedArgs, safe: impl Fn(&str) -> bool) -> Check {
    for operand in &call.operands {
        let text = operand.spelled_out("an operand")?;
        require(safe(text), unlisted(text))?;
    }
    Ok(())
}
