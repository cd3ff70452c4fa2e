//! The lines that a digest may yet show, in bounded memory.

use super::score;
use crate::{Erased, Row};
use serde::{Deserialize, Serialize};

/// What a line costs beyond its bytes.
pub(super) const ROW_BYTES: usize = 80;
/// A pool past this size is thinned to half of it.
const POOL_BYTES: usize = 192 << 10;
/// The last lines survive thinning, since what follows them is not known yet.
const UNJUDGED_ROWS: usize = 16;
/// An erased line is looked for among this many, which is several screens.
const ERASABLE_ROWS: usize = 256;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Pool {
    rows: Vec<Row>,
    bytes: usize,
}

impl Pool {
    pub(crate) fn rows(&self) -> &[Row] {
        &self.rows
    }

    pub(crate) fn rows_mut(&mut self) -> &mut [Row] {
        &mut self.rows
    }

    pub(crate) fn into_rows(self) -> Vec<Row> {
        self.rows
    }

    /// Appends `row`, or counts it as a repeat of the line before.
    pub(crate) fn push(&mut self, row: Row) {
        match self.rows.last_mut() {
            Some(last) if last.next_index() == row.index && last.text == row.text => {
                last.repeats += 1 + row.repeats;
                last.reason = last.reason.max(row.reason);
            }
            _ => {
                self.bytes += row.text.len() + ROW_BYTES;
                self.rows.push(row);
            }
        }
    }

    pub(crate) fn retain(&mut self, keep: impl FnMut(&Row) -> bool) {
        self.rows.retain(keep);
        self.bytes = self.rows.iter().map(|row| row.text.len() + ROW_BYTES).sum();
    }

    /// Takes out the line that was erased, if it is among the last ones. Returns where the rows after it now start.
    pub(crate) fn erase(&mut self, erased: &Erased) -> Option<usize> {
        let from_end = self.rows.iter().rev().take(ERASABLE_ROWS).position(|row| row.was_erased(erased))?;
        let at = self.rows.len() - 1 - from_end;
        if self.rows[at].repeats > 0 {
            self.rows[at].repeats -= 1;
            return Some(at + 1);
        }
        self.bytes -= self.rows.remove(at).text.len() + ROW_BYTES;
        Some(at)
    }

    pub(crate) fn is_full(&self) -> bool {
        self.bytes > POOL_BYTES
    }

    /// Keeps the half that matters most.
    pub(crate) fn thin(&mut self) {
        let mut scores = score::scores(&self.rows);
        let unjudged = scores.len().saturating_sub(UNJUDGED_ROWS);
        scores[unjudged..].fill(f32::INFINITY);
        let mut order: Vec<usize> = (0..scores.len()).collect();
        order.sort_unstable_by(|&a, &b| scores[b].total_cmp(&scores[a]).then(b.cmp(&a)));
        let mut keep = vec![false; order.len()];
        let mut bytes = 0;
        for at in order {
            if bytes > POOL_BYTES / 2 {
                break;
            }
            bytes += self.rows[at].text.len() + ROW_BYTES;
            keep[at] = true;
        }
        let mut keep = keep.into_iter();
        self.retain(|_| keep.next().unwrap_or(false));
    }
}
