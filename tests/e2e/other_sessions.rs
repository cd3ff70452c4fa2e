//! The sessions in one project know of each other's monitors.

use crate::support::*;
use serde_json::json;

const TOLD: &str = "other sessions run these in this project";

fn serve(port: u16) -> serde_json::Value {
    let command = format!("echo '[api] ERROR: 1 test failed'; exec python3 -m http.server -b 127.0.0.1 {port}");
    json!({"command": command, "port": port, "description": "web"})
}

#[test]
fn another_sessions_monitor_is_listed_and_read_and_not_controlled() {
    let world = World::new();
    let port = free_port(21_500);
    let (mut owner, mut reader) = (world.server(), world.server());
    let id = task_id(&owner.call("monitor", serve(port)));
    let ports = format!("ports: {port}; memory: ");
    assert_has(&owner.call("task_list", json!({})), &[&id, &ports, " MB"]);
    let list = reader.call("task_list", json!({}));
    assert_has(&list, &["No monitors in this session", "Other sessions run", &id, "\"web\"", &ports]);
    assert!(!list.contains("last line") && !list.contains(TOLD), "{list}");
    for name in [&id, "web"] {
        assert_has(&reader.call("task_output", json!({"task_id": name})), &["1 test failed"]);
        for (tool, arguments) in [
            ("task_stop", json!({"task_id": name})),
            ("task_wait", json!({"task_id": name})),
            ("task_update", json!({"task_id": name, "wake": "end"})),
            ("task_input", json!({"task_id": name, "text": "x"})),
            ("monitor", json!({"command": "true", "replace": name})),
        ] {
            assert_has(&reader.try_call(tool, arguments).unwrap_err(), &["belongs to another session"]);
        }
    }
    let taken = reader.try_call("monitor", serve(port)).unwrap_err();
    assert_has(&taken, &[&format!("taken by another session's monitor {id}")]);

    let task = &world.tasks()[0];
    assert_eq!(task["ports"], json!([port]));
    assert!((3_000_000..200_000_000).contains(&task["memory_bytes"].as_u64().unwrap()), "{task}");
    assert_has(&world.stdout(&["tasks"]), &["MEMORY  PORTS", &format!(" MB  {port} ")]);

    let mut elsewhere = world.tailcue(&["mcp"]);
    elsewhere.current_dir(&world.home);
    let mut elsewhere = Client::start(elsewhere, "2025-11-25", json!({}));
    assert_eq!(elsewhere.call("task_list", json!({})), "No monitors in this session.");
    assert!(elsewhere.try_call("task_output", json!({"task_id": id})).is_err());
}

#[test]
fn a_new_session_is_told_once_and_a_twin_is_named() {
    let world = World::new();
    let mut owner = world.server();
    let id = task_id(&owner.monitor("sleep 100"));
    let mut second = world.server();
    let reply = second.monitor("sleep 100");
    assert_has(&reply, &[TOLD, &format!("already runs the same command, as {id}")]);
    let reply = second.monitor("sleep 101");
    assert!(!reply.contains(TOLD) && !reply.contains("already runs"), "{reply}");

    let mut hosted = StandIn::start(&world, "claude", &[], "2025-11-25");
    let prompt = json!({"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": "go"});
    assert_has(&hosted.hook(&prompt), &[TOLD, &id]);
    assert_eq!(hosted.hook(&prompt), "");
    assert!(!hosted.client.monitor("sleep 102").contains(TOLD));
}

#[test]
fn a_codex_thread_is_told_though_its_server_has_not_started() {
    let world = World::new();
    let start = |source| {
        let input =
            json!({"hook_event_name": "SessionStart", "session_id": "s", "source": source, "cwd": world.project});
        crate::hooks::hook(&world, "codex", input)
    };
    assert_eq!(start("startup"), "");
    let mut owner = world.server();
    let id = task_id(&owner.monitor("sleep 100"));
    assert_has(&start("startup"), &[TOLD, &id]);
    assert!(!start("resume").contains("call task_list now"));
    assert_has(&start("clear"), &[TOLD, "call task_list now"]);
    assert_eq!(start("compact"), "");
}

#[test]
fn its_log_is_masked_with_its_own_secrets_and_held_to_the_readers_limits() {
    let world = World::new();
    let mut command = world.tailcue(&["mcp", "--approval", "host"]);
    command.env("DEPLOY_TOKEN", "plain-looking-value");
    let mut owner = Client::start(command, "2025-11-25", json!({}));
    world.append("job.sh", "echo \"has $DEPLOY_TOKEN.\"; sleep 100");
    // The description is cut in the middle of the secret.
    let long = format!("bash job.sh {} plain-looking-value", "x".repeat(57));
    let (secret, _) = owner.watch(json!({"command": long}), "has [masked].");
    world.append("private/a.log", "private-words\n");
    world.append(".env", "secret-words\n");
    let (private, _) = owner.watch(json!({"command": "tail -f private/a.log"}), "private-words");
    let (asked_about, _) = owner.watch(json!({"command": "tail -f .env"}), "secret-words");

    let mut reader = world.hosted();
    assert!(!reader.call("task_list", json!({})).contains("plain-l"));
    assert_has(&reader.call("task_output", json!({"task_id": secret})), &["1: has [masked]."]);
    assert_has(&reader.call("task_output", json!({"task_id": secret, "grep": "plain"})), &["No line matches"]);
    assert_has(&reader.call("task_output", json!({"task_id": private})), &["private-words"]);
    world.append(".claude/settings.json", r#"{"permissions": {"deny": ["Read(./private/**)"]}}"#);
    for id in [private, asked_about] {
        let refusal = reader.try_call("task_output", json!({"task_id": id})).unwrap_err();
        assert_has(&refusal, &["your limits do not allow its command"]);
    }
}
