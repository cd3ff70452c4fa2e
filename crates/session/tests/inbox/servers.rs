//! A server's state, by what it says and by its ports.

use crate::agent::{Heard, NONE, agent, agent_with, request};
use tailcue_session::Simulation;
use tailcue_stream::{Options, Pattern, State};

const UP: &str = "Listening on http://127.0.0.1:8000";
const RESTART: &str = "[nodemon] restarting due to changes...";
const TRACE: &str = "Traceback (most recent call last):\n  File \"/app/shop.py\", line 9, in <module>\nKeyError: 'db'";

/// A server that has been up for a while, and an agent that has forgotten being told so.
fn server(ports: &[u16]) -> Simulation {
    let mut agent = agent();
    agent.ports = ports.to_vec();
    assert_eq!(agent.reasons(UP, 20_000), ["now ready"]);
    agent.wakes.clear();
    agent
}

#[test]
fn a_server_that_does_not_come_back_from_a_restart_is_failing() {
    for ports in [&[][..], &[8000]] {
        for (first, later) in [
            ("listen tcp :8000: bind: address already in use", None),
            (UP, Some("listen tcp :8000: bind: address already in use")),
            (UP, Some(TRACE)),
            ("Shutting down", Some(TRACE)),
            (&*format!("{TRACE}\n{UP}"), None),
        ] {
            let mut agent = server(ports);
            agent.say(RESTART).say(first).wait(1400);
            agent.say(later.unwrap_or_default()).wait(2000);
            assert!(agent.last().contains("<state>failing<"), "{first} {}", agent.all());
        }
    }
    let mut agent = server(&[]);
    assert_eq!(agent.reasons(RESTART, 10_000), ["now failing"]);
}

#[test]
fn a_failed_build_is_failing_whatever_banner_follows() {
    for (change, error) in [
        ("Change detected, rebuilding site (#1).", "ERROR Rebuild failed: assemble: no such shortcode"),
        ("[sphinx-autobuild] Detected changes (index.rst)", "Sphinx exited with exit code: 2"),
    ] {
        let mut agent = server(&[8000]);
        assert_eq!(agent.reasons(&format!("{change}\n{error}\n{UP}"), 9000), ["now failing"]);
        assert_eq!(agent.reasons(&format!("{change}\n{error} again\n{UP}"), 9000).len(), 1);
        assert!(!agent.has_heard_good_news(), "{}", agent.all());
    }
}

#[test]
fn a_warning_or_one_failed_request_is_no_failed_server() {
    for line in ["WARN health check failed, retrying", &format!("GET /cart 500\n{TRACE}"), "ERROR payment declined"] {
        let mut agent = server(&[8000]);
        assert_eq!(agent.reasons(line, 9000).len(), 1);
        assert!(!agent.all().contains("failing"), "{}", agent.all());
        assert_eq!(agent.say("GET /cart 200").wait(9000).state(0), Some(State::Ready));
    }
}

#[test]
fn a_crash_loop_is_told_once_and_lasts_until_the_server_stays_up() {
    for (crash, start) in [
        ("Error: no pool\nPM2 log: App [api:0] exited with code [1]", "PM2 log: App [api:0] starting in -fork mode-"),
        (TRACE, ""),
    ] {
        let mut agent = agent();
        for _ in 0..20 {
            agent.say(UP).wait(1000).say(crash).say(start).wait(1100);
        }
        assert!(agent.wakes.len() <= 3 && agent.all().matches("<state>ready").count() == 1, "{}", agent.all());
        assert_eq!(agent.all().matches("Reason: a crash loop").count(), 1, "{}", agent.all());
        assert_eq!(agent.reasons(UP, 5000), ["now ready"]);
    }
}

#[test]
fn a_match_for_ready_in_a_crashs_own_trace_is_the_crash() {
    for crash in [
        "Traceback (most recent call last):\n  File \"a.py\", line 3\n    print('listening on', prt)\nNameError: prt",
        "/app/a.js:3\nconsole.log('listening on ' + prt);\n    ^\nReferenceError: prt is not defined\nNode.js v22.1.0",
    ] {
        let mut agent = agent_with(Options { ready: Pattern::new("listening on").ok(), ..Default::default() });
        agent.say(crash).wait(9000);
        assert!(!agent.has_heard_good_news() && agent.last().contains("<state>failing<"), "{}", agent.all());
    }
}

#[test]
fn a_port_shows_in_any_language_that_a_server_is_up_has_died_and_is_back() {
    let mut agent = agent();
    agent.say("démarrage").wait(2000).ports = vec![8000, 45_000];
    assert!(agent.wait(9000).last().contains("<state>ready<") && agent.last().contains("it listens on port 8000]"));

    agent.ports = vec![45_000];
    agent.say("arrêt").wait(2000);
    assert!(!agent.last().contains("<state>ready<"), "{}", agent.last());
    assert!(
        agent.wait(9000).last().contains("<state>failing<") && agent.last().contains("no longer listens on port 8000")
    );

    // Another server is not the one that died.
    agent.ports = vec![9000];
    assert_eq!(agent.say("autre").wait(9000).state(0), Some(State::Failing));
    agent.ports = vec![8000, 9000];
    assert!(agent.say("reprise").wait(9000).last().contains("<state>ready<"), "{}", agent.last());
}

