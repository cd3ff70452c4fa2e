//! Gathers the candidates for a digest, in bounded memory and bounded time per byte.
//!
//! Lines are *studied* (copied, classified, compared with history) while an allowance lasts.
//! Beyond it they are *skimmed*: counted in bulk and searched for failure wording, and only
//! the hits, their surroundings and the last lines are studied.

use super::pool::ROW_BYTES;
use super::skim::Skimmer;
use super::{Digest, Extent, MAX_DIGEST_CHARS, Pool};
use crate::block::{Block, count_lines, line_end, line_start};
use crate::features::is_filler;
use crate::triage::Triage;
use crate::{Erased, LineMasker, Row};
use std::time::Instant;

/// The allowance for studying, in bytes of lines: a long CI log at once, then a steady rate.
const ALLOWANCE: usize = 4 << 20;
const ALLOWANCE_PER_SECOND: f64 = 1e6;
/// Studying resumes only for a stretch of this size, since scattered lines say little.
const RESUME_AT: usize = 256 << 10;
/// How much of the end of skimmed text is kept, to be studied if nothing follows it.
const TAIL_BYTES: usize = 16 << 10;
const LINES_BEFORE_HIT: usize = 2;
const LINES_FROM_HIT: usize = 12;

pub(crate) struct DigestBuilder {
    pub(crate) masker: LineMasker,
    extent: Option<Extent>,
    pool: Pool,
    allowance: usize,
    refilled: Instant,
    skimming: bool,
    skimmer: Skimmer,
    /// Lines still to study after a hit.
    following: usize,
    /// The end of the text skimmed since the last studied line, and the number of the line after it.
    tail: String,
    tail_next_line: u64,
}

impl DigestBuilder {
    pub(crate) fn new(masker: LineMasker, now: Instant) -> Self {
        DigestBuilder {
            masker,
            extent: None,
            pool: Pool::default(),
            allowance: ALLOWANCE,
            refilled: now,
            skimming: false,
            skimmer: Skimmer::default(),
            following: 0,
            tail: String::new(),
            tail_next_line: 0,
        }
    }

    /// Whether it holds any lines.
    pub(crate) fn is_open(&self) -> bool {
        self.extent.is_some()
    }

    /// Whether lines come faster than they can be studied.
    pub(crate) fn is_flooded(&self) -> bool {
        self.allowance < RESUME_AT
    }

    /// Takes in `block`, whose first line that is not blank has the given index.
    pub(crate) fn add(&mut self, mut block: Block<'_>, index: u64, triage: &mut Triage, now: Instant) {
        let Some((last_line, _)) = block.lines_backwards().next() else { return };
        let extent = self.extent.get_or_insert_with(|| {
            let first_line = block.lines().next().map_or(last_line, |line| line.0);
            Extent { first_line, last_line, first_index: index, ..Extent::default() }
        });
        extent.last_line = last_line;
        extent.lines += block.filled();
        let end_index = index + block.filled();

        self.refill(now);
        while !self.skimming && self.study_next(&mut block, end_index, triage, now) {
            self.skimming = self.allowance == 0;
        }
        self.count_repeats(&mut block, end_index);
        if block.filled() > 0 {
            self.skim(block, end_index, triage, now);
        }
    }

    /// The index of its first line.
    pub(crate) fn first_index(&self) -> Option<u64> {
        self.extent.map(|extent| extent.first_index)
    }

    /// Drops the line if it holds it, and closes the gap. Says whether it did.
    pub(crate) fn erase(&mut self, erased: &Erased) -> bool {
        let Some(extent) = &mut self.extent else { return false };
        let Some(later) = self.pool.erase(erased) else { return false };
        for row in &mut self.pool.rows_mut()[later..] {
            row.index -= 1;
        }
        extent.lines -= 1;
        if extent.lines == 0 {
            self.extent = None;
        }
        true
    }

    /// Studies the last lines of a flood, which is where its verdict is.
    pub(crate) fn study_tail(&mut self, triage: &mut Triage, now: Instant) {
        let Some(extent) = self.extent else { return };
        let tail = std::mem::take(&mut self.tail);
        let mut block = Block::new(&tail, self.tail_next_line.saturating_sub(count_lines(&tail)));
        while self.study_next(&mut block, extent.first_index + extent.lines, triage, now) {}
    }

