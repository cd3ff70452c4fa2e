//! Approval in Claude Code, at a terminal and where a program or an editor drives it.

use crate::support::{StandIn, World, assert_has, has};
use serde_json::{Value, json};
use std::time::Duration;

const REVISIONS: [&str; 2] = ["2025-11-25", "2026-07-28"];
const DRIVEN: [&str; 2] = ["--input-format", "stream-json"];
const PROMPTING: [&str; 4] = ["--input-format", "stream-json", "--permission-prompt-tool", "stdio"];

fn declining<'a>(world: &'a World, flags: &[&str], revision: &str) -> StandIn<'a> {
    let mut host = StandIn::start(world, "claude", flags, revision);
    host.client.answers["elicitation/create"] = json!({"action": "decline"});
    host
}

fn before_call(world: &World, id: &str, command: &str) -> Value {
    json!({
        "hook_event_name": "PreToolUse", "tool_name": "mcp__plugin_tailcue_tailcue__monitor", "cwd": world.project,
        "tool_use_id": id, "tool_input": {"command": command},
    })
}

fn call(host: &mut StandIn<'_>, id: &str, command: &str) -> Result<String, String> {
    host.client.try_call_with(&json!({"claudecode/toolUseId": id}), "monitor", json!({"command": command}))
}

#[test]
fn a_front_ends_instant_decline_is_not_blamed_on_the_user() {
    if !has("perl") {
        return;
    }
    for revision in REVISIONS {
        let world = World::new();
        let refusal = call(&mut declining(&world, &DRIVEN, revision), "one", "touch new").unwrap_err();
        assert_has(&refusal, &["nobody was asked", "tailcue allow"]);
        assert!(!refusal.contains("did not approve") && world.tasks().is_empty(), "{refusal}");

        let world = World::new();
        assert_has(&call(&mut declining(&world, &[], revision), "one", "touch new").unwrap_err(), &["did not approve"]);
    }
}

#[test]
fn a_decline_that_took_time_is_the_users_under_a_front_end_too() {
    if !has("perl") {
        return;
    }
    let read_the_question = || std::thread::sleep(Duration::from_millis(1100));
    let mut params = json!({"name": "monitor", "arguments": {"command": "touch new"}});

    let world = World::new();
    let mut client = StandIn::start(&world, "claude", &DRIVEN, "2025-11-25").client;
    let id = client.begin("tools/call", params.clone());
    let question = client.next_message();
    read_the_question();
    client.send(json!({"jsonrpc": "2.0", "id": question["id"], "result": {"action": "decline"}}));
    assert_has(&client.finish(id).to_string(), &["did not approve"]);

    let world = World::new();
    let mut client = StandIn::start(&world, "claude", &DRIVEN, "2026-07-28").client;
    params["requestState"] = client.request("tools/call", params.clone())["requestState"].clone();
    read_the_question();
    params["inputResponses"] = json!({"approval": {"action": "decline"}});
    assert_has(&client.request("tools/call", params).to_string(), &["did not approve"]);
}

#[test]
fn a_front_end_asks_once_by_its_own_prompt_and_that_covers_one_call() {
    if !has("perl") {
        return;
    }
    for revision in REVISIONS {
        let world = World::new();
        let mut host = declining(&world, &PROMPTING, revision);
        assert_eq!(host.hook(&before_call(&world, "reads", "tail -f app.log")), "");
        let printed = host.hook(&before_call(&world, "asked", "touch new"));
        assert_has(&printed, &["\"permissionDecision\":\"ask\"", "touch new", world.project.to_str().unwrap()]);
        let reply = call(&mut host, "asked", "touch new").unwrap();
        host.client.hear(reply, "Exited with code 0");
        assert!(world.project.join("new").exists() && host.client.asked.is_empty());
        for (id, command) in [("asked", "touch swapped"), ("unasked", "touch new"), ("reads", "touch new")] {
            assert_has(&call(&mut host, id, command).unwrap_err(), &["Nothing was started"]);
        }
    }
}

#[test]
fn the_hook_asks_nothing_where_no_permission_prompt_would_be_shown() {
    if !has("perl") {
        return;
    }
    for flags in [&[][..], &DRIVEN] {
        let world = World::new();
        let mut host = declining(&world, flags, "2025-11-25");
        assert_eq!(host.hook(&before_call(&world, "one", "touch new")), "");
        assert!(call(&mut host, "one", "touch new").is_err());
        assert_eq!(host.client.asked.len(), 1);
    }
}

#[test]
fn the_form_says_what_session_and_always_cover() {
    if !has("perl") {
        return;
    }
    let world = World::new();
    world.append(".claude/settings.json", r#"{"permissions": {"ask": ["Bash(make *)"]}}"#);
    let mut host = declining(&world, &[], "2025-11-25");
    let mut form = |command| {
        call(&mut host, "one", command).unwrap_err();
        host.client.asked.pop().unwrap()["params"].take()
    };
    let short = form("touch new");
    assert_has(&short.to_string(), &["session, always: this exact command here"]);
    assert_eq!(short["requestedSchema"]["properties"].as_object().unwrap().len(), 1, "{short}");
    assert_has(&form("touch one\ntouch two\ntouch three").to_string(), &["only this exact command in this folder"]);
    let each_time = form("make test");
    assert_eq!(each_time["requestedSchema"]["properties"]["approve"]["enum"], json!(["once"]));
    assert!(!each_time.to_string().contains("always"), "{each_time}");
}
