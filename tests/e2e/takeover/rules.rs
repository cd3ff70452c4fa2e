//! A takeover grants nothing new.

use super::rig::*;
use crate::support::*;
use serde_json::json;

#[test]
fn a_command_that_the_successors_rules_bar_is_ended_and_shows_nothing() {
    let settings = [
        ("permissions.deny = ['Monitor(tail *)']", ""),
        ("permissions.ask = ['Monitor(tail *)']", ""),
        ("", r#"{"permissions": {"deny": ["Read(./a.log)"]}}"#),
    ];
    for (config, host_settings) in settings {
        let world = World::new();
        world.append("a.log", "");
        let mut first = world.hosted();
        let id = task_id(&first.monitor("tail -f a.log"));
        first.end("EOF");
        world.append("a.log", "ERROR private-words\n");
        world.configure(config);
        world.append(".claude/settings.json", if host_settings.is_empty() { "{}" } else { host_settings });
        let mut second = world.hosted();
        let mut heard = String::new();
        eventually("the ending is told", || {
            heard += &second.call("task_wait", json!({"timeout_ms": 50}));
            heard.contains("No longer allowed")
        });
        assert_has(&heard, &["may not take it over"]);
        assert!(!heard.contains("private-words"), "{heard}");
        assert!(second.try_call("task_output", json!({"task_id": id})).is_err());
        assert_eq!(world.tasks()[0]["result"], "No longer allowed");
    }
}

#[test]
fn under_codex_the_profile_that_came_with_the_successors_call_bars_it_too() {
    let world = World::new();
    world.append("a.log", "");
    let meta = |entries| {
        let profile = json!({"type": "disabled", "file_system": {"entries": entries}});
        json!({"codex/sandbox-state-meta": {"permissionProfile": profile}})
    };
    let mut first = crate::hooks::installed(&world, "codex");
    first.try_call_with(&meta(json!([])), "monitor", json!({"command": "tail -f a.log"})).unwrap();
    let mut second = crate::hooks::installed(&world, "codex");
    let denied = json!([{"path": {"path": world.project.join("a.log")}, "access": "deny"}]);
    second.try_call_with(&meta(denied), "task_list", json!({})).unwrap();
    first.end("EOF");
    eventually("it is stopped", || world.tasks()[0]["result"] == "No longer allowed");
}

#[test]
fn what_the_user_approved_is_taken_over_but_cannot_be_typed_into() {
    let world = World::new();
    let mut first = world.hosted();
    let id = task_id(&first.call("monitor", json!({"command": "cat > typed", "interactive": true})));
    first.end("EOF");
    world.configure("permissions.ask = ['Monitor(cat *)']");
    let mut second = world.hosted();
    assert_has(&second.await_takeover(&id), &["can no longer be typed into"]);
    let refusal = second.try_call("task_input", json!({"task_id": id, "text": "x\n"})).unwrap_err();
    assert_has(&refusal, &["was taken over", "nothing was typed"]);
    second.call("monitor", json!({"command": "cat > typed", "interactive": true, "replace": id}));
    assert_eq!(world.tasks().iter().filter(|task| task["status"] == "running").count(), 1);
}

#[test]
fn the_first_servers_secrets_stay_masked() {
    let world = World::new();
    let mut command = world.hosted_command();
    command.env("DEPLOY_TOKEN", "plain-looking-value");
    let mut first = Client::start(command, "2025-11-25", json!({}));
    let command = "echo \"one $DEPLOY_TOKEN.\"; until [ -e flag ]; do sleep 0.02; done; echo \"two $DEPLOY_TOKEN.\"";
    let (id, _) = first.watch(json!({"command": command}), "one [masked].");
    let keeper = keeper_of(&world);
    first.end("KILL");
    let mut second = world.hosted();
    second.await_takeover(&id);
    world.append("flag", "");
    assert_has(&second.hear(String::new(), "Exited with"), &["two [masked]."]);
    all_are_gone([keeper]);
    assert_has(&second.call("task_output", json!({"task_id": id})), &["1: one [masked].", "2: two [masked]."]);
    let record = std::fs::read_to_string(world.state.join("tasks").join(&id).join("record.json")).unwrap();
    assert!(!record.contains("plain-looking"));
}
