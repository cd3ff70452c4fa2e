//! `ready`, `every_ms`, `replace`, `timeout_ms`, `interactive`, and the tools that act on a running monitor.

use crate::support::{Client, World, assert_has, eventually, is_alive, task_id, texts};
use serde_json::{Value, json};
use std::io::Write;
use std::process::Stdio;

#[test]
fn the_call_that_starts_a_server_returns_its_address_or_its_crash() {
    let world = World::new();
    let mut client = world.server();
    let command = "echo loading; sleep 0.6; echo 'up at' port 4100; sleep 600";
    let reply = client.call("monitor", json!({"command": command, "ready": "up at"}));
    assert_has(&reply, &["up at port 4100", "<state>ready</state>"]);
    assert_has(&client.call("task_list", json!({})), &["running for", "ready", "s ago: up at port 4100"]);
    let reply = client.call("monitor", json!({"command": "sleep 0.3; echo no 'such' db; exit 3", "ready": "up at"}));
    assert_has(&reply, &["no such db", "Exit code 3"]);
}

#[test]
fn a_poll_reports_what_changed_and_outlives_a_failing_run() {
    let world = World::new();
    world.append("status", "unit pending");
    let mut client = world.server();
    let (id, _) = client.watch(json!({"command": "cat status", "every_ms": 250}), "unit pending");
    assert_has(&client.call("task_wait", json!({"timeout_ms": 1000})), &["No events", "s ago: unit pending"]);
    world.append("status", "\nlint pending\n");
    assert!(!client.hear(String::new(), "+ lint pending").contains("unit"));
    std::fs::remove_file(world.project.join("status")).unwrap();
    client.hear(String::new(), "[exit code 1, was 0]");
    assert_has(&client.stop(&id), &["cancelled"]);
    assert_has(&client.try_call("monitor", json!({"command": "ls", "every_ms": 249})).unwrap_err(), &["from 250"]);
}

#[test]
fn the_rest_between_polls_is_no_silence_and_can_be_cut_short() {
    let args = ["--every-ms", "600000", "--idle-timeout-ms", "1000", "--timeout-ms", "2000", "echo a"];
    let (status, objects) = World::new().run(&args);
    assert_eq!((status, texts(&objects)), (124, vec!["a"]));
    assert_has(&objects.last().unwrap().to_string(), &["Timeout", "leave out timeout_ms"]);
    let (status, objects) =
        World::new().run(&["--every-ms", "250", "--until", "^3", "echo >> n; wc -l < n | tr -d ' '"]);
    assert_eq!((status, texts(&objects)), (0, vec!["1", "+ 2", "- 1", "+ 3", "- 2"]));
}

#[test]
fn a_restart_stops_the_old_command_first_and_keeps_its_name() {
    let world = World::new();
    let mut client = world.server();
    let start = json!({"command": "echo $$ > pid; echo up; exec sleep 600", "description": "web", "ready": "up"});
    let old = task_id(&client.call("monitor", start));
    let pid: u32 = std::fs::read_to_string(world.project.join("pid")).unwrap().trim().parse().unwrap();
    assert!(client.try_call("monitor", json!({"command": "echo $(id)", "replace": "web"})).is_err());
    assert_has(&client.try_call("monitor", json!({"command": "ls", "replace": "api"})).unwrap_err(), &["replace"]);
    assert!(is_alive(pid));
    let command = format!("kill -0 {pid} 2>/dev/null; echo probe $?; sleep 600");
    let reply = client.call("monitor", json!({"command": command, "replace": "web", "ready": "probe"}));
    assert_has(&reply, &["probe 1", &old]);
    assert_has(&client.stop("web"), &[&task_id(&reply), "processes are gone"]);
}

