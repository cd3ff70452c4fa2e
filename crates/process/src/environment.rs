//! The environment that a command inherits.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::Path;
use std::sync::Arc;

/// These keep output plain and prompt, and keep pagers from opening.
const SET: [(&str, &str); 10] = [
    // `clear`, `tput` and watchers fail on `dumb`. This entry is on every system, and libraries that ask
    // a terminal for its colours know not to wait for an answer from it.
    ("TERM", "screen"),
    ("NO_COLOR", "1"),
    // Under `NO_COLOR`, Playwright drops the sequences with which it redraws a row, and its rows run together.
    ("PLAYWRIGHT_FORCE_TTY", "0"),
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
pub(crate) fn carried_script(script: &str) -> String {
    format!("unset {SCRIPT_VARIABLE}; {script}")
}

/// The variables that a command starts from. The default is this process's, as they are at each use.
#[derive(Clone, Default)]
pub struct Environment(Option<Arc<[(OsString, OsString)]>>);

impl Environment {
    /// Exactly these variables. A later entry overrides an earlier one.
    pub fn new(variables: impl IntoIterator<Item = (impl Into<OsString>, impl Into<OsString>)>) -> Self {
        Environment(Some(variables.into_iter().map(|(name, value)| (name.into(), value.into())).collect()))
    }

    /// Its names and values.
    pub fn variables(&self) -> Vec<(OsString, OsString)> {
        match &self.0 {
            Some(variables) => variables.to_vec(),
            None => std::env::vars_os().collect(),
        }
    }

    /// The value of one variable. On Windows the case of its name does not matter.
    pub fn get(&self, name: &str) -> Option<OsString> {
        let Some(variables) = &self.0 else { return std::env::var_os(name) };
        let is_it = |own: &OsStr| if cfg!(windows) { own.eq_ignore_ascii_case(name) } else { own == name };
        variables.iter().rev().find(|(own, _)| is_it(own)).map(|(_, value)| value.clone())
    }

    /// What a script that runs in `directory` is given. A later entry overrides an earlier one.
    pub(crate) fn for_script(&self, directory: &Path) -> impl Iterator<Item = (OsString, OsString)> {
        let kept = self.variables().into_iter().filter(|(name, _)| !is_removed(name));
        kept.chain(SET.map(|(name, value)| (name.into(), value.into()))).chain([("PWD".into(), directory.into())])
    }
}

/// The values may be secrets, so none is shown.
impl fmt::Debug for Environment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Environment").finish_non_exhaustive()
    }
}

fn is_removed(name: &OsStr) -> bool {
    let name = name.to_string_lossy();
    REMOVED.contains(&&*name) || REMOVED_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}
