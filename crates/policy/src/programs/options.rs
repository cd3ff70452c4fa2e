//! The option parser that the table's programs share. It knows no abbreviations of long options.

use super::reason::{Check, Reason, require, unlisted};
use super::table::{Flags, Operands, Program, is_number};
use super::usage::{Arg, Reach, Usage};
use std::slice::Iter;
use tailcue_shell::listed;

/// A program's arguments, taken apart.
#[derive(Default)]
pub(super) struct ParsedArgs {
    flags: Vec<(&'static str, Option<Arg>)>,
    pub(super) operands: Vec<Arg>,
    /// How many operands came before `--`, if that was given.
    pub(super) before_dashes: Option<usize>,
    /// A flag or `--` follows an operand. GNU programs take it as such, BSD ones as an operand.
    pub(super) has_late_flag: bool,
    /// The words that are flag values to a GNU program and operands to a BSD one.
    pub(super) late_values: Vec<Arg>,
}

impl ParsedArgs {
    /// Whether any of these flags was given.
    pub(super) fn has(&self, names: &'static str) -> bool {
        self.count(names) > 0
    }

    /// Whether no flag but these was given.
    pub(super) fn has_only(&self, names: &'static str) -> bool {
        self.count(names) == self.flags.len()
    }

    pub(super) fn count(&self, names: &'static str) -> usize {
        self.flags.iter().filter(|(name, _)| listed(names, name)).count()
    }

    /// The values given to these flags, in order.
    pub(super) fn values(&self, names: &'static str) -> impl Iterator<Item = &Arg> {
        self.flags.iter().filter(move |(name, _)| listed(names, name)).filter_map(|(_, value)| value.as_ref())
    }

    pub(super) fn operands_from(&self, first: usize) -> &[Arg] {
        self.operands.get(first..).unwrap_or_default()
    }

    /// Reports the operands from index `first` on, and what only BSD programs take for operands.
    pub(super) fn report_files(&self, first: usize, reach: Reach, usage: &mut Usage) {
        usage.report_inputs(self.operands_from(first), reach);
        usage.report_inputs(&self.late_values, reach);
    }
}

/// Takes `args` apart and reports the paths among the flag values. For a program with
/// subcommands, everything from the first operand on is left as operands.
pub(super) fn parse(program: &Program, args: &[Arg], usage: &mut Usage) -> Check<ParsedArgs> {
    let mut parser = Parser { program, rest: args.iter(), call: ParsedArgs::default(), usage };
    while let Some(arg) = parser.rest.next() {
        parser.word(arg)?;
    }
    Ok(parser.call)
}

fn look_up(flags: &'static [Flags], name: &str) -> Option<(&'static str, Flags)> {
    flags.iter().find_map(|&kind| match kind {
        Flags::Shared(shared) => look_up(shared, name),
        Flags::Counts => name.strip_prefix('-').is_some_and(is_number).then_some(("-0", kind)),
        Flags::Switch(names)
        | Flags::Value(names)
        | Flags::Detached(names)
        | Flags::Optional(names)
        | Flags::Pair(names)
        | Flags::Path(names)
        | Flags::Folder(names)
        | Flags::Checked(names, _)
        | Flags::CheckedOptional(names, _) => Some((names.split_ascii_whitespace().find(|own| *own == name)?, kind)),
    })
}

/// Versions disagree on which flags take a value. A word that one of them would take for a flag must not slip
/// through as a value, or as an operand after `--`. `-`, `-1h` and `-%cpu` are ordinary values.
fn reject_flag_lookalike(arg: &Arg) -> Check {
    let start = arg.known_start();
    let is_flag =
        start.strip_prefix('-').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_alphabetic() || c == '-'));
    require(!is_flag, unlisted(&start))
}

struct Parser<'a> {
    program: &'a Program,
    rest: Iter<'a, Arg>,
    call: ParsedArgs,
    usage: &'a mut Usage,
}

