//! No kill that nobody asked for, and no ending that hides what happened.

use crate::support::{Client, World, assert_has, eventually, task_id, texts};
use serde_json::{Value, json};

fn limits(world: &World, args: &[&str]) -> [Value; 2] {
    let (_, objects) = world.run(args);
    ["max_events", "idle_timeout_ms"].map(|limit| objects[0][limit].clone())
}

#[test]
fn the_default_limits_stop_only_a_read_only_command() {
    let world = World::new();
    let (limited, lifted) = ([json!(1000), json!(300_000)], [Value::Null, Value::Null]);
    assert_eq!(limits(&world, &["echo a"]), limited);
    assert_eq!(limits(&world, &["touch a"]), lifted);
    assert_eq!(limits(&world, &["--persistent", "echo a"]), lifted);
    assert_eq!(limits(&world, &["--no-persistent", "touch a"]), limited);
    assert_eq!(limits(&world, &["--max-events", "7", "touch a"]), [json!(7), Value::Null]);
    world.configure("persistent = false\n");
    assert_eq!(limits(&world, &["touch a"]), limited);
    assert_eq!(limits(&world, &["--persistent", "touch a"]), lifted);
}

#[test]
fn a_stop_by_a_limit_says_that_the_command_had_not_finished() {
    let (status, objects) = World::new().run(&["--idle-timeout-ms", "50", "sleep 600"]);
    assert_eq!(status, 124);
    assert_has(&objects[1]["notes"].to_string(), &["had not finished", "leave out idle_timeout_ms"]);
    let (_, heard) = World::new().server().watch(json!({"command": "echo a; sleep 600", "max_events": 1}), "reached");
    assert_has(&heard, &["had not finished", "<result>Max events reached</result>"]);
}

#[test]
fn silence_is_one_notice_and_stops_nothing() {
    let world = World::new();
    let mut client = world.server();
    let command = "until [ -f go ]; do sleep 0.05; done; echo moving; sleep 600";
    let (_, heard) = client.watch(json!({"command": command, "stall_after_ms": 700}), "<state>stalled</state>");
    assert_has(&heard, &["no output for", "<status>running</status>"]);
    assert_has(&client.call("task_wait", json!({"timeout_ms": 1500})), &["No events"]);
    world.append("go", "");
    client.hear(String::new(), "moving");
}

#[test]
fn an_ending_names_a_failed_stage_and_keeps_the_status_of_bash() {
    let world = World::new();
    world.append("build.sh", "echo compiling; exit 101\n");
    let (status, objects) = world.run(&["bash build.sh | tee log"]);
    assert_eq!(status, 0);
    assert_has(&objects.last().unwrap()["notes"].to_string(), &["`bash build.sh` exited with code 101"]);
    assert_eq!(world.run(&["yes | head -1"]).1.last().unwrap()["notes"], json!([]));
}

#[test]
fn a_match_among_a_logs_old_lines_is_marked() {
    let world = World::new();
    world.append("app.log", "deployed\n");
    let reply = world.server().call("monitor", json!({"command": "tail -f app.log", "until": "deployed"}));
    assert_has(&reply, &["may match an old line"]);
    let reply = world.server().call("monitor", json!({"command": "tail -n0 -f app.log", "until": "deployed"}));
    assert!(!reply.contains("old line"), "{reply}");
}

fn cancel(id: u64) -> Value {
    json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}})
}

#[test]
fn a_call_that_is_cancelled_at_once_does_not_run() {
    let world = World::new();
    let mut client = world.server();
    let params = json!({"name": "monitor", "arguments": {"command": "touch ran; sleep 600"}});
    client.send(format!(
        "{}\n{}",
        json!({"jsonrpc": "2.0", "id": 99, "method": "tools/call", "params": params}),
        cancel(99)
    ));
    client.watch(json!({"command": "sleep 0.3"}), "Exited");
    assert!(!world.project.join("ran").exists() && world.tasks().len() == 1);
}

#[test]
fn a_cancelled_call_withdraws_its_question() {
    let world = World::new();
    let mut client = Client::start(world.tailcue(&["mcp"]), "2025-11-25", json!({"elicitation": {}}));
    let call = client.begin("tools/call", json!({"name": "monitor", "arguments": {"command": "touch ran"}}));
    let question = client.next_message();
    client.send(cancel(call));
    let withdrawal = client.next_message();
    assert_eq!(
        (&withdrawal["method"], &withdrawal["params"]["requestId"]),
        (&json!("notifications/cancelled"), &question["id"])
    );
}

/// With these three settings, each rule of the published page holds to the letter.
#[test]
fn three_settings_restore_qwen_codes_contract() {
    let world = World::new();
    world.configure("overflow = \"drop\"\npersistent = false\nstop_grace_ms = 200\n");
    let mut client = world.server();

    // The default limits hold for any command, and a process that handles SIGTERM is killed all the same.
    let reply =
        client.monitor("trap 'sleep 5; touch saved' TERM; echo $$ > pids; echo up; while :; do sleep 0.05; done");
    assert_has(&reply, &["max_events: 1000\n", "idle_timeout: 300000ms\n"]);
    let id = task_id(&reply);
    client.hear(reply, "up");
    assert_has(&client.stop(&id), &["<status>cancelled</status>", "SIGKILL was needed"]);
    eventually("it is gone", || !crate::support::is_alive(world.pids()[0]));
    assert!(!world.project.join("saved").exists());

    // A burst of five, and the rest is dropped.
    let (_, objects) = world.run(&["seq 100; echo FATAL; touch x"]);
    assert_eq!((texts(&objects), &objects[6]["omitted"]), (vec!["1", "2", "3", "4", "5"], &json!(96)));

    for (arguments, status, result) in [
        (json!({"command": "true"}), "completed", "Exited with code 0"),
        (json!({"command": "exit 3"}), "failed", "Exit code 3"),
        (json!({"command": "kill -TERM $$"}), "failed", "Killed by signal SIGTERM"),
        (json!({"command": "yes", "max_events": 2}), "completed", "Max events reached"),
        (json!({"command": "sleep 600", "idle_timeout_ms": 50}), "completed", "Idle timeout"),
    ] {
        let (_, heard) = client.watch(arguments, &format!("<result>{result}</result>"));
        assert_has(&heard, &[&format!("<status>{status}</status>")]);
    }
    for refused in [
        json!({"command": "echo $(id)"}),
        json!({"command": "a & b"}),
        json!({"command": "true", "max_events": 10_001}),
    ] {
        assert!(client.try_call("monitor", refused).is_err());
    }
    (0..16).for_each(|_| drop(client.monitor("sleep 600 &")));
    assert_has(&client.try_call("monitor", json!({"command": "true"})).unwrap_err(), &["16"]);
}

#[test]
fn a_log_that_is_replaced_under_tail_is_reported() {
    let world = World::new();
    let (log, mut client) = (world.project.join("app.log"), world.server());
    let ways: [fn(&std::path::Path) -> std::io::Result<()>; 2] =
        [|log| std::fs::remove_file(log), |log| std::fs::rename(log, log.with_extension("1"))];
    for replace in ways {
        world.append("app.log", "old\n");
        let (id, _) = client.watch(json!({"command": "tail -f app.log"}), "old");
        replace(&log).unwrap();
        world.append("app.log", "new\n");
        assert_has(&client.hear(String::new(), "deleted or replaced"), &["app.log", "the watch is broken"]);
        client.stop(&id);
    }
}
