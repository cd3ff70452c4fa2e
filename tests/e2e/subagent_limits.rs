//! A subagent whose definition takes its shell away does not get one through a monitor.

use crate::support::{StandIn, World, assert_has, has};
use serde_json::{Value, json};

const CLAUDE_TOOL: &str = "mcp__plugin_tailcue_tailcue__monitor";

fn before_call(world: &World, tool: &str) -> Value {
    json!({
        "hook_event_name": "PreToolUse", "tool_name": tool, "cwd": world.project, "agent_id": "a1",
        "tool_use_id": "one", "tool_input": {"command": "echo hi"},
    })
}

/// Whether Claude Code's user is asked about a read-only command of an agent of this kind.
fn claude_asks(world: &World, flags: &[&str], kind: &str) -> bool {
    let mut host = StandIn::start(world, "claude", flags, "2025-11-25");
    host.client.answers["elicitation/create"] = json!({"action": "decline"});
    let mut input = before_call(world, CLAUDE_TOOL);
    input["agent_type"] = kind.into();
    host.hook(&input);
    let reply =
        host.client.try_call_with(&json!({"claudecode/toolUseId": "one"}), "monitor", input["tool_input"].take());
    reply.inspect_err(|refusal| assert_has(refusal, &["did not approve"])).is_err()
}

#[test]
fn it_asks_unless_the_definition_leaves_the_shell_or_names_the_monitor() {
    if !has("perl") {
        return;
    }
    for (fields, asks) in [
        ("disallowedTools: Write, Bash", true),
        ("'disallowedTools':\r\n# no shell\r\n- Write\r\n- \"Bash\"", true),
        ("disallowedTools: [\n  Bash(rm *, x)\n]", true),
        ("tools: Read, mcp__plugin_tailcue_tailcue__* # and no Bash", true),
        ("tools: Bash(git *), mcp__plugin_tailcue_tailcue", true),
        ("tools: '*'\ndisallowedTools: Bash", true),
        ("tools: Read, mcp__plugin_tailcue_tailcue__monitor", false),
        ("tools:\n  - Bash\n  - mcp__plugin_tailcue_tailcue", false),
        ("disallowedTools: Write, mcp__*\nmodel: Bash", false),
        ("model: haiku", false),
    ] {
        let world = World::new();
        let text = format!("---\nname: reader\ndescription: Use when: asked\n{fields}\n---\ntools: Read\n");
        world.append(".claude/agents/team/a.md", &text);
        assert_eq!(claude_asks(&world, &[], "reader"), asks, "{fields}");
    }
}

#[test]
fn every_definition_of_a_name_counts_and_one_that_is_not_found_asks() {
    if !has("perl") {
        return;
    }
    let given = json!({"free": {"prompt": "x"}, "Explore": {"disallowedTools": ["Bash"]}}).to_string();
    for (kind, asks) in
        [("reader", true), ("plugin:other", true), ("Explore", true), ("free", false), ("general-purpose", false)]
    {
        let world = World::new();
        world.append(".claude/agents/a.md", "---\nname: reader\n---\n");
        world.append(world.home.join(".claude/agents/a.md"), "---\nname: reader\ndisallowedTools: Bash\n---\n");
        assert_eq!(claude_asks(&world, &["--agents", &given], kind), asks, "{kind}");
    }
}

#[test]
fn qwen_codes_hook_asks_by_the_kind_that_the_subagent_started_as() {
    if !has("perl") {
        return;
    }
    let world = World::new();
    world.append(".qwen/agents/a.md", "---\nname: reader\ndisallowedTools:\n  - run_shell_command\n---\n");
    let host = StandIn::start(&world, "qwen", &[], "2025-11-25");
    let input = before_call(&world, "mcp__tailcue__monitor");
    let start = |kind| host.hook(&json!({"hook_event_name": "SubagentStart", "agent_id": "a1", "agent_type": kind}));
    assert_has(&host.hook(&input), &["\"ask\""]);
    start("reader");
    assert_has(&host.hook(&input), &["\"ask\"", ".qwen/agents/a.md"]);
    start("general-purpose");
    assert_eq!(host.hook(&input), "");
}
