//! Bursts, repeats, floods and steady streams.

use crate::{digest_of, lines, name, report_of};
use std::time::{Duration, Instant};
use tailcue_stream::{Options, Stream};

fn request(n: usize) -> String {
    format!("10:00:{:02} INFO GET /items/{n} 200 {}ms", n % 60, n % 97)
}

/// The last event of a stream that prints 100 lines a second for ten seconds.
fn last_of_steady(line: impl Fn(usize) -> String) -> String {
    let start = Instant::now();
    let mut stream = Stream::new(Options::default(), start);
    for n in 0..1000 {
        stream.feed((line(n) + "\n").as_bytes(), start + Duration::from_millis(10 * n as u64));
    }
    std::iter::from_fn(|| stream.poll()).last().unwrap().text().to_owned()
}

#[test]
fn a_failure_between_numbers_is_shown() {
    for count in [100, 10_000] {
        let numbers = lines(count, |n| n.to_string());
        let digest = digest_of(&format!("{numbers}FATAL disk\n{numbers}"));
        assert!(digest.contains(&format!("\n{}: FATAL disk\n", count + 1)), "{digest}");
        assert!(digest.ends_with(&format!(": {count}")), "{digest}");
    }
}

#[test]
fn a_burst_that_fits_is_shown_whole() {
    let shown: String = (6..=60).map(|n| format!("\n{n}: {}", &request(n)[9..])).collect();
    let header = "[55 lines; at 10:00:06]";
    assert_eq!(digest_of(&lines(60, request)), format!("{header}{shown}"));
}

#[test]
fn repeats_fold_into_a_count() {
    for count in [50, 5_000_000] {
        let expected = format!("[{} lines]\n6: retry [x{2}]\n{1}: done", count - 4, count + 1, count - 5);
        assert_eq!(digest_of(&("retry\n".repeat(count) + "done\n")), expected);
    }
}

#[test]
fn a_steady_stream_is_a_count_and_its_last_line() {
    insta::assert_snapshot!(last_of_steady(request));
}

#[test]
fn a_failure_that_keeps_recurring_takes_one_line() {
    let text = last_of_steady(|n| if n % 4 == 0 { format!("ERROR job {n} was refused") } else { request(n) });
    assert_eq!(text.matches("ERROR").count(), 1, "{text}");
    assert!(text.contains("was refused [+24 similar]") && text.len() < 200, "{text}");
}

#[test]
fn a_rare_line_needs_no_failure_wording() {
    let rare = "10:00:07 INFO leader is now the standby";
    let digest = digest_of(&lines(5000, |n| if n == 1234 { rare.to_owned() } else { request(n) }));
    assert!(digest.contains(&format!("\n1234: {}\n", &rare[9..])), "{digest}");
}

#[test]
fn a_failure_in_a_flood_keeps_its_line_number() {
    let half = lines(1000, request).repeat(700);
    assert!(half.len() > 25_000_000);
    let digest = digest_of(&format!("{half}TypeError: no price\n    at total (cart.js:3:9)\n{half}"));
    assert!(digest.contains("\n700001: TypeError: no price\n700002:     at total (cart.js:3:9)\n"), "{digest}");
}

#[test]
fn routine_lines_do_not_fill_a_digest() {
    let compiled = lines(500, |n| format!("   Compiling {} v1.0.{n}", name(n)));
    let located = lines(5000, |n| format!("10:00:01 server.go:41: served item {n}"));
    for output in [lines(200_000, request), compiled, located] {
        let digest = digest_of(&output);
        let last_word = output.split_whitespace().next_back().unwrap();
        assert!(digest.len() < 600 && digest.ends_with(last_word), "{digest}");
    }
}

#[test]
fn a_long_trace_keeps_its_exception_and_both_ends() {
    let frames = lines(150, |n| format!("  File \"{0}.py\", line {n}, in {0}\n    return {1}()", name(n), name(n + 1)));
    let routine = lines(300, request);
    let digest = digest_of(&format!("{routine}Traceback (most recent call last):\n{frames}KeyError: 'id'\n{routine}"));
    for part in ["Traceback", "line 1,", "line 150,", "KeyError: 'id'"] {
        assert!(digest.contains(part), "{part} is not in\n{digest}");
    }
}

#[test]
fn a_small_budget_keeps_the_failure() {
    let failure = format!("FATAL disk is full: {}", "x".repeat(900));
    let output = lines(400, |n| if n == 100 { failure.clone() } else { format!("{} is ready", name(n)) });
    for budget in (200..=600).step_by(50) {
        let digest = report_of(&output, budget);
        assert!(digest.len() <= budget && digest.contains("\n100: FATAL disk is full"), "{digest:?}");
    }
}

#[test]
fn a_level_is_found_in_a_flood_of_harmless_mentions() {
    let id = |n: usize| format!("{:x}", n.wrapping_mul(0x9e37_79b9_7f4a_7c15)).replace(['1', '7'], "qz");
    let flood = lines(62_000, |n| format!(r#"{{"level":30,"id":"{}","path":"/api/{}","errors":0}}"#, id(n), name(n)));
    let after = lines(2000, request);
    for line in [
        "ERROR db: pool exhausted",
        r#"{"level":60,"msg":"out of disk"}"#,
        "E0102 10:00:00.1 7 a.go:3] no leader",
        "FTL no leader",
    ] {
        let digest = digest_of(&format!("{flood}{line}\n{after}"));
        assert!(digest.contains("\n62001: ") && !digest.contains("too many kinds"), "{digest}");
    }
}
