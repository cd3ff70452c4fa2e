//! Several programs in one command's output.

use crate::agent::{Heard, NONE, agent};
use tailcue_stream::State;

const PASS: &str = "Found 0 errors. Watching for file changes.";
const FAIL: &str = "a.ts(1,7): error TS2322: wrong type\nFound 1 error. Watching for file changes.";
const RERUN: &str = "File change detected. Starting incremental compilation...";

/// The tags of concurrently, Turborepo, pnpm, honcho, Compose, Lerna and Nx.
const TAGS: [&str; 7] =
    ["[NAME] ", "NAME:dev: ", "packages/NAME dev: ", "10:00:01 NAME.1 | ", "NAME-1  | ", "@shop/NAME: ", "NAME: "];

fn tagged(tag: &str, name: &str, text: &str) -> String {
    text.lines().map(|line| tag.replace("NAME", name) + line).collect::<Vec<_>>().join("\n")
}

#[test]
fn only_a_parts_own_pass_ends_its_failure() {
    for tag in TAGS {
        for rerun in ["", RERUN] {
            let mut agent = agent();
            let run = |name, verdict| tagged(tag, name, format!("{rerun}\n{verdict}").trim_start());
            assert_eq!(agent.reasons(&run("api", FAIL), 1500), ["now failing"], "{tag}");
            agent.say(&run("web", PASS)).wait(1500).say(&run("web", PASS)).wait(9000);
            assert!(!agent.has_heard_good_news(), "{}", agent.all());
            let summary = agent.last().split_once("Parts: ").unwrap().1;
            assert!(
                summary.split(", ").next().is_some_and(|it| it.contains("api") && it.ends_with(" failing")),
                "{summary}"
            );
            assert_eq!(agent.reasons(&run("api", PASS), 1000), ["no longer failing"], "{tag}");
            assert_eq!(agent.state(0), Some(State::Passing));
        }
    }
}

#[test]
fn a_tag_outlasts_the_clearing_of_the_screen() {
    for clear in ["\x1bc", "\x1b[2J\x1b[3J\x1b[H"] {
        let mut agent = agent();
        agent.say("[api] Listening on :8000\n[web] Listening on :8001").wait(5000);
        assert_eq!(agent.reasons(&format!("[api] {clear}Node.js v22.1.0"), 5000), ["now failing"]);
        assert!(agent.last().contains("Parts: api failing, web ready."), "{}", agent.last());
        assert_eq!(agent.reasons(&format!("[api] {clear}Listening on :8000"), 5000), ["now ready"]);
    }
}

#[test]
fn a_server_that_has_exited_fails_the_monitor_whatever_another_says() {
    for (tag, exit) in [
        ("[NAME] ", "[api] node api.js exited with code 1"),
        ("[NAME] ", "[api] node api.js exited with code 0"),
        ("NAME  | ", "api exited with code 137"),
        ("10:00:01 NAME | ", "10:00:02 system | api stopped (rc=1)"),
    ] {
        let mut agent = agent();
        agent.say(&tagged(tag, "api", "Listening on :8000")).wait(5000).say(exit).wait(2000);
        agent.say(&tagged(tag, "web", "Listening on :8001")).wait(5000);
        assert!(
            agent.last().contains("<state>failing<") && agent.last().contains("Parts: api failing"),
            "{}",
            agent.last()
        );
    }
}

#[test]
fn the_monitor_is_not_passing_while_a_part_has_yet_to_give_its_verdict() {
    let mut agent = agent();
    agent.say("[api] Starting compilation in watch mode...\n[web] Starting compilation in watch mode...").wait(3000);
    agent.say(&format!("[web] {PASS}")).wait(9000);
    assert!(
        !agent.has_heard_good_news() && agent.last().contains("Parts: api not known, web passing."),
        "{}",
        agent.all()
    );
    assert_eq!(agent.reasons(&format!("[api] {PASS}"), 1000), ["now passing"]);
}

#[test]
fn a_pass_ends_no_failure_among_watchers_that_have_no_tags() {
    let mut twins = agent();
    twins.say("Starting compilation in watch mode...\nStarting compilation in watch mode...").say(FAIL).wait(9000);
    twins.say(RERUN).say(PASS).wait(9000);
    assert!(!twins.has_heard_good_news(), "{}", twins.all());

    let mut mixed = agent();
    mixed.say(FAIL).wait(9000).say("vite.config.ts changed, restarting server...\nserver restarted.").wait(9000);
    assert!(!mixed.has_heard_good_news(), "{}", mixed.all());
}

#[test]
fn a_loggers_tags_and_a_runners_echo_do_not_hold_back_good_news() {
    let mut agent = agent();
    let restart = "[nodemon] restarting due to changes...\n[db] connected";
    agent.say("[nodemon] starting `node .`\n[db] connected\n[http] Listening on :8000").wait(9000);
    assert_eq!(agent.reasons(&format!("{restart}\n[http] Listening on :8000"), 9000), NONE);
    assert_eq!(agent.reasons(&format!("{restart}\nNode.js v22.1.0"), 9000), ["now failing"]);
    agent.say(&format!("{restart}\n[http] Listening on :8000")).wait(9000);
    assert!(agent.last().contains("<state>ready<"), "{}", agent.all());
}

#[test]
fn a_pass_after_a_pass_is_news_if_the_monitor_waited_for_it() {
    let mut agent = agent();
    agent.say(&tagged("[NAME] ", "api", FAIL)).say(&tagged("[NAME] ", "web", PASS)).wait(9000);
    agent.say(&tagged("[NAME] ", "web", RERUN)).say(&tagged("[NAME] ", "api", &format!("{RERUN}\n{PASS}"))).wait(5000);
    assert_eq!(agent.state(0), None);
    assert_eq!(agent.reasons(&tagged("[NAME] ", "web", PASS), 1000), ["now passing"]);
}
