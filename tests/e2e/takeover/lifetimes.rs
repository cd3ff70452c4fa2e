//! When a kept monitor and its keeper end.

use super::rig::*;
use crate::support::*;
use serde_json::json;
use std::sync::Arc;
use std::time::Duration;
use tailcue::{MonitorArgs, Session, Store};
use tailcue_session::hosting;

#[test]
fn nothing_outlives_the_host() {
    for how in ["TERM", "KILL"] {
        let world = World::new();
        // The host stays after each server, and starts another when it is told to.
        let script = r#"echo $PPID > host; "$TAILCUE" mcp --approval host --host claude; exec >&-
                        until [ -e again ]; do sleep 0.02; done
                        until [ -e done ]; do sleep 0.02; done | "$TAILCUE" mcp --host claude >/dev/null"#;
        let mut first = Client::start(world.under_host(&[], script), "2025-11-25", json!({}));
        follow(&world, &mut first);
        drop(first.server.stdin.take());
        let trace = || std::fs::read_to_string(world.state.join("trace.log")).unwrap();
        eventually("the server has gone", || trace().contains("the server has gone"));
        if how == "KILL" {
            world.append("again", "");
            eventually("it is taken over", || trace().contains("taken over"));
        }
        let keepers = keepers(&world);
        assert!(is_alive(world.pids()[0]));
        signal(how, format!("-{}", first.server.id()));
        all_are_gone(world.pids().into_iter().chain(keepers));
        assert_eq!(world.tasks()[0]["result"], "Owner exited");
    }
}

#[test]
fn nothing_outlives_a_keeper_at_either_end_of_a_link() {
    for (how, is_first) in [("KILL", true), ("TERM", true), ("KILL", false), ("TERM", false)] {
        let world = World::new();
        let mut first = world.hosted();
        let id = follow(&world, &mut first);
        let first_keeper = keeper_of(&world);
        first.end("EOF");
        let mut second = world.hosted();
        second.await_takeover(&id);
        signal(how, keepers(&world).into_iter().find(|pid| (*pid == first_keeper) == is_first).unwrap());
        if is_first {
            assert_has(&second.hear(String::new(), "Owner exited"), &["<status>failed"]);
            assert!(second.call("task_check", json!({})).starts_with("Failing"));
        }
        all_are_gone([world.pids()[0], first_keeper]);
        assert_eq!(world.tasks()[0]["result"], "Owner exited");
    }
}

#[test]
fn with_no_successor_it_ends() {
    let world = World::new();
    let builder = Session::builder().workspace(&world.project).store(Store::at(&world.state));
    let session = builder.guardian(env!("CARGO_BIN_EXE_tailcue")).policy(Default::default()).build().unwrap();
    let session = Arc::new(session);
    session.start(session.prepare(MonitorArgs::new(FOLLOW)).unwrap().approved_by_user()).unwrap();
    eventually("it runs", || !world.pids().is_empty());
    hosting::abandon(&session);
    let keeping = Arc::clone(&session);
    let keeper = std::thread::spawn(move || hosting::keep(&keeping, Duration::from_millis(100)));
    eventually("the keeper is done", || keeper.is_finished());
    assert!(!is_alive(world.pids()[0]));
    assert_eq!(world.tasks()[0]["result"], "Owner exited");
}

#[test]
fn a_successor_that_has_postponed_a_monitor_keeps_it_alive() {
    let world = World::new();
    let host = hosting::HostProcesses { parent: std::process::id(), lasting: std::process::id() };
    let builder = Session::builder().workspace(&world.project).store(Store::at(&world.state)).host("claude");
    let builder = builder.guardian(env!("CARGO_BIN_EXE_tailcue")).policy(Default::default());
    let session = Arc::new(hosting::under_host(builder, Some(host)).build().unwrap());
    session.start(session.prepare(MonitorArgs::new(FOLLOW)).unwrap().approved_by_user()).unwrap();
    eventually("it runs", || !world.pids().is_empty());
    world.configure("permissions.deny = [");
    let successor = world.hosted();
    hosting::abandon(&session);
    let keeping = Arc::clone(&session);
    let keeper = std::thread::spawn(move || hosting::keep(&keeping, Duration::from_millis(50)));
    let trace = || std::fs::read_to_string(world.state.join("trace.log")).unwrap_or_default();
    eventually("its time has run out again and again", || trace().matches("postponed").count() > 10);
    assert!(is_alive(world.pids()[0]));
    successor.end("EOF");
    eventually("the keeper is done", || keeper.is_finished());
    assert!(!is_alive(world.pids()[0]));
}

#[test]
fn a_keeper_with_nothing_to_keep_exits_and_one_that_cannot_start_says_why() {
    let world = World::new();
    let client = world.hosted();
    let keepers = keepers(&world);
    client.end("KILL");
    all_are_gone(keepers);
    let output = world.output(&["mcp", "--host", "claude", "--workspace", "missing"]);
    assert!(!output.status.success());
    assert_has(&String::from_utf8_lossy(&output.stderr), &["missing"]);
}