#[test]
fn a_full_pool_has_room_for_a_restart_and_a_shared_name_is_refused() {
    let world = World::new();
    let mut client = world.server();
    let start = json!({"command": "sleep 600", "description": "nap"});
    let ids: Vec<String> = (0..16).map(|_| task_id(&client.call("monitor", start.clone()))).collect();
    assert_has(&client.try_call("task_stop", json!({"task_id": "nap"})).unwrap_err(), &["16 running monitors"]);
    client.call("monitor", json!({"command": "sleep 601", "description": "last", "replace": ids[0]}));
    assert_has(&world.stdout(&["stop", "last"]), &["cancelled"]);
    assert_eq!(world.run(&["--replace", &ids[1], "true"]).0, 0);
    assert_eq!(world.tasks().iter().filter(|task| task["status"] == "running").count(), 14);
}

#[test]
fn an_interactive_monitor_asks_each_time_and_its_prompt_can_be_answered() {
    let world = World::new();
    world.configure("[permissions]\nallow = [\"Monitor\"]\n");
    let mut client = Client::start(world.tailcue(&["mcp"]), "2025-11-25", json!({"elicitation": {}}));
    client.answers["elicitation/create"] = json!({"action": "accept", "content": {"approve": "session"}});
    let command = "read -p 'Drop the table? [y/N] ' a; echo \"got $a\"; sleep 600";
    for asked in 1..=2 {
        let (id, _) = client.watch(json!({"command": command, "interactive": true}), "<state>waiting</state>");
        assert_eq!(client.asked.len(), asked);
        let typed = client.call("task_input", json!({"task_id": id, "text": "no\n"}));
        client.hear(typed, "got no");
    }
    assert_has(&client.asked[0].to_string(), &["type into the command"]);
    let id = task_id(&client.monitor("sleep 600"));
    assert_has(&client.try_call("task_input", json!({"task_id": id, "text": "y"})).unwrap_err(), &["not interactive"]);
}

#[test]
fn run_types_its_stdin_into_an_interactive_command() {
    let world = World::new();
    let mut run = world.tailcue(&["run", "--interactive", "test -t 0 && tr a-z A-Z"]);
    let mut run = run.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    run.stdin.take().unwrap().write_all(b"quiet\n").unwrap();
    let output = run.wait_with_output().unwrap();
    assert!(output.status.success());
    assert_has(&String::from_utf8_lossy(&output.stdout), &["QUIET"]);
}

#[test]
fn an_update_holds_for_the_lines_to_come() {
    let world = World::new();
    world.append("log", "first\n");
    let mut client = world.server();
    client.watch(json!({"command": "tail -f log", "description": "log"}), "first");
    let mut update = |mut changes: Value| {
        changes["task_id"] = "log".into();
        client.try_call("task_update", changes)
    };
    assert_has(&update(json!({})).unwrap_err(), &["Nothing to change"]);
    assert_has(&update(json!({"match": "(", "ignore": "kept"})).unwrap_err(), &["match is not a valid regex"]);
    update(json!({"ignore": "noise", "until": "done", "persistent": true})).unwrap();
    world.append("log", "noise\nkept\ndone\n");
    let heard = client.hear(String::new(), "Matched until");
    assert!(heard.contains("kept") && !heard.contains("noise"), "{heard}");
    eventually("the record", || world.tasks()[0]["status"] == "completed");
    assert_eq!(world.tasks()[0]["max_events"], Value::Null);
    assert_has(&client.try_call("task_update", json!({"task_id": "log", "wake": "all"})).unwrap_err(), &["has ended"]);
}

#[test]
fn a_long_line_comes_whole_when_it_is_asked_for_alone() {
    let world = World::new();
    let line = format!("{}end", "word ".repeat(1400));
    world.append("log", &format!("a\n{line}\n{}\n", "<".repeat(9000)));
    let mut client = world.server();
    let (id, _) = client.watch(json!({"command": "cat log"}), "Exited");
    assert_has(&client.call("task_output", json!({"task_id": id, "from_line": 2, "to_line": 2})), &[&line]);
    assert_has(&client.call("task_output", json!({"task_id": id, "grep": "word"})), &[&line]);
    assert!(client.call("task_output", json!({"task_id": id, "from_line": 3})).chars().count() <= 8000);
}
