//! Looks a line up in `signs.txt`, the table of what known tools print about their runs.

use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson::{self, WhichCaptures};
use regex_automata::util::syntax;
use regex_automata::{Anchored, Input, MatchKind, PatternSet};
use serde::Deserialize;
use serde::de::value::{Error, StrDeserializer};
use std::cell::RefCell;
use std::sync::LazyLock;

/// Only this much of a line is looked up. Verdicts are short, and the limit keeps long lines cheap.
const READ_BYTES: usize = 400;

/// What a line says about its run. `signs.txt` describes each. Of several in one line, the greatest counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Sign {
    Hedge,
    Detail,
    File,
    Idle,
    Launch,
    Traffic,
    Served,
    Start,
    Exited,
    Done,
    Up,
    Passed,
    /// A match for the caller's own pattern. The table has no such row.
    #[serde(skip)]
    Ready,
    Edit,
    Rerun,
    Rotated,
    Error,
    Failed,
}

impl Sign {
    pub(crate) fn is_good(self) -> bool {
        matches!(self, Sign::Done | Sign::Up | Sign::Passed | Sign::Ready)
    }

    /// Whether it says that a server is up.
    pub(crate) fn is_up(self) -> bool {
        matches!(self, Sign::Up | Sign::Ready)
    }

    /// Whether the line is one of a request's.
    pub(crate) fn is_request(self) -> bool {
        matches!(self, Sign::Served | Sign::Traffic)
    }
}

/// What the table says about one line.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Signs {
    pub(crate) sign: Option<Sign>,
    /// The heading of the row that gave the sign.
    pub(crate) heading: &'static str,
    /// The same, if the table also knows how that tool ends a failure.
    pub(crate) tool: Option<&'static str>,
    /// These can share a line with another sign.
    pub(crate) is_about_file: bool,
    pub(crate) is_idle: bool,
    pub(crate) is_launch: bool,
}

struct TableRow {
    tool: &'static str,
    tool_can_recover: bool,
    signs: Vec<Sign>,
    pattern: String,
}

struct Table {
    rows: Vec<TableRow>,
    /// All rows at once. A whole `Regex` would take twice as long to build, at each start.
    automaton: DFA,
}

static TABLE: LazyLock<Option<Table>> = LazyLock::new(|| Table::parse(include_str!("signs.txt")));

thread_local! {
    static CACHE: RefCell<Option<Cache>> = const { RefCell::new(None) };
}

impl Signs {
    /// `text` is a line less its time and its tag.
    pub(crate) fn of(text: &str) -> Self {
        let mut signs = Signs::default();
        let Some(table) = TABLE.as_ref() else { return signs };
        let rows = table.matching(text);
        let has = |sign| rows.iter().any(|&row| table.rows[row].signs.contains(&sign));
        for &row in rows.iter().rev() {
            let row = &table.rows[row];
            for &sign in &row.signs {
                let is_void = match sign {
                    Sign::Hedge => true,
                    Sign::Up if has(Sign::Hedge) => true,
                    // The part that was not read could take it back.
                    _ => sign.is_good() && text.len() > READ_BYTES,
                };
                if !is_void && Some(sign) > signs.sign {
                    signs.sign = Some(sign);
                    signs.heading = row.tool;
                    signs.tool = row.tool_can_recover.then_some(row.tool);
                }
            }
        }
        Signs { is_about_file: has(Sign::File), is_idle: has(Sign::Idle), is_launch: has(Sign::Launch), ..signs }
    }
}

