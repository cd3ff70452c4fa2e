//! Limits how many failure lines of a flood are studied for one digest.
//!
//! The limits nest: a line, the phrase at its hit, the word itself, and all hits together. So
//! lines that differ only in an id use up their own phrase's share and leave the rest.

use crate::features::{Cue, hash_text};
use std::ops::Range;

const PER_LINE: u16 = 2;
const PER_PHRASE: u16 = 128;
const PER_WORD: u16 = 384;
const IN_ALL: usize = 1024;
/// After that, this many more may have a fatal word.
const FOR_FATAL: usize = 256;
/// How far after a hit the next word is looked for.
const PHRASE_BYTES: usize = 32;

#[derive(Default)]
pub(super) struct Quota {
    /// How many lines of each kind have been taken, sorted by kind.
    counts: Vec<(u64, u16)>,
    taken: usize,
    refused: bool,
}

impl Quota {
    /// Whether a hit can be skipped: there is no room for its line, and [`Quota::ran_out`] is true already.
    pub(super) fn rules_out(&self, cue: Cue, hit: Hit<'_>) -> bool {
        (self.is_kept_for_fatal() && cue != Cue::Fatal) || (self.refused && !self.has_room_for(hit))
    }

    /// Whether enough lines have been taken that differ from this one only in their numbers.
    pub(super) fn has_enough_like(&self, line: &[u8]) -> bool {
        self.taken > 0 && self.count(fingerprint(line)) >= PER_LINE
    }

    /// Counts `line` as taken, if there is room for it.
    pub(super) fn take(&mut self, hit: Hit<'_>, line: &[u8]) -> bool {
        if !self.has_room_for(hit) {
            self.refused = true;
            return false;
        }
        let word = hit.word_kind();
        for kind in [fingerprint(line), word, hit.phrase_kind(word)] {
            match self.counts.binary_search_by_key(&kind, |entry| entry.0) {
                Ok(at) => self.counts[at].1 += 1,
                Err(at) => self.counts.insert(at, (kind, 1)),
            }
        }
        self.taken += 1;
        true
    }

    pub(super) fn is_kept_for_fatal(&self) -> bool {
        self.taken >= IN_ALL
    }

    pub(super) fn is_spent(&self) -> bool {
        self.taken >= IN_ALL + FOR_FATAL
    }

    /// Whether a limit has kept back lines that are not known to be repeats.
    pub(super) fn ran_out(&self) -> bool {
        self.refused || self.is_kept_for_fatal()
    }

    pub(super) fn clear(&mut self) {
        self.counts.clear();
        self.taken = 0;
        self.refused = false;
    }

    fn has_room_for(&self, hit: Hit<'_>) -> bool {
        let word = hit.word_kind();
        self.count(word) < PER_WORD && self.count(hit.phrase_kind(word)) < PER_PHRASE
    }

    fn count(&self, kind: u64) -> u16 {
        self.counts.binary_search_by_key(&kind, |entry| entry.0).map_or(0, |at| self.counts[at].1)
    }
}

/// A cue, and the text that follows it.
#[derive(Clone, Copy)]
pub(super) struct Hit<'a> {
    cue: &'a [u8],
    after: &'a [u8],
}

impl<'a> Hit<'a> {
    pub(super) fn new(text: &'a [u8], found: Range<usize>) -> Self {
        Hit { after: &text[found.end..], cue: &text[found] }
    }

    fn word_kind(self) -> u64 {
        hash_text(self.cue)
    }

    /// Equal for hits of one word that the same word follows. Numbers and ids count as one word.
    fn phrase_kind(self, word_kind: u64) -> u64 {
        let near = &self.after[..self.after.len().min(PHRASE_BYTES)];
        let mut words = near.split(|b| b.is_ascii() && !b.is_ascii_alphanumeric());
        // The first piece is the rest of the cue's own word.
        let next = words.by_ref().skip(1).find(|word| !word.is_empty()).unwrap_or_default();
        !word_kind ^ hash_text(if next.iter().any(u8::is_ascii_digit) { b"0" } else { next })
    }
}

/// A cheap stand-in for a template: sums over the bytes that no number or hex id holds.
/// A zero count is marked, so that "0 failed" does not stand for "3 failed".
fn fingerprint(line: &[u8]) -> u64 {
    let (mut sum, mut squares) = (0u16, 0u16);
    for &b in line {
        let b = b.to_ascii_lowercase();
        let letter = u16::from(if b > b'f' { b } else { 0 });
        sum = sum.wrapping_add(letter);
        squares = squares.wrapping_add(letter * letter);
    }
    let zero = line
        .iter()
        .zip(&line[1..])
        .fold(line[0] == b'0', |found, (&before, &b)| found | ((b == b'0') & ((before == b' ') | (before == b'='))));
    u64::from(sum) << 17 | u64::from(squares) << 1 | u64::from(zero)
}
