//! The line that matters reaches the agent through a real server.

use crate::support::{World, assert_has, delivered, eventually, task_id, texts};
use serde_json::json;

#[test]
fn a_failure_in_a_burst_arrives_while_the_command_runs() {
    let command = "{ seq 100; echo FATAL disk; seq 100; } >burst; cat burst; sleep 600";
    let (_, heard) = World::new().server().watch(json!({"command": command}), "101: FATAL disk");
    assert_has(&heard, &["[196 lines]\n6: 6"]);
}

#[test]
fn a_tail_of_ten_lines_gives_all_ten() {
    let world = World::new();
    world.append("app.log", &(1..=10).map(|n| format!("entry {n}.\n")).collect::<String>());
    let (_, heard) = world.server().watch(json!({"command": "tail -f app.log"}), "entry 10.");
    assert!((1..=10).all(|n| heard.contains(&format!("entry {n}."))), "{heard}");
}

#[test]
fn a_match_appended_behind_grep_arrives() {
    let world = World::new();
    world.append("app.log", "ERROR first\n");
    let mut client = world.server();
    client.watch(json!({"command": "tail -f app.log | grep ERROR"}), "ERROR first");
    world.append("app.log", "fine\nERROR second\n");
    client.hear(String::new(), "<result>ERROR second</result>");
}

#[test]
fn each_poll_with_no_newline_is_an_event_or_only_the_first() {
    let command = "for i in 1 2; do printf '{\"ok\":true}'; sleep 1.5; done";
    let events = |flags: &[&str]| texts(&World::new().run(&[flags, &[command]].concat()).1).join(" ");
    assert_eq!(events(&[]), "{\"ok\":true} {\"ok\":true}");
    assert_eq!(events(&["--changes-only"]), "{\"ok\":true}");
}

#[test]
fn throttled_lines_keep_a_monitor_from_idling() {
    let command = "for i in {1..100}; do echo busy; sleep 0.02; done";
    assert_eq!(World::new().run(&["--overflow", "drop", "--idle-timeout-ms", "1500", command]).0, 0);
}

#[test]
fn a_progress_bar_is_one_event() {
    let (_, objects) = World::new().run(&["for i in {1..5000}; do printf '\\033[2K\\r%d' $i; done; echo"]);
    assert_eq!(texts(&objects), ["5000"]);
}

#[test]
fn a_broken_loop_behind_a_filter_is_reported() {
    let arguments = json!({"command": "while :; do nosuchcmd; sleep 1; done", "match": "never"});
    World::new().server().watch(arguments, "nosuchcmd: command not found");
}

#[test]
fn persistent_lifts_only_the_defaults() {
    let world = World::new();
    let reply = world.server().call("monitor", json!({"command": "true", "persistent": true, "max_events": 3}));
    assert_has(&reply, &["max_events: 3\n", "idle_timeout: none\n"]);
}

#[test]
fn pending_events_ride_on_any_result_once() {
    let world = World::new();
    let mut client = world.server();
    let reply = client.monitor("echo rider-$((6*7)); sleep 600");
    let id = task_id(&reply);
    let mut heard = delivered(&reply).to_owned();
    eventually("the event has ridden along", || {
        heard += delivered(&client.call("task_list", json!({})));
        heard.contains("rider-42")
    });
    assert!(!client.stop(&id).contains("rider-42"));
}

#[test]
fn a_watchers_state_shows_in_deliveries_and_in_the_lists() {
    let world = World::new();
    world.append("build.log", "Found 1 error. Watching for file changes.\n");
    let mut client = world.server();
    client.watch(json!({"command": "tail -f build.log"}), "<state>failing</state>");
    world.append("build.log", "File change detected.\nFound 0 errors. Watching for file changes.\n");
    assert_has(&client.hear(String::new(), "<state>passing</state>"), &["Reason: no longer failing."]);
    assert_has(&client.call("task_list", json!({})), &[", passing"]);
    assert_eq!(world.tasks()[0]["state"], "passing");
}

#[test]
fn wake_end_gives_one_digest_of_the_whole_output() {
    let (_, objects) = World::new().run(&["--wake", "end", "echo first; sleep 0.2; seq 3"]);
    assert_eq!(texts(&objects), ["[4 lines]\n1: first\n2: 1\n3: 2\n4: 3"]);
    let refusal = World::new().server().try_call("monitor", json!({"command": "true", "wake": "soon"}));
    assert_has(&refusal.unwrap_err(), &["auto, all or end"]);
}

#[test]
fn secrets_reach_the_log_and_not_the_model() {
    let world = World::new();
    let mut server = world.tailcue(&["mcp", "--approval", "host"]);
    server.env("SHOP_TOKEN", "tr0ub4dor");
    let mut client = crate::support::Client::start(server, "2025-11-25", json!({}));
    world.append("app.log", "ERROR postgres://app:sesame@db failed at 9fceb02d0ae5 with tr0ub4dor\n");
    let (id, heard) = client.watch(json!({"command": "cat app.log"}), "Exited");
    let (_, printed) = world.run(&["cat app.log"]);
    assert_has(texts(&printed)[0], &["app:[masked]@db"]);
    for text in [heard, client.call("task_output", json!({"task_id": id}))] {
        assert_has(&text, &["postgres://app:[masked]@db failed at 9fceb02d0ae5 with [masked]"]);
    }
    assert_has(&world.stdout(&["logs", &id]), &["app:sesame@db", "tr0ub4dor"]);
}
