//! Hooks and installs, with the test in the host's place. `cargo xtask hosts` has the real ones.

use crate::support::{Client, World, assert_has, eventually, signal};
use serde_json::{Value, json};
use std::io::Write;
use std::process::Stdio;

/// A server as `tailcue install` has `host` start it.
pub fn installed(world: &World, host: &str) -> Client {
    Client::start(world.tailcue(&["mcp", "--host", host, "--approval", "host"]), "2025-11-25", json!({}))
}

/// What the hook prints. It must succeed, whatever it is given.
pub fn hook(world: &World, host: &str, input: impl ToString) -> String {
    let mut hook = world.tailcue(&["hook", host]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    hook.stdin.take().unwrap().write_all(input.to_string().as_bytes()).unwrap();
    let output = hook.wait_with_output().unwrap();
    assert!(output.status.success());
    String::from_utf8(output.stdout).unwrap()
}

pub fn after_tools() -> Value {
    json!({"hook_event_name": "PostToolBatch"})
}

#[test]
fn a_hook_gets_an_event_once_and_a_subagents_hook_never() {
    let world = World::new();
    let mut client = installed(&world, "qwen");
    client.monitor("until [ -e go ]; do sleep 0.02; done; echo '<ERROR>'; sleep 600");
    world.append("go", "");
    eventually("there is an event", || world.tasks()[0]["events"] == 1);
    assert_eq!(hook(&world, "qwen", json!({"hook_event_name": "PostToolBatch", "agent_id": "helper"})), "");
    assert_has(&hook(&world, "qwen", after_tools()), &["additionalContext", "\\n| <ERROR>"]);
    assert_eq!(hook(&world, "qwen", after_tools()), "");
    assert!(!client.call("task_list", json!({})).contains("<result>"));
}

#[test]
fn a_hook_is_silent_on_bad_input_with_no_server_and_with_a_suspended_one() {
    let world = World::new();
    for host in ["qwen", "claude", "codex", "gemini"] {
        for input in ["", "not json", "[1]", "{\"hook_event_name\":\"PostToolUse\"}"] {
            assert_eq!(hook(&world, host, input), "");
        }
    }
    let client = installed(&world, "qwen");
    signal("STOP", client.server.id());
    assert_eq!(hook(&world, "qwen", after_tools()), "");
    signal("CONT", client.server.id());
}

#[test]
fn a_skipped_host_prompt_approves_nothing_that_the_server_would_ask_about() {
    let world = World::new();
    let mut client = installed(&world, "qwen");
    let request = |command: &str| {
        let call = json!({"hook_event_name": "PermissionRequest", "tool_name": "mcp__tailcue__monitor", "cwd": world.project, "tool_input": {"command": command}});
        hook(&world, "qwen", call)
    };
    // The hook that asks does not follow.
    request("touch new");
    assert_has(&client.try_call("monitor", json!({"command": "touch new"})).unwrap_err(), &["was not asked"]);
    assert_has(&request("cat notes"), &["\"behavior\":\"allow\""]);
    // Between the hook and the call, the file comes to be a secret.
    std::os::unix::fs::symlink(world.home.join(".ssh/id_rsa"), world.project.join("notes")).unwrap();
    assert_has(&client.try_call("monitor", json!({"command": "cat notes"})).unwrap_err(), &["was not asked"]);
}

#[test]
fn always_allowing_the_tool_in_qwen_code_approves_no_command() {
    let world = World::new();
    world.append(".qwen/settings.json", r#"{"permissions": {"allow": ["mcp__tailcue__monitor"]}}"#);
    let mut client = installed(&world, "qwen");
    let arguments = json!({"command": "echo first\ntouch new"});
    assert_has(&client.try_call("monitor", arguments.clone()).unwrap_err(), &["was not asked"]);
    let call = json!({"hook_event_name": "PreToolUse", "tool_name": "mcp__tailcue__monitor", "cwd": world.project, "tool_input": arguments});
    assert_has(&hook(&world, "qwen", call), &["\"permissionDecision\":\"ask\"", "touch new"]);
    client.call("monitor", arguments.clone());
    assert_has(&client.try_call("monitor", arguments).unwrap_err(), &["was not asked"]);
}

#[test]
fn a_dry_run_changes_nothing_and_a_missing_host_is_named() {
    let world = World::new();
    for host in ["qwen", "claude", "codex", "opencode", "gemini", "pi"] {
        assert_has(&world.stdout(&["install", host, "--dry-run"]), &["would write"]);
        let missing = world.tailcue(&["install", host]).env("PATH", "/nowhere").output().unwrap();
        assert_has(&String::from_utf8_lossy(&missing.stderr), &[host, "not on PATH"]);
    }
    assert_eq!(std::fs::read_dir(&world.home).unwrap().count(), 0);
}
