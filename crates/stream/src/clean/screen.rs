//! Which finished lines a terminal would still show, so that an erasure can be told in line numbers.

use crate::Block;
use crate::block::is_blank;
use std::collections::VecDeque;

/// The cursor cannot go above the window, and a command's window has fewer rows than this.
const ROWS: usize = 64;
/// The usual width of a command's window. A program that erases a longer line counts each row that
/// it wraps onto. In a wider window we take too little for erased, which is the safe mistake.
const COLUMNS: usize = 120;

#[derive(Clone, Copy, Debug)]
struct Row {
    /// The line that it shows, until that is reported as erased.
    line: Option<u64>,
    erased: bool,
}

/// An erasure is reported as "from this line on", so a row that is erased in the middle is
/// reported only once the rows below it have gone too.
#[derive(Debug, Default)]
pub(super) struct Screen {
    /// The rows above the lowest one that the cursor has reached, from the top down.
    rows: VecDeque<Row>,
    /// How many rows the cursor is above that lowest one.
    height: usize,
}

impl Screen {
    pub(super) fn move_up(&mut self, rows: usize) {
        self.height = self.height.saturating_add(rows).min(self.rows.len());
    }

    pub(super) fn move_down(&mut self, rows: usize) {
        self.height = self.height.saturating_sub(rows);
    }

    /// After this, nothing that was printed so far can be erased.
    pub(super) fn forget(&mut self) {
        self.rows.clear();
        self.height = 0;
    }

    /// Erases the cursor's row, and returns the first line that is newly gone.
    pub(super) fn erase_row(&mut self) -> Option<u64> {
        let cursor = self.rows.len() - self.height;
        self.rows.get_mut(cursor)?.erased = true;
        self.take_erased()
    }

    /// Erases from the cursor's row down, and returns the first line that is newly gone.
    pub(super) fn erase_below(&mut self) -> Option<u64> {
        self.rows.iter_mut().rev().take(self.height).for_each(|row| row.erased = true);
        self.take_erased()
    }

    /// Puts lines at the cursor, and returns the first line that they replace. A program that
    /// writes a whole line over an old one is taken to be drawing everything below it anew.
    pub(super) fn print(&mut self, block: Block<'_>) -> Option<u64> {
        let (mut text, mut number, mut replaced) = (block.text(), block.first_line(), None);
        while self.height > 0
            && let Some((line, rest)) = text.split_once('\n')
        {
            // A bare newline only moves the cursor down.
            if is_blank(line) {
                self.height -= 1;
            } else {
                replaced = replaced.or(self.erase_below());
                self.put(number, rows_of(line));
            }
            (text, number) = (rest, number + 1);
        }
        // Only the last lines can stay on screen, so a flood costs little.
        let mut counts = [0; ROWS];
        let (mut lines, mut rows, mut end) = (0, 0, text.len().saturating_sub(1));
        while rows < ROWS && (lines as u64) < block.next_line() - number {
            let start = crate::block::line_start(text.as_bytes(), end);
            counts[lines] = rows_of(&text[start..end]);
            (rows, end) = (rows + counts[lines], start.saturating_sub(1));
            lines += 1;
        }
        for back in (0..lines).rev() {
            self.put(block.next_line() - 1 - back as u64, counts[back]);
        }
        replaced
    }

    fn put(&mut self, line: u64, rows: usize) {
        let row = Row { line: Some(line), erased: false };
        for _ in 0..rows {
            let cursor = self.rows.len() - self.height;
            if let Some(old) = self.rows.get_mut(cursor) {
                *old = row;
                self.height -= 1;
            } else {
                if self.rows.len() == ROWS {
                    self.rows.pop_front();
                }
                self.rows.push_back(row);
            }
        }
    }

    fn take_erased(&mut self) -> Option<u64> {
        self.rows.iter_mut().rev().take_while(|row| row.erased).filter_map(|row| row.line.take()).last()
    }
}

fn rows_of(line: &str) -> usize {
    if line.len() <= COLUMNS || line.is_ascii() {
        return line.len().div_ceil(COLUMNS).clamp(1, ROWS);
    }
    // From U+3000 on, most characters are East Asian or emoji, and take two columns.
    let width = |b: &u8| u16::from(b.cast_signed() >= -0x40) + u16::from(*b >= 0xe3);
    let columns: u16 = line.as_bytes()[..line.len().min(3 * ROWS * COLUMNS)].iter().map(width).sum();
    usize::from(columns).div_ceil(COLUMNS).clamp(1, ROWS)
}
