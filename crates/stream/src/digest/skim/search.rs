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
/// This many bytes are sieved without a branch.
const CHUNK: usize = 32;
/// About one slot in a hundred is in use. A larger table would not stay in the processor's cache.
const SLOT_BITS: u32 = 18;

struct Cues {
    cues: Vec<Cue>,
    automaton: DFA,
    /// Each slot has eight bits, and three more bits of the hash choose among them.
    sieve: Box<[u8; 1 << SLOT_BITS]>,
}

static CUES: LazyLock<Option<Cues>> = LazyLock::new(Cues::new);

impl Cues {
    /// `None` if a pattern is malformed or too short, which any test of a flood rules out.
    fn new() -> Option<Self> {
        let (cues, patterns): (Vec<Cue>, Vec<String>) = Cue::patterns().into_iter().unzip();
        let syntax = syntax::Config::new().unicode(false).utf8(false);
        let mut sieve: Box<[u8; 1 << SLOT_BITS]> = vec![0; 1 << SLOT_BITS].try_into().ok()?;
        let mut extractor = Extractor::new();
        extractor.limit_class(256).limit_total(usize::MAX).limit_literal_len(CUE_BYTES);
        // An empty field is only looked for where another cue is.
        for (_, pattern) in cues.iter().zip(&patterns).filter(|(cue, _)| **cue != Cue::EmptyField) {
            for start in extractor.extract(&syntax::parse_with(pattern, &syntax).ok()?).literals()? {
                let [a, b, c, d, e] = start.as_bytes().try_into().ok()?;
                for (slot, bit) in [hash([a, b, c, d]), hash([b, c, d, e])] {
                    sieve[slot] |= bit;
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
        loop {
            while text.get(from..)?.first_chunk().is_some_and(|chunk| self.rules_out(chunk)) {
                from += CHUNK;
            }
            for at in (from..from + CHUNK).step_by(2) {
                let (slot, bit) = hash(*text.get(at..)?.first_chunk()?);
                if self.sieve[slot] & bit != 0 {
                    return Some(at);
                }
            }
            from += CHUNK;
        }
    }

    fn rules_out(&self, chunk: &[u8; CHUNK + WINDOW - 2]) -> bool {
        let mut bits = 0;
        for pair in 0..CHUNK / 2 {
            let at = 2 * pair;
            bits |= self.sieve[hash([chunk[at], chunk[at + 1], chunk[at + 2], chunk[at + 3]]).0];
        }
        bits == 0
    }
}

/// The slot and the bit for a window, in either case.
fn hash(window: [u8; WINDOW]) -> (usize, u8) {
    let hash = (u32::from_le_bytes(window) | 0x2020_2020).wrapping_mul(0x9e37_79b1);
    ((hash >> (32 - SLOT_BITS)) as usize, 1 << ((hash >> (29 - SLOT_BITS)) & 7))
}

#[derive(Default)]
pub(super) struct Search {
    cache: Option<Cache>,
}

impl Search {
    /// The first cue that starts at `from` or later, and where it is.
    pub(super) fn find(&mut self, text: &[u8], from: usize) -> Option<(Cue, Range<usize>)> {
        let cues = CUES.as_ref()?;
        let cache = self.cache.get_or_insert_with(|| cues.automaton.create_cache());
        let mut place = cues.sift(text, from)?;
        loop {
            // The window is a cue's first or its second.
            for start in place.saturating_sub(1).max(from)..=place {
                let input = Input::new(text).range(start..).anchored(Anchored::Yes);
                if let Ok(Some(found)) = cues.automaton.try_search_fwd(cache, &input) {
                    return Some((cues.cues[found.pattern().as_usize()], start..found.offset()));
                }
            }
            place = cues.sift(text, place + 2)?;
        }
    }
}
