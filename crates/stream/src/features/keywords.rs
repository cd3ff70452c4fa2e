//! The wording that is searched for.

use regex_automata::util::prefilter::Prefilter;
use regex_automata::{MatchKind, Span};
use std::sync::LazyLock;

// Keywords, in lower case. A flood is searched for the first three lists, so those stay short.
pub(super) const FATAL: &[&str] =
    &["fatal", "panic", "segfault", "segmentation f", "traceback", "critical", "out of memory"];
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
    "core dump",
    "no space left",
    "undefined ref",
    "unhandled",
    "uncaught",
    "exit",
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
    "✕",
];
/// Declared levels that hold none of the words above. They only make a flood's line worth a look.
const LEVELS: &[&str] = &["l\":50", "l\":60", " err ", "severe"];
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

pub(crate) static FATAL_KEYWORDS: LazyLock<Keywords> = LazyLock::new(|| Keywords::new(&[FATAL]));
pub(crate) static ASCII_FAILURE_KEYWORDS: LazyLock<Keywords> =
    LazyLock::new(|| Keywords::for_floods(&[FATAL, FAILURE, LEVELS]));
pub(crate) static FAILURE_KEYWORDS: LazyLock<Keywords> =
    LazyLock::new(|| Keywords::for_floods(&[FATAL, FAILURE, FAILURE_WIDE, LEVELS]));
pub(super) static FAILURE_WORDS: LazyLock<Keywords> = LazyLock::new(|| Keywords::new(&[FATAL, FAILURE, FAILURE_WIDE]));
pub(super) static LESSER_KEYWORDS: LazyLock<Keywords> = LazyLock::new(|| Keywords::new(&[TROUBLE, WARNING]));

impl Keywords {
    pub(super) fn new(lists: &[&[&str]]) -> Self {
        Keywords(Prefilter::new(MatchKind::LeftmostFirst, &lists.concat()))
    }

    /// The search slows down wherever a keyword's first four bytes match, and "trace" and "time"
    /// are in every line of many logs. So those keywords are looked for by their ends.
    fn for_floods(lists: &[&[&str]]) -> Self {
        let rare_end = |keyword| match keyword {
            "traceback" => "ceback",
            "timed out" => "med out",
            _ => keyword,
        };
        Keywords::new(&[&lists.concat().into_iter().map(rare_end).collect::<Vec<_>>()])
    }

    pub(crate) fn find(&self, lower: &[u8], from: usize) -> Option<Span> {
        self.0.as_ref()?.find(lower, Span { start: from, end: lower.len() })
    }

    pub(super) fn find_all<'a>(&'a self, lower: &'a str) -> impl Iterator<Item = Span> + 'a {
        std::iter::successors(self.find(lower.as_bytes(), 0), |last| self.find(lower.as_bytes(), last.end))
    }
}
