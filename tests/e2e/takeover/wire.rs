//! What a keeper's socket gives, and to whom.

use super::rig::*;
use crate::support::*;
use serde_json::Value;
use serde_json::json;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;

fn ask(socket: &std::path::Path, request: &Value) -> (Value, UnixStream) {
    let mut connection = UnixStream::connect(socket).unwrap();
    writeln!(connection, "{request}").unwrap();
    let mut line = String::new();
    BufReader::new(&connection).read_line(&mut line).unwrap();
    (serde_json::from_str(&line).unwrap_or_default(), connection)
}

fn only_socket(world: &World) -> std::path::PathBuf {
    std::fs::read_dir(world.state.join("sockets")).unwrap().next().unwrap().unwrap().path()
}

#[test]
fn a_monitor_is_given_only_once_its_server_has_gone_and_only_to_one_that_can_read_it() {
    let world = World::new();
    let mut first = world.hosted();
    let id = follow(&world, &mut first);
    let socket = only_socket(&world);
    let subscribe = json!({"v": 1, "op": "subscribe", "task_id": id});
    assert_eq!(ask(&socket, &subscribe).0, Value::Null);
    let decline = json!({"v": 1, "op": "decline", "task_id": id, "cause": "owner_exited"});
    assert_eq!(ask(&socket, &decline).0["tasks"], json!([]));
    first.end("EOF");
    world.append("a.log", "ERROR in-between\n");
    let (handover, mut connection) = ask(&socket, &subscribe);
    assert!(handover["undelivered"].is_object());
    writeln!(connection, "{}", json!({"v": 2, "op": "ack"})).unwrap();
    eventually("it is on offer again", || ask(&socket, &json!({"v": 1, "op": "offers"})).0["monitors"] != json!([]));
    let mut second = world.hosted();
    let heard = second.await_takeover(&id);
    second.hear(format!("\n{heard}"), "in-between");
}

/// A stand-in between the two changes the keeper's version.
#[test]
fn a_keeper_of_another_version_ends_its_monitor_and_the_agent_is_told() {
    let world = World::new();
    let mut first = world.hosted();
    let id = follow(&world, &mut first);
    let socket = only_socket(&world);
    first.end("EOF");
    let real = world.state.join("real");
    std::fs::rename(&socket, &real).unwrap();
    let listener = std::os::unix::net::UnixListener::bind(&socket).unwrap();
    std::thread::spawn(move || {
        for mut connection in listener.incoming().flatten() {
            let request = BufReader::new(&connection).lines().next().unwrap().unwrap();
            let mut answer = ask(&real, &serde_json::from_str(&request).unwrap()).0;
            if answer["is"] == "offers" {
                answer["version"] = "9.9.9".into();
            }
            writeln!(connection, "{answer}").unwrap();
        }
    });
    let mut second = world.hosted();
    let mut heard = String::new();
    eventually("the ending is told", || {
        heard += &second.call("task_wait", json!({"timeout_ms": 50}));
        heard.contains("Owner exited")
    });
    assert_has(&heard, &["tailcue 9.9.9 started it", "Read its log"]);
    assert!(!is_alive(world.pids()[0]));
    assert_has(&world.stdout(&["logs", &id]), &["up and running"]);
    assert_has(&second.call("task_output", json!({"task_id": id})), &["up and running"]);
}
