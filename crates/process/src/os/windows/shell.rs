//! Git Bash where it is installed, and otherwise `cmd`.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use crate::os::windows_shell::{git_bash_path, in_utf8_console};
use crate::{Shell, SpawnError, environment};

/// The limits of an environment variable and of `cmd`'s command line, less room for our own words.
const LONGEST_SCRIPT: usize = 32_000;
const LONGEST_CMD_LINE: usize = 8000;

/// Looked up once, so that a command runs under the shell that it was checked for.
/// `bash` on the PATH is not used: that is often WSL's, whose processes no job can hold.
static GIT_BASH: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
    let under = |variable, rest| Some(PathBuf::from(std::env::var_os(variable)?).join(rest));
    let usual =
        [under("ProgramFiles", "Git"), under("ProgramFiles(x86)", "Git"), under("LOCALAPPDATA", r"Programs\Git")];
    let path = std::env::var_os("PATH").unwrap_or_default();
    let here = std::env::current_dir().unwrap_or_default();
    // An install elsewhere puts its `cmd` folder on the PATH. A project must not be able to supply one.
    let elsewhere = std::env::split_paths(&path)
        .filter(|folder| folder.is_absolute() && !folder.starts_with(&here) && folder.ends_with("cmd"))
        .filter(|folder| folder.join("git.exe").is_file())
        .map(|folder| folder.with_file_name(""));
    usual.into_iter().flatten().chain(elsewhere).map(|git| git.join(r"bin\bash.exe")).find(|bash| bash.is_file())
});

pub(crate) fn shell() -> Shell {
    if GIT_BASH.is_some() { Shell::Bash } else { Shell::Cmd }
}

/// How a shell is started on a script.
pub(super) struct Invocation {
    pub program: PathBuf,
    /// The rest of its command line, quoted for that program.
    pub arguments: String,
    /// The value of [`environment::SCRIPT_VARIABLE`], if the script travels in it.
    pub script: Option<OsString>,
}

impl Invocation {
    pub fn new(shell: Shell, script: &str) -> Result<Self, SpawnError> {
        let longest = if shell == Shell::Bash { LONGEST_SCRIPT } else { LONGEST_CMD_LINE };
        if script.contains('\0') {
            return Err(SpawnError::NulByte);
        } else if script.encode_utf16().count() > longest {
            return Err(SpawnError::TooLong);
        }
        let script = in_utf8_console(shell, &system_program("chcp.com"), script);
        Ok(match shell {
            Shell::Bash => Invocation {
                program: GIT_BASH.clone().ok_or(SpawnError::NoBash)?,
                arguments: format!("--noprofile --norc -c {}", quoted(environment::eval_script().as_ref())),
                script: Some(environment::carried_script(&script).into()),
            },
            // With /s, cmd takes all between the outer quotes as it stands.
            Shell::Cmd => Invocation {
                program: system_program("cmd.exe"),
                arguments: format!("/d /s /c \"{script}\""),
                script: None,
            },
        })
    }
}

/// One argument, by the C runtime's rules: backslashes count only before a quote.
pub(super) fn quoted(word: &OsStr) -> String {
    let word = word.to_string_lossy();
    let pieces = word.split('"').map(|piece| [piece, &piece[piece.trim_end_matches('\\').len()..]].concat());
    format!("\"{}\"", pieces.collect::<Vec<_>>().join("\\\""))
}

pub(crate) fn search_path(path: OsString) -> OsString {
    GIT_BASH.as_deref().and_then(|launcher| git_bash_path(launcher, &path)).unwrap_or(path)
}

pub(crate) fn bash_is_old(_: &Path) -> bool {
    false
}

/// By its full path, since a bare name is first looked for in the working directory.
pub(super) fn system_program(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("SystemRoot").unwrap_or_else(|| r"C:\Windows".into())).join("System32").join(name)
}

#[cfg(test)]
mod tests {
    #[test]
    fn quoting_doubles_only_the_backslashes_before_a_quote() {
        assert_eq!(super::quoted(r#"a\b "c\" d\"#.as_ref()), r#""a\b \"c\\\" d\\""#);
    }
}