    /// Closes the digest, if there is one.
    pub(crate) fn take(&mut self, triage: &mut Triage, now: Instant) -> Option<Digest> {
        self.study_tail(triage, now);
        let extent = Extent { search_gave_up: self.skimmer.gave_up(), ..self.extent.take()? };
        let mut rows = std::mem::take(&mut self.pool).into_rows();
        triage.history.recount(&mut rows);
        self.skimmer.forget_kinds();
        Some(Digest::new(extent, rows, MAX_DIGEST_CHARS))
    }

    /// Takes the copies of the last candidate off the start of `block`, and counts them.
    fn count_repeats(&mut self, block: &mut Block<'_>, end_index: u64) {
        let (text, filled) = (block.text().as_bytes(), block.filled());
        let Some(last) = self.pool.rows_mut().last_mut().filter(|last| last.next_index() == end_index - filled) else {
            return;
        };
        if !text.strip_prefix(last.text.as_bytes()).is_some_and(|rest| rest.starts_with(b"\n")) {
            return;
        }
        let (line, rest) = text.split_at(last.text.len() + 1);
        // Fast path: a text that equals itself shifted by one line consists only of copies of that line.
        let copies = if text.starts_with(rest) {
            text.len() / line.len()
        } else {
            text.chunks(line.len()).take_while(|chunk| *chunk == line).count()
        };
        last.repeats += copies as u64;
        block.take_to(copies * line.len());
    }

    fn refill(&mut self, now: Instant) {
        let earned = (now - self.refilled).as_secs_f64() * ALLOWANCE_PER_SECOND;
        self.refilled = now;
        self.allowance = self.allowance.saturating_add(earned as usize).min(ALLOWANCE);
        self.skimming &= self.allowance < RESUME_AT;
    }

    fn skim(&mut self, mut block: Block<'_>, end_index: u64, triage: &mut Triage, now: Instant) {
        let whole = block.text();
        loop {
            while self.following > 0 && self.study_next(&mut block, end_index, triage, now) {
                self.following -= 1;
            }
            let done = whole.len() - block.text().len();
            let Some(hit) = self.skimmer.next_failure(whole, done) else { break };
            let text = block.text().as_bytes();
            let start = (0..LINES_BEFORE_HIT).fold(hit - done, |at, _| line_start(text, at.saturating_sub(1)));
            block.take_to(start);
            self.following = LINES_BEFORE_HIT + LINES_FROM_HIT;
        }
        self.keep_tail(block);
    }

    fn keep_tail(&mut self, block: Block<'_>) {
        if block.text().is_empty() {
            return;
        }
        let text = last_lines(block.text());
        if text.len() < block.text().len() || self.tail_next_line != block.first_line() {
            self.tail.clear();
        } else if self.tail.len() > 2 * TAIL_BYTES {
            self.tail.drain(..self.tail.len() - last_lines(&self.tail).len());
        }
        self.tail.push_str(text);
        self.tail_next_line = block.next_line();
    }

    /// Studies the first line of `block`, whose lines end just before `end_index`.
    fn study_next(&mut self, block: &mut Block<'_>, end_index: u64, triage: &mut Triage, now: Instant) -> bool {
        let index = end_index - block.filled();
        let Some((line, text)) = block.take_line() else { return false };
        let mut row = Row::new(line, index, text, &mut self.masker);
        if !is_filler(text) {
            triage.observe(&mut row, now);
        }
        self.tail.clear();
        self.allowance = self.allowance.saturating_sub(text.len() + ROW_BYTES);
        self.pool.push(row);
        if self.pool.is_full() {
            triage.history.recount(self.pool.rows_mut());
            self.pool.thin();
        }
        true
    }
}

/// The whole lines in about the last [`TAIL_BYTES`] of `text`, and at least the last line.
fn last_lines(text: &str) -> &str {
    let bytes = text.as_bytes();
    match text.len().checked_sub(TAIL_BYTES) {
        Some(from) => &text[line_end(bytes, from).min(line_start(bytes, text.len() - 1))..],
        None => text,
    }
}
