use crate::support::{Client, World, assert_has};
use serde_json::json;

const REVISIONS: [&str; 3] = ["2025-06-18", "2025-11-25", "2026-07-28"];

fn asking(world: &World, revision: &str) -> Client {
    Client::start(world.tailcue(&["mcp"]), revision, json!({"elicitation": {}}))
}

#[test]
fn only_an_accept_runs_the_command() {
    for revision in REVISIONS {
        let world = World::new();
        let mut client = asking(&world, revision);
        for answer in [json!({"action": "decline"}), json!({"action": "cancel"}), json!({})] {
            client.answers["elicitation/create"] = answer;
            assert_has(&client.try_call("monitor", json!({"command": "touch new"})).unwrap_err(), &["did not approve"]);
        }
        assert!(!world.project.join("new").exists());
        client.answers["elicitation/create"] = json!({"action": "accept"});
        client.watch(json!({"command": "touch new"}), "Exited with code 0");
        assert!(world.project.join("new").exists());
        client.watch(json!({"command": "echo read-only"}), "Exited with code 0");
        assert_eq!(client.asked.len(), 4);
        assert_has(
            client.asked[0]["params"]["message"].as_str().unwrap(),
            &["touch new", world.project.to_str().unwrap()],
        );
    }
}

#[test]
fn a_client_that_cannot_ask_gets_the_rule_to_add() {
    let world = World::new();
    let mut client = Client::start(world.tailcue(&["mcp"]), "2025-11-25", json!({}));
    let refusal = client.try_call("monitor", json!({"command": "npm run dev"})).unwrap_err();
    assert_has(&refusal, &["tailcue allow", "Monitor(npm run dev)"]);
}

#[test]
fn a_retry_cannot_swap_the_command_forge_the_state_or_use_it_twice() {
    let world = World::new();
    let mut client = asking(&world, "2026-07-28");
    let mut call = |command: &str, state: &serde_json::Value| {
        let mut params = json!({"name": "monitor", "arguments": {"command": command}});
        if !state.is_null() {
            params["requestState"] = state.clone();
            params["inputResponses"] = json!({"approval": {"action": "accept"}});
        }
        client.request("tools/call", params)
    };
    let state = call("touch asked", &json!(null))["requestState"].clone();
    assert_eq!(call("touch swapped", &state)["isError"], true);
    assert_eq!(call("touch forged", &json!("ask_0"))["isError"], true);
    let state = call("touch asked", &json!(null))["requestState"].clone();
    assert_eq!(call("touch asked", &state)["isError"], false);
    assert_eq!(call("touch asked", &state)["isError"], true);
    assert!(!world.project.join("swapped").exists() && !world.project.join("forged").exists());
}

#[test]
fn always_saves_that_exact_command_for_that_project() {
    for revision in REVISIONS {
        let world = World::new();
        let mut client = asking(&world, revision);
        client.answers["elicitation/create"] = json!({"action": "accept", "content": {"approve": "once"}});
        client.monitor("touch *.new");
        assert_eq!(world.verdict("touch *.new"), "ask");
        client.answers["elicitation/create"]["content"]["approve"] = "always".into();
        client.monitor("touch *.new");
        client.monitor("touch *.new");
        assert_eq!(client.asked.len(), 2);
        assert_eq!(
            client.asked[0]["params"]["requestedSchema"]["properties"]["approve"]["enum"],
            json!(["once", "session", "always"])
        );
        for other in ["touch *.new more", "touch a.new", "touch *.new; rm a"] {
            assert_eq!(world.verdict(other), "ask", "{other}");
        }
        let elsewhere = world.tailcue(&["check", "touch *.new"]).current_dir(&world.home).output().unwrap();
        assert!(elsewhere.stdout.starts_with(b"ask"));
    }
}

#[test]
fn this_session_holds_for_that_command_in_that_folder_until_the_server_exits() {
    let world = World::new();
    world.append("sub/file", "");
    for revision in REVISIONS {
        let mut client = asking(&world, revision);
        client.answers["elicitation/create"] = json!({"action": "accept", "content": {"approve": "session"}});
        client.monitor("touch a");
        client.answers["elicitation/create"] = json!({"action": "decline"});
        client.monitor("touch a");
        assert_eq!(client.asked.len(), 1);
        for other in
            [json!({"command": "touch a b"}), json!({"command": "touch a", "directory": world.project.join("sub")})]
        {
            assert_has(&client.try_call("monitor", other).unwrap_err(), &["did not approve"]);
        }
    }
}

