//! What is known about how programs buffer their output.

use crate::builtins::listed;

/// The flag that makes a filter flush each line on this platform.
#[rustfmt::skip]
const FLUSH_FLAGS: &[(&str, &str)] = &[
    ("grep egrep fgrep ggrep rg", "--line-buffered"),
    ("jq", "--unbuffered"),
    ("mawk", "-W interactive"),
    ("gsed", "-u"),
    #[cfg(target_os = "macos")]
    ("tr", "-u"),
    #[cfg(windows)]
    ("sed", "-u"),
];

/// Whether `stdbuf` works. macOS keeps it from loading into system programs.
pub const STDBUF_WORKS: bool = cfg!(not(target_os = "macos"));

/// The flag for the system's own `sed` where [`STDBUF_WORKS`] is false.
pub const BSD_SED_FLAG: &str = "-l";

/// Filters that write through C's stdio and have no flag that is safe everywhere.
const STDIO_FILTERS: &str =
    "sed awk gawk nawk cut tr uniq head nl fold expand unexpand paste rev od hexdump xxd strings";

/// Programs that flush each line, or that end promptly.
const FLUSHERS: &str = "tail cat tee seq yes sleep date ls ps journalctl echo printf true false test [ pwd df du \
    free uptime whoami id uname hostname stat wc sort tac pgrep pidof basename dirname readlink realpath \
    touch mkdir rm mv cp kill vmstat inotifywait";

/// Programs that are known only with one of these first arguments.
const FLUSHING_VERBS: &[(&str, &str)] = &[
    ("docker podman", "logs events ps"),
    ("kubectl oc", "logs get events"),
    ("git", "status log diff show branch rev-parse rev-list describe ls-files ls-remote"),
];

/// Options of those programs whose value stands between the program and its verb.
const VALUED_OPTIONS: &str = "-C -c -n -H --namespace --context --kubeconfig";

pub fn flush_flag(name: &str) -> Option<&'static str> {
    FLUSH_FLAGS.iter().find(|(names, _)| listed(names, name)).map(|(_, flag)| *flag)
}

pub fn is_stdio_filter(name: &str) -> bool {
    listed(STDIO_FILTERS, name)
}

pub fn flushes(name: &str, arguments: &[String]) -> bool {
    let mut words = arguments.iter();
    let verb = loop {
        match words.next() {
            Some(word) if listed(VALUED_OPTIONS, word) => drop(words.next()),
            Some(word) if word.starts_with('-') || word == "compose" => {}
            word => break word.map_or("", String::as_str),
        }
    };
    listed(FLUSHERS, name) || FLUSHING_VERBS.iter().any(|(names, verbs)| listed(names, name) && listed(verbs, verb))
}

fn follows(arguments: &[String]) -> bool {
    arguments.iter().any(|word| match word.strip_prefix("--") {
        Some(long) => long.starts_with("follow") || long.starts_with("watch"),
        None => word.starts_with('-') && word.contains(['f', 'F', 'w']),
    })
}

/// Whether the program may go on writing for as long as it is left to.
pub fn may_be_endless(name: &str, arguments: &[String]) -> bool {
    match name {
        "yes" | "vmstat" | "inotifywait" => true,
        "tail" | "journalctl" | "docker" | "podman" | "kubectl" | "oc" => follows(arguments),
        _ => {
            !(crate::is_builtin(name)
                || flushes(name, arguments)
                || is_stdio_filter(name)
                || flush_flag(name).is_some())
        }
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
