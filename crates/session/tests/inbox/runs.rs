//! Watchers and servers: states, runs and verdicts.

use crate::agent::{Heard, NONE, UNKNOWN, agent, request};

const PASS: &str = "File change detected.\nFound 0 errors. Watching for file changes.";

fn fail(line: u32, message: &str) -> String {
    format!("File change detected.\na.ts({line},7): error TS2322: {message}\nFound 1 error. Watching for file changes.")
}

#[test]
fn each_change_of_state_wakes_at_once_for_an_hour() {
    let mut agent = agent();
    for _ in 0..225 {
        for (output, text, ms) in [(&*fail(1, "wrong type"), "<state>failing<", 30), (PASS, "<state>passing<", 200)] {
            let since = agent.ms();
            assert_eq!(agent.say(output).wait(8000).delay(text, since), ms);
        }
    }
    assert_eq!(agent.wakes.len(), 450);
}

#[test]
fn a_run_wakes_only_if_it_differs_from_the_last() {
    let mut agent = agent();
    assert_eq!(agent.reasons(PASS, 5000), ["now passing"]);
    assert_eq!(agent.reasons(PASS, 600_000), NONE);
    assert_eq!(agent.reasons(&fail(1, "wrong type"), 5000), ["now failing"]);
    assert_eq!(agent.reasons(&fail(9, "wrong type"), 5000), NONE);
    assert_eq!(agent.reasons(&fail(9, "no such member"), 5000), ["other failures than the last run"]);
    assert_eq!(agent.reasons(PASS, 5000), ["no longer failing"]);
}

#[test]
fn an_overtaken_run_shrinks_to_a_line() {
    let mut agent = agent();
    agent.say(PASS).wait(5000).away = true;
    agent.say(&fail(1, "wrong type")).wait(3000).say(PASS).wait(3000).away = false;
    let last = agent.wait(1).last();
    assert!(last.contains("<state>passing</state>") && last.contains("Found 0 errors"), "{last}");
    let shrunk = "<result>[lines 3-5: a run that failed was overtaken by a later one; its line 4 was: a.ts(1,7): error";
    assert!(last.contains(shrunk) && !last.contains("Found 1 error"), "{last}");
}

#[test]
fn one_watchers_pass_does_not_overtake_anothers_failure() {
    let mut agent = agent();
    let tagged = |tag: &str, run: &str| run.lines().map(|line| format!("[{tag}] {line}\n")).collect::<String>();
    agent.write(0, &tagged("web", PASS)).wait(5000).away = true;
    agent.write(0, &tagged("api", &fail(1, "wrong type"))).wait(3000).write(0, &tagged("web", PASS)).wait(3000);
    assert!(agent.take().last().contains("wrong type"), "{}", agent.last());
    assert!(agent.last().contains("<state>failing<"), "{}", agent.last());
}

#[test]
fn a_later_step_of_a_job_does_not_overtake_a_failure() {
    let mut agent = agent();
    let verdict = |word, counts| {
        format!("test result: {word}. {counts}; 0 ignored; 0 measured; 0 filtered out; finished in 0.01s")
    };
    agent.say("     Running unittests src/lib.rs").wait(5000).away = true;
    agent.say(&format!("test adds ... FAILED\n{}", verdict("FAILED", "0 passed; 1 failed"))).wait(3000);
    agent.say(&format!("   Doc-tests app\n{}", verdict("ok", "2 passed; 0 failed"))).wait(3000);
    assert!(agent.take().last().contains("adds ... FAILED"), "{}", agent.last());
    assert!(!agent.has_heard_good_news(), "{}", agent.all());
}

#[test]
fn a_slow_run_and_its_verdict_are_one_wake() {
    let mut agent = agent();
    agent.say(PASS).wait(5000);
    assert_eq!(agent.reasons("File change detected. Starting compilation...", 9000), NONE);
    assert_eq!(agent.reasons("a.ts(1,7): error TS2322: wrong type", 700), NONE);
    assert_eq!(agent.reasons("Found 1 error. Watching for file changes.", 5000), ["now failing"]);
    assert_eq!(agent.reasons("File change detected. Starting compilation...", 9000), NONE);
}

