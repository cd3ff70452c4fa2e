use crate::agent::{Heard, agent, agent_with, request};
use std::time::Duration;
use tailcue_session::{Cause, Simulation, Wake};
use tailcue_stream::{Options, Pattern, Stall};

#[test]
fn a_busy_request_log_costs_few_wakes_and_its_error_is_prompt() {
    // The error may come at any point between two digests or two wakes.
    for error_at in (1500..2100).step_by(37) {
        let mut agent = agent();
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
    let mut agent = agent();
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
        let mut agent = agent();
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
    let mut agent = agent();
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
fn routine_output_is_summed_up_after_five_minutes_and_then_half_as_often() {
    let mut agent = agent();
    for n in 0..4 * 3600 {
        agent.say(&format!("tick {n}")).wait(1000);
    }
    let minutes: Vec<u64> = agent.times().iter().map(|ms| ms / 60_000).collect();
    assert_eq!(minutes, [0, 5, 15, 35, 75, 135, 195]);
    assert!(agent.last().contains("a summary of routine output") && agent.last().len() < 500, "{}", agent.last());
}

#[test]
fn in_a_sparse_stream_new_words_always_wake_and_new_numbers_do_at_first() {
    let mut agent = agent();
    let woke = (1..=8).map(|n| !agent.reasons(&format!("hello {n}"), 4000).is_empty()).collect::<Vec<_>>();
    assert_eq!(woke, [true, true, true, true, false, false, false, false]);
    assert_eq!(agent.reasons("please hold the deploy", 4000), ["a status changed"]);
    assert_eq!(agent.reasons("use the staging bucket", 70_000), ["a new message"]);
    assert_eq!(agent.reasons("use the staging bucket", 4000), ["output after a silence"]);
}

#[test]
fn each_hit_of_the_commands_own_grep_wakes_at_once_for_an_hour() {
    let mut agent = agent_with(Options { prefiltered: true, ..Default::default() });
    for n in 0..450 {
        let since = agent.ms();
        assert_eq!(agent.say(&format!("Saved step {n};")).wait(8000).delay(&format!("step {n};"), since), 30);
    }
}

#[test]
fn a_known_failure_with_another_name_wakes_nobody() {
    let mut agent = agent();
    for name in ["amber", "birch", "cork", "dune", "elm", "fern", "gorse", "heath"] {
        agent.say(&format!("ERROR login failed for user {name} from {name}.example.com")).wait(3000);
    }
    assert_eq!(agent.wakes.len(), 1, "{}", agent.all());
    assert_eq!(agent.reasons("ERROR cannot reach the session store", 1000), ["a new failure"]);
}

#[test]
fn lesser_news_cannot_use_up_what_a_fatal_line_needs() {
    let mut agent = agent();
    let word = |n: u64| (0..6).map(|at| char::from(b'g' + ((n * 7919) >> (3 * at)) as u8 % 20)).collect::<String>();
    for n in 0..200 {
        agent.say(&format!("ERROR {} {} {}", word(n), word(n + 500), word(n + 900))).wait(600);
    }
    assert!(agent.wakes.len() <= 13, "{:?}", agent.times());
    let since = agent.ms();
    assert!(agent.say("FATAL out of memory").wait(2000).delay("out of memory", since) <= 1000);
}

#[test]
fn a_number_that_turns_into_nan_wakes_once() {
    let mut agent = agent();
    for step in 0..100 {
        let loss = if step < 50 { format!("0.{}", 900 - step) } else { "nan".into() };
        agent.say(&format!("step {step} loss={loss} best=inf")).wait(2000);
    }
    assert_eq!(agent.times(), [30, 100_030]);
}

#[test]
fn the_wake_argument_asks_for_every_event_or_only_the_ending() {
    for (wake, wakes) in [(Wake::All, 21), (Wake::End, 1)] {
        let mut agent = Simulation::new(1, &Options { only_at_end: wake == Wake::End, ..Default::default() }, wake);
        for n in 0..20 {
            agent.say(&if n == 3 { "ERROR early".into() } else { format!("tick {n}") }).wait(1500);
        }
        agent.end(0, Cause::Exit(0)).wait(100);
        assert_eq!(agent.wakes.len(), wakes);
        assert!(agent.all().contains("ERROR early") && agent.all().contains("tick 19"), "{}", agent.all());
    }
}

#[test]
fn a_failure_behind_a_filter_comes_with_its_message() {
    let mut agent = agent_with(Options { matching: Pattern::new("Local:").ok(), ..Default::default() });
    let frames: String =
        (1..=8).map(|n| format!("\n      at run{n} (file:///app/node_modules/kit/node.js:{n}:19)")).collect();
    agent.say("  Local: http://localhost:5173/").wait(15_000);
    agent.say(&format!(
        "Internal server error: Transform failed\nUnexpected token\n  File: /app/src/main.ts:3:7{frames}"
    ));
    assert!(agent.wait(1000).delay("Unexpected token", 15_000) <= 250 && agent.last().contains("src/main.ts:3:7"));
}

#[test]
fn a_hidden_failure_is_found_behind_many_harmless_mentions() {
    let mut agent = agent_with(Options { matching: Pattern::new("never").ok(), ..Default::default() });
    let name = |n: usize| {
        [n % 20, n / 20 % 20, n / 400].map(|at| char::from(b'g' + at as u8).to_string().repeat(at + 1)).concat()
    };
    let tests: String = (0..700).map(|n| format!("test errors::{} ... ok\n", name(n))).collect();
    agent.write(0, &tests).say("bash: line 1: report: command not found").wait(11_000);
    assert!(agent.last().contains("command not found"), "{}", agent.last());
}

#[test]
fn a_prompt_is_a_state_until_more_output_comes() {
    let mut agent = agent();
    agent.say("setting up").wait(1000).write(0, "Continue? [y/N] ").wait(1000);
    assert!(agent.last().contains("<state>waiting</state>") && agent.last().contains("Continue?"), "{}", agent.last());
    assert!(!agent.say("ERROR no answer").wait(1000).last().contains("<state>"));
}

#[test]
fn each_line_is_delivered_once() {
    let mut agent = agent();
    for n in 0..50 {
        agent.say(&format!("tick {n};")).wait(1000);
    }
    let all = agent.end(0, Cause::Exit(0)).wait(100).all();
    assert!((0..50).all(|n| all.matches(&format!("tick {n};")).count() == 1), "{all}");
}

#[test]
fn a_burst_and_its_exit_are_one_wake() {
    let mut agent = agent();
    for n in 0..100 {
        agent.say(&request(n)).wait(2);
    }
    agent.end(0, Cause::Exit(1)).wait(5000);
    assert_eq!(agent.wakes.len(), 1);
    assert!(agent.all().contains("<result>Exit code 1</result>"));
}

#[test]
fn a_digest_borrows_a_token_to_join_the_first_wake() {
    let mut agent = agent();
    agent.write(0, &(1..=10).map(|n| format!("line {n}.\n")).collect::<String>()).wait(5000);
    assert_eq!(agent.times(), [150]);
    assert!((1..=10).all(|n| agent.all().contains(&format!("line {n}."))));
}

#[test]
fn a_failure_that_keeps_coming_stops_costing_turns_and_does_not_hide_a_new_one() {
    for (period, numbered) in [(1000, false), (1000, true), (100, true)] {
        let mut agent = agent();
        for n in 0..60_000 / period {
            agent.say(&format!("ERROR connection refused, attempt {}", if numbered { n } else { 0 })).wait(period);
        }
        assert!(agent.wakes.len() <= 11, "{:?}", agent.times());
        assert!(agent.say("FATAL disk full").wait(2000).delay("disk full", 60_000) <= 1000);
    }
}

#[test]
fn a_new_match_wakes_at_once() {
    let mut agent = agent_with(Options { matching: Pattern::new("ready|deployed").ok(), ..Default::default() });
    for hit in ["ready", "deployed v1", "deployed v2"] {
        let since = agent.say("noise").ms();
        assert!(agent.say(hit).wait(1100).delay(hit, since) <= 100);
    }
}

#[test]
fn a_stopped_monitor_wakes_nobody() {
    let mut agent = agent();
    agent.say("ERROR just before the stop").end(0, Cause::StoppedByUser).wait(600_000);
    assert_eq!(agent.times(), [0; 0]);
}

#[test]
fn by_default_a_silent_job_is_reported_once_and_a_silent_server_is_not() {
    let options = Options { stall: Stall::UnlessAtRest(Duration::from_secs(300)), ..Default::default() };
    let mut job = agent_with(options.clone());
    assert_eq!(job.reasons("step 1", 7_200_000), ["first output", "stalled"]);
    assert!(job.last().contains("<state>stalled</state>") && job.last().contains("no output for 5 minutes"));
    assert_eq!(job.reasons("step 2", 500_000), ["no longer stalled"]);
    let mut server = agent_with(options);
    server.ports = vec![3000];
    assert_eq!(server.reasons("Listening on port 3000", 7_200_000), ["now ready"]);
}
