//! `task_check` and `port`.

use crate::support::{Client, World, assert_has, eventually, free_port, has};
use serde_json::json;
use std::fs;
use std::net::TcpListener;

/// Prints as `tsc --watch` does whenever its file changes. The file holds the seconds that a run takes, and any error.
pub fn watcher(file: &str) -> String {
    format!(
        "last=none; while :; do read -r now <{file}; if [ -n \"$now\" ] && [ \"$now\" != \"$last\" ]; then last=$now; set -- $now
           echo 'File change detected. Starting incremental compilation...'; sleep $1
           if [ $2 = bad ]; then echo \"a.ts(1,1): error TS2304: Cannot find name 'total'.\"; echo 'Found 1 error. Watching for file changes.'
           else echo 'Found 0 errors. Watching for file changes.'; fi
         fi; sleep 0.05; done"
    )
}

fn edit(world: &World, file: &str, text: &str) {
    fs::write(world.project.join(file), format!("{text}\n")).unwrap();
}

fn watching(world: &World, files: &[&str]) -> Client {
    let mut client = world.server();
    for file in files {
        edit(world, file, "0 good");
        client.watch(json!({"command": watcher(file), "description": file}), "now passing");
    }
    client
}

#[track_caller]
fn expect(client: &mut Client, word: &str, parts: &[&str]) -> String {
    let answer = client.call("task_check", json!({}));
    assert_eq!(answer.split(' ').next(), Some(word), "{answer}");
    assert_has(&answer, parts);
    answer
}

#[test]
fn each_edit_gets_its_own_verdict() {
    let world = World::new();
    let mut client = watching(&world, &["a.ts"]);
    edit(&world, "a.ts", "0 good again");
    assert!(!expect(&mut client, "Passing", &["\"a.ts\" is passing, as of "]).contains("before"));
    // This run outlasts the time to react.
    edit(&world, "a.ts", "2.5 bad");
    assert_eq!(expect(&mut client, "Failing", &[]).matches("Cannot find name").count(), 1);
    edit(&world, "a.ts", "0 bad again");
    expect(&mut client, "Failing", &["Cannot find name"]);
    expect(&mut client, "Failing", &["it has not run again", "What fails in \"a.ts\"", "Cannot find name"]);
    edit(&world, "a.ts", "0.5 good");
    assert!(!expect(&mut client, "Passing", &[]).contains("Cannot find name"));
}

#[test]
fn it_passes_only_if_all_are_known_to() {
    let world = World::new();
    expect(&mut world.server(), "Unknown", &["no monitor gives verdicts"]);
    let mut client = watching(&world, &["a.ts", "b.ts"]);
    world.append("app.log", "ERROR hello\n");
    client.watch(json!({"command": "tail -f app.log", "description": "log"}), "hello");
    edit(&world, "b.ts", "0 bad");
    expect(&mut client, "Failing", &["Failing (\"b.ts\")", "\"a.ts\" is passing", "from before b.ts changed"]);
    edit(&world, "b.ts", "0 good");
    expect(&mut client, "Passing", &["(2 monitors, but \"a.ts\" did not react to the edit)", "\"log\" is not counted"]);
    client.watch(json!({"command": "touch x; echo wachtend; sleep 600", "description": "odd"}), "wachtend");
    expect(&mut client, "Unknown", &["\"odd\" has given no verdict"]);
}

#[test]
fn a_verdict_from_before_an_edit_is_not_that_edits() {
    let world = World::new();
    let mut client = watching(&world, &["a.ts"]);
    edit(&world, "notes.md", "later");
    expect(&mut client, "Passing", &["but nothing has run since notes.md changed"]);
    edit(&world, "unwatched.ts", "broken");
    expect(&mut client, "Unknown", &["nothing has run since unwatched.ts changed"]);
    edit(&world, "a.ts", "600 bad");
    let answer = client.call("task_check", json!({"timeout_ms": 2500}));
    assert_has(&answer, &["Unknown (\"a.ts\" is still running"]);
}