impl Table {
    /// `None` if a row is malformed, which a test rules out.
    fn parse(text: &'static str) -> Option<Table> {
        let mut parts: Vec<(&str, &str)> = Vec::new();
        let mut rows: Vec<TableRow> = Vec::new();
        let mut tool = "";
        for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
            if line.starts_with('{') {
                parts.push(line.split_once(" = ")?);
            } else if let Some(heading) = line.strip_prefix('[') {
                tool = heading.strip_suffix(']')?;
            } else {
                let (names, pattern) = line.split_once("  ")?;
                let named = |name| Sign::deserialize(StrDeserializer::<Error>::new(name)).ok();
                let signs = names.split(' ').map(named).collect::<Option<_>>()?;
                let mut pattern = format!("^(?:{})$", pattern.trim_start());
                // A part may hold earlier ones.
                for (name, part) in parts.iter().rev() {
                    pattern = pattern.replace(name, part);
                }
                rows.push(TableRow { tool, tool_can_recover: false, signs, pattern });
            }
        }
        for section in rows.chunk_by_mut(|one, other| one.tool == other.tool) {
            let can_recover =
                section.iter().flat_map(|row| &row.signs).any(|&sign| sign.is_good() || sign == Sign::Edit);
            for row in section {
                row.tool_can_recover = can_recover;
            }
        }
        let patterns: Vec<&str> = rows.iter().map(|row| row.pattern.as_str()).collect();
        let syntax = syntax::Config::new().unicode(false).utf8(false);
        let nfa = thompson::Config::new().utf8(false).which_captures(WhichCaptures::None);
        let config = DFA::config().match_kind(MatchKind::All);
        let automaton = DFA::builder().syntax(syntax).thompson(nfa).configure(config).build_many(&patterns).ok()?;
        Some(Table { rows, automaton })
    }

    /// The places of the rows that `text` matches.
    fn matching(&self, text: &str) -> Vec<usize> {
        let text = text.trim().as_bytes();
        let input = Input::new(&text[..text.len().min(READ_BYTES)]).anchored(Anchored::Yes);
        let mut found = PatternSet::new(self.rows.len());
        CACHE.with_borrow_mut(|cache| {
            let cache = cache.get_or_insert_with(|| self.automaton.create_cache());
            // It fails only on settings that are not used here.
            let _ = self.automaton.try_which_overlapping_matches(cache, &input, &mut found);
        });
        // The rows that match most often stand last.
        found.iter().rev().take(found.len()).map(|row| row.as_usize()).collect()
    }
}

/// The rows of the table of known tools that none of `lines` matches, each with its tool.
pub fn unmatched_rows<'a>(lines: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let Some(table) = TABLE.as_ref() else { return vec!["the table does not parse".into()] };
    let mut is_matched = vec![false; table.rows.len()];
    for line in lines {
        let tagged = super::Tag::of(line).map(|tag| tag.rest);
        for text in tagged.into_iter().chain([line]) {
            for row in table.matching(super::message(text)) {
                is_matched[row] = true;
            }
        }
    }
    let unmatched = table.rows.iter().zip(is_matched).filter(|(_, is_matched)| !is_matched);
    unmatched.map(|(row, _)| format!("[{}] {}", row.tool, row.pattern)).collect()
}

#[cfg(test)]
mod tests {
    use super::{Sign, Signs};
    use crate::features::message;

    fn sign(line: &str) -> Option<Sign> {
        Signs::of(message(line)).sign
    }

    #[test]
    fn a_line_that_only_shares_words_with_good_news_is_none() {
        assert_eq!(sign("Listening on :8000"), Some(Sign::Up));
        for line in [
            "not ready",
            "Stopped listening on :8000",
            "Server is no longer listening on port 8000",
            "Not listening on port 8000",
            "Waiting for postgres to be ready to accept connections",
            "Make sure that redis is running on port 6379",
            "Something is already running on port 3000.",
            "The app will be available at http://localhost:3000",
            "Debugger listening on 127.0.0.1:9229",
            "    print(f\"listening on {port}\")",
            "0 of 5 tests passed",
            "Not all tests passed",
            "0 passed in 0.01s",
            "0 passing (1ms)",
            "2 passed, 1 error in 0.1s",
            "Tests 1 passed (2)",
            "epoch 1 finished in 3.2s",
            "echo All checks passed!",
            "Successfully compiled 0 files with Babel (115ms).",
        ] {
            assert!(!sign(line).is_some_and(Sign::is_good), "{line}");
        }
    }

    #[test]
    fn a_verdict_with_a_failure_word_can_be_good() {
        for line in ["OK (expected failures=1)", "✖ 1 problem (0 errors, 1 warning)", "3 passed, 1 xfailed in 0.1s"] {
            assert!(sign(line).is_some_and(Sign::is_good), "{line}");
        }
    }
}
