//! The messages of the JavaScript extensions. An installed extension is a copy that an upgrade does not renew, so
//! these tests send and read exactly what the extensions of earlier releases do.

use crate::hooks::{hook, installed};
use crate::support::{World, assert_has, eventually};
use serde_json::{Value, json};

const FAILS_ON_CUE: &str = "until [ -e go ]; do sleep 0.02; done; echo ERROR late; sleep 600";

fn tell(world: &World, host: &str, server: u32, mut message: Value) -> Value {
    message["server"] = server.into();
    serde_json::from_str(&hook(world, host, message)).unwrap_or_default()
}

fn is_confirmed(world: &World, host: &str) -> bool {
    String::from_utf8_lossy(&world.output(&["doctor", host]).stdout).contains("the agent was last woken")
}

#[test]
fn the_released_extension_for_pi_is_understood() {
    let world = World::new();
    let mut client = installed(&world, "pi");
    let server = client.server.id();
    let tell = |message| tell(&world, "pi", server, message);
    assert_eq!(tell(json!({"is": "opened", "conversation": "one"}))["unattended"], false);
    client.call("monitor", json!({"command": FAILS_ON_CUE, "description": "job"}));
    tell(json!({"is": "compacted"}));
    let context = &tell(json!({"is": "step", "typed": true}))["hookSpecificOutput"]["additionalContext"];
    assert_has(context.as_str().unwrap(), &["still running"]);
    assert_eq!(tell(json!({"is": "idle"}))["systemMessage"], "tailcue is watching: job");

    world.append("go", "");
    tell(json!({"is": "deferred", "serial": tell(json!({"is": "wait"}))["serial"]}));
    let push = tell(json!({"is": "wait"}));
    assert_has(push["text"].as_str().unwrap(), &["ERROR late"]);
    tell(json!({"is": "read", "serial": push["serial"]}));
    eventually("the push is confirmed", || is_confirmed(&world, "pi"));

    client.monitor("until [ -e end ]; do sleep 0.02; done; exit 3");
    world.append("end", "");
    let reply = tell(json!({"is": "finishing", "stop_hook_active": false}));
    assert_eq!(reply["decision"], "block");
    assert_has(reply["reason"].as_str().unwrap(), &["Exit code 3"]);
}

#[test]
fn the_released_plugin_for_opencode_is_understood() {
    let world = World::new();
    let mut client = installed(&world, "opencode");
    let server = client.server.id();
    let tell = |message| tell(&world, "opencode", server, message);
    assert!(tell(json!({"is": "hello"}))["headless"].is_boolean());
    tell(json!({"is": "created", "session": "chat"}));
    tell(json!({"is": "prompt", "session": "chat"}));
    let arguments = json!({"command": FAILS_ON_CUE, "description": "job"});
    client.try_call_with(&json!({"tailcue/session": "chat"}), "monitor", arguments).unwrap();
    tell(json!({"is": "compacted", "session": "chat"}));
    assert_has(tell(json!({"is": "remind", "session": "chat"}))["text"].as_str().unwrap(), &["still running"]);
    assert_eq!(tell(json!({"is": "idle", "session": "chat"}))["toast"], "tailcue is watching: job");

    world.append("go", "");
    tell(json!({"is": "failed"}));
    tell(json!({"is": "failed", "session": "chat", "serial": tell(json!({"is": "wait"}))["serial"]}));
    let push = tell(json!({"is": "wait"}));
    assert_has(push["text"].as_str().unwrap(), &["ERROR late"]);
    assert_eq!((&push["session"], &push["noReply"]), (&json!("chat"), &json!(false)));
    tell(json!({"is": "stored", "session": "chat", "serial": push["serial"], "at": 1}));
    assert!(!is_confirmed(&world, "opencode"));
    tell(json!({"is": "request", "session": "chat", "at": 1, "acted": false}));
    assert!(is_confirmed(&world, "opencode"));

    let arguments = json!({"command": "until [ -e end ]; do sleep 0.02; done; exit 3"});
    client.try_call_with(&json!({"tailcue/session": "chat"}), "monitor", arguments).unwrap();
    world.append("end", "");
    assert_has(tell(json!({"is": "finishing", "session": "chat"}))["text"].as_str().unwrap(), &["Exit code 3"]);
    tell(json!({"is": "deleted", "session": "chat"}));
    assert!(world.tasks().iter().all(|task| task["status"] != "running"));
}
