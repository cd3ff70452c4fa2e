//! `changes_only`: drops a poll's output when it equals that of the poll before, but for times that tick.

use super::ticking::Timed;
use crate::Block;
use std::collections::VecDeque;
use std::time::{Duration, Instant};

/// A pause is half of the longest recent silence, within these bounds. So a quick loop is split
/// into polls, and a slow loop's poll is not split between two commands.
const SHORTEST_PAUSE: Duration = Duration::from_millis(40);
const LONGEST_PAUSE: Duration = Duration::from_millis(500);
const SILENCES_REMEMBERED: usize = 8;
/// A longer poll is never taken for a repeat.
const MAX_POLL_BYTES: usize = 256 << 10;

/// What [`Changes`] makes of some lines.
pub(crate) enum Comparison<'a> {
    /// The first lines of a poll that differs from the one before.
    Changed(Block<'a>),
    /// Later lines of such a poll.
    Continued(Block<'a>),
    /// This many lines were a repeat.
    Repeated(u64),
}

/// Output with no silence in it, and the silence before it.
struct Stretch {
    silence: Duration,
    text: String,
}

#[derive(Default)]
pub(crate) struct Changes {
    /// The recent ones. The last of them are the current poll.
    stretches: VecDeque<Stretch>,
    last_line_at: Option<Instant>,
    /// The time from the start of the previous poll to that of the current one.
    period: Duration,
    /// The previous poll, while the current one is still a prefix of it.
    expected: Option<String>,
    /// The current poll's lines, withheld for as long as that is so.
    held: Vec<(u64, String, Timed)>,
    /// The previous poll's lines, if it was a repeat. They keep the times that the agent last saw.
    unreported: VecDeque<Timed>,
    held_bytes: usize,
    /// How much of `expected` those lines have repeated.
    repeated_bytes: usize,
}

impl Changes {
    pub(crate) fn push(&mut self, mut block: Block<'_>, now: Instant, sink: &mut impl FnMut(Comparison<'_>)) {
        if block.filled() == 0 {
            return;
        }
        let silence = self.last_line_at.replace(now).map_or(LONGEST_PAUSE, |last| now - last);
        if silence >= self.pause() {
            self.end_poll(sink);
            let (poll, took) = self.last_poll(silence);
            self.expected = Some(poll);
            self.period = took + silence;
        }
        self.remember(block, silence);
        while let Some(expected) = &self.expected {
            let mut rest = block;
            let Some((number, line)) = rest.take_line() else { return };
            let before = expected[self.repeated_bytes..].split_once('\n').map(|(before, _)| before);
            let earlier = self.unreported.pop_front().unwrap_or_else(|| Timed::of(before.unwrap_or_default()));
            let mut timed = Timed::of(line);
            let is_same = earlier.is_same(&timed, self.period) && self.held_bytes < MAX_POLL_BYTES;
            let Some(before) = before.filter(|_| is_same) else {
                self.unreported.clear();
                self.release(sink);
                return sink(Comparison::Changed(block));
            };
            self.repeated_bytes += before.len() + 1;
            self.held_bytes += line.len() + 1;
            timed.inherit_reported(&earlier);
            self.held.push((number, [line, "\n"].concat(), timed));
            block = rest;
        }
        sink(Comparison::Continued(block));
    }

    /// When withheld lines must be judged.
    pub(crate) fn deadline(&self) -> Option<Instant> {
        let unfinished = self.expected.as_ref().is_some_and(|expected| self.repeated_bytes < expected.len());
        if !unfinished || self.held.is_empty() {
            return None;
        }
        Some(self.last_line_at? + self.pause())
    }

    pub(crate) fn end_poll(&mut self, sink: &mut impl FnMut(Comparison<'_>)) {
        if self.expected.as_ref().is_some_and(|expected| expected.len() == self.repeated_bytes) {
            sink(Comparison::Repeated(self.held.len() as u64));
            self.unreported = self.held.drain(..).map(|(_, _, timed)| timed).collect();
        }
        self.release(sink);
    }

    fn release(&mut self, sink: &mut impl FnMut(Comparison<'_>)) {
        for (number, line, _) in self.held.drain(..) {
            self.unreported.clear();
            sink(Comparison::Changed(Block::new(&line, number)));
        }
        self.held_bytes = 0;
        self.repeated_bytes = 0;
        self.expected = None;
    }

    fn pause(&self) -> Duration {
        // The wait for the very first line says nothing about the loop.
        Self::pause_for(self.stretches.iter().skip(1).map(|stretch| stretch.silence).max().unwrap_or_default())
    }

    fn pause_for(longest_silence: Duration) -> Duration {
        (longest_silence / 2).clamp(SHORTEST_PAUSE, LONGEST_PAUSE)
    }

    /// The output since the last pause, and how long it took. The new `silence` may show that pauses are longer.
    fn last_poll(&self, silence: Duration) -> (String, Duration) {
        let pause = self.pause().max(Self::pause_for(silence));
        let start = self.stretches.iter().rposition(|stretch| stretch.silence >= pause).unwrap_or(0);
        let poll: String = self.stretches.range(start..).map(|stretch| stretch.text.as_str()).collect();
        let took = self.stretches.range(start..).skip(1).map(|stretch| stretch.silence).sum();
        (if poll.len() < MAX_POLL_BYTES { poll } else { String::new() }, took)
    }

    fn remember(&mut self, block: Block<'_>, silence: Duration) {
        if silence >= SHORTEST_PAUSE {
            if self.stretches.len() > SILENCES_REMEMBERED {
                self.stretches.pop_front();
            }
            self.stretches.push_back(Stretch { silence, text: String::new() });
        }
        let Some(Stretch { text, .. }) = self.stretches.back_mut() else { return };
        for (_, line) in block.lines() {
            if text.len() >= MAX_POLL_BYTES {
                break;
            }
            text.extend([line, "\n"]);
        }
    }
}