#[test]
fn a_quick_restart_is_no_news_and_a_test_runs_port_is_no_server() {
    let mut agent = server(&[8000]);
    agent.ports.clear();
    agent.say(RESTART).wait(2000).ports = vec![8000];
    assert_eq!(agent.reasons(UP, 20_000), NONE);
    assert!(agent.wakes.is_empty(), "{}", agent.all());

    let mut agent = crate::agent::agent();
    agent.say("===== test session starts =====").ports = vec![8000];
    agent.wait(2000).say("test_api.py ..").wait(2000).ports.clear();
    agent.say("===== 2 passed in 4.0s =====").wait(20_000);
    assert!(!agent.all().contains("ready") && agent.last().contains("<state>passing<"), "{}", agent.all());
}

#[test]
fn a_busy_servers_odd_line_is_told_in_a_summary_at_the_latest() {
    let mut agent = server(&[8000]);
    for n in 0..4000 {
        agent.say(&if n == 500 { "WARN database is unreachable".into() } else { request(n) }).wait(100);
    }
    assert!(agent.delay("database is unreachable", 70_000) <= 300_000);
    assert_eq!(agent.wakes.len(), 1, "{}", agent.all());
}

#[test]
fn only_an_edit_ends_a_modules_error_and_a_restart_does_not() {
    let error = "10:00:05 AM [vite] Internal server error: Failed to parse source for import analysis";
    let restart =
        "10:00:09 AM [vite] vite.config.js changed, restarting server...\n10:00:09 AM [vite] server restarted.";
    let edit = "10:00:19 AM [vite] (client) page reload main.js";
    let mut agent = agent();
    assert_eq!(agent.reasons("VITE v7.1.0  ready in 120 ms", 9000), ["now ready"]);
    assert_eq!(agent.reasons(error, 9000), ["now failing"]);
    agent.wakes.clear();
    agent.say(restart).wait(9000);
    assert!(!agent.has_heard_good_news() && agent.state(0) != Some(State::Ready), "{}", agent.all());

    // An edit may come at once, and shows no more than that the failure may be over.
    agent.say(error).wait(10).say(edit).wait(9000);
    assert_eq!(agent.state(0), None, "{}", agent.all());
}

#[test]
fn a_server_is_not_back_because_another_port_is_open() {
    let mut agent = server(&[5173, 8000]);
    agent.ports = vec![5173];
    agent.say(RESTART).say("[nodemon] starting `node api.js`").wait(15_000);
    assert_eq!(agent.state(0), Some(State::Failing), "{}", agent.all());
}

#[test]
fn a_reloader_that_holds_the_port_does_not_show_that_its_server_is_back() {
    let mut agent = server(&[8000]);
    agent.say("WARNING:  WatchFiles detected changes in 'main.py'. Reloading...\nINFO:     Shutting down").wait(15_000);
    assert_eq!(agent.state(0), Some(State::Failing), "{}", agent.all());
}

#[test]
fn a_page_that_is_not_found_and_a_worker_that_leaves_are_no_failure() {
    for line in [
        "INFO:     127.0.0.1:50412 - \"GET /favicon.ico HTTP/1.1\" 404 Not Found",
        "2027/01/04 12:45:04 [notice] 25#25: worker process 34 exited with code 0",
    ] {
        let mut agent = server(&[8000]);
        assert_eq!(agent.say(line).wait(9000).state(0), Some(State::Ready), "{}", agent.all());
        assert!(!agent.all().contains("fail"), "{}", agent.all());
    }
}

#[test]
fn a_failure_that_a_server_logs_as_a_warning_puts_it_in_doubt() {
    let mut agent = server(&[8000]);
    assert_eq!(agent.say("WARNING  Caught exception: no such template").wait(9000).state(0), None);
    assert!(!agent.all().contains("<state>"), "{}", agent.all());
}

#[test]
fn a_build_that_passes_does_not_show_that_its_server_stays_up() {
    let mut agent = server(&[]);
    agent.say(RESTART).say(TRACE).wait(9000).wakes.clear();
    agent.say(RESTART).say("Compiled successfully").wait(800).say(TRACE).wait(9000);
    assert!(!agent.has_heard_good_news(), "{}", agent.all());
}

#[test]
fn a_request_that_fails_just_after_a_restart_is_no_crash() {
    for request in ["GET /cart 500", "[500] GET /cart"] {
        let mut agent = server(&[8000]);
        agent.say(RESTART).say(UP).say(TRACE).say(request).wait(3000);
        assert_eq!(agent.state(0), None, "{}", agent.all());
    }
}

#[test]
fn a_busy_servers_failure_is_news_again_after_a_restart() {
    let mut agent = server(&[8000]);
    for _ in 0..2 {
        for n in 0..300 {
            agent.say(&request(n)).wait(100);
        }
        agent.wakes.clear();
        assert!(agent.say("ERROR payment declined").wait(9000).all().contains("declined"));
        agent.say(RESTART).say(UP).wait(1000);
    }
}

#[test]
fn a_port_ends_an_unknown_servers_failure_and_says_nothing_against_a_verdict() {
    let mut server = agent();
    assert_eq!(server.say("démarrage").wait(9000).say(RESTART).say(TRACE).wait(9000).state(0), Some(State::Failing));
    server.say(RESTART).say("démarrage").wait(500).ports = vec![8000];
    assert_eq!(server.wait(9000).state(0), Some(State::Ready));

    let mut tests = agent();
    tests.ports = vec![8000];
    tests.say("collecting").wait(2000).say("3 passed in 2.1s").ports.clear();
    assert_eq!(tests.wait(9000).state(0), Some(State::Passing), "{}", tests.all());
}

#[test]
fn a_request_that_old_code_serves_ends_no_failed_build() {
    let mut agent = server(&[8000]);
    agent.say("watcher ❌ /shop/Cart.cs(5,22): error CS1525: Invalid expression term ';'").wait(3000);
    assert_eq!(agent.say("GET /cart 200").wait(9000).state(0), Some(State::Failing));
}
