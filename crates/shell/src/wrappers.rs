//! Programs that only start another program, and where that program's name stands.

use crate::Word;
use crate::builtins::listed;
use std::ops::Range;

/// A wrapper such as `timeout 5` or `env A=1` at the front of a command.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Wrapper {
    /// Its name, without any folder.
    pub name: &'static str,
    /// The indices of its name, options and operands among the command's words. An option's
    /// value may hold an expansion, which could split into more words.
    pub words: Range<usize>,
}

struct Grammar {
    name: &'static str,
    /// Options with no value.
    flags: &'static str,
    /// Options with a value, attached or in the next word.
    valued: &'static str,
    /// How many operands come before the program.
    operands: usize,
}

const fn wrapper(name: &'static str, flags: &'static str, valued: &'static str, operands: usize) -> Grammar {
    Grammar { name, flags, valued, operands }
}

/// An option that is missing here, such as `command -v` or `env -S`, makes the wrapper count as
/// the program itself.
#[rustfmt::skip]
const GRAMMARS: &[Grammar] = &[
    wrapper("builtin", "", "", 0),
    wrapper("caffeinate", "-d -i -m -s -u", "-t -w", 0),
    wrapper("command", "-p", "", 0),
    wrapper("doas", "-n", "-u", 0),
    wrapper("env", "- -i -v --ignore-environment", "-u -C --unset --chdir", 0),
    wrapper("exec", "-c -l", "-a", 0),
    wrapper("gstdbuf", "", "-i -o -e --input --output --error", 0),
    wrapper("gtimeout", "-v --foreground --preserve-status --verbose", "-k -s --kill-after --signal", 1),
    wrapper("ionice", "-t --ignore", "-c -n --class --classdata", 0),
    wrapper("nice", "-0 -1 -2 -3 -4 -5 -6 -7 -8 -9", "-n --adjustment", 0),
    wrapper("nohup", "", "", 0),
    wrapper("setsid", "-c -f -w --ctty --fork --wait", "", 0),
    wrapper("stdbuf", "", "-i -o -e --input --output --error", 0),
    wrapper("sudo", "-A -E -H -n -P -S --non-interactive --preserve-env", "-u -g -p --user --group", 0),
    wrapper("taskset", "-c --cpu-list", "", 1),
    wrapper("time", "-a -l -p -q -v --append --portability --verbose", "-f -o --format --output", 0),
    wrapper("timeout", "-v --foreground --preserve-status --verbose", "-k -s --kill-after --signal", 1),
    wrapper("unbuffer", "-p", "", 0),
    wrapper("xargs", "-0 -r -t -x --null --no-run-if-empty --verbose",
        "-a -d -E -I -L -n -P -s --arg-file --delimiter --max-args --max-procs", 0),
];

pub(crate) fn base_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The wrappers at the front of `words`, outermost first. A program follows the last.
pub(crate) fn leading(words: &[Word]) -> Vec<Wrapper> {
    let mut wrappers = Vec::new();
    let mut start = 0;
    while let Some(wrapper) = wrapper_at(words, start) {
        start = wrapper.words.end;
        wrappers.push(wrapper);
    }
    wrappers
}

fn wrapper_at(words: &[Word], start: usize) -> Option<Wrapper> {
    let name = words.get(start)?.literal()?;
    let grammar = GRAMMARS.iter().find(|grammar| grammar.name == base_name(&name))?;
    let mut next = start + 1;
    while let Some(option) = words.get(next)?.literal().filter(|text| text.starts_with('-')) {
        if option == "--" {
            next += 1;
            break;
        }
        next += grammar.width(&option)?;
    }
    if matches!(grammar.name, "env" | "sudo") {
        let assigns =
            |word: &Word| word.assigned_name().is_some() || word.literal().is_some_and(|text| text.contains('='));
        next += words.iter().skip(next).take_while(|word| assigns(word)).count();
    }
    next += grammar.operands;
    (next < words.len()).then_some(Wrapper { name: grammar.name, words: start..next })
}

impl Grammar {
    /// How many words the option takes, itself included. `None` if it is unknown.
    fn width(&self, option: &str) -> Option<usize> {
        if listed(self.flags, option) {
            return Some(1);
        }
        if option.starts_with("--") {
            let (name, width) = option.split_once('=').map_or((option, 2), |(name, _)| (name, 1));
            return listed(self.valued, name).then_some(width);
        }
        let mut letters = option.chars().skip(1).peekable();
        while let Some(letter) = letters.next() {
            let short = format!("-{letter}");
            if listed(self.valued, &short) {
                return Some(if letters.peek().is_some() { 1 } else { 2 });
            } else if !listed(self.flags, &short) {
                return None;
            }
        }
        Some(1)
    }
}
