//! `tasks`, `logs` and `stop`, from another terminal.

use crate::support::{World, assert_has, eventually, signal, task_id};
use serde_json::json;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::Stdio;

fn below(dir: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(dir).into_iter().flatten().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| [below(&path), vec![path]].concat()).collect()
}

#[test]
fn two_servers_are_listed_followed_and_stopped_even_under_a_very_long_path() {
    let mut world = World::new();
    world.state = world.state.join("long".repeat(50));
    world.append("app.log", "one\n");
    let (mut first, mut second) = (world.server(), world.server());
    let (id, _) = first.watch(json!({"command": "tail -f app.log", "description": "日志"}), "one");
    let other = task_id(&second.monitor("sleep 600"));
    let table = world.stdout(&["tasks"]);
    assert_has(
        &table,
        &[
            "STATUS   AGE  EVENTS  OMITTED  MEMORY  PORTS  HOST         PROJECT  DESCRIPTION",
            &other,
            "1        0  ",
            " MB  -      test-client  project  日志",
        ],
    );

    let mut follow = world.tailcue(&["logs", &id[..10], "--follow"]).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(follow.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(lines.next().unwrap(), "1: one");
    world.append("app.log", "two\n");
    assert_eq!(lines.next().unwrap(), "2: two");

    assert_has(&String::from_utf8_lossy(&world.output(&["stop", "mon_"]).stderr), &["2 monitors"]);
    assert_eq!(world.stdout(&["stop", &id[4..10]]), format!("{id} cancelled (Stopped)\n"));
    assert!(follow.wait().unwrap().success());
    assert_has(&first.call("task_list", json!({})), &["was stopped by the user", "<status>cancelled</status>"]);
    assert!(second.try_call("task_stop", json!({"task_id": id})).is_err());
    let statuses: Vec<_> = world.tasks().iter().map(|task| task["status"].clone()).collect();
    assert_eq!(statuses, ["running", "cancelled"]);
    let prompt = second.request("prompts/get", json!({"name": "tasks"}));
    assert_has(prompt["messages"][0]["content"]["text"].as_str().unwrap(), &[&other, "running"]);
}

#[test]
fn all_that_run_are_listed_and_stopped_side_by_side() {
    let world = World::new();
    world.run(&["true"]);
    // Each finishes only if the other is told to stop while it waits.
    let mut runs = [("a", "b"), ("b", "a")].map(|(own, other)| {
        let command = format!("trap 'touch {own}; until [ -e {other} ]; do sleep 0.05; done; touch {own}.done; exit' TERM; touch {own}.up; sleep 600");
        world.tailcue(&["run", "--description", own, &command]).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
    });
    let exist = |names: [&str; 2]| names.iter().all(|name| world.project.join(name).exists());
    eventually("both are up", || exist(["a.up", "b.up"]));
    let running: Vec<serde_json::Value> =
        serde_json::from_str(&world.stdout(&["tasks", "--running", "--json"])).unwrap();
    assert_eq!((running.len(), world.stdout(&["tasks", "--running"]).lines().count()), (2, 3));
    for wrong in [&["stop"][..], &["stop", "--all", "mon_"]] {
        assert_eq!(world.output(wrong).status.code(), Some(2));
    }
    assert_has(&world.stdout(&["stop", "--all"]), &["cancelled (Stopped): a\n", "cancelled (Stopped): b\n"]);
    assert!(exist(["a.done", "b.done"]));
    runs.iter_mut().for_each(|run| assert_eq!(run.wait().unwrap().code(), Some(130)));
    for args in [["stop", "--all"], ["tasks", "--running"]] {
        assert_eq!(world.stdout(&args), "No monitor is running.\n");
    }
}

#[test]
fn tail_counts_the_lines_that_would_be_printed() {
    let world = World::new();
    let long = "x".repeat(5000);
    world.append("app.log", &format!("a1\nb2\na3\n\n{long}\n"));
    let mut client = world.server();
    let (id, _) = client.watch(json!({"command": "tail -f app.log"}), "xxx");
    let logs = |flags: &[&str]| world.stdout(&[&["logs", &id, "--tail"], flags].concat());
    assert_eq!(logs(&["2"]), format!("3: a3\n5: {long}\n"));
    assert_eq!(logs(&["1", "--grep", "b"]), "2: b2\n");
    assert_eq!(logs(&["9", "--lines", "2-3"]), "2: b2\n3: a3\n");
    assert_eq!(logs(&["0"]) + &logs(&["3", "--grep", "z"]), "");

    let mut follow =
        world.tailcue(&["logs", &id, "--tail", "1", "--grep", "a", "-f"]).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(follow.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(lines.next().unwrap(), "3: a3");
    world.append("app.log", "b6\na7\n");
    assert_eq!(lines.next().unwrap(), "7: a7");
    world.stdout(&["stop", &id]);
    assert!(follow.wait().unwrap().success());
}

#[test]
fn stop_ends_a_run_with_130() {
    let world = World::new();
    let mut run = world.tailcue(&["run", "sleep 600"]).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    eventually("it is listed", || world.tasks().len() == 1);
    world.stdout(&["stop", "mon_"]);
    assert_eq!(run.wait().unwrap().code(), Some(130));
    assert_eq!(below(&world.state.join("sockets")), [] as [PathBuf; 0]);
}

#[test]
fn a_monitor_can_be_stopped_as_soon_as_its_record_exists() {
    for _ in 0..20 {
        let world = World::new();
        let store = tailcue::Store::at(&world.state);
        let mut run = world
            .tailcue(&["run", "--idle-timeout-ms", "20000", "sleep 600"])
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        // No pause between looks: the start takes only milliseconds.
        let start = std::time::Instant::now();
        let task = loop {
            assert!(start.elapsed() < crate::support::TIMEOUT, "no record");
            if let Some(task) = store.ids().pop().and_then(|id| store.task(id)) {
                break task;
            }
        };
        assert_eq!(store.stop(&task).unwrap().status(), tailcue::Status::Cancelled);
        assert_eq!(run.wait().unwrap().code(), Some(130));
    }
}

#[test]
fn a_killed_owner_a_stale_socket_and_a_damaged_record_are_handled() {
    let world = World::new();
    let damaged = world.run(&["echo kept"]).1[0]["task_id"].as_str().unwrap().to_owned();
    fs::write(world.state.join("tasks").join(&damaged).join("record.json"), "{\"v\":1,\"task\":{\"task_").unwrap();
    let mut client = world.server();
    let id = task_id(&client.monitor("sleep 600"));
    signal("STOP", client.server.id());
    assert_eq!(world.tasks()[0]["status"], "running");
    signal("KILL", client.server.id());
    client.server.wait().unwrap();
    let tasks = world.tasks();
    assert_eq!((tasks.len(), &tasks[0]["status"], &tasks[0]["result"]), (1, &json!("failed"), &json!("Owner exited")));
    assert_has(&world.stdout(&["stop", &id]), &["had already ended"]);
    assert_eq!(world.stdout(&["logs", &damaged]), "1: kept\n");
    eventually("the stale socket is removed", || {
        !world.tasks().is_empty() && below(&world.state.join("sockets")).is_empty()
    });
}

#[test]
fn the_state_is_private_and_the_socket_starts_nothing() {
    let world = World::new();
    let mut client = world.server();
    client.watch(json!({"command": "echo up; sleep 600"}), "up");
    for path in below(&world.state).into_iter().chain([world.state.clone()]) {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{path:?}");
    }
    let socket = below(&world.state.join("sockets")).remove(0);
    for (request, answer) in [
        (r#"{"v":1,"op":"start","command":"touch new"}"#, "unknown variant"),
        (r#"{"v":2,"op":"list"}"#, "version 2"),
        ("\u{0}junk", "error"),
        (r#"{"v":1,"op":"list"}"#, "sleep 600"),
    ] {
        let mut connection = UnixStream::connect(&socket).unwrap();
        writeln!(connection, "{request}").unwrap();
        assert_has(&std::io::read_to_string(connection).unwrap(), &[answer]);
    }
}

#[test]
fn a_version_1_record_is_read() {
    let world = World::new();
    let dir = world.state.join("tasks/mon_00000000000000aa");
    let record = r#"{"v":1,"task":{"task_id":"mon_00000000000000aa","command":"make","description":"build",
        "directory":"/p","project":"/p","host":"run","owner_pid":7,"owner":"7-00000000","max_events":1000,
        "idle_timeout_ms":null,"started_ms":5,"tally":{"events":1,"lines":2,"shown":1,"omitted":1,"filtered":0,"blank":0},
        "ending":{"cause":{"exit":2},"swept":0,"at_ms":9}}}"#;
    world.append(dir.join("record.json"), record);
    world.append(dir.join("0000000000000000-1.log"), "a\nb\n");
    assert_has(&world.tasks()[0].to_string(), &["\"result\":\"Exit code 2\"", "\"omitted\":1", "\"command\":\"make\""]);
    assert_eq!(world.stdout(&["logs", "00"]), "1: a\n2: b\n");
}

#[test]
fn completions_name_the_verbs() {
    assert_has(&World::new().stdout(&["completions", "bash"]), &["tasks", "--idle-timeout-ms"]);
}
