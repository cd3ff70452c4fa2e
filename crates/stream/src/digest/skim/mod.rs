//! Finds the failures in a flood without looking at its lines one by one.
//!
//! A search finds the cues that failure lines have, the classifier judges those lines,
//! and a quota keeps any one kind of failure from taking all the attention.

mod quota;
mod search;

use crate::block::{line_end, line_start};
use crate::features::{Cue, Features};
use quota::{Hit, Quota};
use search::Search;
use std::ops::Range;

/// A line with more cues than this is judged as a whole, once.
const CUES_PER_LINE: usize = 8;

#[derive(Default)]
pub(crate) struct Skimmer {
    search: Search,
    quota: Quota,
}

impl Skimmer {
    /// The start of the next line that may report a failure of a kind not seen enough. `from` is the start of a line.
    pub(crate) fn next_failure(&mut self, text: &str, from: usize) -> Option<usize> {
        let bytes = text.as_bytes();
        // Some cues begin with the newline before their line, which the first line lacks.
        if from == 0 && self.takes_first_line(&text[..line_end(bytes, 0)]) {
            return Some(0);
        }
        let mut next = from.saturating_sub(1);
        // The line of the last cue, where its exact copies end, and how many more of its cues are judged one by one.
        let mut line = 0..0;
        let mut after_line = 0;
        let mut cues_left = 0;
        while !self.quota.is_spent() {
            let (cue, found) = self.search.find(bytes, next)?;
            // A cue's first and last bytes may be the edges around it, in other lines.
            let inside = found.start + 1;
            next = found.end - 1;
            let hit = Hit::new(bytes, found.clone());
            if self.quota.rules_out(cue, hit) {
                continue;
            }
            if inside >= line.end {
                line = line_start(bytes, inside)..line_end(bytes, inside);
                cues_left = CUES_PER_LINE;
                after_line = end_of_copies(bytes, line.clone());
                if self.quota.has_enough_like(&bytes[line.clone()]) {
                    next = after_line - 1;
                    continue;
                }
            }
            let line_text = &text[line.start..line.end - 1];
            // Judging a line as a whole settles its other cues and its copies too.
            let is_failure = if cues_left == 0 || after_line > line.end {
                next = after_line - 1;
                Features::of(line_text).is_failure() || cue == Cue::NotANumber
            } else {
                cues_left -= 1;
                cue.is_confirmed(line_text, found.start.saturating_sub(line.start)..found.end - line.start)
            };
            if is_failure && self.quota.take(hit, &bytes[line.clone()]) {
                return Some(line.start);
            }
        }
        None
    }

    /// Whether lines that may report new failures were passed over since [`Skimmer::forget_kinds`].
    pub(crate) fn gave_up(&self) -> bool {
        self.quota.ran_out()
    }

    pub(crate) fn forget_kinds(&mut self) {
        self.quota.clear();
    }

    fn takes_first_line(&mut self, line: &str) -> bool {
        let bytes = line.as_bytes();
        let is_wanted = !line.is_empty() && !self.quota.is_kept_for_fatal() && !self.quota.has_enough_like(bytes);
        is_wanted && Features::of(line).is_failure() && self.quota.take(Hit::new(bytes, 0..0), bytes)
    }
}

/// Skips the exact copies that follow `line`, in doubling steps.
fn end_of_copies(text: &[u8], mut line: Range<usize>) -> usize {
    while text[line.end..].starts_with(&text[line.clone()]) {
        line.end += line.len();
    }
    line.end
}

#[cfg(test)]
mod tests {
    use super::Skimmer;
    use crate::features::Features;
    use crate::features::tests::{FAILURES, HARMLESS, LEVELS};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    /// The lines that are brought up, and whether the search gave up.
    fn search(text: &str) -> (Vec<&str>, bool) {
        let (mut skimmer, mut found, mut from) = (Skimmer::default(), Vec::new(), 0);
        while let Some(start) = skimmer.next_failure(text, from) {
            let line = text[start..].lines().next().unwrap_or_default();
            found.push(line);
            from = start + line.len() + 1;
        }
        (found, skimmer.gave_up())
    }

    fn name(n: u64) -> String {
        (0..9).map(|at| char::from(b'a' + ((n.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (at * 7)) % 26) as u8)).collect()
    }

    fn samples() -> Vec<&'static str> {
        let levels = LEVELS.iter().map(|(line, _)| *line);
        FAILURES.lines().chain(HARMLESS.lines()).chain(levels).collect()
    }

    fn is_brought_up(line: &str) -> bool {
        // Both parities of its place, since the search looks at every second byte.
        ["fine\n", "well.\n", ""].iter().all(|before| search(&format!("{before}{line}\nfine\n")).0.contains(&line))
    }

    #[test]
    fn each_known_failure_and_a_nan_is_brought_up() {
        let failures = samples().into_iter().filter(|line| Features::of(line).is_failure());
        let missed: Vec<&str> =
            failures.chain(["loss=nan", "loss: -NaN"]).filter(|line| !is_brought_up(line)).collect();
        assert!(missed.is_empty(), "{missed:#?}");
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 5000, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn whatever_is_a_failure_by_itself_is_brought_up(
            prefix in "(|10:00:01 |web-1  \\| |\\[api\\] |2026-03-01T10:00:01.5Z |  |\t|\\^\\[\\[31m)",
            first in prop::sample::select(samples()),
            joint in "[ :=,\"|\\[\\]_/.é-]{0,2}",
            second in prop::sample::select(samples()),
            cuts in (0..40usize, 0..60usize),
        ) {
            let second = &second[second.floor_char_boundary(cuts.0)..];
            let line = format!("{prefix}{}{joint}{second}", &first[..first.floor_char_boundary(cuts.1)]);
            prop_assert!(!Features::of(&line).is_failure() || is_brought_up(&line), "{line}");
        }
    }

    #[test]
    fn harmless_hits_use_up_nothing() {
        for line in [
            r#"{"id":"NAME","errors":0}"#,
            r#"{"error": null, "NAME": 1, "total":50}"#,
            "NAME failed=0 id=NAME",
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
