//! What is known about how programs buffer their output.

use super::arguments::{has_letter, has_option, without_values};
use super::system::System;
use crate::builtins::listed;
use std::path::Path;

pub const GREPS: &str = "grep egrep fgrep ggrep rg";
pub const AWKS: &str = "awk gawk mawk nawk";

/// Filters that write through C's stdio and have no flag that is safe everywhere.
const STDIO_FILTERS: &str =
    "sed awk gawk mawk nawk cut tr uniq head nl fold expand unexpand paste rev od hexdump xxd strings";

/// Programs that flush each line, or that end promptly.
const FLUSHERS: &str = "tail cat tee seq yes sleep date ls ps journalctl echo printf true false test [ pwd df du \
    free uptime whoami id uname hostname stat wc sort tac pgrep pidof basename dirname readlink realpath \
    touch mkdir rm mv cp kill vmstat inotifywait nproc printenv which file cmp diff comm join column base64 md5sum \
    sha1sum sha256sum cksum expr ln chmod rmdir mktemp mkfifo tree lsblk findmnt pstree";

/// Programs that are known only with one of these first arguments.
const FLUSHING_VERBS: &[(&str, &str)] = &[
    ("docker podman", "logs events ps"),
    ("kubectl oc", "logs get events"),
    (
        "git",
        "status log diff show branch rev-parse rev-list describe ls-files ls-remote ls-tree grep blame shortlog tag reflog",
    ),
];

/// Options of those programs whose value stands between the program and its verb.
const VALUED_OPTIONS: &str = "-C -c -n -H --namespace --context --kubeconfig";

/// How fast a program's output comes. A mix counts as the last of these that is in it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pace {
    /// As fast as it can be made, so a buffer holds nothing back for long.
    Prompt,
    /// With pauses, from a loop or a `sleep`.
    Paused,
    /// From a program that may pause, and may have work to finish.
    Unknown,
    /// From a follower, which ends only when it is stopped.
    Endless,
}

/// The flags that make the filter in `file` flush each line.
pub fn flush_flags(system: System, name: &str, file: &Path) -> Option<&'static [&'static str]> {
    let is_apples = matches!(system, System::MacOs { .. }) && file.starts_with("/usr/bin");
    match name {
        _ if listed(GREPS, name) => Some(&["--line-buffered"]),
        "jq" => Some(&["--unbuffered"]),
        "sed" if is_apples => Some(&["-l"]),
        "tr" if is_apples => Some(&["-u"]),
        "sed" if system == System::Windows => Some(&["-u"]),
        "gsed" => Some(&["-u"]),
        _ => None,
    }
}

/// Whether the program passes on what it reads from its input or its files.
pub fn is_filter(name: &str) -> bool {
    listed(GREPS, name) || is_stdio_filter(name) || listed("jq gsed cat tail", name)
}

/// Whether the interpreter flushes on a pipe too. Python does because of `PYTHONUNBUFFERED`.
pub fn flushes_anywhere(name: &str) -> bool {
    name.starts_with("python") || name == "node"
}

/// Whether the program lays its output out for a terminal, with columns, headings or decorations.
pub fn differs_on_terminal(name: &str, arguments: &[String]) -> bool {
    listed("ls rg ps pstree lsblk findmnt column", name) || name == "git" && flushes(name, arguments)
}

/// Whether the program may exit before its input ends.
pub fn stops_reading(name: &str, arguments: &[String]) -> bool {
    let quits = |script: &String| script.split([';', '}', '\n']).any(|it| it.trim_end().ends_with(['q', 'Q']));
    match name {
        "head" | "break" | "exit" => true,
        "sed" | "gsed" => arguments.iter().any(quits),
        _ if listed(GREPS, name) => has_option(arguments, "qml", "--quiet --silent --max-count"),
        _ => listed(AWKS, name) && arguments.iter().any(|word| has_exit_statement(word)),
    }
}

/// Whether an awk program has `exit` where a statement can stand, and not just in a pattern or a string.
fn has_exit_statement(program: &str) -> bool {
    program.match_indices("exit").any(|(at, word)| {
        let before = program[..at].trim_end_matches([' ', '\t']);
        let starts_statement =
            before.ends_with(['{', '}', ';', ')', '\n']) || before.ends_with("else") || before.ends_with("do");
        starts_statement && !program[at + word.len()..].starts_with(|c: char| c.is_alphanumeric() || c == '_')
    })
}

pub fn is_stdio_filter(name: &str) -> bool {
    listed(STDIO_FILTERS, name)
}

/// Whether the program flushes each line, or ends promptly.
pub fn flushes(name: &str, arguments: &[String]) -> bool {
    let is_verb = |word: &&str| !word.starts_with('-') && *word != "compose";
    let verb = without_values(arguments, VALUED_OPTIONS).find(is_verb).unwrap_or_default();
    listed(FLUSHERS, name) || FLUSHING_VERBS.iter().any(|(names, verbs)| listed(names, name) && listed(verbs, verb))
}

fn follows(arguments: &[String]) -> bool {
    arguments.iter().any(|word| match word.strip_prefix("--") {
        Some(long) => long.starts_with("follow") || long.starts_with("watch"),
        None => has_letter(word, "fFw"),
    })
}

/// How the program's output comes when its input is all there.
pub fn pace(name: &str, arguments: &[String]) -> Pace {
    let runs_commands = || arguments.iter().any(|word| word.contains("system") || word.contains("getline"));
    match name {
        "vmstat" | "inotifywait" => Pace::Endless,
        "tail" | "journalctl" | "docker" | "podman" | "kubectl" | "oc"
            if follows(arguments) && flushes(name, arguments) =>
        {
            Pace::Endless
        }
        "sleep" => Pace::Paused,
        "free" | "findmnt" if has_option(arguments, "sp", "--seconds --poll") => Pace::Unknown,
        "docker" | "podman" if arguments.iter().any(|word| word == "events") => Pace::Endless,
        // An argument that is not literal may be `-f`.
        "tail" | "journalctl" | "docker" | "podman" | "kubectl" | "oc" if arguments.iter().any(String::is_empty) => {
            Pace::Paused
        }
        "source" | "." | "eval" => Pace::Unknown,
        _ if listed(AWKS, name) && runs_commands() => Pace::Unknown,
        _ if crate::is_builtin(name) || flushes(name, arguments) || is_filter(name) => Pace::Prompt,
        _ => Pace::Unknown,
    }
}

/// Whether this is `tail -n +N`, which passes lines on as they come.
pub fn is_streaming_tail(name: &str, arguments: &[String]) -> bool {
    name == "tail" && arguments.iter().any(|word| word.contains('+'))
}

/// Whether the program prints nothing until its input ends.
pub fn waits_for_end(name: &str, arguments: &[String]) -> bool {
    listed("sort wc tac tail column sponge", name) && !is_streaming_tail(name, arguments)
}

/// Whether Ruby takes its program from `-e`, so that another `-e` adds to it.
pub fn ruby_has_inline_program(arguments: &[String]) -> bool {
    arguments
        .iter()
        .map_while(|word| word.strip_prefix('-').filter(|letters| !matches!(*letters, "" | "-")))
        .any(|letters| letters.trim_start_matches(['n', 'p', 'l', 'a', 'w']).starts_with('e'))
}
