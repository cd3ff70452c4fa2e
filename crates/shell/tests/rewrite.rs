//! Rewrites, run under bash.
#![allow(clippy::unwrap_used)]
#![cfg(unix)]

use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;
use tailcue_shell::{Analysis, Rewrite, SearchPath, System};

fn plan_in(source: &str, directory: &Path) -> Rewrite {
    Rewrite::for_system(System::native(false), &Analysis::new(source).unwrap(), directory, &SearchPath::from_env(), &[])
}

fn rewrite(source: &str) -> Rewrite {
    plan_in(source, Path::new("/"))
}

fn bash(rewrite: &Rewrite) -> Command {
    let mut command = Command::new("bash");
    command.args(["-c", "eval \"$0\"", &rewrite.script]);
    command
}

fn installed(program: &str) -> bool {
    let found = SearchPath::from_env().find(program, Path::new("/")).is_some();
    if !found {
        tailcue_testing::skip(&format!("{program} is not installed"));
    }
    found
}

/// The first line of output after one line of input, while the input is still open.
fn first_line(source: &str) -> String {
    let rewrite = rewrite(source);
    let mut child = bash(&rewrite).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.as_mut().unwrap().write_all(b"12\n").unwrap();
    let stdout = BufReader::new(child.stdout.take().unwrap());
    let (sender, lines) = std::sync::mpsc::channel();
    std::thread::spawn(move || stdout.lines().try_for_each(|line| sender.send(line.unwrap())));
    let line = lines.recv_timeout(Duration::from_secs(10));
    child.wait().unwrap();
    line.unwrap_or_else(|_| panic!("no line from {}", rewrite.script))
}

#[test]
fn filters_pass_a_line_on_at_once() {
    for (needs, filter) in [
        ("grep", "grep 1"),
        ("grep", "LC_ALL=C command grep 1"),
        ("/usr/bin/grep", "env A=1 /usr/bin/grep 1"),
        ("grep", "bash -c \"sh -c 'grep 1'\""),
        ("grep", "eval grep 2>&1 1"),
        ("grep", "while :; do grep 1; break; done"),
        ("rg", "rg 1"),
        ("jq", "jq ."),
        ("mawk", "mawk '{print}'"),
        ("awk", "awk '{print}'"),
        ("sed", "nice sed s/a/b/"),
        ("cut", "cut -c1-2 | tr a b | uniq | tail -n +1"),
        ("head", "head -n 5"),
        ("grep", "{ . /dev/null; IFS=,; grep 1; }"),
        ("sed", "{ export PATH=/none:$PATH; sed s/a/b/; }"),
        ("grep", "{ f() { grep 1; }; cat | f; }"),
        ("perl", "perl -ne print"),
        ("ruby", "ruby -e 'STDIN.each { |line| puts line }'"),
    ] {
        if installed(needs) {
            assert_eq!(first_line(&format!("cat /dev/stdin | {filter} | cat")), "12", "{filter}");
        }
    }
}

#[test]
fn a_native_program_named_by_path_flushes_in_a_pipeline() {
    if cfg!(target_os = "linux") && installed("stdbuf") {
        let folder = tempfile::tempdir().unwrap();
        let link = |name: &str, target| {
            std::os::unix::fs::symlink(
                SearchPath::from_env().find(target, Path::new("/")).unwrap(),
                folder.path().join(name),
            )
            .unwrap()
        };
        link("filter", "sed");
        assert_eq!(first_line(&format!("cd {} && ./filter s/a/b/ | cat", folder.path().display())), "12");
        link("shell", "bash");
        let rewrite = plan_in("ASAN_OPTIONS=a=1 ./shell -c 'echo $ASAN_OPTIONS' | cat", folder.path());
        assert_eq!(bash(&rewrite).current_dir(&folder).output().unwrap().stdout, b"a=1:verify_asan_link_order=0\n");
    }
}

#[test]
fn the_last_programs_signal_is_seen() {
    for source in
        ["sh -c 'kill -9 $$'", "true && A=1 env sh -c 'kill -9 $$' & # c", "bash -c \"sh -c 'kill -9 \\$\\$' &\""]
    {
        assert_eq!(bash(&rewrite(source)).status().unwrap().signal(), Some(9), "{source}");
    }
}

#[test]
fn edits_keep_the_commands_meaning() {
    for (source, output) in [
        ("trap 'echo bye' EXIT; sleep 0", "bye\n"),
        ("trap 'echo bye' EXIT; eval sleep 0", "bye\n"),
        ("grep() { echo \"$@\"; }; grep a", "a\n"),
        ("! sleep 0 || echo no", "no\n"),
        ("cat <<E &\na & b\nE", "a & b\n"),
        ("echo a&# b", "a\n"),
        ("bash -c 'echo \"it'\\''s $1\" | grep it' - é", "it's é\n"),
        ("A=1 printenv A", "1\n"),
        ("printf a,b, | awk -v RS=, '{print}'", "a\nb\n"),
    ] {
        assert_eq!(String::from_utf8_lossy(&bash(&rewrite(source)).output().unwrap().stdout), output, "{source}");
    }
    assert_eq!(rewrite("no-such-program").script, "no-such-program");
}

