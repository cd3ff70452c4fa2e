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
