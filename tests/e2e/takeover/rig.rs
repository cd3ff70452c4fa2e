//! What the tests of takeovers share.

use crate::support::*;
use serde_json::json;

pub const FOLLOW: &str = "echo $$ >> pids; touch a.log; exec tail -n +1 -f a.log";

/// Starts a monitor on `a.log`, which is ready by its first line.
pub fn follow(world: &World, client: &mut Client) -> String {
    world.append("a.log", "up and running\n");
    client.watch(json!({"command": FOLLOW, "description": "web", "ready": "up and"}), "up and running").0
}

pub fn keeper_of(world: &World) -> u32 {
    world.tasks()[0]["owner_pid"].as_u64().unwrap() as u32
}

pub fn all_are_gone(pids: impl IntoIterator<Item = u32>) {
    pids.into_iter().for_each(|pid| eventually("the process is gone", || !is_alive(pid)));
}

/// The keepers that have a socket.
pub fn keepers(world: &World) -> Vec<u32> {
    let names = std::fs::read_dir(world.state.join("sockets")).unwrap().map(|it| it.unwrap().file_name());
    names.map(|name| name.to_str().unwrap().split('-').next().unwrap().parse().unwrap()).collect()
}

pub fn start_passing_tests(client: &mut Client) -> String {
    task_id(&client.call("monitor", json!({"command": "true", "on_change": ["*.txt"], "description": "tests"})))
}

/// For a second after a reply, its events may be taken back.
pub fn let_replies_count_as_read(client: &mut Client) {
    let wait = json!({"timeout_ms": 2000});
    eventually("all is quiet", || client.call("task_wait", wait.clone()).starts_with("No events"));
}

pub fn check(client: &mut Client) -> String {
    client.call("task_check", json!({}))
}
