//! What Git Bash and `cmd` need on Windows. It calls no Windows API, so that it is tested on every system.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use crate::{Shell, Sweep};

/// `script`, behind a command that switches its console to UTF-8, since programs print in their console's code page.
/// That console is the command's own. `chcp` would swallow what waits on its input, so it is given none.
pub(super) fn in_utf8_console(shell: Shell, chcp: &Path, script: &str) -> String {
    let chcp = chcp.to_string_lossy();
    match shell {
        Shell::Bash => {
            let chcp = chcp.replace('\\', "/").replace('\'', r"'\''");
            format!("'{chcp}' 65001 </dev/null >/dev/null 2>&1 || :; {script}")
        }
        Shell::Cmd => format!("\"{chcp}\" 65001 <nul >nul 2>&1 & {script}"),
    }
}

/// `path`, behind the folders that the launcher `bin\bash.exe` adds. grep and sed are among them.
pub(super) fn git_bash_path(launcher: &Path, path: &OsStr) -> Option<OsString> {
    let git = launcher.parent()?.parent()?;
    let own = ["mingw64", "clangarm64", "usr"].map(|folder| git.join(folder).join("bin"));
    std::env::join_paths(own.into_iter().chain(std::env::split_paths(path))).ok()
}

/// Whether a process may ask to leave the job. Git Bash asks for every program wherever it may, so a stop would
/// miss them all.
pub(super) fn may_leave_job(shell: Shell, sweep: Sweep) -> bool {
    sweep == Sweep::Group && shell == Shell::Cmd
}

#[cfg(test)]
mod tests {
    use super::*;

    #[cfg(unix)]
    #[test]
    fn bash_sets_the_code_page_first_and_leaves_the_script_its_input_and_status() {
        use std::os::unix::fs::PermissionsExt;
        let folder = tempfile::tempdir().unwrap();
        let chcp = folder.path().join("it's chcp");
        std::fs::write(&chcp, "#!/bin/sh\necho $1 >page; cat; echo Active code page; exit 1\n").unwrap();
        std::fs::set_permissions(&chcp, std::fs::Permissions::from_mode(0o755)).unwrap();
        std::fs::write(folder.path().join("input"), "typed\n").unwrap();
        let mut bash = std::process::Command::new("bash");
        bash.args(["-c", &in_utf8_console(Shell::Bash, &chcp, "echo $?; cat page -; exit 3")]).current_dir(&folder);
        let output = bash.stdin(std::fs::File::open(folder.path().join("input")).unwrap()).output().unwrap();
        assert_eq!((&*output.stdout, output.status.code()), (&b"0\n65001\ntyped\n"[..], Some(3)));
    }

    #[test]
    fn cmd_sets_the_code_page_first() {
        let line = in_utf8_console(Shell::Cmd, r"C:\Win dows\chcp.com".as_ref(), "dir || exit 3");
        assert_eq!(line, r#""C:\Win dows\chcp.com" 65001 <nul >nul 2>&1 & dir || exit 3"#);
    }

    #[test]
    fn git_bash_searches_its_own_programs_first() {
        let path = git_bash_path("/Git/bin/bash.exe".as_ref(), "/System32".as_ref()).unwrap();
        let folders: Vec<_> = std::env::split_paths(&path).collect();
        assert_eq!(folders[2..], [Path::new("/Git/usr/bin"), Path::new("/System32")]);
    }

    #[test]
    fn nothing_leaves_the_job_under_git_bash() {
        assert!(may_leave_job(Shell::Cmd, Sweep::Group));
        assert!(!may_leave_job(Shell::Bash, Sweep::Group) && !may_leave_job(Shell::Cmd, Sweep::Tree));
    }
}
