//! What a check and a notice say across a takeover.

use super::rig::*;
use crate::support::*;
use serde_json::json;

#[test]
fn an_ending_in_between_is_delivered_and_counts_in_a_check() {
    let world = World::new();
    let mut first = world.hosted();
    let command = "echo up; until [ -e flag ]; do sleep 0.02; done; echo crashed; exit 3";
    let (id, _) = first.watch(json!({"command": command, "ready": "up", "description": "web"}), "up");
    let keeper = keeper_of(&world);
    first.end("KILL");
    world.append("flag", "");
    eventually("it has ended", || world.tasks()[0]["status"] == "failed");
    let mut second = world.hosted();
    assert_has(&second.await_takeover(&id), &["crashed", "Exit code 3", "it ran for an earlier session"]);
    assert!(second.call("task_check", json!({})).starts_with("Failing"));
    all_are_gone([keeper]);
}

#[test]
fn a_server_whose_death_was_heard_counts_until_it_is_stopped() {
    let world = World::new();
    let mut client = world.hosted();
    start_passing_tests(&mut client);
    let command = "echo up; until [ -e flag.tmp ]; do sleep 0.02; done; echo crashed; exit 3";
    client.watch(json!({"command": command, "ready": "up", "description": "web"}), "up");
    world.append("flag.tmp", "");
    client.hear(String::new(), "Exit code 3");
    for how in ["EOF", "KILL"] {
        let_replies_count_as_read(&mut client);
        client.end(how);
        client = world.hosted();
        let answer = check(&mut client);
        assert_has(&answer, &["Failing (\"web\"", "crashed"]);
        assert!(!answer.contains("<status>failed"), "its ending is told once: {answer}");
    }
    client.stop("web");
    client.end("EOF");
    assert!(check(&mut world.hosted()).starts_with("Passing"));
}

#[test]
fn a_barred_monitor_counts_in_a_check_and_shows_nothing() {
    let world = World::new();
    let mut first = world.hosted();
    follow(&world, &mut first);
    start_passing_tests(&mut first);
    first.end("EOF");
    world.configure("permissions.deny = ['Monitor(touch *)']");
    let mut second = world.hosted();
    for _ in 0..2 {
        let answer = check(&mut second) + &second.call("task_list", json!({}));
        assert!(answer.starts_with("Unknown (\"web\"") && !answer.contains("up and running"), "{answer}");
    }
    assert_has(&second.try_call("task_output", json!({"task_id": "web"})).unwrap_err(), &["rules bar"]);
    second.stop("web");
    assert!(check(&mut second).starts_with("Passing"));
}

#[test]
fn the_first_call_after_the_old_server_has_gone_finds_all_that_it_had() {
    let world = World::new();
    let mut client = world.hosted();
    client.call("monitor", json!({"command": "false", "on_change": ["*.txt"], "description": "lint"}));
    assert!(check(&mut client).starts_with("Failing"));
    for round in 0..10 {
        let mut next = world.hosted();
        let own = start_passing_tests(&mut next);
        client.end("EOF");
        let answer = next.call("task_list", json!({}));
        assert!(!answer.contains("Other sessions") && answer.contains("lint"), "round {round}: {answer}");
        next.stop(&own);
        client = next;
    }
}

#[test]
fn a_monitor_that_comes_during_a_check_is_not_passed_over() {
    let world = World::new();
    let mut first = world.hosted();
    first.call("monitor", json!({"command": "false", "on_change": ["*.txt"], "description": "lint"}));
    let mut second = world.hosted();
    let waits = "until [ -e ../go ]; do sleep 0.02; done";
    second.call("monitor", json!({"command": waits, "on_change": ["*.txt"]}));
    let answer = std::thread::scope(|scope| {
        let answer = scope.spawn(|| check(&mut second));
        world.run(&["sleep 0.3"]);
        first.end("EOF");
        let trace = || std::fs::read_to_string(world.state.join("trace.log")).unwrap();
        eventually("it is taken over", || trace().contains("taken over"));
        world.append("../go", "");
        answer.join().unwrap()
    });
    assert!(!answer.starts_with("Passing"), "{answer}");
}

#[test]
fn while_the_rules_cannot_be_read_a_monitor_runs_on_unheard() {
    let world = World::new();
    let mut first = world.hosted();
    let id = follow(&world, &mut first);
    first.end("EOF");
    world.configure("permissions.deny = [");
    world.append("a.log", "ERROR in-between\n");
    let mut second = world.hosted();
    for tool in ["task_check", "task_list", "task_wait"] {
        let answer = second.call(tool, json!({}));
        assert_has(&answer, &["\"web\" cannot be taken over", "config.toml"]);
        assert!(!answer.contains("in-between"), "{answer}");
    }
    assert!(is_alive(world.pids()[0]));
    world.configure("]");
    let heard = second.await_takeover(&id);
    second.hear(format!("\n{heard}"), "in-between");
}

#[test]
fn the_notice_says_that_it_still_runs_only_if_it_does() {
    let world = World::new();
    let mut first = world.hosted();
    first.watch(json!({"command": "echo up; until [ -e flag ]; do sleep 0.02; done", "ready": "up"}), "up");
    first.end("EOF");
    let mut second = world.hosted();
    world.append("flag", "");
    eventually("it has ended", || world.tasks()[0]["status"] == "completed");
    let heard = second.hear(String::new(), "Exited with");
    assert_has(&heard, &["it ran for an earlier session"]);
    assert!(!heard.contains("running"), "{heard}");
}

#[test]
fn a_monitor_is_found_again_after_the_state_folder_was_deleted() {
    let world = World::new();
    let mut first = world.hosted();
    let id = follow(&world, &mut first);
    let_replies_count_as_read(&mut first);
    first.end("EOF");
    let mut second = world.hosted();
    assert_has(&second.call("task_list", json!({})), &["\"web\": taken over."]);
    std::fs::remove_dir_all(&world.state).unwrap();
    second.end("EOF");
    world.hosted().await_takeover(&id);
}

#[test]
fn a_check_works_on_a_rerun_that_was_taken_over() {
    let world = World::new();
    let mut client = world.hosted();
    let tests = json!({"command": "sleep 0.3; test ! -e bad.txt", "on_change": ["*.txt"]});
    let id = task_id(&client.call("monitor", tests));
    assert!(client.call("task_check", json!({})).starts_with("Passing"));
    client.end("KILL");
    let mut client = world.hosted();
    client.await_takeover(&id);
    for _ in 0..2 {
        world.append("bad.txt", "x");
        assert_has(&client.call("task_check", json!({}))[..10], &["Failing"]);
        std::fs::remove_file(world.project.join("bad.txt")).unwrap();
        assert_has(&client.call("task_check", json!({}))[..10], &["Passing"]);
    }
}
