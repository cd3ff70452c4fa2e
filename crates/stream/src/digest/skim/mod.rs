//! Finds the failures in a flood without looking at its lines one by one.
//!
//! A vectorised search finds failure words. The bytes around each hit dismiss most harmless
//! ones, and a quota keeps any one kind of hit from taking all the attention.

mod hit;
mod quota;

use crate::block::{line_end, line_start};
use crate::features::{ASCII_FAILURE_KEYWORDS, FAILURE_KEYWORDS, FATAL_KEYWORDS};
use hit::Hit;
use memchr::memmem::Finder;
use quota::Quota;
use regex_automata::util::prefilter::Prefilter;
use regex_automata::{MatchKind, Span};
use std::ops::Range;
use std::sync::LazyLock;

/// What makes a line worth a look though it holds no failure word: a level, or a number gone wrong.
static MARKS: LazyLock<Option<Prefilter>> = LazyLock::new(|| {
    let marks = ["\ne0", "\ne1", "\nf0", "\nf1", "\nerr ", "[err]", "ftl", "crit", "emerg", "nan", ": 50,", ": 60,"];
    Prefilter::new(MatchKind::LeftmostFirst, &marks)
});

/// No hit is judged by bytes further away than this.
const REACH: usize = 96;
/// How many empty fields are blotted out of one text. Each takes a pass over it.
const BLOTS: usize = 4;

#[derive(Default)]
pub(crate) struct Skimmer {
    /// A newline, so that every line follows one, and then the text in lower case.
    lower: Vec<u8>,
    is_ascii: bool,
    /// The next of the [`MARKS`], once it has been searched for. They are rare, so one search serves many hits.
    next_mark: Option<Option<Span>>,
    /// Likewise the next failure word.
    next_word: Option<Option<Span>>,
    blots_left: usize,
    quota: Quota,
}

impl Skimmer {
    /// Makes `text` the text to search. Searching lower-cased text is several times cheaper
    /// than searching without regard to case.
    pub(crate) fn load(&mut self, text: &str) {
        self.lower.clear();
        self.lower.push(b'\n');
        let mut all_bits = 0;
        self.lower.extend(text.bytes().map(|b| {
            all_bits |= b;
            b.to_ascii_lowercase()
        }));
        self.is_ascii = all_bits.is_ascii();
        (self.next_mark, self.next_word) = (None, None);
        self.blots_left = BLOTS;
    }

    /// The start of the next line that may report a failure of a kind not seen enough. `from` is
    /// the start of a line, and never goes back within one text.
    pub(crate) fn next_failure(&mut self, mut from: usize) -> Option<usize> {
        let mut previous = None;
        loop {
            let span = self.find(from)?;
            let hit = Hit::new(&self.lower, span.range());
            if hit.is_harmless() || !self.quota.has_room_for(&hit) {
                let field = hit.empty_field_length();
                from = span.end;
                // Where the text between two hits repeats, the hits in the repeats are alike too.
                if let Some(previous) = previous.filter(|previous| *previous < span.start) {
                    from = from.max(
                        end_of_repeats(&self.lower, previous, span.start).saturating_sub(span.start - previous + REACH),
                    );
                    if let Some(length) = field.filter(|_| from == span.end) {
                        self.blot_out(span.start..span.start + length);
                    }
                }
                previous = Some(span.start);
                continue;
            }
            let (start, end) = (line_start(&self.lower, span.end), line_end(&self.lower, span.end));
            if self.quota.take(&hit, &self.lower[start..end]) {
                return Some(start - 1);
            }
            from = end_of_repeats(&self.lower, start, end) - 1;
        }
    }

    /// Whether lines that may report new failures were passed over since [`Skimmer::forget_kinds`].
    pub(crate) fn gave_up(&self) -> bool {
        self.quota.ran_out()
    }

    pub(crate) fn forget_kinds(&mut self) {
        self.quota.clear();
    }

    /// Spoils the later copies of a field such as `"errors":0,`. A structured log has it in every
    /// line, and this is much cheaper than stopping the search at each.
    fn blot_out(&mut self, field: Range<usize>) {
        let Some(left) = self.blots_left.checked_sub(1) else { return };
        self.blots_left = left;
        let (seen, mut rest) = self.lower.split_at_mut(field.end);
        let finder = Finder::new(&seen[field.clone()]);
        while let Some(at) = finder.find(rest) {
            rest[at] = b'_';
            rest = &mut rest[at + field.len()..];
        }
    }

