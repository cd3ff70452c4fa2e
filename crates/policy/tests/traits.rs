//! What a check learns about a command beside its verdict.
#![allow(clippy::unwrap_used)]
#![cfg(unix)]

mod scratch;

use scratch::Scratch;
use tailcue_policy::{Approved, Verdict};

fn approved(scratch: &Scratch, command: &str) -> Approved {
    let rules = scratch.rules(&["Monitor(tail *)", "Monitor(npm *)"], &["Monitor(cat *)"], &[]);
    match scratch.policy(rules).check(command, None) {
        Verdict::Allow(approved) => approved,
        Verdict::Ask(question) => tailcue_policy::Approved::by_user(question),
        Verdict::Deny(refusal) => panic!("{command}: {refusal}"),
    }
}

#[test]
fn a_reader_changes_nothing_whatever_it_reads() {
    let scratch = Scratch::new(&["a", ".env"]);
    for command in ["tail -f a", "cat a", "grep x .env", "grep -r x .", "head .e*", "echo $TOKEN", "wc < .env"] {
        assert!(approved(&scratch, command).changes_nothing(), "{command}");
    }
    for command in ["npm test", "cat .env > b", "tail -f a | tee b", "sed -i s/a/b/ .env", "cat .env; rm a"] {
        assert!(!approved(&scratch, command).changes_nothing(), "{command}");
    }
}

#[test]
fn files_followed_by_descriptor_are_known() {
    let scratch = Scratch::new(&["a", "logs/b.log", "logs/c.log"]);
    for (command, files) in [
        ("tail -n 5 -f a | grep x", &["a"][..]),
        ("cd logs && timeout 9 tail -fn0 b.log new", &["logs/b.log", "logs/new"]),
        ("f=a; bash -c 'tail --follow ~/project/a'", &["a"]),
        ("tail -f logs/*.log", &["logs/b.log", "logs/c.log"]),
        ("tail -F a; tail --follow=name a; tail a", &[]),
    ] {
        let files: Vec<_> = files.iter().map(|file| scratch.project.join(file)).collect();
        assert_eq!(approved(&scratch, command).followed_files(), files, "{command}");
    }
}

#[test]
fn a_follower_replays_unless_it_starts_now() {
    let scratch = Scratch::new(&["a"]);
    for command in [
        "tail -f a",
        "tail -20f a",
        "tail -Fn +0 a",
        "docker logs -f --since 1h x",
        "journalctl -fu x",
        "kubectl logs -f x",
    ] {
        assert!(approved(&scratch, command).replays_old_lines(), "{command}");
    }
    for command in [
        "tail a",
        "tail -fn0 a",
        "tail -0f a",
        "tail -n 0 -F a",
        "docker compose -f x logs",
        "docker logs -f --tail 0 x",
        "journalctl -f --since now",
        "kubectl logs -f --tail=0 x",
    ] {
        assert!(!approved(&scratch, command).replays_old_lines(), "{command}");
    }
}

#[test]
fn the_last_pipeline_is_named_only_when_no_other_can_be_last() {
    let scratch = Scratch::new(&[]);
    for command in
        ["make | tee log", "cd a && make |& tee log # c", "a | b; make |\n tee log &", "set -e; make|tee log;"]
    {
        assert_eq!(approved(&scratch, command).last_pipeline(), ["make", "tee log"], "{command}");
    }
    for command in ["make", "a | b; c", "a | b && c | d", "! a | b", "(a | b)", "set -e; a | b; c | d", "a | b || c"] {
        assert_eq!(approved(&scratch, command).last_pipeline(), [""; 0], "{command}");
    }
}

#[test]
fn an_interactive_command_always_asks_and_then_runs_unconfined() {
    let scratch = Scratch::new(&["a"]);
    let rules = scratch.rules(&["Monitor(npm test)"], &[], &["Monitor(rm *)"]);
    for shell in [tailcue_process::Shell::Bash, tailcue_process::Shell::Cmd] {
        let policy = tailcue_policy::Policy::new(scratch.workspace.clone().with_shell(shell), rules.clone());
        for command in ["cat a", "npm test", "python3"] {
            let Verdict::Ask(question) = policy.check_interactive(command, None) else { panic!("{command}") };
            assert!(question.reason().contains("type into the command"));
            assert!(!question.can_be_saved() && question.suggested_rules().is_empty());
            let approved = tailcue_policy::Approved::by_user(question);
            assert!(!approved.read_only() && !approved.changes_nothing() && approved.confinement().is_none());
        }
        for command in ["rm a", " "] {
            assert!(matches!(policy.check_interactive(command, None), Verdict::Deny(_)), "{command}");
        }
    }
}
