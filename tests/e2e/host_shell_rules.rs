//! A host's deny and ask rules for its shell bind monitors. Its allow rules do not.

use crate::host_limits::{assert_verdicts, check};
use crate::support::{Client, World, assert_has, has};
use serde_json::{Value, json};

/// Ways to run `kubectl logs`.
const FORMS: [&str; 9] = [
    "kubectl logs -f web",
    "kubectl logs -f web | grep ERROR",
    "echo web | kubectl logs -f web",
    "cd . && kubectl logs -f web",
    "TZ=UTC kubectl logs -f web",
    "env TZ=UTC nice kubectl logs -f web",
    "sh -c 'kubectl logs -f web'",
    "while true; do kubectl logs web; sleep 5; done",
    "(echo start; kubectl logs web) 2>&1",
];

/// For each host, a file that denies `kubectl logs`, asks about `docker logs` and allows `make`.
fn settings() -> [(&'static str, &'static str, String); 5] {
    let lists = |tool: &str| {
        let rule = |command: &str| [format!("{tool}({command} *)")];
        json!({"permissions": {"deny": rule("kubectl logs"), "ask": rule("docker logs"), "allow": rule("make")}})
    };
    let bash = json!({"kubectl logs *": "deny", "docker logs *": "ask", "make *": "allow"});
    let policy = [("kubectl logs", "deny"), ("docker logs", "ask_user"), ("make", "allow")];
    let rules = r#"
        # prefix_rule(pattern = ["tail"], decision = "forbidden")
        prefix_rule(
            pattern = ["kubectl", ["logs", "exec"]],
            decision = "forbidden",
            justification = "That is production.",
        )
        prefix_rule(decision='prompt', pattern=['docker', 'logs'])
        prefix_rule(pattern = ["make"])
    "#;
    [
        ("claude", "project/.claude/settings.json", lists("Bash").to_string()),
        ("qwen", "home/.qwen/settings.json", lists("Shell").to_string()),
        ("opencode", "project/opencode.json", json!({"permission": {"bash": bash}}).to_string()),
        ("gemini", "home/.gemini/policies/a.toml", policy.map(|(start, is)| gemini_rule(start, is, 1)).concat()),
        ("codex", "home/.codex/rules/default.rules", rules.into()),
    ]
}

fn gemini_rule(prefix: &str, decision: &str, priority: u32) -> String {
    format!(
        "[[rule]]\ntoolName = 'run_shell_command'\ncommandPrefix = '{prefix}'\ndecision = '{decision}'\npriority = {priority}\n"
    )
}

fn world_with(file: &str, text: &str) -> World {
    let world = World::new();
    // So that a question or a refusal can only be the host's.
    world.configure("permissions.allow = ['Monitor(kubectl *)', 'Monitor(docker *)']");
    world.append(world.home.with_file_name(file), text);
    world
}

#[test]
fn a_denied_command_is_denied_in_every_form_under_that_host_alone() {
    for (host, file, text) in settings() {
        let world = world_with(file, &text);
        assert_verdicts(&world, host, &FORMS.map(|command| (command, "deny")));
        assert_verdicts(&world, host, &[("kubectl get pods", "allow"), ("tail -f kubectl", "allow")]);
        assert_has(check(&world, host, FORMS[0])["reason"].as_str().unwrap(), &[file]);
        FORMS.iter().for_each(|command| assert_eq!(world.verdict(command), "allow", "{command}"));
    }
}

#[test]
fn a_command_that_the_host_asks_about_asks_in_every_form() {
    let forms = FORMS.map(|command| command.replace("kubectl", "docker"));
    for (host, file, text) in settings() {
        let world = world_with(file, &text);
        assert_verdicts(&world, host, &forms.each_ref().map(|command| (command.as_str(), "ask")));
        assert_verdicts(&world, host, &[("docker ps", "allow")]);
        forms.iter().for_each(|command| assert_eq!(world.verdict(command), "allow", "{command}"));
    }
}

#[test]
fn a_command_that_the_host_allows_still_asks() {
    for (host, file, text) in settings() {
        assert_verdicts(&world_with(file, &text), host, &[("make test", "ask")]);
    }
}