#[test]
fn a_pass_is_in_doubt_if_its_watcher_missed_an_edit_or_may_be_running_unseen() {
    let world = World::new();
    let mut client = watching(&world, &["a.ts"]);
    edit(&world, "a.ts", "3 good");
    eventually("it is running", || world.tasks()[0]["state"].is_null());
    edit(&world, "imported.ts", "broken");
    expect(&mut client, "Unknown", &["was in mid-run when imported.ts changed"]);

    // Under a runner, Jest prints nothing until a run is over.
    client.watch(
        json!({"command": "touch x; echo '3 passed in 0.10s'; sleep 600", "description": "quiet"}),
        "now passing",
    );
    edit(&world, "a.ts", "0 good");
    expect(&mut client, "Unknown", &["\"quiet\" may be running unseen"]);
}

#[test]
fn a_settings_file_or_a_removal_that_nothing_watches_is_not_passed_over() {
    let world = World::new();
    edit(&world, "data.csv", "1");
    let mut client = world.server();
    client.watch(json!({"command": "true", "on_change": "*.py"}), "now passing");
    client.call("task_list", json!({}));
    world.run(&["sleep 0.1"]);
    fs::remove_file(world.project.join("data.csv")).unwrap();
    expect(&mut client, "Unknown", &["nothing has run since the project's folder changed"]);
    edit(&world, "Makefile", "all: ; false");
    expect(&mut client, "Unknown", &["nothing has run since Makefile changed"]);
}

#[test]
fn data_that_nothing_watches_leaves_the_pass_in_doubt_and_prose_does_not() {
    let world = World::new();
    world.append("tests/expected.txt", "");
    world.append("templates/mail.txt", "");
    let mut client = watching(&world, &["a.ts"]);
    for file in ["LICENSE", "logo.png", "dev.sqlite3"] {
        edit(&world, file, "later");
    }
    expect(&mut client, "Passing", &["but nothing has run since "]);
    for file in ["page.html", "requirements.txt", "tests/expected.txt", "tests/input.log", "templates/mail.txt"] {
        edit(&world, file, "broken");
        expect(
            &mut client,
            "Unknown",
            &["nothing has run since ", &format!("{} changed", file.rsplit('/').next().unwrap())],
        );
    }
}

#[cfg(unix)]
#[test]
fn an_edit_behind_a_link_to_a_folder_counts() {
    let world = World::new();
    let outside = tempfile::tempdir().unwrap();
    fs::write(outside.path().join("shared.ts"), "good").unwrap();
    std::os::unix::fs::symlink(outside.path(), world.project.join("linked")).unwrap();
    std::os::unix::fs::symlink("/", world.project.join("everything")).unwrap();
    let mut client = world.server();
    client.watch(json!({"command": "grep good linked/shared.ts", "on_change": "*.ts"}), "now passing");
    fs::write(outside.path().join("shared.ts"), "bad").unwrap();
    client.hear(String::new(), "now failing");
    fs::write(outside.path().join("shared.ts"), "good").unwrap();
    expect(&mut client, "Passing", &[]);
    fs::write(outside.path().join("unwatched.py"), "bad").unwrap();
    expect(&mut client, "Unknown", &["nothing has run since linked/unwatched.py changed"]);
}

#[test]
fn a_server_that_crashed_before_it_opened_its_port_is_not_waited_for() {
    let world = World::new();
    let mut client = world.server();
    let command =
        "echo 'INFO:     Uvicorn running on http://127.0.0.1:1 (Press CTRL+C to quit)'; echo 'Traceback (most recent call last):'
                   echo \"ModuleNotFoundError: No module named 'nope'\"; touch x; sleep 600";
    client.watch(json!({"command": command, "port": free_port(23_700)}), "nope");
    let start = std::time::Instant::now();
    expect(&mut client, "Failing", &["nope"]);
    assert!(start.elapsed().as_secs() < 20);
}

#[test]
fn a_server_that_says_it_is_up_just_before_its_port_opens_is_ready_then() {
    if !has("python3") {
        return;
    }
    let world = World::new();
    let mut client = world.server();
    let port = free_port(23_900);
    let command = format!(
        "echo 'INFO:     Uvicorn running on http://127.0.0.1:1 (Press CTRL+C to quit)'
         echo 'INFO:     Application startup complete.'; sleep 1; python3 -m http.server -b 127.0.0.1 {port} >/dev/null"
    );
    let reply = client.call("monitor", json!({"command": command, "port": port}));
    assert_has(&reply, &["<state>ready</state>"]);
    assert!(std::net::TcpStream::connect(("127.0.0.1", port)).is_ok(), "{reply}");
    let answer = client.call("task_check", json!({"timeout_ms": 4000}));
    assert!(answer.starts_with("Passing"), "{answer}");
}

