//! A host's deny and ask rules for its shell bind monitors. Its allow rules do not.

use crate::host_limits::{assert_verdicts, assert_verdicts_with_flags, check};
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
fn an_exception_to_a_denied_command_holds() {
    let policy = gemini_rule("kubectl", "deny", 1) + &gemini_rule("kubectl logs", "allow", 2);
    let permission = r#"{"permission": {"bash": {"kubectl *": "deny", "kubectl logs *": "allow"}}}"#;
    for (host, file, text) in
        [("gemini", "home/.gemini/policies/a.toml", &*policy), ("opencode", "project/opencode.json", permission)]
    {
        let rows = [
            ("kubectl logs -f web", "allow"),
            ("timeout 5 kubectl logs web", "allow"),
            ("docker ps", "allow"),
            ("TZ=UTC kubectl logs web", "ask"),
            ("kubectl get pods", "deny"),
            ("kubectl logs web; kubectl get pods", "deny"),
        ];
        assert_verdicts(&world_with(file, text), host, &rows);
    }
}

#[test]
fn a_hosts_allow_list_cancels_its_own_wider_rule_and_allows_nothing() {
    let listed = ["tail", "grep", "git", "make", "docker compose"];
    for (rest, decision) in [("ask", "ask_user"), ("deny", "deny")] {
        let mut bash = json!({"*": rest});
        let mut policy = format!("[[rule]]\ntoolName = 'run_shell_command'\ndecision = '{decision}'\npriority = 1\n");
        for start in listed {
            bash[format!("{start} *")] = "allow".into();
            policy += &gemini_rule(start, "allow", 2);
        }
        bash["git push *"] = "deny".into();
        bash["ps *"] = "ask".into();
        policy += &(gemini_rule("git push", "deny", 3) + &gemini_rule("ps", "ask_user", 3));
        let permission = json!({"permission": {"bash": bash}}).to_string();
        for (host, file, text) in
            [("gemini", "home/.gemini/policies/a.toml", policy), ("opencode", "project/opencode.json", permission)]
        {
            let rows = [
                ("tail -f app.log 2>&1 | grep ERROR", "allow"),
                ("tail -f logs/*.log", "allow"),
                ("docker compose up", "allow"),
                ("make test", "ask"),
                ("ps aux", "ask"),
                ("cat app.log", rest),
                ("tail -f app.log | wc", rest),
                ("timeout 5 tail -f app.log", rest),
                ("tailscale status", rest),
                ("git -C . push", "deny"),
            ];
            assert_verdicts(&world_with(file, &text), host, &rows);
        }
    }
}