#[test]
fn a_server_starts_no_denied_command_though_the_hosts_prompt_is_the_approval() {
    let world = world_with("project/.claude/settings.json", r#"{"permissions": {"deny": ["Bash(touch:*)"]}}"#);
    let server = world.tailcue(&["mcp", "--host", "claude", "--approval", "host"]);
    let mut client = Client::start(server, "2025-11-25", json!({}));
    assert_has(&client.try_call("monitor", json!({"command": "touch new"})).unwrap_err(), &["Bash(touch:*)"]);
    assert!(world.tasks().is_empty());
}

#[test]
fn a_rule_for_one_exact_command_denies_that_and_asks_about_more() {
    for (host, file, text) in [
        ("claude", "project/.claude/settings.json", r#"{"permissions": {"deny": ["Bash(docker ps)"]}}"#),
        ("opencode", "project/opencode.json", r#"{"permission": {"bash": {"docker ps": "deny"}}}"#),
    ] {
        let rows = [("docker ps", "deny"), ("docker ps -a", "ask"), ("docker logs web", "allow")];
        assert_verdicts(&world_with(file, text), host, &rows);
    }
}

#[test]
fn a_rule_for_the_whole_shell_denies_every_command() {
    for (host, file, text) in [
        ("claude", "project/.claude/settings.json", r#"{"permissions": {"deny": ["Bash"]}}"#),
        ("qwen", "project/.qwen/settings.json", r#"{"permissions": {"deny": ["run_shell_command"]}}"#),
        ("opencode", "project/opencode.json", r#"{"permission": {"bash": "deny"}}"#),
        ("gemini", "project/.gemini/settings.json", r#"{"tools": {"exclude": ["run_shell_command"]}}"#),
    ] {
        assert_verdicts(&world_with(file, text), host, &[("tail -f app.log", "deny")]);
    }
}

#[test]
fn an_exception_to_a_denied_command_asks() {
    let policy = gemini_rule("kubectl", "deny", 1) + &gemini_rule("kubectl logs", "allow", 2);
    let permission = r#"{"permission": {"bash": {"kubectl *": "deny", "kubectl logs *": "allow"}}}"#;
    for (host, file, text) in
        [("gemini", "home/.gemini/policies/a.toml", &*policy), ("opencode", "project/opencode.json", permission)]
    {
        assert_verdicts(&world_with(file, text), host, &[("kubectl logs -f web", "ask"), ("docker ps", "allow")]);
    }
}

#[test]
fn a_codex_rule_that_is_computed_makes_every_command_ask() {
    let rules = "for tool in TOOLS:\n    prefix_rule(pattern = [tool], decision = \"forbidden\")\n";
    assert_verdicts(&world_with("project/.codex/rules/a.rules", rules), "codex", &[("tail -f app.log", "ask")]);
}

#[test]
fn a_command_that_a_hosts_flag_denies_is_denied() {
    if !has("perl") {
        return;
    }
    let world = world_with("project/app.log", "");
    // Copilot CLI starts the server from an extension's process.
    for (host, extension, flags) in [
        ("claude", "", ["--disallowedTools", "Edit,Bash(kubectl logs *)"]),
        ("copilot", "perl -e 'system @ARGV'", ["--deny-tool", "shell(kubectl logs)"]),
        ("copilot", "perl -e 'system @ARGV'", ["--deny-tool=shell(kubectl:*)", "--allow-all-tools"]),
    ] {
        let script = format!("exec {extension} \"$TAILCUE\" check --json --host {host} \"$COMMAND\"");
        for (command, verdict) in [(FORMS[0], "deny"), (FORMS[1], "deny"), (FORMS[5], "deny"), ("docker ps", "allow")] {
            let output = world.under_host(&flags, &script).env("COMMAND", command).output().unwrap();
            let given: Value = serde_json::from_slice(&output.stdout).unwrap();
            assert_eq!(given["verdict"], verdict, "{flags:?}: {command}: {given}");
        }
    }
}
