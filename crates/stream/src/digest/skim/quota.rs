//! Shares out the lines that one digest's flood may bring up.
//!
//! The limits nest: a line, the phrase at its hit, the word itself, and all hits together. So
//! lines that differ only in an id use up their own phrase's share and leave the rest.

use super::hit::Hit;

const PER_LINE: u16 = 2;
const PER_PHRASE: u16 = 128;
const PER_WORD: u16 = 384;
const IN_ALL: usize = 1024;
/// After that, this many more may have a fatal word.
const FOR_FATAL: usize = 256;

#[derive(Default)]
pub(super) struct Quota {
    /// How many lines each kind has brought up, sorted by kind.
    counts: Vec<(u64, u16)>,
    taken: usize,
    refused: bool,
}

impl Quota {
    pub(super) fn has_room_for(&mut self, hit: &Hit<'_>) -> bool {
        // Working out the kinds can wait until one of them could be used up.
        if self.taken < usize::from(PER_PHRASE) {
            return true;
        }
        let word = hit.word_kind();
        let has_room = self.count(word) < PER_WORD && self.count(hit.phrase_kind(word)) < PER_PHRASE;
        self.refused |= !has_room;
        has_room
    }

    /// Counts `line` as brought up, unless lines like it have been.
    pub(super) fn take(&mut self, hit: &Hit<'_>, line: &[u8]) -> bool {
        let line_kind = fingerprint(line);
        if self.count(line_kind) >= PER_LINE {
            return false;
        }
        let word = hit.word_kind();
        for kind in [line_kind, word, hit.phrase_kind(word)] {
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
        (self.taken, self.refused) = (0, false);
    }

    fn count(&self, kind: u64) -> u16 {
        self.counts.binary_search_by_key(&kind, |entry| entry.0).map_or(0, |at| self.counts[at].1)
    }
}

/// A cheap stand-in for a template: sums over the bytes that no number or hex id holds.
/// A zero count is marked, so that "0 failed" does not stand for "3 failed".
fn fingerprint(lower: &[u8]) -> u64 {
    let (mut sum, mut squares) = (0u16, 0u16);
    for &b in lower {
        let letter = u16::from(if b > b'f' { b } else { 0 });
        sum = sum.wrapping_add(letter);
        squares = squares.wrapping_add(letter * letter);
    }
    let zero = lower
        .iter()
        .zip(&lower[1..])
        .fold(lower[0] == b'0', |found, (&before, &b)| found | ((b == b'0') & ((before == b' ') | (before == b'='))));
    u64::from(sum) << 17 | u64::from(squares) << 1 | u64::from(zero)
}
