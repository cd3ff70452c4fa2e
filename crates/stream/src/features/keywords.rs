//! The wording that is searched for.

use regex_automata::util::prefilter::Prefilter;
use regex_automata::{MatchKind, Span};
use std::sync::LazyLock;

// Keywords, in lower case.
pub(super) const FATAL: &[&str] =
    &["fatal", "panic", "segfault", "segmentation f", "traceback", "critical", "out of memory"];
pub(super) const FAILURE: &[&str] = &[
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
    "core dump",
    "no space left",
    "undefined ref",
    "unhandled",
    "uncaught",
    "exit",
];
pub(super) const FAILURE_WIDE: &[&str] = &[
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
    "✕",
];
const PROBLEM: &[&str] = &[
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
    "did not",
    "is not",
    "has not",
    "doesn't",
    "mismatch",
    "timeout",
    "exceeded",
    "conflict",
    "caused by",
    "actual",
    "but got",
    "but was",
    "must be",
    "should be",
    "too long",
    "too many",
    "illegal",
    "incorrect",
    "incompatible",
    "unsupported",
    "violation",
    "broken",
    "terminated",
    "problem",
    "required",
    "ausnahme",
    "abgebrochen",
    "nicht gefunden",
    "无法",
    "超时",
    "拒绝",
    "できません",
    "없습니다",
];
pub(super) const WARNING: &[&str] = &["warn", "deprecat", "警告", "경고"];

/// A search for any of some keywords in text whose ASCII is in lower case.
pub(crate) struct Keywords(Option<Prefilter>);

pub(super) static FAILURE_WORDS: LazyLock<Keywords> = LazyLock::new(|| Keywords::new(&[FATAL, FAILURE, FAILURE_WIDE]));
pub(super) static LESSER_KEYWORDS: LazyLock<Keywords> = LazyLock::new(|| Keywords::new(&[PROBLEM, WARNING]));

impl Keywords {
    pub(crate) fn new(lists: &[&[&str]]) -> Self {
        Keywords(Prefilter::new(MatchKind::LeftmostFirst, &lists.concat()))
    }

    pub(crate) fn find(&self, lower: &[u8], from: usize) -> Option<Span> {
        self.0.as_ref()?.find(lower, Span { start: from, end: lower.len() })
    }

    pub(super) fn find_all<'a>(&'a self, lower: &'a str) -> impl Iterator<Item = Span> + 'a {
        std::iter::successors(self.find(lower.as_bytes(), 0), |last| self.find(lower.as_bytes(), last.end))
    }
}
