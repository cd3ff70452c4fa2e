//! An agent that moves into a git worktree, while its server stays where it was started.

use crate::checks::watcher;
use crate::hooks::hook;
use crate::support::{Client, World, assert_has};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

/// Each way in which a host tells where its agent works, with a place for the worktree.
const CASES: [(&str, &str); 3] =
    [("claude", "project/.claude/worktrees/fix"), ("claude", "beside"), ("opencode", "beside")];

struct Agent<'a> {
    client: Client,
    world: &'a World,
    host: &'a str,
    meta: Value,
}

impl<'a> Agent<'a> {
    fn start(world: &'a World, host: &'a str, folder: &Path) -> Self {
        let mut server = world.tailcue(&["mcp", "--host", host, "--approval", "host"]);
        server.current_dir(folder);
        Agent { client: Client::start(server, "2025-11-25", json!({})), world, host, meta: json!({}) }
    }

    fn move_to(&mut self, folder: &Path) {
        if self.host == "claude" {
            hook(self.world, "claude", json!({"hook_event_name": "PreToolUse", "cwd": folder}));
        } else {
            self.meta = json!({"tailcue/cwd": folder});
        }
    }

    fn call(&mut self, tool: &str, arguments: Value) -> Result<String, String> {
        self.client.try_call_with(&self.meta, tool, arguments)
    }

    #[track_caller]
    fn assert_runs_in(&mut self, folder: &Path) {
        let reply = self.call("monitor", json!({"command": "pwd -P | sed 's/.*/in &./'"})).unwrap();
        assert_has(&reply, &[&format!("\ndirectory: {}\n", folder.display())]);
        assert_has(&self.client.hear(reply, "Exited with code 0"), &[&format!("in {}.", folder.display())]);
    }
}

fn with_worktree(place: &str) -> (World, PathBuf) {
    let world = World::new();
    world.append("web/index.html", "");
    world.commit_all();
    let worktree = world.project.with_file_name(place);
    world.git(&["worktree", "add", worktree.to_str().unwrap()]);
    (world, worktree)
}

#[test]
fn a_monitor_starts_in_the_checkout_that_the_agent_is_in() {
    for (host, place) in CASES {
        let (world, worktree) = with_worktree(place);
        let mut agent = Agent::start(&world, host, &world.project);
        // A `cd` within a checkout is no move.
        for checkout in [&world.project, &worktree, &world.project] {
            for folder in [checkout.clone(), checkout.join("web")] {
                agent.move_to(&folder);
                agent.assert_runs_in(checkout);
            }
        }
    }
}

#[test]
fn an_agent_that_began_in_a_package_is_in_that_package_of_the_worktree() {
    let (world, worktree) = with_worktree("beside");
    let mut agent = Agent::start(&world, "claude", &world.project.join("web"));
    agent.move_to(&worktree.join("web"));
    agent.assert_runs_in(&worktree.join("web"));
}

#[test]
fn a_subagents_worktree_is_not_its_parents() {
    let (world, worktree) = with_worktree("beside");
    let mut agent = Agent::start(&world, "claude", &world.project);
    let arguments = json!({"command": "sleep 600"});
    let before_call = json!({
        "hook_event_name": "PreToolUse", "tool_name": "mcp__plugin_tailcue_tailcue__monitor", "agent_id": "child",
        "cwd": worktree, "tool_use_id": "one", "tool_input": arguments,
    });
    hook(&world, "claude", before_call);
    let reply = agent.client.try_call_with(&json!({"claudecode/toolUseId": "one"}), "monitor", arguments).unwrap();
    assert_has(&reply, &[&format!("\ndirectory: {}\n", worktree.display())]);
    agent.assert_runs_in(&world.project);
}

