//! Whether a failure word means a failure, or is a name, a denial or a count of zero.

use super::Severity;
use super::keywords::{FAILURE_WORDS, FATAL, LESSER_KEYWORDS, WARNING};
use std::ops::Range;

/// No failure word is judged by text further away than this many bytes.
const REACH: usize = 96;
const ENDINGS: &[&str] = &["", "s", "ed", "ing", "ure", "ures", "ked", "ault", "lagen", "erence", "n"];
const DENIALS: &[&str] = &["no", "zero", "without", "kein", "keine", "ohne"];
const WIDE_DENIALS_BEFORE: &[&str] = &["没有", "沒有", "无", "無", "未发现"];
const WIDE_DENIALS_AFTER: &[&str] = &["なし", "無し", "はありません", "없"];
const EMPTY_VALUES: &[&str] = &["0", "null", "nil", "<nil>", "none", "false", "\"\"", "''", "[]", "{}"];

/// What the words of a line say.
#[derive(Clone, Copy, Default)]
pub(super) struct Wording {
    /// The worst that any of them says.
    pub(super) severity: Severity,
    /// One of its failure words is a verdict or a label, not a word in some prose.
    pub(super) is_strong: bool,
    /// Its first word is a failure word.
    pub(super) leads: bool,
    /// One of its failure words is in capitals.
    pub(super) in_capitals: bool,
    /// It gives a failing exit status.
    pub(super) exit: bool,
}

impl Wording {
    pub(super) fn of(line: &str) -> Self {
        let lower = line.to_ascii_lowercase();
        let mut wording = Wording::default();
        for span in FAILURE_WORDS.find_all(&lower) {
            if wording.severity == Severity::None && lower[..span.start].contains("warning:") {
                return Wording { severity: Severity::Warning, ..wording };
            }
            if announces(line, &lower, span.range()) {
                let keyword = &lower[span.range()];
                let severity = if FATAL.contains(&keyword) { Severity::Fatal } else { Severity::Failure };
                wording.severity = wording.severity.max(severity);
                wording.is_strong |= is_strong(line, &lower, span.range());
                wording.leads |= !lower[..span.start].trim_start_matches(|c| !is_letter(c)).contains(' ');
                wording.in_capitals |= line[span.range()].bytes().all(|b| b.is_ascii_uppercase());
                wording.exit |= keyword == "exit";
            }
        }
        if wording.severity == Severity::None {
            wording.severity = lesser_severity(&lower);
        }
        wording
    }
}

/// Whether the failure word that `found` overlaps reports a failure. Only the words near it are read.
pub(super) fn announces_in(line: &str, found: Range<usize>) -> bool {
    let start = line.floor_char_boundary(found.start.saturating_sub(REACH));
    let near = &line[start..line.floor_char_boundary(found.end + REACH)];
    let lower = near.to_ascii_lowercase();
    let keyword = FAILURE_WORDS.find_all(&lower).find(|keyword| keyword.end > found.start - start);
    keyword.is_some_and(|keyword| announces(near, &lower, keyword.range()))
}

