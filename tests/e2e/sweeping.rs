//! No process outlives its monitor, however it or its owner ends.
#![cfg(target_os = "linux")]

use crate::support::{Client, World, assert_has, eventually, is_alive, signal};
use serde_json::json;

const TREE: &str = r#"
leaf='echo $$ >>pids; exec sleep 600'
echo $$ >>pids
bash -c "$leaf" | bash -c "$leaf" &
setsid bash -c "$leaf" &
( (setsid bash -c "$leaf" &) & )
timeout 600 bash -c "$leaf" &
bash -c "trap '' TERM HUP; $leaf" &
set -m
bash -c "$leaf" &
until [ -e quit ]; do sleep 0.02; done
"#;

fn leaves_nothing(end: impl FnOnce(&World, &mut Client, &str)) {
    let world = World::new();
    world.append("tree.sh", TREE);
    let mut client = world.server();
    let id = crate::support::task_id(&client.monitor("bash tree.sh"));
    eventually("the tree has grown", || world.pids().len() == 8);
    assert!(world.pids().into_iter().all(is_alive));
    end(&world, &mut client, &id);
    eventually("the tree is gone", || !world.pids().into_iter().any(is_alive));
}

#[test]
fn task_stop() {
    leaves_nothing(|world, client, id| {
        assert_has(&client.stop(id), &["cancelled", "leftover processes ended"]);
        assert!(!world.pids().into_iter().any(is_alive), "task_stop returned too soon");
    });
}

#[test]
fn the_command_exits() {
    leaves_nothing(|world, client, _| {
        world.append("quit", "");
        assert_has(&client.hear(String::new(), "Exited with code 0"), &["leftover processes ended"]);
    });
}

#[test]
fn stdin_ends_during_a_wait() {
    leaves_nothing(|_, client, _| {
        client.begin("tools/call", json!({"name": "task_wait", "arguments": {"timeout_ms": 600000}}));
        drop(client.server.stdin.take());
        eventually("the server exits", || client.server.try_wait().unwrap().is_some());
    });
}

#[test]
fn the_server_is_terminated_or_killed() {
    for (name, sign) in [("TERM", ""), ("KILL", ""), ("KILL", "-")] {
        leaves_nothing(|_, client, _| assert!(signal(name, format!("{sign}{}", client.server.id()))));
    }
}

#[test]
fn the_guardian_is_killed() {
    leaves_nothing(|world, client, _| {
        let stat = std::fs::read_to_string(format!("/proc/{}/stat", world.pids()[0])).unwrap();
        let guardian: u32 = stat.rsplit(") ").next().unwrap().split(' ').nth(1).unwrap().parse().unwrap();
        assert_ne!(guardian, client.server.id());
        assert!(signal("KILL", guardian));
        assert_has(&client.hear(String::new(), "Guardian killed"), &["<status>failed</status>"]);
    });
}

#[test]
fn a_suspended_command_ends_as_idle() {
    let world = World::new();
    let command = "echo $$ >pids; echo tick; kill -STOP $$";
    world.server().watch(json!({"command": command, "idle_timeout_ms": 1000}), "Idle timeout");
    assert!(!is_alive(world.pids()[0]));
}
