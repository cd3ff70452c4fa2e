//! The line that matters, among many that only share its words.

use crate::rig::{Rig, pattern};
use tailcue_stream::Options;

fn id(n: u64) -> String {
    const ALPHABET: &[u8] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_";
    let bits = (n + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (0..10).map(|at| char::from(ALPHABET[(bits >> (at * 6)) as usize % 64])).collect()
}

#[test]
fn harmless_counts_do_not_hide_a_failure() {
    let record =
        |n| format!("{{\"level\":30,\"id\":\"{}\",\"errors\":0,\"msg\":\"batch of orders written\"}}\n", id(n));
    for failure in
        ["ERROR db: pool exhausted", r#"{"level":50,"msg":"pool exhausted"}"#, "E0102 10:00:01.5 7 db.go:3] no pool"]
    {
        let mut rig = Rig::plain();
        rig.write((0..61_000).map(record).collect::<String>()).write(format!("{failure}\n"));
        rig.write((61_000..62_000).map(record).collect::<String>()).finish(false);
        assert!(rig.texts().concat().contains("pool"), "{failure}");
    }
}

#[test]
fn names_of_tests_do_not_hide_a_broken_watch() {
    let mut rig = Rig::new(Options { matching: pattern("never"), ..Options::default() });
    rig.write((0..700).map(|n| format!("test errors::{} ... ok\n", id(n))).collect::<String>());
    rig.write("bash: jq: command not found\n").wait(60_000);
    assert!(rig.texts().concat().contains("command not found"));
}

#[test]
fn a_floods_digest_joins_only_its_own_wake() {
    for (lines, is_due, joins) in [(100, false, true), (100_000, false, false), (100_000, true, true)] {
        let mut rig = Rig::plain();
        rig.write((0..lines).map(|n| format!("handled {}\n", id(n))).collect::<String>()).flush_for_delivery(is_due);
        assert_eq!(rig.events.len(), 5 + usize::from(joins), "{lines} lines");
        assert_eq!(rig.wait(2000).events.len(), 6);
    }
}

#[test]
fn a_failure_with_no_word_for_it_is_found_in_a_flood() {
    let requests = |range: std::ops::Range<u64>| range.map(|n| format!("GET /{} 200\n", id(n))).collect::<String>();
    let (before, after) = (requests(0..200_000), requests(200_000..400_000));
    for failure in ["GET /cart 500", "[E] no pool", "[alert] 7#7: worker 9 gone", r#"{"PRIORITY":"3","UNIT":"x"}"#] {
        let mut rig = Rig::plain();
        rig.write(format!("{before}{failure}\n{after}")).finish(false);
        assert!(rig.texts().concat().contains(failure), "{failure}");
    }
}
