//! What digests show of real tools' failures, of floods and of steady streams.

#![allow(clippy::unwrap_used)]

mod noise;
mod shapes;
mod tools;

use std::time::Instant;
use tailcue_stream::{Backlog, Event, MAX_DIGEST_CHARS, Occasion, Options, Stream};

/// The events of a command that prints `output` at once and fails.
fn events_of(output: &str) -> Vec<Event> {
    let now = Instant::now();
    let mut stream = Stream::new(Options::default(), now);
    output.as_bytes().chunks(64 << 10).for_each(|piece| stream.feed(piece, now));
    stream.finish(true, now);
    std::iter::from_fn(|| stream.poll()).collect()
}

/// The digest that follows the first five lines of `output`.
fn digest_of(output: &str) -> String {
    let events = events_of(output);
    assert_eq!(events.len(), 6);
    let text = events[5].text();
    assert!(text.chars().count() <= MAX_DIGEST_CHARS);
    text.to_owned()
}

/// What an agent is told of `output` in at most `budget` characters.
fn report_of(output: &str, budget: usize) -> String {
    let mut backlog = Backlog::default();
    events_of(output).into_iter().for_each(|event| backlog.push(event));
    backlog.report(Occasion::Postmortem, budget).text
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (1..=count).map(|n| line(n) + "\n").collect()
}

/// A different name for each number below 512, with no digit in it.
fn name(n: usize) -> String {
    const WORDS: [&str; 8] = ["user", "order", "stock", "route", "token", "queue", "index", "store"];
    [WORDS[n % 8], WORDS[n / 8 % 8], WORDS[n / 64 % 8]].join("_")
}
