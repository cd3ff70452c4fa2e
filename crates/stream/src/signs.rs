//! The general signs of a failure in one line: its wording and its shape.

use regex_automata::util::prefilter::Prefilter;
use regex_automata::{MatchKind, Span};
use std::sync::LazyLock;

/// How bad a line's wording is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Severity {
    #[default]
    None,
    Warning,
    /// Words that often explain a failure but do not announce one.
    Trouble,
    Failure,
    Fatal,
}

// Stems, in lower case. A flood is searched for the first three lists, so those stay short.
const FATAL: &[&str] = &["fatal", "panic", "segfault", "segmentation f", "traceback", "critical", "out of memory"];
const FAILURE: &[&str] = &[
    "error",
    "fail",
    "exception",
    "err!",
    "not ok",
    "abort",
    "denied",
    "refused",
    "timed out",
    "killed",
    "crash",
    "not found",
    "no such",
    "fehler",
    "fehlgesch",
];
const FAILURE_WIDE: &[&str] = &[
    "错误",
    "失败",
    "异常",
    "致命",
    "崩溃",
    "錯誤",
    "失敗",
    "異常",
    "エラー",
    "例外",
    "오류",
    "실패",
    "에러",
    "예외",
    "✗",
    "✘",
    "✖",
    "❌",
];
const TROUBLE: &[&str] = &[
    "expected",
    "assert",
    "cannot",
    "can't",
    "could not",
    "couldn't",
    "unable to",
    "invalid",
    "undefined",
    "missing",
    "unknown",
    "unresolved",
    "does not",
    "doesn't",
    "mismatch",
    "timeout",
    "exceeded",
    "conflict",
    "caused by",
    "no space",
    "ausnahme",
    "abgebrochen",
    "nicht gefunden",
    "无法",
    "超时",
    "拒绝",
    "できません",
    "없습니다",
];
const WARNING: &[&str] = &["warn", "deprecat", "警告", "경고"];

/// A search for any of some stems in text whose ASCII is in lower case.
pub(crate) struct Stems(Option<Prefilter>);

pub(crate) static FATAL_STEMS: LazyLock<Stems> = LazyLock::new(|| Stems::new(&[FATAL]));
pub(crate) static ASCII_FAILURE_STEMS: LazyLock<Stems> = LazyLock::new(|| Stems::new(&[FATAL, FAILURE]));
pub(crate) static FAILURE_STEMS: LazyLock<Stems> = LazyLock::new(|| Stems::new(&[FATAL, FAILURE, FAILURE_WIDE]));
static LESSER_STEMS: LazyLock<Stems> = LazyLock::new(|| Stems::new(&[TROUBLE, WARNING]));

impl Stems {
    fn new(lists: &[&[&str]]) -> Self {
        Stems(Prefilter::new(MatchKind::LeftmostFirst, &lists.concat()))
    }

    pub(crate) fn find(&self, lower: &[u8], from: usize) -> Option<Span> {
        self.0.as_ref()?.find(lower, Span { start: from, end: lower.len() })
    }

    fn find_all<'a>(&'a self, lower: &'a str) -> impl Iterator<Item = Span> + 'a {
        std::iter::successors(self.find(lower.as_bytes(), 0), |last| self.find(lower.as_bytes(), last.end))
    }
}

/// What one line shows by itself.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Signs {
    pub(crate) severity: Severity,
    /// It names a file and a line.
    pub(crate) location: bool,
    /// It is indented, as the body of a message or a stack trace is.
    pub(crate) indented: bool,
}

impl Signs {
    pub(crate) fn of(line: &str) -> Self {
        let lower = line.to_ascii_lowercase();
        let mut severity = Severity::None;
        for span in FAILURE_STEMS.find_all(&lower).filter(|span| !is_harmless(&lower, *span)) {
            let fatal = FATAL.contains(&&lower[span.range()]);
            severity = severity.max(if fatal { Severity::Fatal } else { Severity::Failure });
        }
        if severity == Severity::None {
            for span in LESSER_STEMS.find_all(&lower) {
                let warning = WARNING.contains(&&lower[span.range()]);
                severity = severity.max(if warning { Severity::Warning } else { Severity::Trouble });
            }
        }
        Signs { severity, location: has_location(line), indented: line.starts_with([' ', '\t']) }
    }

    pub(crate) fn is_failure(&self) -> bool {
        self.severity >= Severity::Failure
    }
}

/// A count of zero, or part of a file's or a flag's name.
fn is_harmless(lower: &str, span: Span) -> bool {
    let (before, after) = (&lower[..span.start], &lower[span.end..]);
    let after = after.trim_start_matches(|c: char| c.is_ascii_alphabetic());
    [" 0 ", " no "].iter().any(|zero| before.ends_with(zero) || before == &zero[1..])
        || before.ends_with(['/', '-', '_'])
        || after.starts_with(['_', '/'])
        || after.trim_start_matches([':', '=', ' ', '"']).split([',', ' ', '}']).next() == Some("0")
}

/// `name.ext:12` or `name.ext(12`.
fn has_location(line: &str) -> bool {
    let bytes = line.as_bytes();
    memchr::memchr2_iter(b':', b'(', bytes).any(|at| {
        let extension = bytes[..at].iter().rev().take(6).take_while(|b| b.is_ascii_alphabetic()).count();
        bytes.get(at + 1).is_some_and(u8::is_ascii_digit) && extension > 0 && bytes[..at - extension].ends_with(b".")
    })
}
