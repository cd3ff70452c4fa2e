//! The environment that a command inherits.

use std::ffi::{OsStr, OsString};
use std::path::Path;

/// These keep output plain and prompt, and keep pagers from opening.
const SET: [(&str, &str); 9] = [
    // `clear`, `tput` and watchers fail on `dumb`. This entry is on every system, and libraries that ask
    // a terminal for its colours know not to wait for an answer from it.
    ("TERM", "screen"),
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
const REMOVED: [&str; 5] = ["BASH_ENV", "SHELLOPTS", "BASHOPTS", "CDPATH", "GLOBIGNORE"];

/// Exported functions, and the tokens with which a command could speak to the agent's host.
const REMOVED_PREFIXES: [&str; 3] = ["BASH_FUNC_", "QWEN_CODE_MESSAGING_", "CLAUDE_CODE_MESSAGING_"];

/// Carries the script to bash, so that `pgrep -f` in a script does not find the script.
pub(crate) const SCRIPT_VARIABLE: &str = "CUE_SCRIPT";

/// What bash is given after `-c`.
pub(crate) fn eval_script() -> String {
    format!("eval \"${SCRIPT_VARIABLE}\"")
}

/// The value of [`SCRIPT_VARIABLE`]. The prefix shares the script's first line, so bash's messages keep their line numbers.
pub(crate) fn carried_script(script: &OsStr) -> OsString {
    [format!("unset {SCRIPT_VARIABLE};").as_ref(), script].join(OsStr::new(" "))
}

/// The environment for a script that runs in `directory`. A later entry overrides an earlier one.
pub(crate) fn variables(directory: &Path) -> impl Iterator<Item = (OsString, OsString)> {
    let set = SET.map(|(name, value)| (name.into(), value.into()));
    std::env::vars_os().filter(|(name, _)| !is_removed(name)).chain(set).chain([("PWD".into(), directory.into())])
}

fn is_removed(name: &OsStr) -> bool {
    let name = name.to_string_lossy();
    REMOVED.contains(&&*name) || REMOVED_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}