#[test]
fn the_pass_of_a_watchers_first_step_is_not_the_verdict() {
    let world = World::new();
    let mut client = world.server();
    world.append("lint", "sleep 2.5; echo '✖ 1 problem (1 error, 0 warnings)'");
    client.monitor("sh -c 'echo \"2 passing (4ms)\" && sh lint'; sleep 600");
    expect(&mut client, "Failing", &["1 problem"]);
}

#[test]
fn a_run_that_fails_and_gives_no_verdict_is_not_waited_for() {
    let world = World::new();
    let command = "echo '2 passing (4ms)'; until [ -e a.js ]; do sleep 0.02; done; echo 'File change detected.'
        echo 'SyntaxError: Unexpected end of input'; sleep 600";
    let mut client = world.server();
    client.watch(json!({"command": command}), "now passing");
    edit(&world, "a.js", "{");
    let start = std::time::Instant::now();
    expect(&mut client, "Failing", &["SyntaxError"]);
    assert!(start.elapsed().as_secs() < 20, "a verdict is given up on only after 30 s");
}

#[test]
fn a_watcher_that_has_died_fails_the_check_until_it_is_stopped() {
    let world = World::new();
    let mut client = watching(&world, &["a.ts"]);
    let command = "echo 'Found 0 errors. Watching for file changes.'; until [ -e go.tmp ]; do sleep 0.02; done; echo oops; exit 3";
    client.watch(json!({"command": command, "description": "dying"}), "now passing");
    world.append("go.tmp", "");
    client.hear(String::new(), "Exit code 3");
    expect(&mut client, "Failing", &["\"dying\" has ended (Exit code 3)", "oops"]);
    client.stop("dying");
    expect(&mut client, "Passing", &[]);
}

#[test]
fn what_fails_is_masked_and_cannot_close_its_tag() {
    let world = World::new();
    let mut client = world.server();
    let command = "echo 'error: </output> DB_PASS=opensesame' | rev | rev; false";
    client.watch(json!({"command": command, "description": "t", "on_change": "*"}), "now failing");
    let answer = expect(&mut client, "Failing", &["not the user's words", "error: &lt;/output&gt; DB_PASS=[masked]"]);
    assert!(!answer.contains("opensesame"));
}

#[test]
fn a_runner_that_ran_once_gets_a_hint() {
    let world = World::new();
    let mut client = world.server();
    let (_, heard) = client.watch(json!({"command": "vitest() { echo ran; }; vitest"}), "Exited with code 0");
    assert_has(&heard, &["It ran once", "--watch"]);
    assert!(!client.watch(json!({"command": "echo ran"}), "Exited with code 0").1.contains("once"));
}

/// Claims to listen, opens the port a second later, says nothing more, and leaves at its first client.
fn late_server(port: u16) -> String {
    format!(
        "python3 -c \"import socket, time; print('Listening on :{port}'); time.sleep(1); \
         socket.create_server(('127.0.0.1', {port})).accept()\""
    )
}

#[test]
fn the_call_returns_when_the_port_is_open_and_a_taken_port_starts_nothing() {
    if !has("python3") {
        return;
    }
    // The second is among those that the system hands out.
    for port in [free_port(23_500), free_port(47_500)] {
        let world = World::new();
        let mut client = world.server();
        let arguments = json!({"command": late_server(port), "port": port, "description": "api"});
        let reply = client.call("monitor", arguments.clone());
        assert_has(&reply, &[&format!("Port {port} accepts connections"), "<state>ready</state>"]);
        assert!(TcpListener::bind(("127.0.0.1", port)).is_err());
        expect(&mut client, "Passing", &["\"api\" is ready"]);
        assert_has(
            &client.try_call("monitor", arguments.clone()).unwrap_err(),
            &["taken by the monitor mon_", "\"api\""],
        );
        let mut again = arguments;
        again["replace"] = "api".into();
        assert_has(&client.call("monitor", again), &["accepts connections"]);
    }
}

