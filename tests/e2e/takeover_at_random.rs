//! Servers are ended at random moments while events flow. Only what a client has read counts as delivered.

use crate::support::*;
use serde_json::json;
use std::collections::{HashMap, HashSet};
use std::time::Duration;

const ROUNDS: u64 = 500;
/// Within a monitor's burst, so that each line is an event of its own.
const LINES: [&str; 3] = ["one", "two", "three"];

#[derive(Default)]
struct Heard {
    /// The numbers of each monitor's events.
    events: HashMap<String, HashSet<u64>>,
    endings: HashSet<String>,
    text: String,
    repeats: usize,
}

impl Heard {
    fn add(&mut self, reply: &str) {
        let is_marked = reply.contains("Possible repeat.");
        self.text += delivered(reply);
        for element in reply.split("<task-id>").skip(1) {
            let id = element[..20].to_owned();
            let mut is_new = true;
            if element.contains("<status>running") {
                let summary = element.split("<summary>").nth(1).unwrap().split("</summary>").next().unwrap();
                let numbers = summary.split('#').skip(1).map(|rest| rest.split(|c: char| !c.is_ascii_digit()).next());
                let numbers: Vec<u64> = numbers.map(|digits| digits.unwrap().parse().unwrap()).collect();
                if let Some((first, last)) = numbers.first().zip(numbers.last()) {
                    let events = self.events.entry(id).or_default();
                    (*first..=*last).for_each(|number| is_new &= events.insert(number));
                }
            } else {
                is_new = self.endings.insert(id);
            }
            assert!(is_new || is_marked, "an unmarked repeat:\n{reply}");
            self.repeats += usize::from(!is_new);
        }
    }
}

/// Every request has the same id, which tells the server that the reply before it has arrived.
fn begin(client: &mut Client, tool: &str, arguments: serde_json::Value) {
    let params = json!({"name": tool, "arguments": arguments});
    client.send(json!({"jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": params}));
}

fn call(client: &mut Client, heard: &mut Heard, tool: &str, arguments: serde_json::Value) -> String {
    begin(client, tool, arguments);
    let reply = client.finish(7)["content"][0]["text"].as_str().unwrap().to_owned();
    heard.add(&reply);
    reply
}

#[test]
fn no_event_is_lost_a_repeat_is_marked_and_each_monitor_ends_once() {
    let mut seed = 0x9e37_79b9_7f4a_7c15_u64;
    let mut random = |below: u64| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (seed >> 33) % below
    };
    let world = World::new();
    let heard = &mut Heard::default();
    let mut client = world.hosted();
    let ticks = "i=0; until [ -e done ]; do echo tick $((i += 1)); sleep 0.05; done";
    let ticker = task_id(&call(&mut client, heard, "monitor", json!({"command": ticks, "wake": "all"})));
    let mut jobs = Vec::new();
    for round in 0..ROUNDS {
        if round % 4 == 0 {
            let steps = LINES.map(|line| format!("echo {line}-of-{round}.; sleep 0.0{}", random(6)));
            let job = json!({"command": steps.join("; "), "description": "job", "wake": "all"});
            jobs.push((round, task_id(&call(&mut client, heard, "monitor", job))));
        }
        for _ in 0..random(3) {
            call(&mut client, heard, "task_wait", json!({"timeout_ms": random(10)}));
        }
        // Its reply is never read.
        begin(&mut client, "task_wait", json!({"timeout_ms": random(10)}));
        std::thread::sleep(Duration::from_micros(random(12_000)));
        client.end(["EOF", "TERM", "KILL"][random(3) as usize]);
        client = world.hosted();
    }
    world.append("done", "");
    eventually("every ending has been heard", || {
        call(&mut client, heard, "task_wait", json!({"timeout_ms": 100}));
        heard.endings.len() == jobs.len() + 1
    });
    for (round, id) in &jobs {
        assert!(heard.endings.contains(id));
        for line in LINES {
            assert!(heard.text.contains(&format!("{line}-of-{round}.")), "{line} of round {round} was lost");
        }
    }
    // The last events may come inside the ending, which does not number them.
    let numbers = &heard.events[&ticker];
    assert!(numbers.len() > 5 && (1..=numbers.len() as u64).all(|number| numbers.contains(&number)), "{numbers:?}");
    assert!(world.tasks().iter().all(|task| task["result"] == "Exited with code 0"));
    assert!(heard.repeats > 0, "no round ended in mid-delivery");
    eventually("one keeper is left", || std::fs::read_dir(world.state.join("sockets")).unwrap().count() == 1);
}
