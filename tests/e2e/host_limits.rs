//! The limits that a user has set in a host hold in tailcue too.

use crate::support::{Client, World, assert_has};
use serde_json::{Value, json};

fn check(world: &World, host: &str, command: &str) -> Value {
    serde_json::from_str(&world.stdout(&["check", "--json", "--host", host, command])).unwrap()
}

fn assert_verdicts(world: &World, host: &str, rows: &[(&str, &str)]) {
    for (command, verdict) in rows {
        let given = check(world, host, command);
        assert_eq!(given["verdict"], *verdict, "{host}: {command}: {given}");
    }
}

#[test]
fn a_path_that_a_host_denies_is_denied_under_that_host_alone() {
    let rule = r#"{"permissions": {"deny": ["Bash(rm *)", "Read(./customers/**)"]}}"#;
    let policy = |pattern| format!("[[rule]]\ntoolName = ['read_file']\ndecision = 'deny'\nargsPattern = '{pattern}'");
    let profile = "default_permissions = 'p'\n[permissions.p.filesystem.':workspace_roots']\ncustomers = 'deny'";
    let cases = [
        ("claude", "home/.claude/settings.json", rule),
        (
            "claude",
            "project/.claude/settings.local.json",
            "\u{feff}{\"permissions\": {\"deny\": [\"Read(*.csv)\"]}}\r\n",
        ),
        (
            "claude",
            "project/.claude/settings.json",
            r#"{"sandbox": {"enabled": true, "filesystem": {"denyRead": ["./customers"]}}}"#,
        ),
        ("qwen", "project/.qwenignore", "customers/"),
        ("qwen", "project/.aiignore", "*.csv"),
        ("gemini", "project/.geminiignore", "customers/"),
        ("gemini", "home/.gemini/policies/a.toml", &policy(r#""file_path":"[^"]*(customers|staff)/"#)),
        ("gemini", "home/.gemini/policies/a.toml", &policy(r#"\.csv""#)),
        ("opencode", "project/opencode.jsonc", r#"{"permission": {"read": {"*": "allow", "*.csv": "deny"}}}"#),
        (
            "opencode",
            "home/.config/opencode/opencode.json",
            r#"{"agent": {"build": {"permission": {"read": {"cust*.csv": "deny"}}}}}"#,
        ),
        ("codex", "home/.codex/config.toml", profile),
    ];
    for (host, file, text) in cases {
        let world = World::new();
        world.append(world.home.with_file_name(file), text);
        assert_verdicts(&world, host, &[("tail -f customers/list.csv", "deny"), ("tail -f app.log", "allow")]);
        assert_eq!(world.verdict("tail -f customers/list.csv"), "allow");
    }
}

#[test]
fn settings_that_do_not_parse_stop_every_start() {
    for (host, file) in [
        ("claude", ".claude/settings.local.json"),
        ("gemini", ".gemini/settings.json"),
        ("opencode", "opencode.json"),
        ("codex", ".codex/config.toml"),
    ] {
        let world = World::new();
        world.append(file, "{\"permissions\": [");
        let given = check(&world, host, "tail -f app.log");
        assert_eq!(given["verdict"], "deny");
        assert_has(given["reason"].as_str().unwrap(), &[file]);
    }
}

#[test]
fn a_path_that_a_host_asks_about_asks() {
    let world = World::new();
    world.append(".claude/settings.json", r#"{"permissions": {"ask": ["Read(/drafts/**)"]}}"#);
    assert_verdicts(&world, "claude", &[("cat drafts/a", "ask"), ("cat src/drafts/a", "allow")]);
    world.append("opencode.json", r#"{"permission": {"external_directory": {"*": "ask", "/var/log/*": "allow"}}}"#);
    assert_verdicts(&world, "opencode", &[("tail /srv/a.log", "ask"), ("tail /var/log/a.log", "allow")]);
}

#[test]
fn a_command_that_leaves_the_sandbox_asks_and_says_so() {
    let world = World::new();
    world.configure("permissions.allow = ['Monitor(touch *)']");
    world.append(".claude/settings.json", r#"{"sandbox": {"enabled": true}}"#);
    world.append(".gemini/settings.json", r#"{"security": {"toolSandboxing": true}}"#);
    for host in ["claude", "gemini"] {
        assert_verdicts(&world, host, &[("touch a", "ask"), ("docker logs -f web", "ask"), ("tail -f a.log", "allow")]);
        assert_verdicts(&world, host, &[(r"doc\ker ps", "ask"), (r"doc'ker' ps", "ask")]);
        assert_has(check(&world, host, "make")["reason"].as_str().unwrap(), &["outside the host's sandbox"]);
    }
    let mut client = Client::start(world.tailcue(&["mcp", "--host", "claude"]), "2025-11-25", json!({}));
    assert_has(&client.try_call("monitor", json!({"command": "touch a"})).unwrap_err(), &["sandbox"]);
}

#[test]
fn a_host_known_only_by_name_has_its_limits_read_at_each_start() {
    let world = World::new();
    let mut client = Client::start(world.tailcue(&["mcp"]), "2026-07-28", json!({}));
    let mut is_refused = || {
        let meta = json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientInfo": {"name": "claude-code", "version": "1"},
            "io.modelcontextprotocol/clientCapabilities": {},
        });
        let params = json!({"name": "monitor", "arguments": {"command": "cat notes"}, "_meta": meta});
        client.send(json!({"jsonrpc": "2.0", "id": 99, "method": "tools/call", "params": params}));
        client.finish(99).to_string().contains("Read(")
    };
    assert!(!is_refused());
    world.append(".claude/settings.json", r#"{"permissions": {"deny": ["Read(notes)"]}}"#);
    assert!(is_refused());
}