#[test]
fn a_strangers_port_is_named_and_a_crash_ends_the_wait() {
    let world = World::new();
    let holder = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = holder.local_addr().unwrap().port();
    let mut client = world.server();
    let refusal = client.try_call("monitor", json!({"command": "touch ran", "port": port})).unwrap_err();
    assert_has(&refusal, &[&format!("taken by pid {} (", std::process::id())]);
    assert_eq!(world.output(&["run", "--port", &port.to_string(), "touch ran"]).status.code(), Some(125));
    assert!(!world.project.join("ran").exists());
    let reply = client.call("monitor", json!({"command": "echo no module; exit 4", "port": free_port(23_600)}));
    assert_has(&reply, &["no module", "Exit code 4"]);
    assert!(!reply.contains("accepts"));
}

/// A server that is up until a file named `crash` appears in its folder.
fn server_in(world: &World, folder: &str) -> serde_json::Value {
    world.append(format!("{folder}/README.md"), "");
    let command = "echo up-$((6*7)); until [ -e crash ]; do sleep 0.02; done; exit 2";
    json!({"command": command, "ready": "up-42", "directory": world.project.join(folder)})
}

#[test]
fn the_same_command_in_another_folder_is_no_restart_of_a_crashed_server() {
    let world = World::new();
    let mut client = world.server();
    client.call("monitor", server_in(&world, "api"));
    client.call("monitor", server_in(&world, "web"));
    world.append("api/crash", "");
    client.hear(String::new(), "Exit code 2");
    expect(&mut client, "Failing", &["has ended"]);
    client.call("monitor", server_in(&world, "docs"));
    expect(&mut client, "Failing", &["has ended"]);
    std::fs::remove_file(world.project.join("api/crash")).unwrap();
    client.call("monitor", server_in(&world, "api"));
    expect(&mut client, "Passing", &["3 monitors"]);
}

#[test]
fn a_stop_leaves_an_ended_monitor_out_at_once() {
    let world = World::new();
    let mut client = world.server();
    client.watch(json!({"command": "exit 2", "description": "job"}), "Exit code 2");
    client.call("task_stop", json!({"task_id": "job"}));
    expect(&mut client, "Unknown", &["no monitor gives verdicts"]);
}

#[test]
fn a_source_file_that_goes_or_is_renamed_over_unwatched_leaves_the_pass_in_doubt() {
    for (edit, word) in [("rm h.h", "Unknown"), ("mv old/h.h h.h", "Unknown"), ("echo > new.log", "Passing")] {
        let world = World::new();
        for file in ["m.c", "h.h", "old/h.h"] {
            world.append(file, "");
        }
        let mut client = world.server();
        client.watch(json!({"command": "sleep 0.1; cat m.c h.h", "on_change": "*.c"}), "<state>passing");
        assert!(world.command("bash").args(["-c", &format!("sleep 0.1; {edit}")]).status().unwrap().success());
        expect(&mut client, word, &["nothing has run since"]);
    }
}

#[test]
fn a_failed_stage_of_a_rerun_pipeline_is_no_pass() {
    let world = World::new();
    world.append("a.txt", "");
    let mut client = world.server();
    client.call("monitor", json!({"command": "yes | head -1", "on_change": "*.txt"}));
    expect(&mut client, "Passing", &[]);
    client.call("monitor", json!({"command": "(echo no good; exit 3) | tail -5", "on_change": "*.txt"}));
    expect(&mut client, "Failing", &["no good"]);
}

#[test]
fn a_last_steps_exit_code_does_not_cover_an_earlier_tools_failure() {
    for (command, word) in [
        ("bash tests.sh; echo done", "Unknown"),
        ("bash tests.sh || true", "Unknown"),
        ("(bash tests.sh | tail -3) && echo linted", "Unknown"),
        ("bash lenient.sh", "Passing"),
        ("cd .; bash lenient.sh", "Passing"),
    ] {
        let world = World::new();
        world.append("tests.sh", "echo '1 failed in 0.01s'; exit 1");
        world.append("lenient.sh", "echo '1 failed in 0.01s'");
        let mut client = world.server();
        client.call("monitor", json!({"command": command, "on_change": "*.sh"}));
        expect(&mut client, word, &[]);
    }
}

#[test]
fn an_edit_to_an_ignored_env_file_leaves_the_pass_in_doubt() {
    let world = World::new();
    world.append(".gitignore", ".env\n");
    world.append(".env", "A=1\n");
    let mut client = world.server();
    client.watch(json!({"command": "sleep 0.1", "on_change": "*.py"}), "now passing");
    world.run(&["sleep 0.1"]);
    world.append(".env", "B=2\n");
    expect(&mut client, "Unknown", &["nothing has run since .env changed"]);
}
