//! Which server takes a monitor over.

use super::rig::*;
use crate::support::*;
use serde_json::json;

#[test]
fn the_successor_has_the_state_and_the_undelivered_events_however_the_server_ended() {
    for how in ["EOF", "TERM", "INT", "KILL"] {
        let world = World::new();
        let mut first = world.hosted();
        let id = follow(&world, &mut first);
        first.end(how);
        world.append("a.log", "served in-between\n");
        let mut second = world.hosted();
        let mut heard = second.await_takeover(&id);
        eventually("the line from between the servers arrives", || {
            heard += delivered(&second.call("task_list", json!({})));
            heard.contains("in-between")
        });
        assert_has(&heard, &["taken over", "<state>ready</state>"]);

        second.call("task_update", json!({"task_id": "web", "ignore": "muted"}));
        world.append("a.log", "FATAL muted\nFATAL afterwards\n");
        assert!(!second.hear(String::new(), "afterwards").contains("muted"));
        assert_eq!(world.tasks().len(), 1);
        let keeper = keeper_of(&world);
        assert_has(&second.stop(&id), &["Its processes are gone", "<status>cancelled"]);
        assert!(!is_alive(world.pids()[0]));
        all_are_gone([keeper]);
    }
}

#[test]
fn a_server_that_already_runs_takes_over_but_not_one_that_was_there_before() {
    let world = World::new();
    let mut neighbour = world.hosted();
    let mut first = world.hosted();
    let id = follow(&world, &mut first);
    let mut second = world.hosted();
    assert!(second.try_call("task_stop", json!({"task_id": id})).is_err(), "its server still runs");
    first.end("KILL");
    second.await_takeover(&id);
    second.end("KILL");
    assert_has(&neighbour.call("task_list", json!({})), &["No monitors in this session"]);
    world.hosted().await_takeover(&id);
    assert_has(&neighbour.call("task_list", json!({})), &["No monitors in this session"]);
}

#[test]
fn no_other_project_host_or_host_process_takes_over() {
    let world = World::new();
    let mut first = world.hosted();
    let id = follow(&world, &mut first);
    first.end("EOF");
    let mut elsewhere = world.hosted_command();
    elsewhere.current_dir(&world.home);
    let qwen = world.tailcue(&["mcp", "--host", "qwen"]);
    let other_process = world.under_host(&[], r#""$TAILCUE" mcp --host claude"#);
    for command in [elsewhere, qwen, other_process, world.tailcue(&["mcp"])] {
        let mut client = Client::start(command, "2025-11-25", json!({}));
        assert_has(&client.call("task_list", json!({})), &["No monitors in this session"]);
    }
    world.hosted().await_takeover(&id);
}

#[test]
fn of_two_successors_that_race_one_has_it() {
    let world = World::new();
    let mut owner = world.hosted();
    let id = follow(&world, &mut owner);
    for _ in 0..10 {
        owner.end("KILL");
        let mut rivals = std::thread::scope(|scope| {
            [(); 2].map(|()| scope.spawn(|| world.hosted())).map(|rival| rival.join().unwrap())
        });
        let has_it = |client: &mut Client| client.call("task_list", json!({})).starts_with(&id);
        eventually("one has it", || rivals.iter_mut().any(has_it));
        let [one, other] = rivals.each_mut().map(has_it);
        assert!(one != other);
        let [first, second] = rivals;
        owner = if one { first } else { second };
    }
    eventually("only the first keeper and the owner's are left", || keepers(&world).len() == 2);
}