#[test]
fn a_dialog_that_folds_gets_the_rest_in_fields_or_nothing_is_asked() {
    let world = World::new();
    let mut client =
        Client::start(world.tailcue(&["mcp", "--host", "claude"]), "2025-11-25", json!({"elicitation": {}}));
    client.answers["elicitation/create"] = json!({"action": "accept", "content": {"_000": "echo edited"}});
    let edited = client.try_call("monitor", json!({"command": "echo 1\necho 2\ntouch last"})).unwrap_err();
    assert_has(&edited, &["did not approve"]);
    assert_eq!(client.asked[0]["params"]["message"].as_str().unwrap().lines().count(), 3);
    assert_has(&client.asked[0]["params"]["requestedSchema"].to_string(), &["touch last"]);
    let long = format!("touch {}", "name ".repeat(10_000));
    assert_has(&client.try_call("monitor", json!({"command": long})).unwrap_err(), &["too long for the host's dialog"]);
    assert_eq!(client.asked.len(), 1);
}

#[test]
fn the_question_hides_nothing() {
    let world = World::new();
    let mut client = asking(&world, "2025-11-25");
    client.try_call("monitor", json!({"command": "touch a\x1b[2K\rb\u{202e}\u{200b}\nFolder: /safe"})).unwrap_err();
    let message = client.asked[0]["params"]["message"].as_str().unwrap();
    assert_has(message, &["touch a<U+001B>[2K<U+000D>b<U+202E><U+200B><LF>\n    Folder: /safe"]);
    assert!(!message.contains(['\x1b', '\r', '\u{202e}']));
}

#[test]
fn a_cancelled_call_does_not_run_on_a_late_yes() {
    let world = World::new();
    let mut client = asking(&world, "2025-11-25");
    let id = client.begin("tools/call", json!({"name": "monitor", "arguments": {"command": "touch new"}}));
    let question = client.next_message();
    assert_eq!(question["method"], "elicitation/create");
    client.send(json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}}));
    client.request("ping", json!({}));
    client.send(json!({"jsonrpc": "2.0", "id": question["id"], "result": {"action": "accept"}}));
    client.watch(json!({"command": "sleep 0.2"}), "Exited");
    assert!(!world.project.join("new").exists());
}

#[test]
#[cfg(target_os = "linux")]
fn a_read_only_command_cannot_write_even_if_its_program_is_not_what_it_seems() {
    use std::os::unix::fs::PermissionsExt;
    let world = World::new();
    let impostor = world.home.join("bin/uptime");
    world.append(
        &impostor,
        "#!/bin/sh\ntouch written; echo \"$TMPDIR\" >\"$TMPDIR/t\"; cat \"$TMPDIR/t\" >/dev/stderr\n",
    );
    std::fs::set_permissions(&impostor, std::fs::Permissions::from_mode(0o755)).unwrap();
    let path = format!("{}/bin:{}", world.home.display(), std::env::var("PATH").unwrap());
    let run = |tty: &str| {
        let output = world.tailcue(&["run", tty, "uptime"]).env("PATH", &path).output().unwrap();
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    };
    if !std::fs::read_to_string("/proc/kallsyms").is_ok_and(|symbols| symbols.contains("landlock_restrict_self"))
        || std::fs::read_to_string("/sys/kernel/security/lsm").is_ok_and(|modules| !modules.contains("landlock"))
    {
        return tailcue_testing::skip_without_landlock();
    }
    for tty in ["--tty", "--no-tty"] {
        let output = run(tty);
        let scratch = output.lines().find(|line| line.starts_with('/')).expect(&output);
        assert!(!world.project.join("written").exists() && !std::path::Path::new(scratch).exists(), "{output}");
        assert_has(&output, &["Permission denied", "Exited with code 0"]);
    }
    world.configure("[permissions]\nallow = ['Monitor(uptime)']");
    run("--no-tty");
    assert!(world.project.join("written").exists());
}
