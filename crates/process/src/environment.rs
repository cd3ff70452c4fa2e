//! The environment that a command inherits.

use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;

/// These keep output plain and prompt, and keep pagers from opening.
const SET: [(&str, &str); 9] = [
    ("TERM", "dumb"),
    ("NO_COLOR", "1"),
    ("PYTHONUNBUFFERED", "1"),
    ("PAGER", "cat"),
    ("GIT_PAGER", "cat"),
    ("GH_PAGER", "cat"),
    ("AWS_PAGER", "cat"),
    ("MANPAGER", "cat"),
    ("SYSTEMD_PAGER", "cat"),
];

/// These would make bash run something other than the text that was approved.
const REMOVED: [&str; 6] = ["BASH_ENV", "ENV", "SHELLOPTS", "BASHOPTS", "CDPATH", "GLOBIGNORE"];

/// Exported functions, and the tokens with which a command could speak to the agent's host.
const REMOVED_PREFIXES: [&str; 3] = ["BASH_FUNC_", "QWEN_CODE_MESSAGING_", "CLAUDE_CODE_MESSAGING_"];

/// Gives `command` the environment for a script that runs in `directory`.
pub(crate) fn apply(command: &mut Command, directory: &Path) {
    for (name, _) in std::env::vars_os().filter(|(name, _)| is_removed(name)) {
        command.env_remove(name);
    }
    command.envs(SET).env("PWD", directory);
}

fn is_removed(name: &OsStr) -> bool {
    let name = name.to_string_lossy();
    REMOVED.contains(&&*name) || REMOVED_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}
