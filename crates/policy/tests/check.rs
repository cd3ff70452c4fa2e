//! Verdicts and the directory check, in a scratch home folder.
#![allow(clippy::unwrap_used)]
#![cfg(unix)]

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use tailcue_policy::{Policy, Refusal, Verdict, Workspace};

struct Home {
    _folder: tempfile::TempDir,
    path: PathBuf,
    workspace: Workspace,
}

impl Home {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().canonicalize().unwrap();
        for name in ["project/logs", "project-other", ".claude/skills/a", ".config"] {
            std::fs::create_dir_all(path.join(name)).unwrap();
        }
        std::fs::write(path.join("project/.env"), "").unwrap();
        let workspace = Workspace::new(vec![path.join("project")]).unwrap().with_home(&path);
        Self { _folder: folder, path, workspace }
    }

    fn check(&self, command: &str) -> Verdict {
        Policy::load(&self.workspace).unwrap().check(command, None)
    }
}

#[test]
fn allows_plain_reads() {
    let home = Home::new();
    for command in [
        "tail -f logs/a 2>&1 | grep --line-buffered E &",
        "while :; do date +%T; sleep 1; done",
        "echo '$(a)' # &",
        "cat <<'E' 2>/dev/null\n$(a) &\nE",
    ] {
        assert!(matches!(home.check(command), Verdict::Allow(approved) if approved.read_only()), "{command}");
    }
}

#[test]
fn asks_when_in_doubt() {
    let home = Home::new();
    symlink(".env", home.path.join("project/notes")).unwrap();
    symlink("../.config", home.path.join("project/settings")).unwrap();
    symlink("/bin/rm", home.path.join("project/cat")).unwrap();
    for command in [
        "touch a",
        "echo a > b",
        "{ echo a; } >&b",
        "cat .env",
        "cat < .env",
        "cat notes",
        "cat settings/new",
        "cat ../.config/a",
        "cat ~/.ssh/a",
        "cat .e*",
        "cat /proc/self/environ",
        "cat < /dev/tcp/a/1",
        "echo $KEY",
        "cat <<E\n$KEY\nE",
        "./cat a",
        "grep -r a /",
        "grep --recursive a",
        "date 0101",
        "date -s1",
        "A=1 cat a",
        "cat() { :; }",
        "((a))",
        "for PATH in .; do cat a; done",
    ] {
        assert!(matches!(home.check(command), Verdict::Ask(_)), "{command}");
    }
    let policy = Policy::load(&home.workspace).unwrap().with_search_path(".:/usr/bin:/bin");
    assert!(matches!(policy.check("cat a", None), Verdict::Ask(_)));
}

#[test]
fn refusals_name_their_cause() {
    let home = Home::new();
    for (command, cause) in [
        (" \n", "empty"),
        ("# a", "empty"),
        (" & ", "only `&`"),
        ("a\0", "NUL"),
        (&"a".repeat(65537), "64 KiB"),
        ("a '", "never closed"),
        ("a & b", "background"),
        ("sh -c 'a & b'", "background"),
        ("a $(b)", "$(b)"),
        ("bash -c 'a `b`'", "`b`"),
    ] {
        assert!(
            matches!(home.check(command), Verdict::Deny(refusal) if refusal.to_string().contains(cause)),
            "{cause}"
        );
    }
}

#[test]
fn a_yes_keeps_the_command_and_is_not_read_only() {
    let home = Home::new();
    for (given, kept) in [(" npm start & ", "npm start"), ("a &# b", "a # b"), ("a b\\  ", "a b\\ ")] {
        let Verdict::Ask(question) = home.check(given) else { panic!("{given}") };
        assert_eq!(question.suggested_rules(), [format!("Monitor({})", kept.trim_end_matches(" # b"))]);
        let approved = question.approve();
        assert_eq!(
            (approved.command(), approved.directory(), approved.read_only()),
            (kept, home.workspace.root(), false)
        );
    }
}

#[test]
fn directories_stay_in_the_workspace_and_out_of_skills() {
    let mut home = Home::new();
    symlink("../project-other", home.path.join("project/out")).unwrap();
    let directory = |home: &Home, name: &str| home.workspace.directory(Some(&home.path.join(name)));
    assert_eq!(directory(&home, "project/logs/../logs"), Ok(home.path.join("project/logs")));
    assert!(matches!(directory(&home, "project/out"), Err(Refusal::OutsideWorkspace { .. })));
    assert!(matches!(directory(&home, "project/none"), Err(Refusal::MissingDirectory(_))));
    assert!(matches!(directory(&home, "project/.env"), Err(Refusal::NotADirectory(_))));
    assert!(matches!(home.workspace.directory(Some(Path::new("logs"))), Err(Refusal::RelativeDirectory(_))));
    home.workspace.add(&home.path.join("none"));
    home.workspace.add(&home.path);
    assert_eq!(directory(&home, "project/out"), Ok(home.path.join("project-other")));
    assert!(matches!(directory(&home, ".claude/skills/a"), Err(Refusal::SkillsDirectory(_))));
    assert_eq!(Workspace::new(Vec::new()).unwrap_err(), Refusal::NoWorkspace);
}
