//! Git Bash where it is installed, and otherwise `cmd`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use crate::Shell;
use crate::os::windows_shell::git_bash_path;

/// Looked up once, so that a command runs under the shell that it was checked for.
/// `bash` on the PATH is not used: that is often WSL's, whose processes no job can hold.
pub(super) static GIT_BASH: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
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
