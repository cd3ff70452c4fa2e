//! The wording that is searched for.

use regex_automata::util::prefilter::Prefilter;
use regex_automata::{MatchKind, Span};
use std::sync::LazyLock;

// Stems, in lower case. A flood is searched for the first three lists, so those stay short.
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

/// A search for any of some stems in text whose ASCII is in lower case.
pub(crate) struct Stems(Option<Prefilter>);

pub(crate) static FATAL_STEMS: LazyLock<Stems> = LazyLock::new(|| Stems::new(&[FATAL]));
pub(crate) static ASCII_FAILURE_STEMS: LazyLock<Stems> = LazyLock::new(|| Stems::new(&[FATAL, FAILURE, LEVELS]));
pub(crate) static FAILURE_STEMS: LazyLock<Stems> =
    LazyLock::new(|| Stems::new(&[FATAL, FAILURE, FAILURE_WIDE, LEVELS]));
pub(super) static FAILURE_WORDS: LazyLock<Stems> = LazyLock::new(|| Stems::new(&[FATAL, FAILURE, FAILURE_WIDE]));
pub(super) static LESSER_STEMS: LazyLock<Stems> = LazyLock::new(|| Stems::new(&[TROUBLE, WARNING]));

impl Stems {
    pub(super) fn new(lists: &[&[&str]]) -> Self {
        Stems(Prefilter::new(MatchKind::LeftmostFirst, &lists.concat()))
    }

    pub(crate) fn find(&self, lower: &[u8], from: usize) -> Option<Span> {
        self.0.as_ref()?.find(lower, Span { start: from, end: lower.len() })
    }

    pub(super) fn find_all<'a>(&'a self, lower: &'a str) -> impl Iterator<Item = Span> + 'a {
        std::iter::successors(self.find(lower.as_bytes(), 0), |last| self.find(lower.as_bytes(), last.end))
    }
}
