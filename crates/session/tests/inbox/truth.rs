//! No false good news, and no silence that wording has caused.

use crate::agent::{Heard, NONE, agent, agent_with};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use std::time::Duration;
use tailcue_session::{Cause, Simulation, Wake};
use tailcue_stream::{Options, Pattern, Stall, State};

fn job() -> Simulation {
    agent_with(Options { stall: Stall::UnlessAtRest(Duration::from_secs(300)), ..Default::default() })
}

#[test]
fn a_slow_step_that_names_no_files_ends_no_failure() {
    for (failure, pass) in [
        (".F [100%]\n1 failed, 1 passed in 0.1s", "... [100%]\n3 passed in 0.1s"),
        (".F.. [100%]\n1 failed, 3 passed in 0.1s", "... [100%]\n5 passed in 0.1s"),
        (".F\nFAILED (failures=1)", "..\nOK"),
        ("Found 2 errors.", "All checks passed!"),
    ] {
        let mut agent = agent();
        agent.say(failure).wait(9000).say(pass).wait(9000).end(0, Cause::Exit(1));
        assert!(!agent.wait(100).has_heard_good_news(), "{}", agent.all());
    }
}

#[test]
fn the_next_step_of_a_job_ends_no_failure() {
    let verbose = |suite: &str, marks: &str, verdict: &str| {
        format!("===== test session starts =====\nrootdir: /srv/shop\n{suite}/test_{suite}.py {marks}\n{verdict}")
    };
    let quiet = |_: &str, marks: &str, verdict: &str| format!("{marks} [100%]\n{verdict}");
    for (pause, suite) in [(2300, &verbose as &dyn Fn(&str, &str, &str) -> String), (9000, &verbose), (2300, &quiet)] {
        for is_away in [false, true] {
            let mut agent = agent();
            agent.say(&suite("api", "..", "2 passed in 0.1s")).wait(pause).wakes.clear();
            agent.away = is_away;
            agent
                .say(&suite("core", ".F", "FAILED core/test_core.py::test_tax\n1 failed, 1 passed in 0.1s"))
                .wait(pause);
            for later in ["web", "docs"] {
                agent.say(&suite(later, "..", "2 passed in 0.1s")).wait(pause);
            }
            agent.end(0, Cause::Exit(1)).away = false;
            assert!(agent.wait(100).all().contains("test_tax") && !agent.has_heard_good_news(), "{}", agent.all());
        }
    }
}

#[test]
fn a_command_that_fails_never_ends_on_good_news() {
    for pause in [10, 5000] {
        let mut agent = agent();
        agent.away = true;
        agent.say("12 passed in 0.1s").wait(pause).end(0, Cause::Exit(1)).away = false;
        assert!(agent.wait(100).all().contains("Exit code 1") && !agent.has_heard_good_news(), "{}", agent.all());
    }
}

#[test]
fn an_error_after_a_pass_wakes_whatever_follows_it() {
    for (run, error) in [
        ("Change detected\nfast.c:3:1: error: expected ';'\nRan 3 tests in 0.1s\nOK", "expected ';'"),
        ("FATAL cannot reach the cache\nAll checks passed!", "FATAL cannot"),
        ("Change detected\n./main.go:5:2: undefined: foo", "undefined: foo"),
        ("Change detected\nsyntax error at shop.pl line 3, near \"}\"", "syntax error"),
        ("Change detected\nimpossible de lire la configuration", "impossible de lire"),
    ] {
        let mut agent = agent();
        assert_eq!(agent.reasons("Ran 3 tests in 0.1s\nOK", 9000), ["now passing"]);
        agent.wakes.clear();
        assert!(agent.say(run).wait(60_000).delay(error, 9000) <= 1500, "{run}");
        assert!(!agent.has_heard_good_news(), "{}", agent.all());
    }
}

