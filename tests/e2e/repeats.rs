//! Commands that repeat, and stops that must lose nothing.

use crate::support::{Client, World, assert_has, eventually, has};
use serde_json::json;
use std::fs;

fn asking(world: &World, choice: &str) -> Client {
    let mut client = Client::start(world.tailcue(&["mcp"]), "2025-11-25", json!({"elicitation": {}}));
    client.answers["elicitation/create"] = json!({"action": "accept", "content": {"approve": choice}});
    client
}

#[test]
fn a_question_says_that_a_command_repeats_and_a_yes_to_one_run_does_not_cover_that() {
    for choice in ["session", "always"] {
        for (name, value, when) in [("every_ms", json!(250), "every 250 ms"), ("on_change", json!("*.sh"), "whenever")]
        {
            let world = World::new();
            let mut client = asking(&world, choice);
            client.monitor("touch deployed");
            for _ in 0..2 {
                client.call("monitor", json!({"command": "touch deployed", name: value}));
            }
            client.monitor("touch deployed");
            let questions: Vec<_> = client.asked.iter().map(|it| it["params"]["message"].as_str().unwrap()).collect();
            assert_eq!(questions.len(), 2, "{choice}: {questions:?}");
            assert!(!questions[0].contains("repeat"));
            assert_has(questions[1], &["repeatedly", &format!("It repeats {when}")]);
        }
    }
}

#[test]
fn an_unasked_poll_stops_when_it_would_show_a_secret() {
    for (command, secret) in [("cat inbox/*", "inbox/id_rsa"), ("grep -r KEY .", ".env")] {
        let world = World::new();
        world.append("inbox/note", "KEY points\n");
        let mut client = asking(&world, "once");
        client.watch(json!({"command": command, "every_ms": 250}), "KEY points");
        world.append(secret, "KEY hush\n");
        let heard = client.hear(String::new(), "No longer allowed");
        assert_has(&heard, &["<status>failed</status>", "would now need the user's approval"]);
        assert!(client.asked.is_empty() && !heard.contains("hush"), "{heard}");
    }
}

#[test]
fn an_unasked_poll_of_git_runs_no_filter_that_is_set_later() {
    if !has("git") {
        return;
    }
    let world = World::new();
    world.append("a.txt", "one\n");
    for arguments in [&["init", "-q"][..], &["add", "a.txt"]] {
        assert!(world.command("git").args(arguments).status().unwrap().success());
    }
    let mut client = asking(&world, "once");
    client.watch(json!({"command": "git status --short", "every_ms": 250}), "a.txt");
    // A filter that ran could not write under the confinement, so it shows by failing aloud.
    world.append(".git/config", "[filter \"x\"]\nclean = echo filter-ran >&2\n");
    world.append(".gitattributes", "* filter=x\n");
    fs::write(world.project.join("a.txt"), "two\n").unwrap();
    assert!(!client.hear(String::new(), "No longer allowed").contains("\nfilter-ran"));
}

#[test]
fn a_poll_that_the_user_approved_is_not_judged_again() {
    let world = World::new();
    world.append("inbox/note", "first\n");
    let mut client = asking(&world, "once");
    client.watch(json!({"command": "touch seen; cat inbox/*", "every_ms": 250}), "first");
    world.append("inbox/id_rsa", "second\n");
    client.hear(String::new(), "second");
}

#[test]
fn a_timeout_takes_the_place_of_the_default_idle_timeout() {
    let world = World::new();
    let mut client = world.server();
    assert_has(
        &client.call("monitor", json!({"command": "sleep 600", "timeout_ms": 3_600_000})),
        &["idle_timeout: none"],
    );
    let both = json!({"command": "sleep 600", "timeout_ms": 3_600_000, "idle_timeout_ms": 9000});
    assert_has(&client.call("monitor", both), &["idle_timeout: 9000ms"]);
}

const SAVER: &str = "import signal, sys, time
def save(*_):
    time.sleep(0.4); print('saving'); open('saved', 'w'); sys.exit()
signal.signal(signal.SIGTERM, save); print('training'); time.sleep(600)
";

#[test]
fn a_handler_that_prints_still_has_its_pipelines_readers() {
    if !has("python3") {
        return;
    }
    for readers in ["tee log", "grep . | tee log"] {
        let world = World::new();
        world.append("train.py", SAVER);
        let mut client = world.server();
        let (id, _) = client.watch(json!({"command": format!("python3 train.py | {readers}")}), "training");
        assert!(!client.stop(&id).contains("SIGKILL"));
        assert!(world.project.join("saved").exists(), "{readers}");
        assert_has(&fs::read_to_string(world.project.join("log")).unwrap(), &["saving"]);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_reader_does_not_take_a_stop_for_the_end_of_its_input() {
    if !has("python3") {
        return;
    }
    let world = World::new();
    world.append("train.py", SAVER);
    let mut client = world.server();
    let upload = "python3 -c \"import sys; print(input()); sys.stdin.read(); open('uploaded', 'w')\"";
    let (id, _) = client.watch(json!({"command": format!("python3 train.py | {upload}")}), "training");
    client.stop(&id);
    assert!(world.project.join("saved").exists() && !world.project.join("uploaded").exists());
}

/// Says that it is stopping, and does so once the file `go` exists.
const SLOW_TO_STOP: &str =
    "trap 'touch stopping; until [ -e go ]; do sleep 0.02; done; exit' TERM; echo up; while :; do sleep 0.02; done";

#[test]
fn a_replace_that_is_cancelled_while_the_old_one_stops_starts_nothing() {
    let world = World::new();
    let mut client = world.server();
    client.watch(json!({"command": SLOW_TO_STOP, "description": "web"}), "up");
    let call = json!({"name": "monitor", "arguments": {"command": "touch ran", "replace": "web"}});
    let id = client.begin("tools/call", call);
    eventually("the old one is stopping", || world.project.join("stopping").exists());
    client.send(json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}}));
    client.request("ping", json!({}));
    world.append("go", "");
    eventually("the old one has ended", || world.tasks()[0]["status"] == "cancelled");
    client.watch(json!({"command": "sleep 0.3; echo later"}), "later");
    assert_eq!((world.tasks().len(), world.project.join("ran").exists()), (2, false));
}

#[test]
fn two_replaces_at_once_leave_one_monitor() {
    let world = World::new();
    let mut client = world.server();
    let (old, _) = client.watch(json!({"command": SLOW_TO_STOP, "description": "web"}), "up");
    let calls = ["web", &old, "web"].map(|name| {
        client.begin("tools/call", json!({"name": "monitor", "arguments": {"command": "sleep 600", "replace": name}}))
    });
    eventually("the old one is stopping", || world.project.join("stopping").exists());
    world.append("go", "");
    for call in calls {
        assert_eq!(client.finish(call)["isError"], false);
    }
    assert_eq!(world.tasks().iter().filter(|task| task["status"] == "running").count(), 1);
}