    fn find(&mut self, from: usize) -> Option<Span> {
        let lower = &self.lower;
        let ahead = |found: Option<Option<Span>>| found.filter(|span| span.is_none_or(|span| span.start >= from));
        if self.quota.is_spent() {
            return None;
        } else if self.quota.is_kept_for_fatal() {
            return FATAL_KEYWORDS.find(lower, from);
        }
        let words = if self.is_ascii { &ASCII_FAILURE_KEYWORDS } else { &FAILURE_KEYWORDS };
        let word = ahead(self.next_word).unwrap_or_else(|| words.find(lower, from));
        let mark = ahead(self.next_mark).unwrap_or_else(|| MARKS.as_ref()?.find(lower, (from..lower.len()).into()));
        (self.next_word, self.next_mark) = (Some(word), Some(mark));
        match (word, mark) {
            (Some(word), Some(mark)) if mark.start < word.start => Some(mark),
            _ => word.or(mark),
        }
    }
}

/// Skips the exact copies that follow the text at `start..end`, in doubling steps.
fn end_of_repeats(text: &[u8], start: usize, mut end: usize) -> usize {
    while text[end..].starts_with(&text[start..end]) {
        end += end - start;
    }
    end
}

#[cfg(test)]
mod tests {
    use super::Skimmer;

    /// The lines that are brought up, and whether the search gave up.
    fn search(text: &str) -> (Vec<&str>, bool) {
        let (mut skimmer, mut found, mut from) = (Skimmer::default(), Vec::new(), 0);
        skimmer.load(text);
        while let Some(start) = skimmer.next_failure(from) {
            let line = text[start..].lines().next().unwrap_or_default();
            found.push(line);
            from = start + line.len() + 1;
        }
        (found, skimmer.gave_up())
    }

    fn name(n: u64) -> String {
        (0..9).map(|at| char::from(b'a' + ((n.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (at * 7)) % 26) as u8)).collect()
    }

    #[test]
    fn failures_and_levels_are_brought_up() {
        for line in [
            "E0102 10:00:01.1 1 pod.go:3] x",
            "F1231 10:00:01.1 1 pod.go:3] x",
            r#"{"level":50,"msg":"x"}"#,
            r#"{"level": 60, "msg": "x"}"#,
            r#"{"errors":0,"failed":2}"#,
            r#"{"errors":0.5}"#,
            "ERR x",
            "10:00:01 ERR x",
            "[10:00:01 FTL] x",
            "SEVERE: x",
            "CRIT x",
            "loss=nan",
            "loss: -NaN",
            "npm ERR! code 1",
            "Error: null pointer",
            "error: 0 is not a port",
            "build_error: x",
            "state=BUILD_FAILED",
            "java.lang.NullPointerException",
            "Segmentation fault",
            "Traceback (most recent call last):",
            "connection timed out",
            "undefined reference to x",
            "worker 0 failed",
            "exited with code 137",
            "连接失败",
        ] {
            assert_eq!(search(&format!("{line}\nfine\n{line}\n")).0, [line, line]);
        }
    }

    #[test]
    fn harmless_hits_use_up_nothing() {
        for line in [
            r#"{"id":"NAME","errors":0}"#,
            r#"{"error": null, "NAME": 1, "total":50}"#,
            "NAME failed=0 NAME",
            "test errors::NAME ... ok",
            "test NAME::error ... ok",
            "GET /errors/NAME 200",
            "NAME: 0 errors",
            "e0=0, NAME",
            "NAME exited with code 0",
            "e01234 NAME maintenance criteria",
        ] {
            let text: String = (0..3000).map(|n| line.replace("NAME", &name(n)) + "\n").collect();
            assert_eq!(search(&(text + "ERROR db\n")), (vec!["ERROR db"], false), "{line}");
        }
    }

    #[test]
    fn a_failure_shows_after_any_number_of_copies() {
        for copies in 0..300 {
            assert_eq!(search(&("errors=0\n".repeat(copies) + "errors=07\n")).0, ["errors=07"]);
            let varied: String = (0..copies).map(|n| format!("n={n} errors=0\n")).collect();
            assert_eq!(search(&(varied + "errors=07\n")).0, ["errors=07"]);
        }
    }

    #[test]
    fn one_kind_leaves_room_for_others_and_admits_what_it_passed_over() {
        let text: String = (0..3000).map(|n| format!("ERROR request {}\n", name(n))).collect();
        let text = text + "ERROR db: pool exhausted\n";
        let (found, gave_up) = search(&text);
        assert!(gave_up && found.len() < 200);
        assert_eq!(found.last(), Some(&"ERROR db: pool exhausted"));
        assert!(!search(&"ERROR request 7\n".repeat(3000)).1);
    }
}
