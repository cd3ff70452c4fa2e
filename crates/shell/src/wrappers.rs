//! The one list of programs that start other programs, and the parser of their options.

use crate::builtins::listed;
use crate::{Word, is_builtin};
use std::ops::Range;

/// What a program does to the command that it starts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// It sets a time limit, a priority or a buffer size, whatever its options.
    Limits,
    /// It only starts the command, unless it is given options.
    Starts,
    /// It runs the command as another user.
    Elevates,
    /// It puts words from its input into the command.
    AddsArguments,
    /// It runs shell code from a string, a file or its input.
    Interprets,
    /// It has some other effect, such as writing a file or leaving the session.
    Other,
}

impl Role {
    /// The role of the program with this base name, if it is known to start others.
    pub fn of(name: &str) -> Option<Self> {
        PROGRAMS.iter().find(|(names, ..)| listed(names, name)).map(|(_, role, _)| *role)
    }
}

/// A wrapper such as `timeout 5` or `env A=1` at the front of a command.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Wrapper {
    /// Its name, without any folder.
    pub name: &'static str,
    /// What it does.
    pub role: Role,
    /// The indices of its name, options and operands among the command's words. An option's
    /// value may hold an expansion, which could split into more words.
    pub words: Range<usize>,
    /// The indices of its `name=value` words.
    pub assignments: Range<usize>,
    /// Whether it has an option other than `--`.
    pub has_options: bool,
    /// Whether it starts the program in another folder.
    pub changes_directory: bool,
    /// Whether bash runs it itself, because it is a builtin and no program stands before it.
    pub in_shell: bool,
}

impl Wrapper {
    /// Whether a builtin behind it is still run by the shell.
    pub(crate) fn keeps_shell(&self) -> bool {
        self.in_shell && self.name != "exec"
    }
}

/// What stands between a wrapper's name and the program's.
struct Grammar {
    /// Options with no value.
    flags: &'static str,
    /// Options with a value, attached or in the next word.
    valued: &'static str,
    operands: Operands,
}

enum Operands {
    None,
    One,
    Assignments,
}

const fn grammar(flags: &'static str, valued: &'static str, operands: Operands) -> Option<Grammar> {
    Some(Grammar { flags, valued, operands })
}

/// A program with no grammar, or with an option that is missing here (`command -v`, `env -S`), is
/// not parsed as a wrapper. It counts as the command's program, with a command somewhere in its arguments.
#[rustfmt::skip]
const PROGRAMS: &[(&str, Role, Option<Grammar>)] = &[
    ("timeout gtimeout", Role::Limits,
        grammar("-f -p -v --foreground --preserve-status --verbose", "-k -s --kill-after --signal", Operands::One)),
    ("stdbuf gstdbuf", Role::Limits, grammar("", "-i -o -e --input --output --error", Operands::None)),
    ("nice", Role::Limits, grammar("-0 -1 -2 -3 -4 -5 -6 -7 -8 -9", "-n --adjustment", Operands::None)),
    ("ionice", Role::Limits, grammar("-t --ignore", "-c -n --class --classdata", Operands::None)),
    ("builtin", Role::Starts, grammar("", "", Operands::None)),
    ("command", Role::Starts, grammar("-p", "", Operands::None)),
    ("exec", Role::Starts, grammar("-c -l", "-a", Operands::None)),
    ("env", Role::Starts, grammar("- -i -v --ignore-environment", "-u -C --unset --chdir", Operands::Assignments)),
    ("time", Role::Starts,
        grammar("-a -l -p -q -v --append --portability --verbose", "-f -o --format --output", Operands::None)),
    ("sudo", Role::Elevates,
        grammar("-A -E -H -n -P -S --non-interactive --preserve-env", "-u -g -p --user --group", Operands::Assignments)),
    ("doas", Role::Elevates, grammar("-n", "-u", Operands::None)),
    ("su pkexec runuser run0", Role::Elevates, None),
    ("xargs", Role::AddsArguments, grammar("-0 -r -t -x --null --no-run-if-empty --verbose",
        "-a -d -E -I -L -n -P -s --arg-file --delimiter --max-args --max-procs", Operands::None)),
    ("parallel", Role::AddsArguments, None),
    ("bash sh dash ash zsh ksh fish csh tcsh source .", Role::Interprets, None),
    ("caffeinate", Role::Other, grammar("-d -i -m -s -u", "-t -w", Operands::None)),
    ("nohup", Role::Other, grammar("", "", Operands::None)),
    ("setsid", Role::Other, grammar("-c -f -w --ctty --fork --wait", "", Operands::None)),
    ("taskset", Role::Other, grammar("-c --cpu-list", "", Operands::One)),
    ("unbuffer", Role::Other, grammar("-p", "", Operands::None)),
    ("eval trap alias watch find flock chroot chrt script strace ssh busybox nsenter unshare", Role::Other, None),
];

