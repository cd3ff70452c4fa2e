//! Finds the failures in a flood without looking at its lines one by one.

use crate::block::{line_end, line_start};
use crate::signs::{ASCII_FAILURE_STEMS, FAILURE_STEMS, FATAL_STEMS, Stems};

/// How many kinds of failure one digest's flood may bring up, and how many more if they are fatal.
const FAILURE_KINDS: usize = 512;
const FATAL_KINDS: usize = 128;
/// Each kind is looked at this often per digest.
const LOOKS_PER_KIND: u8 = 2;

#[derive(Default)]
pub(crate) struct Skimmer {
    lower: Vec<u8>,
    is_ascii: bool,
    /// Fingerprints, sorted, and how often each was looked at.
    kinds: Vec<(u64, u8)>,
}

impl Skimmer {
    /// Makes `text` the text to search. Searching lower-cased text is several times cheaper
    /// than searching without regard to case.
    pub(crate) fn load(&mut self, text: &str) {
        self.lower.clear();
        self.lower.extend(text.bytes().map(|b| b.to_ascii_lowercase()));
        self.is_ascii = text.is_ascii();
    }

    /// The start of the next line, at or after `from`, with failure wording of a kind not seen enough.
    pub(crate) fn next_failure(&mut self, mut from: usize) -> Option<usize> {
        loop {
            let hit = self.stems()?.find(&self.lower, from)?;
            let (start, end) = (line_start(&self.lower, hit.start), line_end(&self.lower, hit.start));
            let print = fingerprint(&self.lower[start..end]);
            match self.kinds.binary_search_by_key(&print, |kind| kind.0) {
                Err(at) => self.kinds.insert(at, (print, 1)),
                Ok(at) if self.kinds[at].1 < LOOKS_PER_KIND => self.kinds[at].1 += 1,
                Ok(_) => {
                    from = end_of_repeats(&self.lower, start, end);
                    continue;
                }
            }
            return Some(start);
        }
    }

    pub(crate) fn forget_kinds(&mut self) {
        self.kinds.clear();
    }

    fn stems(&self) -> Option<&'static Stems> {
        match self.kinds.len() {
            ..FAILURE_KINDS if self.is_ascii => Some(&ASCII_FAILURE_STEMS),
            ..FAILURE_KINDS => Some(&FAILURE_STEMS),
            kinds => (kinds < FAILURE_KINDS + FATAL_KINDS).then(|| &*FATAL_STEMS),
        }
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

/// Skips the exact copies that follow the line at `start..end`, in doubling steps.
fn end_of_repeats(text: &[u8], start: usize, mut end: usize) -> usize {
    while text[end..].starts_with(&text[start..end]) {
        end += end - start;
    }
    end
}