#[test]
fn the_worktrees_rules_hold_once_the_agent_is_there() {
    for (host, place) in CASES {
        let (world, worktree) = with_worktree(place);
        world.append(worktree.join(".claude/settings.json"), r#"{"permissions": {"deny": ["Read(/notes)"]}}"#);
        world.append(worktree.join("opencode.json"), r#"{"permission": {"read": {"notes": "deny"}}}"#);
        let mut agent = Agent::start(&world, host, &world.project);
        assert_has(&agent.call("monitor", json!({"command": "cat notes"})).unwrap(), &["Monitor started"]);
        agent.move_to(&worktree);
        let refusal = agent.call("monitor", json!({"command": "cat notes"})).unwrap_err();
        assert_has(&refusal, &["is denied by the rule", worktree.to_str().unwrap()]);
    }
}

#[test]
fn a_check_leaves_out_the_other_checkouts_monitors() {
    for (host, place) in CASES {
        let (world, worktree) = with_worktree(place);
        let mut agent = Agent::start(&world, host, &world.project);
        let checkouts = [(&world.project, "bad", "Failing"), (&worktree, "good", "Passing")];
        for (checkout, name, _) in checkouts {
            world.append(checkout.join("a.ts"), &format!("0 {name}\n"));
            agent.move_to(checkout);
            let reply = agent.call("monitor", json!({"command": watcher("a.ts"), "description": name})).unwrap();
            agent.client.hear(reply, if name == "bad" { "Cannot find name" } else { "now passing" });
        }
        for ((checkout, _, verdict), (other, name, _)) in checkouts.iter().zip(checkouts.iter().rev()) {
            agent.move_to(checkout);
            let answer = agent.call("task_check", json!({})).unwrap();
            assert!(answer.starts_with(verdict), "{answer}");
            let left_out = format!("\"{name}\" is not counted: it watches another checkout, {}.", other.display());
            assert_has(&answer, &[&left_out]);
        }
    }
}

#[test]
fn a_monitor_starts_in_the_nested_repository_that_the_agent_is_in_and_keeps_the_outer_rules() {
    let (world, _) = with_worktree("beside");
    let nested = world.project.join("vendor/lib");
    world.append(nested.join("src/a.ts"), "");
    world.git(&["init", "-q", nested.to_str().unwrap()]);
    world.append(".claude/settings.json", r#"{"permissions": {"deny": ["Bash(date)"]}}"#);
    let mut agent = Agent::start(&world, "claude", &world.project);
    agent.move_to(&nested.join("src"));
    agent.assert_runs_in(&nested);
    assert_has(&agent.call("monitor", json!({"command": "date"})).unwrap_err(), &["date"]);
    assert_has(&agent.call("task_list", json!({})).unwrap(), &[&format!("directory: {}", nested.display())]);
}

#[test]
fn an_agent_in_a_subfolder_is_told_that_its_monitor_runs_at_the_top() {
    let (world, _) = with_worktree("beside");
    let mut agent = Agent::start(&world, "claude", &world.project);
    let web = world.project.join("web");
    agent.move_to(&web);
    assert_has(&agent.call("monitor", json!({"command": "true"})).unwrap(), &["Your shell is in", "web"]);
    assert!(!agent.call("monitor", json!({"command": "true", "directory": web})).unwrap().contains("Your shell"));
}

#[test]
fn an_edit_in_a_nested_worktree_is_none_of_the_main_checkouts() {
    let (world, worktree) = with_worktree("project/.claude/worktrees/fix");
    world.append("a.ts", "0 good\n");
    let mut agent = Agent::start(&world, "claude", &world.project);
    let reply = agent.call("monitor", json!({"command": watcher("a.ts")})).unwrap();
    agent.client.hear(reply, "now passing");
    world.append(worktree.join("b.ts"), "0 bad\n");
    let answer = agent.call("task_check", json!({})).unwrap();
    assert!(answer.starts_with("Passing") && !answer.contains("b.ts"), "{answer}");
}

#[test]
fn an_edit_in_an_ignored_nested_repository_is_seen() {
    let (world, _) = with_worktree("beside");
    let nested = world.project.join("lib");
    world.append(".gitignore", "lib/\n");
    world.append(nested.join("a.ts"), "0 good\n");
    world.git(&["init", "-q", nested.to_str().unwrap()]);
    let mut agent = Agent::start(&world, "claude", &world.project);
    let reply = agent.call("monitor", json!({"command": watcher("a.ts"), "directory": nested})).unwrap();
    agent.client.hear(reply, "now passing");
    world.append(nested.join("unwatched.ts"), "0 bad\n");
    let answer = agent.call("task_check", json!({})).unwrap();
    assert!(answer.starts_with("Unknown") && answer.contains("unwatched.ts"), "{answer}");
}
