//! A user's regex, searched over many lines at once yet matching within one.

use crate::block::{Block, line_end, line_start};
use regex_automata::{Input, meta::Regex};
use regex_syntax::hir::{self, Class, Hir, HirKind, Look};

const MAX_SOURCE_BYTES: usize = 64 << 10;

/// A regex that tests single lines.
#[derive(Clone, Debug)]
pub struct Pattern(Regex);

/// Why a regex was refused.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct PatternError(String);

impl Pattern {
    /// Compiles a regex in the syntax of the `regex` crate.
    pub fn new(source: &str) -> Result<Self, PatternError> {
        if source.len() > MAX_SOURCE_BYTES {
            return Err(PatternError("the regex is over the limit of 64 KiB".into()));
        }
        let hir = regex_syntax::parse(source).map_err(|error| PatternError(error.to_string()))?;
        let regex = Regex::builder().build_from_hir(&within_a_line(hir));
        regex.map(Pattern).map_err(|_| PatternError("the regex is too large to compile".into()))
    }

    /// Finds `text` itself, in any case.
    pub fn ignoring_case(text: &str) -> Result<Self, PatternError> {
        Pattern::new(&format!("(?i){}", regex_syntax::escape(text)))
    }

    /// Splits `block` into runs of lines that all match or all do not, and says which.
    pub fn runs<'a>(&self, mut block: Block<'a>) -> impl Iterator<Item = (Block<'a>, bool)> {
        let text = block.text();
        let mut taken = 0;
        let mut next = self.next_line(text, 0);
        std::iter::from_fn(move || {
            let matched = next.as_ref().is_some_and(|line| line.start == taken);
            let mut end = taken;
            while let Some(line) = next.take_if(|line| line.start == end) {
                end = line.end;
                next = self.next_line(text, end);
            }
            if !matched {
                end = next.as_ref().map_or(text.len(), |line| line.start);
            }
            let length = end - std::mem::replace(&mut taken, end);
            (length > 0).then(|| (block.take_to(length), matched))
        })
    }

    pub(crate) fn is_match(&self, line: &str) -> bool {
        self.0.is_match(line)
    }

    /// Where in `block` the first line starts that matches and is not blank.
    pub(crate) fn first_match(&self, block: Block<'_>) -> Option<usize> {
        let mut offset = 0;
        self.runs(block).find_map(|(run, matched)| {
            offset += run.text().len();
            (matched && run.filled() > 0).then(|| offset - run.text().len())
        })
    }

    fn next_line(&self, text: &str, from: usize) -> Option<std::ops::Range<usize>> {
        let found = self.0.search_half(&Input::new(text).range(from..).earliest(true))?.offset();
        // An empty match after the last newline is in no line.
        (found < text.len()).then(|| line_start(text.as_bytes(), found)..line_end(text.as_bytes(), found))
    }
}

/// Makes anchors mean the ends of a line, and lets nothing match a newline.
fn within_a_line(hir: Hir) -> Hir {
    let each = |parts: Vec<Hir>| parts.into_iter().map(within_a_line).collect();
    match hir.into_kind() {
        HirKind::Empty => Hir::empty(),
        HirKind::Literal(hir::Literal(bytes)) if bytes.contains(&b'\n') => Hir::fail(),
        HirKind::Literal(hir::Literal(bytes)) => Hir::literal(bytes),
        HirKind::Class(Class::Unicode(mut class)) => {
            class.difference(&hir::ClassUnicode::new([hir::ClassUnicodeRange::new('\n', '\n')]));
            Hir::class(Class::Unicode(class))
        }
        HirKind::Class(Class::Bytes(mut class)) => {
            class.difference(&hir::ClassBytes::new([hir::ClassBytesRange::new(b'\n', b'\n')]));
            Hir::class(Class::Bytes(class))
        }
        HirKind::Look(Look::Start) => Hir::look(Look::StartLF),
        HirKind::Look(Look::End) => Hir::look(Look::EndLF),
        HirKind::Look(look) => Hir::look(look),
        HirKind::Repetition(repetition) => {
            Hir::repetition(hir::Repetition { sub: Box::new(within_a_line(*repetition.sub)), ..repetition })
        }
        HirKind::Capture(capture) => within_a_line(*capture.sub),
        HirKind::Concat(parts) => Hir::concat(each(parts)),
        HirKind::Alternation(parts) => Hir::alternation(each(parts)),
    }
}
