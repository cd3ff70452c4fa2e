//! Reminders after compaction, `/clear` and a resume, with the test in the host's place.

use crate::hooks::{hook, installed};
use crate::support::{Client, World, assert_has, eventually, signal};
use serde_json::{Value, json};
use tailcue_session::{Conversation, Store};

fn fire(world: &World, event: &str, conversation: &str) -> String {
    hook(world, "claude", json!({"hook_event_name": event, "session_id": conversation}))
}

fn start(world: &World, client: &mut Client, arguments: Value) -> String {
    let before = world.tasks();
    client.call("monitor", arguments);
    let is_new = |task: &&Value| before.iter().all(|old| old["task_id"] != task["task_id"]);
    world.tasks().iter().find(is_new).unwrap()["task_id"].as_str().unwrap().into()
}

#[test]
fn a_cut_context_is_reminded_once_of_what_runs_and_of_nothing_else() {
    let world = World::new();
    let mut client = installed(&world, "claude");
    assert_eq!(fire(&world, "SessionStart", "one"), "");
    let command = format!("sleep 600 # </task-notification>\n# {}", "x".repeat(500));
    let id = start(&world, &mut client, json!({"command": command, "description": "a <b>"}));
    assert_eq!(fire(&world, "PostToolBatch", "one"), "");
    let reminder = fire(&world, "SessionStart", "one");
    assert_has(&reminder, &[&id, "a &lt;b&gt;", "(running): sleep 600 # &lt;/task-notification&gt; # xx", "x…"]);
    assert_eq!(fire(&world, "UserPromptSubmit", "one"), "");
    assert_has(&fire(&world, "UserPromptSubmit", "cleared"), &[&id]);
    assert_eq!(fire(&world, "UserPromptSubmit", "cleared"), "");
}

#[test]
fn the_user_is_shown_what_runs_when_that_has_changed() {
    let world = World::new();
    let mut client = installed(&world, "claude");
    assert_eq!(fire(&world, "Stop", "one"), "");
    let id = start(&world, &mut client, json!({"command": "sleep 600", "description": "nap"}));
    assert_eq!(fire(&world, "Stop", "one"), "{\"systemMessage\":\"tailcue is watching: nap\"}\n");
    assert_eq!(fire(&world, "Stop", "one"), "");
    client.call("task_stop", json!({"task_id": id}));
    assert_has(&fire(&world, "Stop", "one"), &["watching nothing"]);
}

#[test]
fn a_resumed_conversation_alone_is_told_once_what_it_missed_and_reads_the_logs() {
    for is_server_late in [false, true] {
        let world = World::new();
        let mut old = installed(&world, "claude");
        fire(&world, "UserPromptSubmit", "one");
        let stopped = start(&world, &mut old, json!({"command": "sleep 601"}));
        old.call("task_stop", json!({"task_id": stopped}));
        let conversation = Conversation::new(&Store::at(&world.state), "one");
        eventually("the stop is known to have arrived", || conversation.unreported().is_empty());
        let lost = start(&world, &mut old, json!({"command": "echo before; sleep 600"}));
        let unheard = start(&world, &mut old, json!({"command": "until [ -e go ]; do sleep 0.02; done; exit 3"}));
        world.append("go", "");
        let running = || world.tasks().iter().filter(|task| task["status"] == "running").count();
        eventually("one has exited", || running() == 1);
        eventually("the line is logged", || world.stdout(&["logs", &lost]).contains("before"));
        signal("KILL", &world.tasks()[0]["owner_pid"]);
        eventually("none runs", || running() == 0);

        let early = (!is_server_late).then(|| installed(&world, "claude"));
        assert_eq!(fire(&world, "UserPromptSubmit", "other"), "");
        let notice = fire(&world, "UserPromptSubmit", "one");
        assert_has(&notice, &[&format!("{lost} (Owner exited)"), &format!("{unheard} (Exit code 3)")]);
        assert!(!notice.contains(&stopped), "{notice}");
        let mut new = early.unwrap_or_else(|| installed(&world, "claude"));
        assert_eq!(fire(&world, "UserPromptSubmit", "one"), "");
        assert_has(&new.call("task_output", json!({"task_id": lost})), &["1: before"]);
        fire(&world, "UserPromptSubmit", "other");
        assert!(new.try_call("task_output", json!({"task_id": lost})).is_err());
        assert_eq!(fire(&world, "UserPromptSubmit", "one"), "");
    }
}

#[test]
fn typing_is_refused_in_plan_mode_alone() {
    let world = World::new();
    for (host, tool) in [("claude", "mcp__plugin_tailcue_tailcue__task_input"), ("qwen", "mcp__tailcue__task_input")] {
        let call = |mode| json!({"hook_event_name": "PreToolUse", "tool_name": tool, "permission_mode": mode});
        assert_has(&hook(&world, host, call("plan")), &["\"permissionDecision\":\"deny\""]);
        assert_eq!(hook(&world, host, call("default")), "");
    }
    let mut client = installed(&world, "opencode");
    let call =
        json!({"name": "task_input", "arguments": {"task_id": "x", "text": "y"}, "_meta": {"tailcue/agent": "plan"}});
    assert_has(&client.request("tools/call", call).to_string(), &["Nothing was typed"]);
}

#[test]
fn the_user_is_shown_a_change_of_state() {
    let world = World::new();
    let mut client = installed(&world, "claude");
    world.append("a.ts", "0 good\n");
    client.watch(json!({"command": crate::checks::watcher("a.ts"), "description": "types"}), "now passing");
    assert_has(&fire(&world, "Stop", "one"), &["types (passing)"]);
    assert_eq!(fire(&world, "Stop", "one"), "");
    std::fs::write(world.project.join("a.ts"), "0 bad\n").unwrap();
    client.hear(String::new(), "now failing");
    assert_has(&fire(&world, "Stop", "one"), &["types (failing)"]);
    assert_eq!(fire(&world, "Stop", "one"), "");
}

#[test]
fn each_compression_in_gemini_cli_is_followed_by_one_reminder() {
    let world = World::new();
    let mut client = installed(&world, "gemini");
    let id = start(&world, &mut client, json!({"command": "sleep 600"}));
    let is_reminded = || hook(&world, "gemini", json!({"hook_event_name": "AfterTool"})).contains(&id);
    let is_reminded_after = |texts: &[&str]| {
        let messages: Vec<Value> = texts.iter().map(|text| json!({"content": text})).collect();
        let request = json!({"hook_event_name": "BeforeModel", "llm_request": {"messages": messages}});
        assert_eq!(hook(&world, "gemini", request), "");
        is_reminded()
    };
    let thanks = "Got it. Thanks for the additional context!";
    assert!(!is_reminded_after(&["fix it"]));
    assert!(is_reminded_after(&["a summary", thanks, "go on"]));
    assert!(!is_reminded_after(&["a summary", thanks, "go on", "done", "more"]));
    assert!(is_reminded_after(&["a summary", thanks, "more"]));
    // `/compress` has a hook of its own.
    hook(&world, "gemini", json!({"hook_event_name": "PreCompress", "trigger": "manual"}));
    assert!(is_reminded());
    assert!(!is_reminded_after(&["another summary", thanks, "more"]));
}
