//! Shell builtins, and the programs of the same names.

use super::reason::{Check, Reason, require, unlisted};
use super::table::Flags::Switch;
use super::table::Operands::{Nothing, Unparsed};
use super::table::{Program, harmless, is_number, program};
use super::usage::{Arg, Reach, Usage};
use tailcue_shell::listed;

pub(super) const PROGRAMS: &[Program] = &[
    harmless("true false : sleep", &[], Unparsed(|_, _| Ok(()))),
    harmless("echo yes", &[], Unparsed(print_words)),
    harmless("pwd", &[Switch("-L -P")], Nothing),
    program("printf", &[], Unparsed(printf)),
    program("kill", &[], Unparsed(probe)),
    program("test", &[], Unparsed(test)),
    program("[", &[], Unparsed(bracket)),
];

/// Printing a glob lists the names that it matches.
fn print_words(args: &[Arg], usage: &mut Usage) -> Check {
    for glob in args.iter().filter(|arg| matches!(arg, Arg::Glob(_))) {
        usage.report(glob, Reach::Names);
    }
    Ok(())
}

/// `kill -0 PID…` sends nothing. Bash reads further options until the first process id.
fn probe(args: &[Arg], _: &mut Usage) -> Check {
    let is_id = |arg: &Arg| arg.as_literal().is_some_and(is_number);
    let is_probe = matches!(args, [flag, ids @ ..] if flag.as_literal() == Some("-0") && ids.iter().all(is_id));
    require(is_probe, "may send a signal")
}

/// `-v` and `%n` assign to a variable, and bash evaluates the subscript in its name.
fn printf(args: &[Arg], usage: &mut Usage) -> Check {
    let (flags_ended, args) = match args {
        [Arg::Literal(dashes), rest @ ..] if dashes == "--" => (true, rest),
        _ => (false, args),
    };
    let Some((format, words)) = args.split_first() else {
        return Ok(());
    };
    let mut format = format.spelled_out("a format")?;
    if !flags_ended && format.starts_with('-') {
        return Err(unlisted(format));
    }
    while let Some((_, directive)) = format.split_once('%') {
        let conversion = directive.trim_start_matches(|c| "#'-+ 0123456789.*".contains(c));
        format = match conversion.strip_prefix('(') {
            Some(time) => {
                time.split_once(")T").filter(|(inside, _)| !inside.contains(['(', ')'])).map(|(_, rest)| rest)
            }
            None => conversion.strip_prefix(|c| "%sbqcdiouxXeEfFgG".contains(c)),
        }
        .ok_or("has a format with a directive that may set a variable")?;
    }
    print_words(words, usage)
}

const FILE_TESTS: &str = "-a -b -c -d -e -f -g -h -k -p -r -s -u -w -x -G -L -N -O -S";
const FILE_COMPARISONS: &str = "-nt -ot -ef";
const COMPARISONS: &str = "= == != < > -eq -ne -lt -le -gt -ge";

fn bracket(args: &[Arg], usage: &mut Usage) -> Check {
    match args.split_last() {
        Some((Arg::Literal(last), inside)) if last == "]" => test(inside, usage),
        _ => Err("has no closing `]`".into()),
    }
}

/// `-v NAME` and `-R NAME` evaluate a subscript in the name, which can run a command. So a word
/// that is not known may stand only where the next word cannot be such a name.
fn test(args: &[Arg], usage: &mut Usage) -> Check {
    let is = |arg: Option<&Arg>, list| arg.and_then(Arg::as_literal).is_some_and(|word| listed(list, word));
    let mut previous = None;
    for (index, arg) in args.iter().enumerate() {
        let next = args.get(index + 1);
        if let Some(flag @ ("-v" | "-R")) = arg.as_literal() {
            return Err(unlisted(flag));
        }
        if arg.may_hide_flag() {
            let harmless_next = next.is_none_or(|next| next.as_literal().is_some_and(|word| !word.contains('[')));
            require(arg.is_one_word() && harmless_next, Reason::HiddenFlag)?;
        }
        let compared = is(previous, FILE_COMPARISONS) || is(next, FILE_COMPARISONS);
        let tested = is(previous, FILE_TESTS) && !is(next, COMPARISONS);
        if compared || tested {
            usage.report(arg, Reach::Names);
        }
        previous = Some(arg);
    }
    Ok(())
}