pub(crate) fn base_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The wrappers at the front of `words`, outermost first. A program follows the last.
pub(crate) fn leading(words: &[Word]) -> Vec<Wrapper> {
    let mut wrappers = Vec::new();
    while let Some(wrapper) = wrapper_after(words, wrappers.last()) {
        wrappers.push(wrapper);
    }
    wrappers
}

fn wrapper_after(words: &[Word], outer: Option<&Wrapper>) -> Option<Wrapper> {
    let start = outer.map_or(0, |outer| outer.words.end);
    let written = words.get(start)?.literal()?;
    let (name, role, grammar) = PROGRAMS.iter().find_map(|(names, role, grammar)| {
        Some((names.split(' ').find(|name| *name == base_name(&written))?, *role, grammar.as_ref()?))
    })?;
    let mut next = start + 1;
    let mut options = Vec::new();
    while let Some(word) = words.get(next)?.literal().filter(|text| text.starts_with('-')) {
        if word == "--" {
            next += 1;
            break;
        }
        next += grammar.read_options(&word, &mut options)?;
    }
    let mut assignments = next..next;
    match grammar.operands {
        Operands::None => {}
        Operands::One => next += 1,
        Operands::Assignments => {
            let assigns =
                |word: &Word| word.assigned_name().is_some() || word.literal().is_some_and(|text| text.contains('='));
            next += words.iter().skip(next).take_while(|word| assigns(word)).count();
            assignments.end = next;
        }
    }
    (next < words.len()).then(|| Wrapper {
        name,
        role,
        words: start..next,
        assignments,
        has_options: !options.is_empty(),
        changes_directory: name == "env" && options.iter().any(|option| matches!(*option, "-C" | "--chdir")),
        in_shell: is_builtin(&written) && outer.is_none_or(Wrapper::keeps_shell),
    })
}

impl Grammar {
    /// Adds the options in `word` to `found`, and returns how many words they take. `None` if one is unknown.
    fn read_options(&self, word: &str, found: &mut Vec<&'static str>) -> Option<usize> {
        let find = |options: &'static str, name: &str| options.split_ascii_whitespace().find(|own| *own == name);
        if let Some(flag) = find(self.flags, word) {
            found.push(flag);
            return Some(1);
        } else if word.starts_with("--") {
            let (name, width) = word.split_once('=').map_or((word, 2), |(name, _)| (name, 1));
            found.push(find(self.valued, name)?);
            return Some(width);
        }
        let mut letters = word.chars().skip(1).peekable();
        // To all but `env`, a lone `-` is an operand or the name of a program.
        letters.peek()?;
        while let Some(letter) = letters.next() {
            let short = format!("-{letter}");
            if let Some(option) = find(self.valued, &short) {
                found.push(option);
                return Some(if letters.peek().is_some() { 1 } else { 2 });
            }
            found.push(find(self.flags, &short)?);
        }
        Some(1)
    }
}