#[test]
fn a_tool_that_is_silent_when_all_is_well_is_heard_and_gets_no_state() {
    let mut agent = agent();
    agent.say("cc -o app main.c").wait(5000);
    assert_eq!(agent.reasons("cc -o app main.c\nmain.c:3:1: error: expected ';'", 5000), ["now failing"]);
    assert_eq!(agent.reasons("cc -o app main.c", 2000), [UNKNOWN]);
    assert_eq!(agent.state(0), None);
}

#[test]
fn erased_frames_are_not_delivered_and_their_counts_are_no_verdict() {
    let mut agent = agent();
    agent.say("Tests  1 failed (3)\nWaiting for file changes...").wait(5000);
    agent.say("RERUN a.test.ts\nTests 0 passed (3)").wait(150);
    for frame in ["Tests 1 passed (3)", "Tests 2 passed (3)", "Tests  3 passed (3)\nWaiting for file changes..."] {
        agent.say(&format!("\x1b[1A\x1b[K{frame}")).wait(900);
    }
    assert_eq!(agent.wait(5000).wakes.len(), 2);
    assert!(
        agent.last().ends_with(
            "<result>RERUN a.test.ts\nTests  3 passed (3)\nWaiting for file changes...</result>\n</task-notification>"
        ),
        "{}",
        agent.last()
    );
}

#[test]
fn a_ready_server_is_quiet_until_something_new_fails() {
    let mut agent = agent();
    agent.ports = vec![8000];
    assert_eq!(agent.reasons("Listening on http://127.0.0.1:8000", 1000), ["now ready"]);
    let trace = |error: &str| {
        format!(
            "Traceback (most recent call last):\n  File \"/app/shop.py\", line 9, in total\n    return f(x)\n{error}"
        )
    };
    for n in 0..1000 {
        agent.say(&request(n)).wait(3600);
    }
    assert_eq!(agent.wakes.len(), 1);
    assert_eq!(agent.reasons(&trace("KeyError: 'price'"), 9000).len(), 1);
    assert_eq!(agent.reasons(&trace("KeyError: 'count'"), 9000), NONE);
    assert_eq!(agent.reasons(&trace("ZeroDivisionError: division by zero"), 9000), ["a new failure"]);
    assert!(agent.last().contains("/app/shop.py") && !agent.last().contains("<state>"), "{}", agent.last());
    assert_eq!(agent.reasons(&request(0), 9000), ["the result changed"]);
    assert!(agent.last().contains("<state>ready<"), "{}", agent.last());
}

#[test]
fn a_restart_is_news_if_it_fails_recovers_or_moves() {
    let mut agent = agent();
    let restart = |then: &str| format!("restarting due to changes...\n{then}");
    let up = "Listening on http://127.0.0.1:8000";
    agent.say(up).wait(20_000);
    assert_eq!(agent.reasons(&restart(up), 5000), NONE);
    assert_eq!(agent.reasons(&restart("SyntaxError: Unexpected token"), 5000), ["now failing"]);
    assert_eq!(agent.reasons(&restart(up), 5000), ["now ready"]);
    assert_eq!(agent.reasons(&restart("Listening on http://127.0.0.1:8001"), 5000), ["now ready"]);
}

#[test]
fn half_a_run_does_not_ride_on_another_delivery() {
    let mut agent = crate::agent::agent();
    agent.reasons("RERUN src/a.ts\nTests  1 failed (1)\nWaiting for file changes...", 30_000);
    let wakes = agent.wakes.len();
    agent.say("RERUN src/a.ts").wait(100).take();
    assert_eq!(agent.wakes.len(), wakes, "{}", agent.all());
    // A run that is slow is worth knowing of.
    agent.wait(2000).take();
    assert_eq!(agent.wakes.len(), wakes + 1);
}

#[test]
fn an_overtaken_runs_line_is_not_cut_inside_a_secret() {
    for padding in 80..150 {
        let mut agent = agent();
        agent.say(PASS).wait(8000).away = true;
        let message = format!("{} postgres://app:Zq7hunterWv9kLm2@db/shop", "x".repeat(padding));
        agent.say(&fail(1, &message)).wait(8000).say(PASS).wait(8000).away = false;
        let told = agent.wait(100).all();
        assert!(told.contains("its line 4 was: a.ts") && !told.contains("Zq7"), "{told}");
    }
}
