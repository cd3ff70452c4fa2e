//! Verdicts and the directory check, in a scratch home folder.
#![allow(clippy::unwrap_used)]
#![cfg(unix)]

mod scratch;

use scratch::Scratch;
use std::os::unix::fs::symlink;
use std::path::Path;
use tailcue_policy::{Policy, Refusal, Verdict, Workspace};

fn scratch() -> Scratch {
    Scratch::new(&[".env", "logs/b", "../project-other/a", "../.claude/skills/a/b", "../.config/b"])
}

fn check(scratch: &Scratch, command: &str) -> Verdict {
    Policy::load(&scratch.workspace).unwrap().check(command, None)
}

#[test]
fn allows_plain_reads() {
    let scratch = scratch();
    for command in [
        "tail -f logs/a 2>&1 | grep --line-buffered E &",
        "while :; do date +%T; sleep 1; done",
        "echo '$(a)' # &",
        "cat <<'E' 2>/dev/null\n$(a) &\nE",
    ] {
        assert!(matches!(check(&scratch, command), Verdict::Allow(approved) if approved.read_only()), "{command}");
    }
}

#[test]
fn asks_when_in_doubt() {
    let scratch = scratch();
    symlink(".env", scratch.home.join("project/notes")).unwrap();
    symlink("../.config", scratch.home.join("project/settings")).unwrap();
    symlink("/bin/rm", scratch.home.join("project/cat")).unwrap();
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
        assert!(matches!(check(&scratch, command), Verdict::Ask(_)), "{command}");
    }
    let policy = Policy::load(&scratch.workspace).unwrap().with_search_path(".:/usr/bin:/bin");
    assert!(matches!(policy.check("cat a", None), Verdict::Ask(_)));
}

#[test]
fn refusals_name_their_cause() {
    let scratch = scratch();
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
            matches!(check(&scratch, command), Verdict::Deny(refusal) if refusal.to_string().contains(cause)),
            "{cause}"
        );
    }
}

#[test]
fn a_yes_keeps_the_command_and_is_not_read_only() {
    let scratch = scratch();
    for (given, kept) in [(" npm start & ", "npm start"), ("a &# b", "a # b"), ("a b\\  ", "a b\\ ")] {
        let Verdict::Ask(question) = check(&scratch, given) else { panic!("{given}") };
        assert_eq!(question.suggested_rules(), [format!("Monitor({})", kept.trim_end_matches(" # b"))]);
        let approved = tailcue_policy::Approved::by_user(question);
        assert_eq!(
            (approved.command(), approved.directory(), approved.read_only()),
            (kept, scratch.workspace.root(), false)
        );
    }
}

#[test]
fn directories_stay_in_the_workspace_and_out_of_skills() {
    let mut scratch = scratch();
    symlink("../project-other", scratch.home.join("project/out")).unwrap();
    let directory = |scratch: &Scratch, name: &str| scratch.workspace.directory(Some(&scratch.home.join(name)));
    assert_eq!(directory(&scratch, "project/logs/../logs"), Ok(scratch.home.join("project/logs")));
    assert!(matches!(directory(&scratch, "project/out"), Err(Refusal::OutsideWorkspace { .. })));
    assert!(matches!(directory(&scratch, "project/none"), Err(Refusal::MissingDirectory(_))));
    assert!(matches!(directory(&scratch, "project/.env"), Err(Refusal::NotADirectory(_))));
    assert!(matches!(scratch.workspace.directory(Some(Path::new("logs"))), Err(Refusal::RelativeDirectory(_))));
    scratch.workspace.add(&scratch.home.join("none"));
    scratch.workspace.add(&scratch.home);
    assert_eq!(directory(&scratch, "project/out"), Ok(scratch.home.join("project-other")));
    assert!(matches!(directory(&scratch, ".claude/skills/a"), Err(Refusal::SkillsDirectory(_))));
    assert_eq!(Workspace::new(Vec::new()).unwrap_err(), Refusal::NoWorkspace);
}
