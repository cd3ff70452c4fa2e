//! The limits that a user has set in a host hold in tailcue too.

use crate::support::{Client, TIMEOUT, World, assert_has, has};
use serde_json::{Value, json};
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

pub fn check(world: &World, host: &str, command: &str) -> Value {
    check_in(world, &world.project, host, command)
}

fn check_in(world: &World, folder: &Path, host: &str, command: &str) -> Value {
    let output = world.tailcue(&["check", "--json", "--host", host, command]).current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{command}: {}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

#[track_caller]
pub fn assert_verdicts(world: &World, host: &str, rows: &[(&str, &str)]) {
    assert_verdicts_in(world, &world.project, host, rows);
}

/// For a host that was started in `folder`.
#[track_caller]
pub fn assert_verdicts_in(world: &World, folder: &Path, host: &str, rows: &[(&str, &str)]) {
    let wrong = |(command, verdict): &(&str, &str)| {
        let given = check_in(world, folder, host, command);
        (given["verdict"] != *verdict).then(|| format!("{host}: {command}: not {verdict}: {given}"))
    };
    let wrong: Vec<String> = rows.iter().filter_map(wrong).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// For a host that was started with `flags`.
#[track_caller]
pub fn assert_verdicts_with_flags(world: &World, host: &str, flags: &[&str], rows: &[(&str, &str)]) {
    if !has("perl") {
        return;
    }
    let script = format!("exec \"$TAILCUE\" check --json --host {host} \"$COMMAND\"");
    for (command, verdict) in rows {
        let output = world.under_host(flags, &script).env("COMMAND", command).output().unwrap();
        let given: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!(given["verdict"], *verdict, "{flags:?}: {command}: {given}");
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

#[test]
fn a_denied_file_stops_the_commands_that_would_show_it_and_no_others() {
    let world = World::new();
    // No rule of tailcue's own knows the second name.
    for file in [".env", "prices.txt"] {
        world.append(file, "A=1\n");
    }
    world.append("dist/app.js", "");
    world.commit_all();
    for file in [".env", "prices.txt"] {
        let settings = json!({"permissions": {"deny": [format!("Read(./{file})")]}});
        std::fs::create_dir_all(world.project.join(".claude")).unwrap();
        std::fs::write(world.project.join(".claude/settings.json"), settings.to_string()).unwrap();
        let by_name = ["git status --short", "git log --oneline", "du dist", "du -sh ."];
        assert_verdicts(&world, "claude", &by_name.map(|command| (command, "allow")));
        let showing = ["git diff", "git log -p", "git log --oneline --patch", "git show", "grep -r A ."];
        let showing = [&showing[..], &["git status -v", "git status -sv", "git status --verbose"]].concat();
        assert_verdicts(&world, "claude", &showing.iter().map(|command| (*command, "ask")).collect::<Vec<_>>());
        assert_verdicts(&world, "claude", &[(&format!("cat {file}"), "deny")]);
    }
}

#[test]
fn copilot_clis_denied_paths_hold_while_its_sandbox_is_on() {
    for (is_on, verdict) in [(true, "deny"), (false, "allow")] {
        let world = World::new();
        let paths = json!({"filesystem": {"deniedPaths": [world.project.join("customers")]}});
        let settings = json!({"sandbox": {"enabled": is_on, "userPolicy": paths}});
        world.append(world.home.join(".copilot/settings.json"), &settings.to_string());
        assert_verdicts(&world, "copilot", &[("cat customers/list.csv", verdict), ("cat app.log", "allow")]);
    }
}

#[test]
fn an_organizations_sandbox_in_copilot_cli_counts_as_the_users_own() {
    let world = World::new();
    world.configure("permissions.allow = ['Monitor(touch *)']");
    let mut client = Client::start(world.tailcue(&["mcp", "--host", "copilot"]), "2025-11-25", json!({}));
    let mut start = |is_required: bool| {
        client.try_call_with(&json!({"tailcue/sandbox": is_required}), "monitor", json!({"command": "touch a"}))
    };
    assert_has(&start(true).unwrap_err(), &["outside the host's sandbox", "organization"]);
    assert_has(&start(false).unwrap(), &["Monitor started"]);
}

#[test]
fn an_indented_line_in_an_ignore_file_counts() {
    let world = World::new();
    world.append(".geminiignore", "  customers/\r\n\t*.csv  \n  # app.log\n");
    let rows = [("cat customers/a", "deny"), ("cat list.csv", "deny"), ("cat app.log", "allow")];
    assert_verdicts(&world, "gemini", &rows);
}

#[test]
fn a_line_that_git_accepts_in_an_ignore_file_stops_nothing_else() {
    for line in [r"build\", "build[", "{build", "[z-a]", "a/**b", "../up", "~/a", "/"] {
        let world = World::new();
        world.append(".geminiignore", &format!("{line}\ncustomers/\n"));
        assert_verdicts(&world, "gemini", &[("cat customers/a", "deny"), ("cat build/a.log", "allow")]);
    }
}

#[test]
fn a_settings_file_that_would_never_end_is_refused_at_once() {
    let files = [
        ("claude", "project/.claude/settings.json"),
        ("qwen", "project/.qwenignore"),
        ("gemini", "project/.geminiignore"),
        ("gemini", "home/.gemini/policies/a.toml"),
        ("opencode", "project/opencode.json"),
        ("codex", "project/.codex/config.toml"),
        ("codex", "project/.codex/rules/a.rules"),
        ("copilot", "home/.copilot/settings.json"),
    ];
    for (host, file) in files {
        // The pipe comes first, since a read of it would only block, and not fill the memory.
        for make in [&["mkfifo"][..], &["ln", "-s", "/dev/zero"]] {
            let world = World::new();
            let path = world.home.with_file_name(file);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            assert!(world.command(make[0]).args(&make[1..]).arg(&path).status().unwrap().success());
            let mut check = world.tailcue(&["check", "--json", "--host", host, "tail -f app.log"]);
            let (mut check, start) = (check.stdout(Stdio::piped()).spawn().unwrap(), Instant::now());
            while check.try_wait().unwrap().is_none() && start.elapsed() < TIMEOUT {
                std::thread::sleep(Duration::from_millis(10));
            }
            check.kill().unwrap();
            let said = String::from_utf8(check.wait_with_output().unwrap().stdout).unwrap();
            assert_has(&said, &[path.to_str().unwrap(), "\"deny\"", "not a regular file"]);
        }
    }
}

#[test]
fn an_exception_to_a_denied_path_holds_and_asks_if_it_is_a_regex() {
    let rule = |decision, priority, pattern| {
        format!(
            "[[rule]]\ntoolName = 'read_file'\ndecision = '{decision}'\npriority = {priority}\nargsPattern = '{pattern}'\n"
        )
    };
    let policy = rule("deny", 1, r#"\.csv""#) + &rule("allow", 2, r#"sample\.csv""#);
    let permission = r#"{"permission": {"read": {"*": "allow", "*.csv": "deny", "*sample.csv": "allow"}}}"#;
    for (host, file, text, verdict) in [
        ("gemini", "home/.gemini/policies/a.toml", &*policy, "ask"),
        ("opencode", "project/opencode.json", permission, "allow"),
    ] {
        let world = World::new();
        world.append(world.home.with_file_name(file), text);
        let rows = [("cat sample.csv", verdict), ("cat list.csv", "deny"), ("cat app.log", "allow")];
        assert_verdicts(&world, host, &rows);
        assert_verdicts(&world, host, &[("cat sample.csv list.csv", "deny")]);
    }
}

#[test]
fn opencodes_list_of_readable_paths_lets_those_through_and_no_others() {
    for rest in ["ask", "deny"] {
        let world = World::new();
        for file in ["logs/a.log", "src/a.rs", "notes.txt", "old.log/notes.txt"] {
            world.append(file, "");
        }
        std::os::unix::fs::symlink("notes.txt", world.project.join("link.log")).unwrap();
        world.commit_all();
        let read = json!({"*": rest, "*.log": "allow", "src/*": "allow", "*project*": "allow"});
        world.append("opencode.json", &json!({"permission": {"read": read}}).to_string());
        let rows = [
            ("tail -f logs/a.log", "allow"),
            ("tail -f logs/*.log", "allow"),
            ("grep -r a src", "allow"),
            ("grep -r a .", "ask"),
            ("cat logs/*", "ask"),
            ("cat notes.txt", rest),
            ("cat link.log", rest),
            ("cat src/../notes.txt", rest),
            ("cat old.log/notes.txt", rest),
        ];
        assert_verdicts(&world, "opencode", &rows);
    }
}

#[test]
fn an_exception_that_the_deny_rule_outranks_lifts_nothing() {
    let world = World::new();
    world.append("opencode.json", r#"{"permission": {"read": {"*sample.csv": "allow", "*.csv": "deny"}}}"#);
    assert_verdicts(&world, "opencode", &[("cat sample.csv", "deny")]);
}

#[test]
fn a_word_that_is_also_a_denied_folders_name_only_asks() {
    for (host, file, text) in [
        ("claude", ".claude/settings.json", r#"{"permissions": {"deny": ["Read(./build/**)"]}}"#),
        ("gemini", ".geminiignore", "build/"),
    ] {
        let world = World::new();
        world.configure("permissions.allow = ['Monitor']");
        world.append("build/a.js", "");
        world.append(file, text);
        let asking = ["npm run build", "cargo build", "npm run test:build", "make MODE=build", "cp -r build copy"];
        assert_verdicts(&world, host, &asking.map(|command| (command, "ask")));
        let denied = ["node build/a.js", "cp -r ./build copy", "cp -r build/ copy", "ls build"];
        assert_verdicts(&world, host, &denied.map(|command| (command, "deny")));
    }
}

#[test]
fn a_search_asks_only_if_it_would_come_upon_a_denied_file() {
    let world = World::new();
    world.configure("permissions.allow = ['Monitor(pytest *)']");
    world.append("src/deep/a.rs", "");
    world.commit_all();
    world.append("prices.txt", "");
    world.append(".claude/settings.json", r#"{"permissions": {"deny": ["Read(./.env)", "Read(./prices.txt)"]}}"#);
    let searches = ["grep -r x src", "grep -r x src/d*", "rg x src", "pytest src"];
    assert_verdicts(&world, "claude", &searches.map(|command| (command, "allow")));
    assert_verdicts(&world, "claude", &[("git diff", "allow"), ("git log -p", "allow"), ("grep -r x .", "ask")]);
    world.append("src/deep/prices.txt", "");
    assert_verdicts(&world, "claude", &searches.map(|command| (command, "ask")));
    assert_verdicts(&world, "claude", &[("grep -r --include='*.rs' x src", "allow")]);
}

#[test]
fn an_allow_rule_for_git_does_not_show_a_denied_file() {
    let world = World::new();
    world.configure("permissions.allow = ['Monitor(git *)']");
    world.append("prices.txt", "1");
    world.append(".env", "A=1");
    world.commit_all();
    std::fs::remove_file(world.project.join("prices.txt")).unwrap();
    world.append(".claude/settings.json", r#"{"permissions": {"deny": ["Read(./prices.txt)"]}}"#);
    let showing = ["git diff", "git log -p", "git grep 1 HEAD"].map(|command| (command, "ask"));
    assert_verdicts(&world, "claude", &showing);
    world.git(&["config", "include.path", "other"]);
    assert_verdicts(&world, "claude", &showing);
}

#[test]
fn a_reason_quotes_the_hosts_rule_as_it_was_written() {
    let policy = "[[rule]]\ntoolName = 'run_shell_command'\ncommandRegex = 'cat (a|b)'\ndecision = 'ask_user'";
    for (host, file, text, expected) in [
        ("claude", "project/.claude/settings.json", r#"{"permissions": {"deny": ["Read(./a.csv)"]}}"#, "Read(./a.csv)"),
        ("claude", "project/.claude/settings.json", r#"{"permissions": {"ask": ["Bash(cat:*)"]}}"#, "Bash(cat:*)"),
        ("opencode", "project/opencode.json", r#"{"permission": {"read": {"*.csv": "deny"}}}"#, r#""*.csv": "deny""#),
        ("gemini", "home/.gemini/policies/a.toml", policy, "commandRegex = 'cat (a|b)'"),
        (
            "codex",
            "home/.codex/rules/a.rules",
            "prefix_rule(pattern=[['cat', 'ls']], decision='prompt')",
            "[['cat', 'ls']]",
        ),
    ] {
        let world = World::new();
        world.append(world.home.with_file_name(file), text);
        let given = check(&world, host, "cat a.csv");
        assert_has(given["reason"].as_str().unwrap(), &[&format!("the rule `{expected}` in "), file]);
    }
    let world = World::new();
    world.append(".geminiignore", "*.csv");
    assert_has(check(&world, "gemini", "cat a.csv")["reason"].as_str().unwrap(), &["is denied by .geminiignore."]);
}