/// A regex for the commonest forms in which [`has_empty_value`] denies a failure word.
pub(super) fn empty_field_pattern() -> String {
    let values: Vec<String> = EMPTY_VALUES.iter().map(|value| regex_syntax::escape(value)).collect();
    format!(r#"(?:\Werr|(?:error|\Wfail|exception)[a-z]*)(?:": ?|=)(?:{})(?:[,}}\n]| [a-z]+=)"#, values.join("|"))
}

/// The severity of a line with no failure word.
fn lesser_severity(lower: &str) -> Severity {
    // The first word decides, so that a warning stays one whatever it goes on to say.
    let first = LESSER_KEYWORDS.find_all(lower).find(|span| {
        !lower[..span.start].ends_with(['/', '-', '_', '.']) && !lower[span.end..].starts_with(['/', '-', '_'])
    });
    match first {
        Some(span) if WARNING.contains(&&lower[span.range()]) => Severity::Warning,
        Some(_) => Severity::Problem,
        None => Severity::None,
    }
}

fn is_letter(c: char) -> bool {
    c.is_ascii_alphabetic()
}

/// Whether the keyword found at `keyword` is used to report a failure.
fn announces(line: &str, lower: &str, keyword: Range<usize>) -> bool {
    if !lower[keyword.clone()].is_ascii() {
        let (before, after) = (lower[..keyword.start].trim_end(), &lower[keyword.end..]);
        let count = before.trim_end_matches(['个', '個', '件', 'の', '개', '의', ' ']);
        return !(WIDE_DENIALS_BEFORE.iter().any(|denial| before.ends_with(denial))
            || WIDE_DENIALS_AFTER.iter().any(|denial| after.trim_start().starts_with(denial))
            || has_empty_value(after.trim_start_matches('数')).unwrap_or_else(|| ends_with_zero(count)));
    }
    if &lower[keyword.clone()] == "exit" {
        return gives_failing_status(&lower[keyword.end..]);
    }
    let before = lower[..keyword.start].trim_end_matches(is_letter);
    let after = lower[keyword.end..].trim_start_matches(is_letter);
    let word = &line[before.len()..line.len() - after.len()];
    let is_label = after.starts_with(':') && !after.starts_with("::");
    let starts_upper = |text: &str| text.starts_with(|c: char| c.is_ascii_uppercase());
    // `TypeError` and `Syntaxfehler` are compounds; `thiserror` and `onError` are names.
    let is_whole = before.len() == keyword.start
        || (starts_upper(word) && starts_upper(&line[keyword.start..]))
        || &lower[keyword.clone()] == "fehler";
    let is_adjective = word.ends_with("ritical") && !is_label && !before.ends_with(['=', '"', '[']);
    let is_expected = word.starts_with("XFAIL");
    is_whole
        && !is_expected
        && ENDINGS.contains(&&lower[keyword.end..lower.len() - after.len()])
        && !is_adjective
        && (is_label || !is_in_name(before, word, after))
        && !has_empty_value(after).unwrap_or_else(|| is_denied(before, word))
}

/// What follows "exit" in "exited with 1", "exit status 2" or "exit_code=137".
fn gives_failing_status(after: &str) -> bool {
    let after = after.strip_prefix("ing").filter(|rest| rest.starts_with(" with")).unwrap_or(after);
    let mut words = after.split([' ', '_', ':', '=', '"', '(', ')', ',']).map(|word| word.trim_end_matches('.'));
    let status = words.find(|word| !matches!(*word, "" | "ed" | "with" | "code" | "status" | "value" | "non-zero"));
    // A bare "exit 1" is a script being echoed.
    let is_command = after.strip_prefix(' ').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    !is_command && status.is_some_and(|status| status.parse::<i16>().is_ok_and(|status| status != 0))
}

/// Capitals, a label, a count or a verdict, as against a word in passing in some prose.
fn is_strong(line: &str, lower: &str, keyword: Range<usize>) -> bool {
    let before = lower[..keyword.start].trim_end_matches(is_letter);
    let after = lower[keyword.end..].trim_start_matches(is_letter);
    let word = &line[before.len()..line.len() - after.len()];
    let is_noun = ["error", "fail", "exception", "abort", "crash", "fatal", "segfault"].contains(&&lower[keyword]);
    !is_noun
        || word.ends_with("ed")
        || word.bytes().all(|b| b.is_ascii_uppercase())
        || word.ends_with("Error")
        || word.ends_with("Exception") && word != "Exception"
        || after.starts_with([':', '[', ']', '!', '"'])
        || before.trim_end().chars().next_back().is_none_or(|c| c.is_ascii_digit() || matches!(c, ':' | '='))
}

/// Part of a path, a flag, a package's name or an identifier.
fn is_in_name(before: &str, word: &str, after: &str) -> bool {
    let is_class = (word.ends_with("Error") && word != "Error") || word.ends_with("Exception");
    let joined_before = before.ends_with(['/', '\\', '-', '_', '$', '`'])
        || before.ends_with("::")
        || (before.ends_with('.') && !before.ends_with("..") && !is_class);
    let joined_after = after.starts_with(['_', '/', '\\', '@'])
        || after.starts_with("::")
        || after.strip_prefix(['-', '.']).is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_alphanumeric()));
    (joined_before && word != "FAILED") || joined_after
}

/// For a word that is given a value, as in `failed=0`, whether the value is nothing.
fn has_empty_value(after: &str) -> Option<bool> {
    let after = after.trim_start_matches(['"', '\'', ' ']);
    let Some(value) = after.strip_prefix([':', '=', '：']).map(str::trim_start) else {
        return matches!(after, "0" | "0개" | "0件").then_some(true);
    };
    let rest = EMPTY_VALUES.iter().find_map(|empty| value.strip_prefix(empty));
    // More prose after the value makes it a message, as in "Error: null pointer".
    let ends = rest.is_some_and(|rest| match rest.strip_prefix(' ') {
        Some(next) => next.split(' ').next().is_some_and(|w| !w.starts_with(is_letter) || w.contains([':', '='])),
        None => rest == "." || !rest.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '.'),
    });
    (ends || value.starts_with(|c: char| c.is_ascii_digit())).then_some(ends)
}

/// "no errors", "0 failed" and "0 tests failed", but not "worker 0 failed".
fn is_denied(before: &str, word: &str) -> bool {
    let Some(before) = before.strip_suffix(' ') else { return false };
    let mut words = before.rsplit(' ').filter(|word| !matches!(*word, "test" | "tests" | "checks" | "any"));
    let Some(last) = words.next() else { return false };
    let names_one = word.ends_with("ed")
        && words.next().is_some_and(|noun| noun.ends_with(is_letter) && !noun.ends_with("ed") && noun != "and");
    DENIALS.contains(&last) || (ends_with_zero(last) && !names_one)
}

fn ends_with_zero(text: &str) -> bool {
    text.strip_suffix('0').is_some_and(|rest| !rest.ends_with(|c: char| c.is_ascii_graphic() && !"([,".contains(c)))
}