#[test]
fn a_hosts_allow_rule_lifts_none_of_our_own() {
    let world = World::new();
    world.configure("permissions.deny = ['Monitor(ps)']");
    world.append("opencode.json", r#"{"permission": {"bash": {"*": "deny", "ps *": "allow", "ls *": "allow"}}}"#);
    assert_verdicts(&world, "opencode", &[("ps aux", "deny"), ("cd . && ls", "allow")]);
}

#[test]
fn opencodes_last_match_wins_once_its_files_are_merged() {
    for (user, project, verdict) in [
        (json!({}), json!({"permission": {"bash": {"ps *": "deny", "*": "allow"}}}), "allow"),
        (json!({}), json!({"permission": {"bash": {"ps *": "deny"}, "*": "allow"}}), "allow"),
        (json!({"permission": {"bash": {"ps *": "deny"}}}), json!({"permission": {"bash": "allow"}}), "allow"),
        // A key keeps its first place, so this `*` stays before the rule for `ps`.
        (
            json!({"permission": {"bash": {"*": "ask", "ps *": "deny"}}}),
            json!({"permission": {"bash": {"*": "allow"}}}),
            "deny",
        ),
        (json!({"permission": "deny"}), json!({"agent": {"build": {"permission": {"*": "allow"}}}}), "allow"),
        (json!({}), json!({"tools": {"bash": false}}), "deny"),
    ] {
        let world = world_with("home/.config/opencode/opencode.json", &user.to_string());
        world.append("opencode.json", &project.to_string());
        assert_verdicts(&world, "opencode", &[("ps aux", verdict)]);
    }
}

#[test]
fn opencodes_own_merge_decides_the_order_and_a_newer_file_only_tightens() {
    let world = world_with(
        "project/opencode.json",
        r#"{"permission": {"bash": {"*": "deny", "id *": "deny", "ls *": "allow"}}}"#,
    );
    let mut client = Client::start(world.tailcue(&["mcp", "--host", "opencode"]), "2025-11-25", json!({}));
    let agent = json!({"build": {"permission": {"bash": {"echo *": "allow", "id *": "allow"}}}});
    let meta = json!({"tailcue/settings": {"permission": {"bash": {"*": "deny"}}, "agent": agent}});
    let mut start = |command: &str| client.try_call_with(&meta, "monitor", json!({"command": command}));
    assert_has(&start("echo a").unwrap(), &["Monitor started"]);
    assert_has(&start("id").unwrap_err(), &["denied", "opencode.json"]);
    assert_has(&start("ls").unwrap_err(), &["denied", "opencode.json"]);
}

#[test]
fn a_gemini_exception_that_may_not_hold_asks() {
    for (condition, verdict) in [
        ("commandRegex = 'ps (aux|-ef)'", "allow"),
        (r"commandRegex = 'ps [a-z]+'", "ask"),
        ("commandPrefix = 'ps'\nsubagent = 'helper'", "ask"),
        ("interactive = false", "ask"),
    ] {
        let exception =
            format!("[[rule]]\ntoolName = 'run_shell_command'\ndecision = 'allow'\npriority = 2\n{condition}\n");
        let world = world_with("home/.gemini/policies/a.toml", &(gemini_rule("ps", "deny", 1) + &exception));
        assert_verdicts(&world, "gemini", &[("ps aux", verdict)]);
    }
}

#[test]
fn geminis_tool_lists_take_the_shell_away_or_narrow_it() {
    for (tools, tail, ps) in [
        (json!({"core": ["read_file"]}), "deny", "deny"),
        (json!({"core": []}), "deny", "deny"),
        (json!({"core": ["ShellTool"]}), "allow", "allow"),
        (json!({"core": ["read_file", "run_shell_command(tail)"]}), "allow", "deny"),
        (json!({"allowed": ["run_shell_command(tail)"]}), "allow", "deny"),
        (json!({"core": ["run_shell_command"], "exclude": ["run_shell_command(ps)"]}), "allow", "deny"),
        (json!({"confirmationRequired": ["run_shell_command"]}), "ask", "ask"),
    ] {
        let world = world_with("project/.gemini/settings.json", &json!({"tools": tools}).to_string());
        assert_verdicts(&world, "gemini", &[("tail -f app.log", tail), ("ps aux", ps)]);
    }
}

#[test]
fn claude_codes_tool_list_can_take_the_shell_away() {
    let world = World::new();
    for (flags, verdict) in [
        (&["--tools", "Read,Edit"][..], "deny"),
        (&["--tools="], "deny"),
        (&["--tools", "", "-p"], "deny"),
        (&["--tools", "Read", "Monitor"], "ask"),
        (&["--tools=Read,Bash"], "allow"),
        (&["--tools", "default"], "allow"),
    ] {
        assert_verdicts_with_flags(&world, "claude", flags, &[("tail -f app.log", verdict)]);
    }
}

#[test]
fn qwen_codes_excluded_commands_are_denied() {
    let rows = [("kubectl logs -f web", "deny"), ("docker ps", "allow")];
    for rule in ["run_shell_command(kubectl)", "Bash(kubectl logs *)", "Monitor(kubectl)"] {
        let world = world_with("project/.qwen/settings.json", &json!({"tools": {"exclude": [rule]}}).to_string());
        assert_verdicts(&world, "qwen", &rows);
        let flags = ["--exclude-tools", &format!("edit,{rule}")];
        assert_verdicts_with_flags(&world_with("project/app.log", ""), "qwen", &flags, &rows);
    }
}

#[test]
fn qwen_codes_tool_lists_count_when_they_leave_no_way_to_run_a_command() {
    for (tools, verdict) in [
        (json!({"exclude": ["run_shell_command"]}), "deny"),
        (json!({"exclude": ["monitor"]}), "allow"),
        (json!({"core": ["read_file"]}), "ask"),
        (json!({"core": ["monitor"]}), "allow"),
        (json!({"core": ["run_shell_command(git)"]}), "allow"),
        (json!({"core": []}), "allow"),
    ] {
        let world = world_with("project/.qwen/settings.json", &json!({"tools": tools}).to_string());
        assert_verdicts(&world, "qwen", &[("tail -f app.log", verdict)]);
    }
}

#[test]
fn a_codex_rule_is_read_in_any_spelling_or_else_asks() {
    for (rules, ps, tail) in [
        (r#"prefix_rule(["ps"], "forbidden")"#, "deny", "allow"),
        (r#"prefix_rule (["ps",], decision = """prompt""",)"#, "ask", "allow"),
        (
            r#"prefix_rule(justification = "decision = 'allow' :)", pattern = ["ps"], decision = "forbidden")"#,
            "deny",
            "allow",
        ),
        ("prefix_rule(pattern = ['ps'], # decision = 'allow'\n  decision = 'forbidden')", "deny", "allow"),
        (r#"prefix_rule(["ps"]) # prefix_rule(["tail"], "forbidden")"#, "allow", "allow"),
        (r#"prefix_rule(["ps"], DECISION)"#, "ask", "allow"),
        (r#"prefix_rule(["ps"], "allow" if LAX else "forbidden")"#, "ask", "allow"),
        (r#"prefix_rule(["ps"] + MORE, "forbidden")"#, "ask", "ask"),
        (r#"prefix_rule(["""ps"""], "forbidden")"#, "ask", "ask"),
        ("prefix_rule(**RULE)", "ask", "ask"),
        ("rule = prefix_rule\nrule(['ps'], 'forbidden')", "ask", "ask"),
        (r#"prefix_rule(["ps"], "forbidden"#, "ask", "ask"),
    ] {
        let world = world_with("home/.codex/rules/a.rules", rules);
        assert_verdicts(&world, "codex", &[("ps aux", ps), ("tail -f app.log", tail)]);
    }
}

const REQUIREMENTS: &str = "[rules]\nprefix_rules = [
    { pattern = [{ token = 'git' }, { any_of = ['log', 'show'] }], decision = 'forbidden' },
    { pattern = [{ token = 'ps' }], decision = 'prompt' },
]";

#[test]
fn the_rules_in_codexs_requirements_from_the_cloud_hold() {
    let bundle = json!({"requirements_toml": {"enterprise_managed": [{"contents": REQUIREMENTS}]}});
    let cache = json!({"signed_payload": {"bundle": bundle}}).to_string();
    let world = world_with("home/.codex/cloud-config-bundle-cache.json", &cache);
    assert_verdicts(&world, "codex", &[("git show x", "deny"), ("ps aux", "ask"), ("git status", "allow")]);
}

#[test]
fn a_codex_rule_that_is_computed_makes_every_command_ask() {
    let rules = "for tool in TOOLS:\n    prefix_rule(pattern = [tool], decision = \"forbidden\")\n";
    assert_verdicts(&world_with("project/.codex/rules/a.rules", rules), "codex", &[("tail -f app.log", "ask")]);
}

#[test]
fn a_codex_that_starts_in_a_subfolder_has_the_rules_of_each_folder_up_to_the_top() {
    let forbid = |program| format!("prefix_rule(pattern = ['{program}'], decision = 'forbidden')");
    let world = world_with("project/.codex/rules/a.rules", &forbid("ps"));
    world.append("apps/.codex/rules/a.rules", &forbid("df"));
    world.append("apps/web/app.log", "");
    world.append(".git/description", "");
    let rows = [("ps aux", "deny"), ("df", "deny"), ("tail -f app.log", "allow")];
    crate::host_limits::assert_verdicts_in(&world, &world.project.join("apps/web"), "codex", &rows);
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
