//! The ways of other systems, imitated on Linux.

use crate::support::{Client, World, assert_has, eventually, has};
use serde_json::{Value, json};

/// Where Debian and Ubuntu put the coreutils in Rust.
const UUTILS: &str = "/usr/lib/cargo/bin/coreutils";

#[test]
fn a_sessions_answer_is_read_though_no_timeout_can_be_set_once_it_has_closed() {
    if !has("cc") {
        return;
    }
    let world = World::new();
    world.append("shim.c", include_str!("data/closed_peer.c"));
    let built = world.command("cc").args(["-shared", "-fPIC", "-o", "shim.so", "shim.c", "-ldl"]).status();
    assert!(built.unwrap().success());
    let server = world.tailcue(&["mcp", "--host", "qwen", "--approval", "host"]);
    let mut client = Client::start(server, "2025-11-25", json!({}));
    client.monitor("echo ERROR one; sleep 600");
    eventually("there is an event", || world.tasks()[0]["events"] == 1);
    let as_on_macos = |args: &[&str]| {
        let output = world.tailcue(args).env("LD_PRELOAD", world.project.join("shim.so")).output().unwrap();
        assert_has(&String::from_utf8_lossy(&output.stderr), &["EINVAL"]);
        String::from_utf8(output.stdout).unwrap()
    };
    assert_eq!(serde_json::from_str::<Value>(&as_on_macos(&["tasks", "--json"])).unwrap()[0]["events"], 1);
    assert_has(&as_on_macos(&["doctor", "qwen"]), &["running: qwen"]);
}

#[test]
fn a_filter_from_uutils_gives_its_lines_or_a_hint() {
    if !has(&format!("{UUTILS}/cut")) {
        return;
    }
    let world = World::new();
    world.append("app.log", "ERROR one\n");
    let mut server = world.tailcue(&["mcp", "--approval", "host"]);
    server.env("PATH", format!("{UUTILS}:{}", std::env::var("PATH").unwrap()));
    let mut client = Client::start(server, "2025-11-25", json!({}));
    client.watch(json!({"command": "tail -f app.log | cut -c1-80"}), "ERROR one");
    for (filter, name) in [("cut -c1-80 | grep ERROR", "cut"), ("tr a b", "tr"), ("uniq", "uniq")] {
        let reply = client.monitor(&format!("tail -f app.log | {filter}"));
        assert_has(&reply, &[&format!("`{name}` may hold its output back")]);
    }
}
