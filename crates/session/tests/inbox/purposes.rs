//! `ready`, `every_ms`, typing and stalls.

use crate::agent::{Heard, agent_with, request};
use tailcue_session::Simulation;
use tailcue_stream::{Options, Pattern};

fn poll(agent: &mut Simulation, output: &str, exit_code: i32) -> Option<String> {
    let before = agent.wakes.len();
    agent.write(0, output).end_poll(0, exit_code).wait(5000);
    let result = |text: &str| text.split_once("<result>").unwrap().1.split_once("</result>").unwrap().0.to_owned();
    assert!(agent.wakes.len() <= before + 1, "{}", agent.all());
    agent.wakes.get(before).map(|wake| result(&wake.1))
}

fn poller() -> Simulation {
    agent_with(Options { every: Some(std::time::Duration::from_secs(5)), ..Default::default() })
}

#[test]
fn a_table_with_ticking_times_costs_one_wake_for_each_real_change() {
    let mut agent = poller();
    let table =
        |unit: &str, seconds: u32| format!("build\tpass\t9s\nunit\t{unit}\t{seconds}s\nlint\tpending\t{seconds}s\n");
    assert_eq!(poll(&mut agent, &table("pending", 0), 8).unwrap(), table("pending", 0) + "[exit code 8]");
    assert!((1..200).all(|n| poll(&mut agent, &table("pending", 5 * n), 8).is_none()));
    assert_eq!(poll(&mut agent, &table("fail", 1000), 1).unwrap(), "~ unit\tfail\t1000s\n[exit code 1, was 8]");
    assert_eq!(poll(&mut agent, &table("fail", 1005), 1), None);
}

#[test]
fn a_folder_is_watched_by_the_lines_that_come_and_go() {
    let mut agent = poller();
    assert_eq!(poll(&mut agent, "", 0).unwrap(), "[no output, exit code 0]");
    assert_eq!(poll(&mut agent, "a.txt\nerror report.txt\n", 0).unwrap(), "+ a.txt\n+ error report.txt");
    assert_eq!(poll(&mut agent, "error report.txt\na.txt\n", 0), None);
    assert_eq!(poll(&mut agent, "a.txt\nb.txt\n", 0).unwrap(), "+ b.txt\n- error report.txt");
}

#[test]
fn a_server_wakes_once_when_it_is_ready_and_then_for_failures_and_recoveries() {
    let options =
        Options { ready: Pattern::new("serving").ok(), ignoring: Pattern::new("docs").ok(), ..Default::default() };
    let mut agent = agent_with(options);
    assert!(agent.reasons("loading\nListening on port 1 for metrics", 30_000).is_empty());
    assert_eq!(agent.reasons("serving the docs", 30_000), ["now ready"]);
    assert!(agent.last().contains("<state>ready</state>") && agent.last().contains("serving the docs"));
    for line in [&*request(1), "cache warmed in new words", "serving again"] {
        assert!(agent.reasons(line, 100_000).is_empty(), "{line}");
    }
    assert_eq!(agent.reasons("restarting\nSyntaxError: no such token", 5000), ["now failing"]);
    assert_eq!(agent.reasons("restarting\nserving again", 5000), ["now ready"]);
    assert!(agent.last().contains("<state>ready</state>"));
}

#[test]
fn a_rerun_that_was_asked_for_by_a_key_wakes_even_if_it_passes_again() {
    let mut agent = agent_with(Options::default());
    let run = "RERUN src/a.ts\nTests  3 passed (3)\nWaiting for file changes...";
    assert_eq!(agent.reasons(run, 30_000).len(), 1);
    assert!(agent.reasons(run, 30_000).is_empty());
    assert_eq!(agent.type_text(0, "r").reasons(run, 30_000), ["a reply to your input"]);
    assert!(agent.reasons(run, 30_000).is_empty());
}

#[test]
fn a_stall_repeats_a_last_line_that_was_delivered_before() {
    let stall = tailcue_stream::Stall::After(std::time::Duration::from_secs(60));
    let mut agent = agent_with(Options { stall, ..Default::default() });
    assert_eq!(agent.reasons("acquiring the lock", 70_000), ["first output", "stalled"]);
    assert!(agent.last().contains("Its last line was: acquiring the lock"), "{}", agent.last());
}

#[test]
fn a_change_in_a_result_too_long_to_compare_is_still_heard() {
    let mut agent = poller();
    let listing = "a\n".repeat(66_000);
    assert!(poll(&mut agent, &format!("{listing}old\n"), 0).is_some());
    assert_eq!(poll(&mut agent, &format!("old\n{listing}"), 0), None);
    assert!(poll(&mut agent, &format!("{listing}new\n"), 0).unwrap().contains("the output changed"));
}
