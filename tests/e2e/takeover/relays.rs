//! Claude Code's relays across servers.

use super::rig::*;
use crate::support::*;
use std::process::Stdio;

#[test]
fn claude_codes_stream_ends_with_its_host() {
    let world = World::new();
    let script = r#""$TAILCUE" relay stream & echo $! > pids; sleep 1"#;
    world.under_host(&[], script).stdout(Stdio::null()).status().unwrap();
    all_are_gone(world.pids());
}

#[test]
fn claude_codes_relays_find_the_next_server() {
    for relay in ["stream", "rewake"] {
        let world = World::new();
        world.append("a.log", "");
        let mut first = world.hosted();
        first.monitor("tail -f a.log");
        let out = world.home.join("out");
        let file = || Stdio::from(std::fs::File::options().append(true).create(true).open(&out).unwrap());
        let mut relay = world.tailcue(&["relay", relay]).stdout(file()).stderr(file()).spawn().unwrap();
        let trace = || std::fs::read_to_string(world.state.join("trace.log")).unwrap_or_default();
        eventually("the relay waits", || trace().contains("route attached"));
        first.end("TERM");
        eventually("it has been sent away", || trace().contains("route gone"));
        world.append("a.log", "ERROR after-reconnecting\n");
        let _second = world.hosted();
        eventually("it is printed", || std::fs::read_to_string(&out).unwrap().contains("after-reconnecting"));
        relay.kill().unwrap();
        relay.wait().unwrap();
    }
}