#[test]
fn nothing_is_said_of_a_slow_run_until_its_verdict() {
    for (opening, rest) in [
        ("✔ adds", "✘ [fail]: taxes\n1 test failed"),
        ("cc -c a.c", "a.c:3:1: error: expected ';'\nmake: *** [a.o] Error 1"),
        ("ok  \tshop/cart\t(cached)", "--- FAIL: TestTax\nFAIL\tshop/tax\t3.0s\nFAIL"),
    ] {
        let mut agent = agent();
        let pause = if opening.starts_with("ok") { 3000 } else { 0 };
        agent.say(opening).wait(pause).say(rest).wait(9000).wakes.clear();
        assert_eq!(agent.reasons(opening, 3000), NONE, "{opening}");
        assert_eq!(agent.say(rest).wait(9000).state(0), Some(State::Failing));
        assert!(!agent.has_heard_good_news(), "{}", agent.all());
    }
}

#[test]
fn wording_that_only_resembles_a_verdict_gives_no_state() {
    for line in [
        "not ready",
        "Stopped listening on :8000",
        "Waiting for postgres to be ready to accept connections",
        "0 of 5 tests passed",
        "Not all tests passed",
    ] {
        let mut agent = agent();
        assert_eq!(agent.reasons(line, 9000), ["first output"]);
        assert_eq!(agent.state(0), None, "{line}");
    }
}

#[test]
fn a_verdict_counts_for_what_it_says_and_not_for_its_words() {
    let help = "\n[INFO] Total time: 1 s".to_owned() + &"\n[ERROR] Re-run Maven using the -X switch".repeat(12);
    for (output, state) in [
        ("OK (expected failures=1)", State::Passing),
        ("✖ 1 problem (0 errors, 1 warning)", State::Passing),
        ("2 passing (4ms)\n1 failing", State::Failing),
        (&format!("[INFO] BUILD FAILURE{help}"), State::Failing),
    ] {
        assert!(agent().say(output).wait(2000).last().contains(&format!("<state>{state}<")), "{output}");
    }
}

#[test]
fn a_pass_does_not_outlive_output_that_goes_on() {
    let more: String = (0..40).map(|n| format!("\nuploading chunk {n}")).collect();
    assert_eq!(agent().say(&format!("12 passed in 0.1s{more}")).wait(9000).state(0), None);
    assert_eq!(agent().say("12 passed in 0.1s").wait(5000).say("uploading").wait(9000).state(0), None);
}

#[test]
fn a_failure_that_the_filters_hide_ends_a_pass() {
    let mut agent = agent_with(Options { matching: Pattern::new("0 errors").ok(), ..Default::default() });
    assert_eq!(agent.say("Found 0 errors. Watching for file changes.").wait(9000).state(0), Some(State::Passing));
    assert_eq!(agent.say("Found 1 error. Watching for file changes.").wait(100).state(0), None);
}

#[test]
fn a_verdict_alone_does_not_end_the_watch_for_a_stall() {
    for line in ["epoch 1 finished in 3.2s", "12 passed", "12 passed in 0.1s", "Compiled successfully"] {
        assert_eq!(job().say(line).wait(400_000).delay("<state>stalled<", 0), 300_000, "{line}");
    }
    let mut watcher = job();
    assert_eq!(watcher.reasons("Found 0 errors. Watching for file changes.", 7_200_000), ["now passing"]);
    let rerun = "File change detected. Starting incremental compilation...";
    assert_eq!(watcher.reasons(rerun, 400_000).last().unwrap(), "stalled");
}

