//! Sorts failures into kinds, seeing through the names, hosts and paths in them.
//!
//! This follows Drain (He et al., ICWS 2017): lines of one length and first word are one kind if
//! nearly all their words agree, and the places where they differ become wildcards. Here a place
//! must earn that, since "connection refused" and "connection reset" also differ in one word.

use crate::features::tokens;
use std::collections::HashMap;
use std::time::{Duration, Instant};

const MAX_KINDS: usize = 1024;
/// A line is compared with this many kinds at most.
const GROUP_SIZE: usize = 32;
const MAX_WORDS: usize = 40;
/// A place becomes a wildcard after it has held this many other words.
const WILDCARD_AFTER: u8 = 4;
/// A failure that has been absent this long is news again.
const FORGOTTEN_AFTER: Duration = Duration::from_secs(600);
/// What follows one of these is a name.
const BEFORE_A_NAME: [&str; 16] = [
    "user", "for", "from", "host", "of", "in", "at", "on", "by", "job", "key", "name", "id", "account", "file", "queue",
];

/// How new a failure is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Novelty {
    New,
    /// A known kind with yet another word in a place that may turn out to hold names.
    Variant,
    Known,
}

#[derive(Default)]
pub(super) struct Kinds {
    /// By number of words and first word.
    groups: HashMap<(usize, u64), Vec<Kind>>,
    count: usize,
}

struct Kind {
    id: u64,
    places: Vec<Place>,
    /// `None` once the program has started afresh, which makes every failure news again.
    last_seen: Option<Instant>,
}

struct Place {
    word: u64,
    /// The other words that it has held.
    others: Vec<u64>,
}

struct Word {
    hash: u64,
    is_name: bool,
    /// It says what went wrong, as an exception's class does, so it is never a wildcard.
    is_cause: bool,
}

impl Kinds {
    /// Notes a failure line. Returns its kind's id, which is `template` if the kind is new.
    pub(super) fn record(&mut self, line: &str, template: u64, now: Instant) -> (u64, Novelty) {
        let words = words(line);
        if self.count == MAX_KINDS {
            *self = Kinds::default();
        }
        let group = self.groups.entry((words.len(), words.first().map_or(0, |word| word.hash))).or_default();
        let distances = group.iter().enumerate().filter_map(|(at, kind)| Some((kind.distance(&words)?, at)));
        if let Some((_, at)) = distances.min() {
            let kind = &mut group[at];
            let novelty = kind.absorb(&words);
            let is_recent = kind.last_seen.replace(now).is_some_and(|last| now - last < FORGOTTEN_AFTER);
            return (kind.id, if is_recent { novelty } else { Novelty::New });
        }
        if group.len() == GROUP_SIZE {
            group.remove(0);
            self.count -= 1;
        }
        let places = words.iter().map(|word| Place { word: word.hash, others: Vec::new() }).collect();
        group.push(Kind { id: template, places, last_seen: Some(now) });
        self.count += 1;
        (template, Novelty::New)
    }

    /// Makes each kind news the next time that it comes. What was learnt about names stays.
    pub(super) fn start_afresh(&mut self) {
        for kind in self.groups.values_mut().flatten() {
            kind.last_seen = None;
        }
    }
}

impl Kind {
    /// In how many places `words` differ, if they can be of this kind.
    fn distance(&self, words: &[Word]) -> Option<usize> {
        let (mut names, mut others, mut last_differed) = (0, 0, false);
        for (place, word) in self.places.iter().zip(words) {
            let differs = place.word != word.hash;
            // Two differing words in a row are another message, not another name.
            if differs && (word.is_cause || (last_differed && !word.is_name)) {
                return None;
            }
            if differs && word.is_name {
                names += 1;
            } else if differs {
                others += 1;
            }
            last_differed = differs && !word.is_name;
        }
        (others <= (words.len() + 2) / 6 && 2 * (names + others) < words.len().max(1)).then_some(names + 2 * others)
    }

