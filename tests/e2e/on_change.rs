//! `on_change`, with real files.

use crate::support::{Client, World, assert_has, eventually, has};
use serde_json::{Value, json};
use std::fs;

/// Counts its runs outside the project, and passes unless some file in `src` says "bad".
const COMMAND: &str = "echo run >>../runs; ! grep -r bad src";

fn runs(world: &World) -> usize {
    fs::read_to_string(world.project.join("../runs")).unwrap_or_default().lines().count()
}

fn save(world: &World, path: &str, text: &str) {
    let path = world.project.join(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

fn watching(world: &World, globs: Value) -> Client {
    save(world, "src/a.rs", "good\n");
    let mut client = world.server();
    client.watch(json!({"command": COMMAND, "on_change": globs}), "now passing");
    client
}

fn check(client: &mut Client) -> String {
    client.call("task_check", json!({}))
}

#[test]
fn the_exit_code_is_the_state_and_only_a_difference_wakes() {
    let world = World::new();
    let mut client = watching(&world, json!("*.rs"));
    save(&world, "src/a.rs", "bad one\n");
    assert_has(&client.hear(String::new(), "now failing"), &["<state>failing</state>", "bad one", "[exit code 1]"]);
    save(&world, "src/a.rs", "bad two\n");
    client.hear(String::new(), "bad two");
    for (run, text, state) in [(4, "bad two\n\n", "failing"), (6, "still good\n", "passing")] {
        if state == "passing" {
            save(&world, "src/a.rs", "good\n");
            client.hear(String::new(), "no longer failing");
        }
        save(&world, "src/a.rs", text);
        eventually("it has run again", || runs(&world) == run && world.tasks()[0]["state"] == state);
        // A wait that times out returns what is pending, under no reason for a wake.
        assert_has(&client.call("task_wait", json!({"timeout_ms": 500})), &["\": more output.\n"]);
    }
}

#[test]
fn renames_new_folders_and_removals_are_changes() {
    let world = World::new();
    let mut client = watching(&world, json!(["src/**/*.rs", "Cargo.toml"]));
    let at = |path: &str| world.project.join(path);
    let mut after = |wanted: &str, edit: &dyn Fn()| {
        edit();
        client.hear(String::new(), wanted);
    };
    after("now failing", &|| {
        save(&world, ".a.rs.swp", "bad\n");
        fs::rename(at(".a.rs.swp"), at("src/a.rs")).unwrap();
    });
    after("no longer failing", &|| fs::remove_file(at("src/a.rs")).unwrap());
    after("now failing", &|| save(&world, "src/new/deep/b.rs", "bad\n"));
    after("no longer failing", &|| {
        fs::remove_dir_all(at("src")).unwrap();
        save(&world, "src/new/deep/b.rs", "good\n");
    });
    after("now failing", &|| save(&world, "src/new/deep/b.rs", "bad\n"));
    after("no longer failing", &|| fs::rename(at("src/new"), at("old")).unwrap());
}

#[test]
fn ignored_and_unmatched_files_start_no_run() {
    let world = World::new();
    save(&world, ".gitignore", "target/\n*.gen.rs\n");
    save(&world, "target/a.rs", "");
    let mut client = watching(&world, json!("*.rs"));
    for path in ["target/a.rs", "target/new/b.rs", "src/c.gen.rs", ".git/d.rs", "README.md"] {
        save(&world, path, "edited\n");
    }
    assert_has(&check(&mut client), &["Passing (1 monitor, but nothing has run since ", "that is from before "]);
    assert_eq!(runs(&world), 1);
    save(&world, ".gitignore", "target/\n");
    eventually("the file that is no longer ignored starts a run", || runs(&world) == 2);
}

#[test]
fn a_file_that_git_tracks_counts_whatever_the_ignore_rules_say() {
    if !has("git") {
        return;
    }
    let world = World::new();
    save(&world, ".gitignore", "gen/\n");
    save(&world, "src/gen/kept.rs", "good\n");
    for arguments in [&["init", "-q"][..], &["add", "-f", "src/gen/kept.rs"]] {
        assert!(world.command("git").args(arguments).status().unwrap().success());
    }
    let mut client = watching(&world, json!("*.rs"));
    save(&world, "src/gen/kept.rs", "bad\n");
    client.hear(String::new(), "now failing");
}

#[test]
fn two_sessions_commands_that_write_what_the_other_watches_come_to_rest() {
    let world = World::new();
    let mut clients = [world.server(), world.server()];
    for (client, (own, other)) in clients.iter_mut().zip([("a.out", "b.out"), ("b.out", "a.out")]) {
        let command = format!("echo run >>../runs; sleep 0.1; echo more >>{own}");
        client.call("monitor", json!({"command": command, "on_change": other}));
    }
    eventually("a session says why it holds a run back", || {
        clients.iter_mut().any(|it| it.call("task_wait", json!({"timeout_ms": 100})).contains("keeps changing"))
    });
    // The other session's next write may still start a few more.
    eventually("no run starts for longer than a pause", || {
        let before = runs(&world);
        world.run(&["sleep 2"]);
        runs(&world) == before
    });
    assert!(runs(&world) <= 30, "{}", runs(&world));
}

#[test]
fn a_checkout_of_many_files_is_seen_to_its_end_in_few_runs() {
    let world = World::new();
    let mut client = watching(&world, json!("src"));
    for n in 0..3000 {
        save(&world, &format!("src/{}/{n}.rs", n % 300), if n == 2999 { "bad\n" } else { "good\n" });
    }
    assert_has(&check(&mut client), &["Failing", "2999.rs:bad"]);
    assert!(runs(&world) < 10, "{}", runs(&world));
}

#[test]
fn a_change_during_a_run_gives_one_more_and_that_runs_pass_is_not_told() {
    let world = World::new();
    save(&world, "a.txt", "good");
    let mut client = world.server();
    let command = "read word <a.txt; echo run >>../runs; until [ -e ../go ]; do sleep 0.02; done; [ $word = good ]";
    client.call("monitor", json!({"command": command, "on_change": "*.txt"}));
    eventually("it has read the file", || runs(&world) == 1);
    save(&world, "a.txt", "bad");
    assert_has(&client.call("task_check", json!({"timeout_ms": 1000})), &["Unknown (", "is still running"]);
    save(&world, "../go", "");
    assert!(!client.hear(String::new(), "now failing").contains("passing"));
    assert_eq!(runs(&world), 2);
}

#[test]
fn a_command_that_writes_what_it_watches_comes_to_rest_and_still_sees_edits() {
    let world = World::new();
    save(&world, "src/a.rs", "good\n");
    let mut client = world.server();
    let command = format!("echo more >>report.txt; {COMMAND}");
    client.call("monitor", json!({"command": command, "on_change": "**"}));
    eventually("the loop is broken", || {
        client.call("task_wait", json!({"timeout_ms": 100})).contains("report.txt keeps changing")
    });
    let before = runs(&world);
    save(&world, "src/a.rs", "bad\n");
    client.hear(String::new(), "now failing");
    save(&world, "src/a.rs", "good\n");
    assert_has(&check(&mut client), &["Passing"]);
    assert!(before <= 4 && runs(&world) <= before + 3, "{before}, {}", runs(&world));
}

#[test]
fn the_wait_for_a_change_is_neither_idle_nor_stalled() {
    let world = World::new();
    let mut client = world.server();
    let arguments = json!({"command": "true", "on_change": "*.rs", "idle_timeout_ms": 700, "stall_after_ms": 700});
    let reply = client.call("monitor", arguments);
    assert_has(&reply, &["matches no file yet"]);
    client.hear(reply, "now passing");
    assert_has(&client.call("task_wait", json!({"timeout_ms": 1500})), &["No events", "passing"]);
}

#[test]
fn unusable_globs_and_combinations_are_refused() {
    let world = World::new();
    let mut client = world.server();
    for (mut arguments, cause) in [
        (json!({"on_change": "src/[a"}), "on_change: "),
        (json!({"on_change": "../lib/**"}), "leaves the directory"),
        (json!({"on_change": [7]}), "a glob or a list of globs"),
        (json!({"on_change": "*", "every_ms": 500}), "do not go together"),
        (json!({"on_change": "*", "port": 8000}), "does not exit"),
    ] {
        arguments["command"] = "true".into();
        assert_has(&client.try_call("monitor", arguments).unwrap_err(), &[cause]);
    }
    assert!(world.tasks().is_empty());
}

#[test]
fn run_takes_the_flag() {
    let world = World::new();
    let command = "[ -e b.rs ] && echo seen || { echo first; touch b.rs; }";
    let (code, objects) = world.run(&["--on-change", "a.rs", "--on-change", "b.rs", "--until", "seen", command]);
    assert_eq!((code, crate::support::texts(&objects)), (0, vec!["first", "[exit code 0]", "seen"]));
}

#[cfg(target_os = "linux")]
#[test]
fn with_no_watches_left_it_says_so_and_still_sees_changes() {
    let world = World::new();
    for n in 0..8 {
        save(&world, &format!("src/{n}/a.rs"), "good\n");
    }
    // A user namespace has a limit of its own.
    let mut server = world.command("unshare");
    server.args(["-Ur", "sh", "-c", "echo 3 >/proc/sys/user/max_inotify_watches && exec \"$0\" mcp --approval host"]);
    if !has("unshare") || !world.command("unshare").args(["-Ur", "true"]).status().unwrap().success() {
        return tailcue_testing::skip("there are no user namespaces");
    }
    server.arg(env!("CARGO_BIN_EXE_tailcue"));
    let mut client = Client::start(server, "2025-11-25", json!({}));
    let reply = client.call("monitor", json!({"command": COMMAND, "on_change": "*.rs"}));
    assert_has(&reply, &["no file watches left"]);
    let id = crate::support::task_id(&reply);
    client.hear(reply, "now passing");
    save(&world, "src/7/a.rs", "bad\n");
    assert_has(&client.hear(String::new(), "now failing"), &[&id]);
}