#[test]
fn json_failures_are_told_apart_by_their_message() {
    let headers: String = (0..40).map(|n| format!(r#""x-header-{n}":"some value","#)).collect();
    let line = |message: &str| format!(r#"{{"level":50,"req":{{{headers}"id":7}},"msg":"{message}"}}"#);
    let mut agent = agent();
    for message in ["card declined", "disk full"] {
        assert_eq!(agent.reasons(&line(message), 1000), ["a new failure"]);
    }
    assert_eq!(agent.reasons(&line("disk full"), 1000), NONE);
}

#[test]
fn a_watchers_key_prompt_and_a_label_ask_nothing() {
    for (output, state) in [
        ("3 tests passed\nType `r` followed by enter to rerun tests\n> ", Some(State::Passing)),
        ("Downloading model: ", None),
    ] {
        for interactive in [false, true] {
            let mut agent = agent_with(Options { interactive, ..Default::default() });
            assert_eq!(agent.write(0, output).wait(9000).state(0), state, "{output}");
            assert_eq!(agent.wakes.len(), 1, "{}", agent.all());
        }
    }
}

#[test]
fn a_verdict_and_its_line_are_one_wake_whenever_the_agent_reads() {
    for read_after in [0, 20, 100, 190] {
        let mut agent = agent();
        agent.say("collecting").wait(9000).wakes.clear();
        agent.say("12 passed in 0.1s").wait(read_after).take().wait(9000);
        assert_eq!(agent.wakes.len(), 1, "{}", agent.all());
        assert!(agent.last().contains("<state>passing<") && agent.last().contains("<result>12 passed"));
    }
}

#[test]
fn a_wake_gives_its_true_reason() {
    let mut filtered = agent_with(Options { matching: Pattern::new("never").ok(), ..Default::default() });
    filtered.say("1\n2\n3").end(0, Cause::Exit(0)).wait(100);
    assert!(filtered.all().contains("Reason: the filters hid every line."), "{}", filtered.all());

    let mut agent = agent();
    agent.say("started").wait(9000);
    let rotation = "tail: 'app.log' has become inaccessible: No such file or directory";
    assert_eq!(agent.reasons(rotation, 9000), ["the file was rotated"]);
}

#[test]
fn under_wake_end_each_prompt_comes_with_its_text() {
    let mut agent =
        Simulation::new(1, &Options { only_at_end: true, interactive: true, ..Default::default() }, Wake::End);
    for question in ["Create the table? [y/N] ", "Drop the old one? [y/N] "] {
        agent.write(0, question).wait(2000);
        assert!(agent.last().contains(question.trim()) && !agent.is_due(), "{}", agent.all());
        agent.type_text(0, "y\n").say("y");
    }
}

/// Lines that mean something to the table of known tools, or look as if they might. None says that a watcher is idle.
const WORDING: &[&str] = &[
    "Change detected",
    "restarting due to changes...",
    "Compiling...",
    "===== test session starts =====",
    "Listening on :8000",
    "GET /cart 200",
    "12 passed in 0.1s",
    "Done in 2s",
    "Compiled successfully",
    "1 failed, 2 passed in 0.1s",
    "a.c:1:1: error: x",
    "✓ adds",
    "[vite] page reload a.ts",
    "[api] Found 0 errors",
    "ready",
    "epoch 1 finished in 3.2s",
];

fn wording() -> impl Strategy<Value = Vec<&'static str>> {
    prop::collection::vec(prop::sample::select(WORDING), 0..3)
}

/// A line in no language, and unlike that for any other `n`.
fn novel(n: usize) -> String {
    ["zorbu", "quilt", "mivra", "plonk", "tuvel", "wexil"].map(|word| word.repeat(n + 1)).join(" ")
}

proptest! {
    #![proptest_config(Config { cases: 400, rng_seed: RngSeed::Fixed(20), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_wording_removes_a_wake_but_a_pass_after_a_pass(rounds in prop::collection::vec((wording(), wording()), 1..5)) {
        let mut agent = agent();
        for (n, (before, after)) in rounds.iter().enumerate() {
            let was_good = agent.state(0).is_some_and(State::is_good);
            agent.say(&before.join("\n")).say(&novel(n)).say(&after.join("\n")).wait(40_000);
            let has_pass = before.iter().chain(after).any(|line| crate::agent::agent().say(line).wait(2000).has_heard_good_news());
            let is_exception = was_good && has_pass && agent.state(0).is_some_and(State::is_good);
            prop_assert!(is_exception || agent.all().contains(&novel(n)), "round {n}: {}", agent.all());
            prop_assert!(!agent.all().contains("<result></result>") && !agent.is_due());
        }
    }

    #[test]
    fn no_wording_removes_a_stall_notice_or_a_summary(lines in prop::collection::vec((prop::sample::select(WORDING), 0..9000u64), 1..8)) {
        let (mut silent, mut steady) = (job(), job());
        for (n, (line, pause)) in lines.iter().enumerate() {
            // A rerun that opens as an earlier one did is what a watcher looks like, in any words.
            if lines[..n].iter().all(|earlier| earlier.0 != *line) {
                silent.say(line).wait(*pause);
                steady.say(line).wait(*pause);
            }
        }
        prop_assert!(silent.wait(301_000).all().contains("<state>stalled<"), "{}", silent.all());
        for n in 0..700 {
            steady.say(&format!("tick {n}")).wait(500);
        }
        prop_assert!(steady.all().contains("Reason: a summary"), "{}", steady.all());
    }
}

#[test]
fn one_packages_pass_is_not_the_runs() {
    let (cart, tax) = ("ok  \tshop/cart\t0.1s", "ok  \tshop/tax\t2.0s");
    let failure = "--- FAIL: TestTax\nFAIL\tshop/tax\t2.0s\nFAIL";
    let mut agent = agent();
    agent.say(cart).say(tax).wait(9000).say(cart).wait(2000).say(failure).wait(9000).wakes.clear();
    agent.say(cart).wait(2000).say(failure).wait(9000);
    assert!(!agent.has_heard_good_news(), "{}", agent.all());
    assert_eq!(agent.say(cart).wait(2000).say(tax).wait(1000).state(0), Some(State::Passing));
}

#[test]
fn a_watcher_that_gives_the_exit_code_has_the_last_word() {
    let run = "[Running: make check]\n3 passed in 0.1s";
    let mut agent = agent();
    agent.say(run).wait(2000).say("lint.sh: tabs in shop.py\n[Command exited with 1]").wait(9000);
    agent.say(run).wait(2000).say("lint.sh: tabs in shop.py\n[Command exited with 1]").wait(9000).wakes.clear();
    agent.say(run).wait(2000);
    assert!(!agent.has_heard_good_news(), "{}", agent.all());
    assert_eq!(agent.reasons("[Command was successful]", 1000), ["no longer failing"]);
}

#[test]
fn a_pass_says_nothing_for_new_words_after_it() {
    let mut agent = agent();
    assert_eq!(agent.reasons("3 passed in 0.1s", 9000), ["now passing"]);
    agent.wakes.clear();
    agent.say("3 passed in 0.1s\nla couverture est trop basse").wait(9000);
    assert!(agent.all().contains("trop basse") && agent.state(0).is_none(), "{}", agent.all());
}

#[test]
fn one_files_pass_ends_no_other_files_failure() {
    let pass = |name: &str| format!("[2026-03-01 10:00] Compiled scss/{name}.scss to css/{name}.css.");
    let failure = |name: &str| format!("Error: Undefined variable.\n  scss/{name}.scss 3:11  root stylesheet");
    let mut agent = agent();
    agent.say(&pass("cart")).say(&pass("menu")).say(&pass("page")).wait(9000);
    agent.say(&failure("cart")).wait(9000).say(&failure("menu")).wait(9000).wakes.clear();
    agent.say(&pass("page")).wait(9000).say(&pass("cart")).wait(9000);
    assert!(!agent.has_heard_good_news(), "{}", agent.all());
    assert_eq!(agent.reasons(&pass("menu"), 1000), ["no longer failing"]);
}

#[test]
fn a_pass_with_more_to_come_is_not_yet_the_state() {
    let (cart, tax) = ("ok  \tshop/cart\t0.1s", "ok  \tshop/tax\t2.0s");
    let mut packages = agent();
    assert_eq!(packages.say(cart).say(tax).wait(9000).state(0), Some(State::Passing));
    assert_eq!(packages.say(cart).wait(2000).state(0), None);

    let run = "[Running: make check]\n3 passed in 0.1s";
    let mut watched = agent();
    watched.say(run).say("[Command was successful]").wait(9000).say("[Running: make check]\n[Command exited with 2]");
    watched.wait(9000).say(run).say("[Command was successful]").wait(9000);
    assert_eq!(watched.say(run).wait(2000).state(0), None);
    // The next run cuts it short, so its own verdict never comes.
    watched.say("[Running: make check]\nla suite").wait(9000);
    assert_eq!(watched.state(0), None);
}

#[test]
fn a_slow_run_leaves_a_failure_standing_and_a_lost_verdict_is_told() {
    let rerun = "File change detected. Starting incremental compilation...";
    let mut failing = agent();
    failing.say("Found 1 error. Watching for file changes.").wait(9000);
    assert_eq!(failing.say(rerun).say("loading a plugin").wait(9000).state(0), Some(State::Failing));

    let mut passing = agent();
    passing.say("Found 0 errors. Watching for file changes.").wait(9000);
    assert_eq!(passing.reasons(rerun, 60_000), ["the state is no longer known"]);
}

#[test]
fn a_wordy_watchers_runs_are_compared_as_a_terse_ones_are() {
    let trace: String = (0..40).map(|n| format!("\n    at step{n} (lib/sass.js)")).collect();
    let run = |result: &str| format!("Starting 'styles'...{result}");
    let mut agent = agent();
    agent.say("Using gulpfile.js").wait(5000).say(&run("")).wait(5000);
    for result in [format!("\nError in plugin{trace}"), String::new(), format!("\nError in plugin{trace}")] {
        assert_eq!(agent.reasons(&run(&result), 5000).len(), 1, "{}", agent.all());
    }
}

#[test]
fn quick_runs_are_told_apart_by_how_they_open() {
    let mut agent = agent();
    agent.say("vérification\ntout va bien").wait(9000).say("vérification\nil manque un prix").wait(1600);
    assert_eq!(agent.reasons("vérification\ntout va bien", 1600), ["the result changed"]);
    assert_eq!(agent.reasons("vérification\nil manque un prix", 1600), ["the result changed"]);
}

#[test]
fn a_pass_that_a_new_run_cuts_short_is_not_told() {
    let mut agent = agent();
    agent.say("[Running: make check]\n3 passed in 0.1s").wait(2000).say("[Running: make check]").wait(9000);
    assert!(!agent.all().contains("passing"), "{}", agent.all());
}

#[test]
fn a_pass_of_a_half_saved_file_is_not_told() {
    let run = |errors| format!("File change detected.\nFound {errors} errors. Watching for file changes.");
    let mut agent = agent();
    agent.say(&run(2)).wait(9000).say(&run(0)).wait(60).say(&run(3)).wait(9000);
    assert!(!agent.has_heard_good_news(), "{}", agent.all());
}

#[test]
fn a_rerun_of_other_tests_does_not_end_a_tests_failure() {
    let run = |tests: &str, failed| format!("{tests}\nℹ tests 1\nℹ fail {failed}\nℹ duration_ms 71.4");
    for failure in ["✖ adds (6.2ms)\n  AssertionError: -1 == 3", "✖ /app/test/a.test.js (40.1ms)\n  'test failed'"]
    {
        let mut agent = agent();
        agent.say(&run("✔ adds (1.5ms)\n✔ parses (1.3ms)", 0)).wait(9000).say(&run(failure, 1)).wait(9000);
        assert_eq!(agent.state(0), Some(State::Failing));
        agent.say(&run("✔ parses (0.9ms)", 0)).wait(20_000);
        assert_eq!(agent.state(0), None, "{}", agent.all());
        agent.say(&run("✔ adds (1.1ms)", 0)).wait(9000);
        assert_eq!(agent.state(0), Some(State::Passing), "{}", agent.all());
    }
}

#[test]
fn a_watcher_that_says_when_it_is_done_has_not_passed_before_that() {
    let steps = "[nodemon] starting `pytest -q && mypy .`\n1 passed in 0.01s";
    let done = "[nodemon] clean exit - waiting for changes before restart";
    let mut agent = agent();
    agent.say(steps).wait(7000).say(done).wait(9000);
    agent.say("[nodemon] restarting due to changes...").say(steps).wait(8000);
    assert_eq!(agent.state(0), None);
    agent.say(done).wait(500);
    assert_eq!(agent.state(0), Some(State::Passing));
}

#[test]
fn mochas_quick_fix_is_a_rerun() {
    let waiting = "ℹ [mocha] waiting for changes...";
    let pass = format!("  ✔ adds\n  1 passing (2ms)\n{waiting}");
    let mut agent = agent();
    agent.say(&pass).wait(5000).say(&format!("  1) adds\n  0 passing (3ms)\n  1 failing\n{waiting}")).wait(600);
    agent.say(&pass).wait(1000);
    assert_eq!(agent.state(0), Some(State::Passing), "{}", agent.all());
}
