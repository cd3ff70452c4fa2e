//! Rewrites for macOS and Windows, made on any Unix.
#![allow(clippy::unwrap_used)]
#![cfg(unix)]

use std::path::Path;
use std::process::Command;
use tailcue_shell::{Analysis, Rewrite, SearchPath, System};

const MAC: System = System::MacOs { old_bash: false };

fn rewrite(system: System, source: &str, folder: &Path) -> Rewrite {
    Rewrite::for_system(system, &Analysis::new(source).unwrap(), folder, &SearchPath::new(folder), &[])
}

fn folder_with(programs: &[&str]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for name in programs {
        std::fs::copy("/bin/sh", folder.path().join(name)).unwrap();
    }
    folder
}

#[test]
fn on_macos_stdio_filters_are_told_by_a_variable_and_gnu_tr_gets_no_flag() {
    let folder = folder_with(&["cut", "tr", "uniq"]);
    let rewrite = rewrite(MAC, "x | cut -c1 | tr a b | uniq", folder.path());
    assert_eq!(rewrite.script.replace("/usr/bin/env STDBUF1=L", "@"), "x | @ cut -c1 | @ tr a b | @ uniq");
    assert_eq!(rewrite.hints, [""; 0]);
}

#[test]
fn bsd_awk_gets_the_variable_and_no_flag() {
    let name = if cfg!(target_os = "macos") { "/usr/bin/awk" } else { "original-awk" };
    let Some(awk) = SearchPath::from_env().find(name, Path::new("/")) else {
        return tailcue_testing::skip("original-awk is not installed");
    };
    let folder = folder_with(&[]);
    std::os::unix::fs::symlink(awk, folder.path().join("awk")).unwrap();
    let rewrite = rewrite(MAC, r#"/bin/sh -c "$X" | awk '{print $2, ENVIRON["STDBUF1"]}'"#, folder.path());
    let mut bash = Command::new("/bin/bash");
    let output = bash.args(["-c", &rewrite.script]).env("PATH", folder.path()).env("X", "echo a b").output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout), "b L\n", "{}", rewrite.script);
}

#[test]
fn under_git_bash_a_filter_gets_its_flag_or_a_hint() {
    let folder = folder_with(&["tail", "grep", "sed", "cut"]);
    let rewrite = rewrite(System::Windows, "tail -f log | grep x | sed p | cut -c1 | grep y", folder.path());
    assert_eq!(rewrite.script, "tail -f log | grep --line-buffered x | sed -u p | cut -c1 | grep --line-buffered y");
    assert_eq!(rewrite.hints.len(), 1);
}

#[test]
fn what_bash_3_lacks_gets_a_hint_only_there() {
    let hints = |system, source| rewrite(system, source, Path::new("/none")).hints.len();
    let old = System::MacOs { old_bash: true };
    for source in [
        "a |& b",
        "a &>> log",
        "echo \"${x,,}\"",
        "echo ${x^}",
        "read -t 0.5 x",
        "read -rt.5",
        "mapfile x",
        "declare -A x",
    ] {
        assert_eq!((hints(old, source), hints(MAC, source)), (1, 0), "{source}");
    }
    for source in ["a 2>&1 | b", "echo 'a |& b' '${x,,}' ${x:-a,b}", "a &> log", "read -t 5 -d . x", "declare -a x"] {
        assert_eq!(hints(old, source), 0, "{source}");
    }
}
