//! Finds the next [`Cue`] in a text, in one pass.
//!
//! A regex engine is quick only with a few dozen literals, and the cues come to thousands. So a sieve goes first:
//! a table of the hashes of their first bytes. Only a place that passes the sieve is shown to the regexes.

use crate::features::Cue;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson::{self, WhichCaptures};
use regex_automata::util::syntax;
use regex_automata::{Anchored, Input};
use regex_syntax::hir::literal::Extractor;
use std::ops::Range;
use std::sync::LazyLock;

/// The sieve reads this many bytes at every second place. A cue one byte longer always has such a window in it.
const WINDOW: usize = 4;
const CUE_BYTES: usize = WINDOW + 1;
/// The loop over this many bytes is unrolled.
const CHUNK: usize = 32;
/// About one slot in twenty is in use. A larger table would not stay in the processor's cache.
const SLOT_BITS: u32 = 16;

struct Cues {
    cues: Vec<Cue>,
    automaton: DFA,
    /// For each slot, the bits that none of its windows has. A window with any of those is in no cue.
    sieve: Box<[u32; 1 << SLOT_BITS]>,
}

static CUES: LazyLock<Option<Cues>> = LazyLock::new(Cues::new);

impl Cues {
    /// `None` if a pattern is malformed or too short, which any test of a flood rules out.
    fn new() -> Option<Self> {
        let (cues, patterns): (Vec<Cue>, Vec<String>) = Cue::patterns().into_iter().unzip();
        let syntax = syntax::Config::new().unicode(false).utf8(false);
        let mut sieve: Box<[u32; 1 << SLOT_BITS]> = vec![u32::MAX; 1 << SLOT_BITS].try_into().ok()?;
        let mut extractor = Extractor::new();
        extractor.limit_class(256).limit_total(usize::MAX).limit_literal_len(CUE_BYTES);
        // An empty field is only looked for where another cue is.
        for (_, pattern) in cues.iter().zip(&patterns).filter(|(cue, _)| **cue != Cue::EmptyField) {
            for start in extractor.extract(&syntax::parse_with(pattern, &syntax).ok()?).literals()? {
                for window in windows(start.as_bytes())?.into_iter().map(fold) {
                    sieve[slot(window)] &= !window;
                }
            }
        }
        let nfa = thompson::Config::new().utf8(false).which_captures(WhichCaptures::None);
        let automaton =
            DFA::builder().syntax(syntax.case_insensitive(true)).thompson(nfa).build_many(&patterns).ok()?;
        Some(Cues { cues, automaton, sieve })
    }

    /// The next place, an even number of bytes after `from`, whose window may be in a cue.
    fn sift(&self, text: &[u8], mut from: usize) -> Option<usize> {
        while let Some(chunk) = text.get(from..)?.first_chunk::<{ CHUNK + WINDOW - 2 }>() {
            for pair in 0..CHUNK / 2 {
                let at = 2 * pair;
                if self.passes([chunk[at], chunk[at + 1], chunk[at + 2], chunk[at + 3]]) {
                    return Some(from + at);
                }
            }
            from += CHUNK;
        }
        (from..text.len()).step_by(2).find(|&at| text[at..].first_chunk().is_some_and(|window| self.passes(*window)))
    }

    fn passes(&self, window: [u8; WINDOW]) -> bool {
        let window = fold(window);
        self.sieve[slot(window)] & window == 0
    }
}

/// The windows to put in the sieve for a cue that begins with `start`: one for an even offset and one for an odd.
/// A cue that is too short for that is padded with every possible byte.
fn windows(start: &[u8]) -> Option<Vec<[u8; WINDOW]>> {
    let any = 0..=u8::MAX;
    Some(match *start {
        [a, b, c, d, e] => vec![[a, b, c, d], [b, c, d, e]],
        [a, b, c, d] => any.map(|before| [before, a, b, c]).chain([[a, b, c, d]]).collect(),
        [a, b, c] => any.flat_map(|beside| [[beside, a, b, c], [a, b, c, beside]]).collect(),
        _ => return None,
    })
}

/// A window as a number, which is the same in either case.
fn fold(window: [u8; WINDOW]) -> u32 {
    u32::from_le_bytes(window) | 0x2020_2020
}

fn slot(window: u32) -> usize {
    (window.wrapping_mul(0x9e37_79b1) >> (32 - SLOT_BITS)) as usize
}

#[derive(Default)]
pub(super) struct Search {
    cache: Option<Cache>,
    /// The last [`Cue::EmptyField`] found. Its next copy is passed over without the regexes.
    empty_field: Vec<u8>,
}

impl Search {
    /// The first cue that starts at `from` or later, other than an empty field, and where it is.
    pub(super) fn find(&mut self, text: &[u8], mut from: usize) -> Option<(Cue, Range<usize>)> {
        let cues = CUES.as_ref()?;
        let cache = self.cache.get_or_insert_with(|| cues.automaton.create_cache());
        let mut next = from;
        loop {
            // The cue starts within a byte of its window.
            let place = cues.sift(text, next)?;
            let first = place.saturating_sub(1).max(from);
            next = place + 2;
            let is_copy = |start: &usize| !self.empty_field.is_empty() && text[*start..].starts_with(&self.empty_field);
            if let Some(start) = (first..=place + 1).find(is_copy) {
                from = start + WINDOW;
                next = from;
                continue;
            }
            for start in first..=place + 1 {
                let input = Input::new(text).range(start..).anchored(Anchored::Yes);
                let Ok(Some(found)) = cues.automaton.try_search_fwd(cache, &input) else { continue };
                match cues.cues[found.pattern().as_usize()] {
                    Cue::EmptyField => {
                        text[start..found.offset()].clone_into(&mut self.empty_field);
                        next = place;
                        break;
                    }
                    cue => return Some((cue, start..found.offset())),
                }
            }
        }
    }
}