    /// Notes the words of a line of this kind, and says how new they are.
    fn absorb(&mut self, words: &[Word]) -> Novelty {
        // Of the places that get a new word, how many other words the steadiest has held.
        let mut fewest_others = None;
        for (place, word) in self.places.iter_mut().zip(words) {
            let is_wildcard = word.is_name || place.others.len() >= WILDCARD_AFTER.into();
            if !is_wildcard && place.word != word.hash && !place.others.contains(&word.hash) {
                place.others.push(word.hash);
                fewest_others = Some(place.others.len().min(fewest_others.unwrap_or(usize::MAX)));
            }
        }
        match fewest_others {
            None => Novelty::Known,
            Some(1) => Novelty::New,
            Some(_) => Novelty::Variant,
        }
    }
}

/// The words of a line, less its numbers, ids, paths, hosts and quoted names.
fn words(line: &str) -> Vec<Word> {
    let line = line.as_bytes();
    let mut previous: &[u8] = &[];
    let mut words = Vec::new();
    for token in tokens(line) {
        let is_cause = ["Error", "Exception"].iter().any(|class| token.text.ends_with(class.as_bytes()));
        let (left, right) = (&line[..token.start], &line[token.start + token.text.len()..]);
        let in_address = matches!(left, [.., b'/' | b'\\' | b'@'] | [.., b'0'..=b'z', b'.'])
            || matches!(right, [b'/' | b'\\' | b'@', ..] | [b'.', b'0'..=b'z', ..]);
        let quoted = matches!((left, right), ([.., b'\'' | b'`'], [b'\'' | b'`', ..]));
        if is_cause || !(token.is_variable() || in_address || quoted) {
            let is_name = BEFORE_A_NAME.iter().any(|hint| previous.eq_ignore_ascii_case(hint.as_bytes()));
            words.push(Word { hash: token.hash(), is_name, is_cause });
        }
        if words.len() == MAX_WORDS {
            break;
        }
        previous = token.text;
    }
    words
}

#[cfg(test)]
mod tests {
    use super::Novelty::{Known, New, Variant};
    use super::{Kinds, Novelty};

    fn novelties(lines: &[&str]) -> Vec<Novelty> {
        let (mut kinds, now) = (Kinds::default(), std::time::Instant::now());
        lines.iter().zip(1..).map(|(line, template)| kinds.record(line, template, now).1).collect()
    }

    #[test]
    fn another_name_host_or_path_is_the_same_failure() {
        for pair in [
            ["ERROR login failed for user amber", "ERROR login failed for user birch"],
            ["ERROR cannot reach db.internal:5432", "ERROR cannot reach cache.eu.example.com:6379"],
            ["error: cannot open /srv/a.txt", "error: cannot open /var/lib/shop/b"],
            ["KeyError: 'price'", "KeyError: 'total'"],
        ] {
            assert_eq!(novelties(&pair), [New, Known], "{pair:?}");
        }
    }

    #[test]
    fn another_cause_is_another_failure() {
        for pair in [
            ["ERROR db: connection refused", "ERROR db: connection reset"],
            ["request failed with java.io.IOException", "request failed with java.lang.IllegalStateException"],
            [
                r#"{"level":50,"a":1,"b":2,"c":3,"d":4,"e":5,"msg":"disk full"}"#,
                r#"{"level":50,"a":1,"b":2,"c":3,"d":4,"e":5,"msg":"card declined"}"#,
            ],
        ] {
            assert_eq!(novelties(&pair), [New, New], "{pair:?}");
        }
    }

    #[test]
    fn a_place_that_keeps_changing_becomes_a_wildcard() {
        let lines =
            ["amber", "birch", "cork", "dune", "elm", "fern"].map(|name| format!("ERROR tenant {name} is over quota"));
        assert_eq!(novelties(&lines.each_ref().map(String::as_str)), [New, New, Variant, Variant, Variant, Known]);
    }
}
