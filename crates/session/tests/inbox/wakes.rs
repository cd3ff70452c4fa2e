use crate::agent::{Agent, request};
use tailcue_session::Cause;
use tailcue_stream::{Options, Pattern};

#[test]
fn a_busy_request_log_costs_few_wakes_and_its_error_is_prompt() {
    // The error may come at any point between two digests or two wakes.
    for error_at in (1500..2100).step_by(37) {
        let mut agent = Agent::new();
        for n in 0..3000 {
            agent.say(&if n == error_at { "ERROR db: connection pool exhausted".into() } else { request(n) }).wait(20);
        }
        agent.end(0, Cause::Exit(0)).wait(100);
        assert!(agent.wakes.len() <= 10, "{:?}", agent.times());
        assert!(
            agent.all().chars().count() <= 15_000,
            "{:?}",
            agent.wakes.iter().map(|wake| (wake.0, wake.1.len())).collect::<Vec<_>>()
        );
        assert!(agent.delay("pool exhausted", error_at * 20) <= 1300);
    }
}

#[test]
fn so_does_an_access_log_whose_lines_have_many_shapes() {
    let mut agent = Agent::new();
    for n in 0..3000 {
        let (user, path) = (["-", "amber", "-"][n % 3], ["users", "items/list", "a/b/c", "search"][n / 3 % 4]);
        let client =
            ["curl/8.1", "Mozilla/5.0 (X11; Linux x86_64)", "python-requests/2.31", "Go-http-client/2.0", "-"][n % 5];
        let status = if n * n % 13 == 3 { 404 } else { 200 };
        let request = format!("\"GET /api/{path}/{:032x} HTTP/1.1\" {status} {}", n * 7919, n * 31 % 9000);
        agent
            .say(&format!(
                "10.0.0.{} - {user} [01/Mar/2026:10:00:{:02} +0000] {request} \"-\" \"{client}\"",
                n % 250,
                n / 50
            ))
            .wait(20);
    }
    agent.end(0, Cause::Exit(0)).wait(100);
    assert!(agent.wakes.len() <= 7 && agent.all().len() <= 10_000, "{:?} {}", agent.times(), agent.all().len());
}

#[test]
fn a_changed_status_wakes_at_once_after_a_long_calm_and_so_does_its_return() {
    for period in [20, 500, 1000, 5000] {
        let mut agent = Agent::new();
        for (status, polls) in [(200, 600), (503, 300), (200, 100)] {
            let since = agent.ms();
            for poll in 0..polls {
                agent.say(&format!("10:00:{:02} health {status} in {}", poll % 60, poll * 7 % 90)).wait(period);
            }
            assert!(
                agent.delay(&format!("health {status}"), since) <= if period < 1000 { 1300 } else { 30 },
                "{period} {status}"
            );
        }
    }
}

#[test]
fn a_changed_word_wakes_at_once() {
    let mut agent = Agent::new();
    for word in ["pending", "running", "pending"] {
        let since = agent.ms();
        for _ in 0..30 {
            agent.say(word).wait(2000);
        }
        assert_eq!(agent.delay(word, since), 30);
    }
    assert!(agent.wakes.len() <= 10, "{:?}", agent.times());
}

#[test]
fn routine_output_backs_off_by_doubling_until_a_quiet_spell() {
    let mut agent = Agent::new();
    for n in 0..200 {
        agent.say(&format!("tick {n}")).wait(1000);
    }
    assert_eq!(agent.times(), [30, 2030, 6030, 14_030, 30_030, 62_030, 122_030, 182_030]);
    agent.wait(120_000).wakes.clear();
    for n in 200..204 {
        agent.say(&format!("tick {n}")).wait(1000);
    }
    assert_eq!(agent.times(), [320_030]);
    assert_eq!(agent.wait(2000).times(), [320_030, 324_030]);
}

#[test]
fn each_line_is_delivered_once() {
    let mut agent = Agent::new();
    for n in 0..50 {
        agent.say(&format!("tick {n};")).wait(1000);
    }
    let all = agent.end(0, Cause::Exit(0)).wait(100).all();
    assert!((0..50).all(|n| all.matches(&format!("tick {n};")).count() == 1), "{all}");
}

#[test]
fn a_burst_and_its_exit_are_one_wake() {
    let mut agent = Agent::new();
    for n in 0..100 {
        agent.say(&request(n)).wait(2);
    }
    agent.end(0, Cause::Exit(1)).wait(5000);
    assert_eq!(agent.wakes.len(), 1);
    assert!(agent.all().contains("<result>Exit code 1</result>"));
}

#[test]
fn a_digest_borrows_a_token_to_join_the_first_wake() {
    let mut agent = Agent::new();
    agent.write(0, &(1..=10).map(|n| format!("line {n}.\n")).collect::<String>()).wait(5000);
    assert_eq!(agent.times(), [30]);
    assert!((1..=10).all(|n| agent.all().contains(&format!("line {n}."))));
}

#[test]
fn a_failure_that_keeps_coming_stops_costing_turns_and_does_not_hide_a_new_one() {
    for (period, numbered) in [(1000, false), (1000, true), (100, true)] {
        let mut agent = Agent::new();
        for n in 0..60_000 / period {
            agent.say(&format!("ERROR connection refused, attempt {}", if numbered { n } else { 0 })).wait(period);
        }
        assert!(agent.wakes.len() <= 11, "{:?}", agent.times());
        assert!(agent.say("FATAL disk full").wait(2000).delay("disk full", 60_000) <= 1000);
    }
}

#[test]
fn each_failed_build_of_a_watcher_wakes_at_once() {
    let mut agent = Agent::new();
    for build in 0..30 {
        let since = agent.ms();
        agent.write(0, "File change detected\na.ts(1,7): error TS2322: wrong type\nFound 1 error\n").wait(8000);
        assert_eq!(agent.delay("TS2322", since), 30, "build {build}");
        agent.write(0, "File change detected\nFound 0 errors\n").wait(8000);
    }
}

#[test]
fn a_new_match_wakes_at_once() {
    let mut agent = Agent::watching(1, Options { matching: Pattern::new("ready|deployed").ok(), ..Default::default() });
    for hit in ["ready", "deployed v1", "deployed v2"] {
        let since = agent.say("noise").ms();
        assert_eq!(agent.say(hit).wait(1100).delay(hit, since), 30);
    }
}

#[test]
fn a_stopped_monitor_wakes_nobody() {
    let mut agent = Agent::new();
    agent.say("ERROR just before the stop").end(0, Cause::StoppedByUser).wait(600_000);
    assert_eq!(agent.times(), [0; 0]);
}