#[test]
fn busybox_gets_no_flags() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::copy("/bin/sh", folder.path().join("busybox")).unwrap();
    std::os::unix::fs::symlink("busybox", folder.path().join("grep")).unwrap();
    let (analysis, path) = (Analysis::new("x | grep a | :").unwrap(), SearchPath::new(folder.path()));
    let rewrite = Rewrite::for_system(System::native(false), &analysis, folder.path(), &path, &[]);
    assert_eq!((rewrite.script.as_str(), rewrite.hints.len()), ("x | grep a | :", 1));
}

#[test]
fn a_filter_is_left_alone_unless_flushing_is_useful_and_safe() {
    for (source, hints) in [
        ("cat a | grep b | sed p | cut -c1", 0),
        ("tail -f a | grep b | awk 1 > c", 0),
        ("{ tail -f a | grep b; } >> c", 0),
        ("echo a | xargs -I f grep a f", 0),
        ("./job | grep b | head -1", 1),
        ("tail -f a | PATH=bin:$PATH grep b | cat", 1),
        ("tail -f a | sudo grep b | cat", 1),
    ] {
        let rewrite = rewrite(source);
        let script =
            rewrite.script.replace("/usr/bin/stdbuf -oL head", "head").replace("/usr/bin/env STDBUF1=L head", "head");
        assert_eq!((script.as_str(), rewrite.hints.len()), (source, hints));
    }
}

#[test]
fn only_unknown_programs_need_a_terminal() {
    for source in [
        "tail -f a | grep b",
        "while :; do date; ls; sleep 1; done",
        "bash -c 'env cat a'",
        "nohup ./a",
        "ls; ./a",
        "./a | cat",
        "./a > b",
    ] {
        assert!(!rewrite(source).needs_tty, "{source}");
    }
    for source in ["npm run dev", "./tail -f a", "$x", "cat a; sh b", "ls | wc; ./a", ". a", "eval $x"] {
        assert!(rewrite(source).needs_tty, "{source}");
    }
}

#[test]
fn hints_at_a_filter_that_waits_for_an_endless_producer() {
    for source in ["tail -f a | grep b | sort", "npm run dev | tail -5", "while :; do date; done | wc -l"] {
        assert_eq!(rewrite(source).hints.len(), 1, "{source}");
    }
    for source in ["cat a | sort", "while :; do ls | wc -l; done", "yes | head | sort", "tail -f a"] {
        assert_eq!(rewrite(source).hints, [""; 0], "{source}");
    }
}

#[test]
fn knows_when_the_commands_own_filter_picks_the_lines() {
    for source in [
        "tail -f fit.log | grep Saved",
        "cd logs && tail -F a | grep -iE \"$words\" 2>/dev/null | grep -v health | cut -c1-200",
        "tail -f a | egrep -e -v",
        "tail -f a | rg --line-buffered 'a|b' || echo ended",
        "tail -f a | awk -F , '/ERROR/ { print $2; fflush() }'",
        "tail -f a | awk 'BEGIN { n = 0 } $9 >= 500'",
        "tail -f a | sed -un '/ERROR/p'",
        "tail -f a | sed -ne 's/.*loss=//p'",
        "tail -f a | jq -c 'select(.level > 40)' | jq .msg",
        "while :; do curl -s localhost | grep down; sleep 5; done",
        "tail -f a | grep x | while read -r line; do echo \"$(date) $line\"; done",
        "timeout 60 bash -c 'tail -f a | grep x' | tee hits",
    ] {
        assert!(rewrite(source).picks_lines, "{source}");
    }
    for source in [
        "tail -f a",
        "tail -f a | grep -v health",
        "tail -f a | grep -Ev 'a|b' | cut -c1-80",
        "tail -f a | grep .",
        "tail -f a | grep -c x",
        "tail -f a | grep x | python3 report.py",
        "tail -f a | awk '{ print $1 }'",
        "tail -f a | awk '!/health/'",
        "tail -f a | awk '/health/ { next } { print }'",
        "tail -f a | sed 's/a/b/'",
        "tail -f a | sed -n '/health/!p'",
        "tail -f a | jq .msg",
        "grep x a; npm run dev",
        "npm run dev; grep x a > hits",
        "{ grep x a; cat b; } | cut -c1-80",
        "until grep -q ready a; do sleep 1; done; echo ready",
        "make; found=$(grep x a)",
    ] {
        assert!(!rewrite(source).picks_lines, "{source}");
    }
}
