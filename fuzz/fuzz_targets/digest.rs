//! Any output, at any pace and under any options, gives digests within their limit and counts that add up.
#![no_main]

use std::sync::LazyLock;
use std::time::{Duration, Instant};
use tailcue_stream::{Backlog, Body, MAX_DIGEST_CHARS, Occasion, Options, Pattern, Stream};

/// More lines than a stream studies one by one, so that what follows is skimmed.
const FLOOD_LINES: usize = 55_000;

static PATTERNS: LazyLock<[Pattern; 2]> = LazyLock::new(|| ["[^z]$", "^i"].map(|source| Pattern::new(source).unwrap()));

libfuzzer_sys::fuzz_target!(|input: (u8, u16, Vec<(u8, u8, &[u8])>)| {
    let (flags, budget, writes) = input;
    let pattern = |at: usize| (flags & (1 << at) != 0).then(|| PATTERNS[at].clone());
    let options =
        Options { matching: pattern(0), ignoring: pattern(1), changes_only: flags & 4 != 0, ..Default::default() };
    let mut now = Instant::now();
    let mut stream = Stream::new(options, now);
    if flags == 0xf8 {
        stream.feed("a\nb\n".repeat(FLOOD_LINES / 2).as_bytes(), now);
    }
    for (pause, copies, bytes) in writes {
        now += Duration::from_millis(u64::from(pause).pow(2) / 8);
        stream.tick(now);
        stream.feed(&[bytes, b"\n"].concat().repeat(1 + usize::from(copies) / 8), now);
    }
    stream.finish(flags & 8 != 0, now);

    let tally = stream.tally();
    assert_eq!(tally.shown + tally.omitted + tally.filtered + tally.blank, tally.lines);
    let events: Vec<_> = std::iter::from_fn(|| stream.poll()).collect();
    for event in &events {
        assert!(matches!(event.body, Body::Line(_)) || event.text().chars().count() <= MAX_DIGEST_CHARS);
        assert!(event.rows().is_sorted_by(|a, b| a.line() < b.line()));
    }
    let mut backlog = Backlog::default();
    events.into_iter().for_each(|event| backlog.push(event));
    std::iter::from_fn(|| stream.poll_finding()).for_each(|finding| backlog.note(&finding));
    let report = backlog.report(if flags & 8 != 0 { Occasion::Postmortem } else { Occasion::Update }, budget.into());
    assert!(report.text.chars().count() <= usize::from(budget).max(400));
});
