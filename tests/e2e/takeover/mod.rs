//! Under a host, monitors outlive their server, and the host's next server takes them over.

#[cfg(unix)]
mod checks;
#[cfg(unix)]
mod lifetimes;
#[cfg(unix)]
mod owners;
#[cfg(unix)]
mod relays;
#[cfg(unix)]
mod rig;
#[cfg(unix)]
mod rules;
#[cfg(unix)]
mod wire;

use crate::support::*;
use serde_json::json;

/// This one runs on Windows too, under `cmd`.
#[test]
fn a_monitor_passes_from_server_to_server_and_still_ends_once() {
    let world = World::new();
    let waits = if cfg!(windows) {
        let lines =
            ["@echo off", "echo first-line", ":wait", "if not exist flag goto wait", "echo last-line", "exit 3"];
        world.append("job.cmd", &(lines.join("\r\n") + "\r\n"));
        r".\job.cmd"
    } else {
        "echo first-line; until [ -e flag ]; do sleep 0.02; done; echo last-line; exit 3"
    };
    let mut client = world.hosted();
    let (id, _) = client.watch(json!({"command": waits, "description": "job"}), "first-line");
    for how in ["EOF", "KILL", "EOF"] {
        client.end(how);
        client = world.hosted();
        assert_has(&client.await_takeover(&id), &["taken over from an earlier session"]);
    }
    world.append("flag", "");
    let heard = client.hear(String::new(), "Exit code 3");
    assert_has(&heard, &["last-line"]);
    assert_has(&client.call("task_output", json!({"task_id": id})), &["first-line", "last-line"]);
    assert_eq!(world.tasks().iter().map(|task| &task["result"]).collect::<Vec<_>>(), ["Exit code 3"]);
}