impl Parser<'_> {
    fn word(&mut self, arg: &Arg) -> Check {
        let start = arg.known_start();
        let flags_ended = self.call.before_dashes.is_some();
        if flags_ended || !start.starts_with('-') || arg.as_literal() == Some("-") {
            return self.operand(arg, flags_ended);
        }
        self.call.has_late_flag |= !self.call.operands.is_empty();
        match arg.as_literal() {
            Some("--") => {
                self.call.before_dashes = Some(self.call.operands.len());
                Ok(())
            }
            Some(long) if long.starts_with("--") => match long.split_once('=') {
                Some((name, value)) => self.flag(name, Some(value)),
                None => self.flag(long, None),
            },
            Some(cluster) => self.cluster(cluster),
            None => self.flag_with_unknown_value(arg, &start),
        }
    }

    fn operand(&mut self, arg: &Arg, flags_ended: bool) -> Check {
        if !self.program.harmless {
            require(flags_ended || !arg.may_hide_flag(), Reason::HiddenFlag)?;
            reject_flag_lookalike(arg)?;
        } else if !flags_ended {
            self.usage.note_flag_glob(arg);
        }
        self.call.operands.push(arg.clone());
        if matches!(self.program.operands, Operands::Verbs(_) | Operands::CheckedVerbs(..)) {
            require(!flags_ended, unlisted("--"))?;
            self.call.operands.extend(self.rest.by_ref().cloned());
        }
        Ok(())
    }

    fn cluster(&mut self, cluster: &str) -> Check {
        let mut letters = cluster.strip_prefix('-').unwrap_or(cluster).chars();
        if let Some((_, Flags::Counts)) = look_up(self.program.flags, cluster) {
            return self.flag(cluster, Some(letters.as_str()));
        }
        while let Some(letter) = letters.next() {
            let name = format!("-{letter}");
            if let (_, Flags::Switch(_) | Flags::Counts) = self.known(&name)? {
                self.flag(&name, None)?;
                continue;
            }
            return self.flag(&name, Some(letters.as_str()).filter(|rest| !rest.is_empty()));
        }
        Ok(())
    }

    fn known(&self, name: &str) -> Check<(&'static str, Flags)> {
        look_up(self.program.flags, name).ok_or_else(|| unlisted(name))
    }

    /// `--since="$t"`, `--include=*.log` or `-n$count`: whatever it becomes, it is the same flag.
    fn flag_with_unknown_value(&mut self, arg: &Arg, start: &str) -> Check {
        let name = match start.split_once('=') {
            Some((name, _)) if name.starts_with("--") && !arg.may_split() => name,
            None if arg.is_numeric() && !start.starts_with("--") => start,
            _ => return Err(Reason::HiddenFlag),
        };
        let Some((name, Flags::Value(_))) = look_up(self.program.flags, name) else {
            return Err(Reason::HiddenFlag);
        };
        self.call.flags.push((name, Some(arg.clone())));
        Ok(())
    }

    fn flag(&mut self, name: &str, attached: Option<&str>) -> Check {
        let (name, kind) = self.known(name)?;
        let attached = attached.map(|text| Arg::Literal(text.into()));
        let value = match (kind, attached) {
            (Flags::Switch(_) | Flags::Pair(_), Some(_)) => {
                return Err(Reason::Other(format!("is given a value that `{name}` does not take")));
            }
            (Flags::Detached(_), Some(_)) => {
                return Err(Reason::Other(format!("may read the text attached to `{name}` as flags")));
            }
            (Flags::Switch(_) | Flags::Counts | Flags::Optional(_) | Flags::CheckedOptional(..), attached) => attached,
            (Flags::Pair(_), None) => {
                self.next_value(name)?;
                Some(self.next_value(name)?)
            }
            (_, None) => Some(self.next_value(name)?),
            (_, attached) => attached,
        };
        match (kind, &value) {
            (Flags::Path(_), Some(path)) => self.usage.report(path, Reach::Contents),
            (Flags::Folder(_), Some(folder)) => {
                self.usage.changes_to.push(folder.spelled_out("a folder")?.into());
            }
            (Flags::Checked(_, check) | Flags::CheckedOptional(_, check), Some(value)) => {
                check(value.spelled_out("a value")?)?
            }
            _ => {}
        }
        self.call.flags.push((name, value));
        Ok(())
    }

    fn next_value(&mut self, name: &str) -> Check<Arg> {
        let value = self.rest.next().ok_or_else(|| Reason::MissingValue(name.into()))?;
        if !self.program.harmless {
            require(value.is_one_word(), Reason::HiddenFlag)?;
            reject_flag_lookalike(value)?;
        } else if !value.is_one_word() {
            // Its further words become operands or flags.
            self.usage.note_flag_glob(value);
            self.usage.report(value, Reach::ContentsBelow);
        }
        if !self.call.operands.is_empty() && !value.is_numeric() {
            self.call.late_values.push(value.clone());
        }
        Ok(value.clone())
    }
}
