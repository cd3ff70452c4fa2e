//! A stream with a clock that only the test moves.

use std::time::{Duration, Instant};
use tailcue_stream::{Event, Options, Pattern, Stream};

pub struct Rig {
    pub stream: Stream,
    pub events: Vec<Event>,
    /// When each event came, in milliseconds from the start.
    pub times: Vec<u64>,
    start: Instant,
    now: Instant,
}

impl Rig {
    pub fn new(options: Options) -> Self {
        let now = Instant::now();
        Rig { stream: Stream::new(options, now), events: Vec::new(), times: Vec::new(), start: now, now }
    }

    pub fn plain() -> Self {
        Rig::new(Options::default())
    }

    pub fn write(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self {
        self.stream.feed(bytes.as_ref(), self.now);
        self.collect()
    }

    /// Lets time pass, ticking only when the stream asks for it.
    pub fn wait(&mut self, ms: u64) -> &mut Self {
        let end = self.now + Duration::from_millis(ms);
        for ticks in 0.. {
            let Some(due) = self.stream.deadline().filter(|due| *due <= end) else { break };
            assert!(ticks < 1000, "a tick leaves its deadline in place");
            self.now = self.now.max(due);
            self.stream.tick(self.now);
            self.collect();
        }
        self.now = end;
        self
    }

    /// A delivery is made, for this stream's own wake or for another's.
    pub fn flush_for_delivery(&mut self, is_due: bool) -> &mut Self {
        self.stream.flush_for_delivery(is_due, self.now);
        self.collect()
    }

    pub fn end_poll(&mut self, exit_code: i32) -> &mut Self {
        self.stream.end_poll(exit_code, self.now);
        self.collect()
    }

    pub fn finish(&mut self, failed: bool) -> &mut Self {
        self.stream.finish(failed, self.now);
        self.collect()
    }

    pub fn texts(&self) -> Vec<&str> {
        self.events.iter().map(Event::text).collect()
    }

    fn collect(&mut self) -> &mut Self {
        while let Some(event) = self.stream.poll() {
            self.events.push(event);
            self.times.push((self.now - self.start).as_millis() as u64);
        }
        self
    }
}

pub fn pattern(source: &str) -> Option<Pattern> {
    Some(Pattern::new(source).unwrap())
}

pub fn numbered(range: std::ops::RangeInclusive<u32>) -> String {
    range.map(|n| format!("{n}\n")).collect()
}
