use crate::reference;
use crate::rig::{Rig, pattern};
use crate::screen::logged;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use tailcue_stream::{Body, Cleaner, MAX_DIGEST_CHARS, Options, Overflow, Piece};

const FRAGMENTS: &[&[u8]] = &[
    b"\n",
    b"\n",
    b"\n",
    b"\r",
    b"\r\n",
    b" ",
    b"\t",
    b"a",
    b"word",
    b"12",
    b"error: x",
    b"a long plain run of text",
    b"\x1b",
    b"\x1b[",
    b"\x1b[1;31m",
    b"\x1b[2K",
    b"\x1b[K",
    b"\x1b[1G",
    b"\x1b[2D",
    b"\x1b[A",
    b"\x1b[3F",
    b"\x1b[B",
    b"\x1b[J",
    b"\x1b[H",
    b"\x1bc",
    b"\x1b[?1049h",
    b"\x1b[?1049l",
    b"\x1b[2;9r",
    b"\x1b[7;3H",
    "\u{feff}".as_bytes(),
    b"\x1b]0;title",
    b"\x07",
    b"\x1b\\",
    b"\x1b(B",
    b"[",
    b"\0",
    b"\x7f",
    b"\x08",
    b"\xff",
    b"\xc3",
    b"\xe2\x80",
    b"\xf0\x9f",
    b"\xc2\x9b",
    b"\xc2\x9c",
    b"\xc2\x85",
    b"\xc2\xa0",
    b"\xc3\xa9",
    "😀".as_bytes(),
    "错误".as_bytes(),
    "\u{202e}".as_bytes(),
    "\u{2066}".as_bytes(),
    "\u{61c}".as_bytes(),
    "\u{3000}".as_bytes(),
];

fn output() -> impl Strategy<Value = Vec<u8>> {
    // A prefix of the list has no controls, so that the fast paths are taken too.
    let plain = prop::collection::vec(prop::sample::select([&FRAGMENTS[..3], &FRAGMENTS[5..12]].concat()), 0..400);
    let any = |most| prop::collection::vec(prop::sample::select(FRAGMENTS), 0..most);
    let mixed = (plain.clone(), any(3), plain.clone()).prop_map(|(before, any, after)| [before, any, after].concat());
    prop_oneof![1 => plain, 2 => mixed, 3 => any(200)].prop_map(|fragments| fragments.concat())
}

fn reads<'a>(mut bytes: &'a [u8], sizes: &[usize]) -> Vec<&'a [u8]> {
    sizes
        .iter()
        .cycle()
        .map_while(|&size| bytes.split_off(..size.min(bytes.len())).filter(|read| !read.is_empty()))
        .collect()
}

fn sizes() -> impl Strategy<Value = Vec<usize>> {
    prop::collection::vec(prop_oneof![1..4usize, 1..300usize], 1..8)
}

fn regex() -> impl Strategy<Value = Option<&'static str>> {
    prop::option::of(prop::sample::select(
        &["a", "^word", r"\d\z", r"\Aa\s*$", "[^a]+", r"\s", "x*", r"\bword\b", "错"][..],
    ))
}

proptest! {
    #![proptest_config(Config { cases: 1000, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_split_gives_the_same_lines_and_those_are_the_references(bytes in output(), sizes in sizes()) {
        let lines = logged(reads(&bytes, &sizes));
        prop_assert_eq!(&lines, &logged([&bytes[..]]));
        if let Some(expected) = reference::lines(&bytes) {
            prop_assert_eq!(lines, expected);
        }
    }

    #[test]
    fn every_line_is_shown_omitted_filtered_or_blank(
        bytes in output(), sizes in sizes(), (matching, ignoring, until) in (regex(), regex(), regex()),
        max_events in prop::option::of(1..12u64), (changes_only, drop, failed) in any::<(bool, bool, bool)>(),
        pause in prop::sample::select(&[0, 60, 700][..]),
    ) {
        let mut rig = Rig::new(Options {
            matching: matching.and_then(pattern), ignoring: ignoring.and_then(pattern), until: until.and_then(pattern),
            max_events, changes_only, overflow: if drop { Overflow::Drop } else { Overflow::Digest }, ..Options::default()
        });
        // Time passes only between lines, so that none is passed on in pieces.
        for line in bytes.split_inclusive(|&b| b == b'\n').collect::<Vec<_>>().chunks(sizes[0]) {
            reads(&line.concat(), &sizes).into_iter().for_each(|read| { rig.write(read); });
            rig.wait(if line.concat().ends_with(b"\n") { pause } else { 0 });
        }
        let tally = rig.finish(failed).stream.tally();
        let Some(expected) = reference::lines(&bytes) else {
            prop_assert!(tally.shown + tally.omitted + tally.filtered + tally.blank >= tally.lines);
            return Ok(());
        };
        prop_assert_eq!(tally.shown + tally.omitted + tally.filtered + tally.blank, tally.lines);
        prop_assert_eq!(tally.lines - tally.blank, expected.len() as u64);
        prop_assert!(tally.events <= max_events.unwrap_or(u64::MAX));
        prop_assert_eq!(rig.events.iter().map(|event| event.rows().len() as u64).sum::<u64>(), tally.shown);
        for (event, seq) in rig.events.iter().zip(1..) {
            prop_assert_eq!(event.seq, seq);
            prop_assert!(matches!(event.body, Body::Line(_)) || event.text().chars().count() <= MAX_DIGEST_CHARS);
            for row in event.rows() {
                let source = expected.iter().find(|line| line.0 == row.line()).unwrap();
                prop_assert!(source.1.starts_with(row.text().trim_end_matches(tailcue_stream::TRUNCATED)));
            }
        }
    }

    #[test]
    fn a_pattern_over_a_block_is_the_regex_on_each_line(bytes in output(), source in regex()) {
        let source = source.unwrap_or(r"a\nword");
        let (pattern, regex) = (pattern(source).unwrap(), regex::Regex::new(source).unwrap());
        let mut cleaner = Cleaner::default();
        cleaner.push(&bytes, |_| {});
        cleaner.show(|piece| {
            let Piece::Lines(block) = piece else { return };
            let found = pattern.runs(block).flat_map(|(run, matched)| run.lines().map(move |line| (line, matched)));
            let expected = block.lines().map(|line| (line, regex.is_match(line.1)));
            assert_eq!(found.collect::<Vec<_>>(), expected.collect::<Vec<_>>());
        });
    }
}
