//! The screen of a program that moves the cursor. An emulator draws it, and this file says which rows to pass on.

use super::{MAX_KEPT_LINE_BYTES, Piece, Sink};
use crate::block::is_blank;
use avt::ansi::Function;
use avt::{Observation, Observer};
use std::collections::VecDeque;

/// The height of a command's window.
pub(super) const ROWS: usize = 50;

/// What is known about the line that starts in one row of the screen.
#[derive(Clone, Debug, Default)]
struct Slot {
    /// The line of the output that first wrote the row, or 0.
    line: u64,
    /// Its text when it was last looked at. For a line that was printed plainly, that has its tabs.
    text: String,
    /// The number under which that text was passed on, if it was.
    sent_as: Option<u64>,
    /// A newline has ended it, so it need not wait for a pause.
    is_ended: bool,
}

#[derive(Debug, Default)]
struct Rows {
    slots: VecDeque<Slot>,
    /// The start of a wrapped line whose first rows have scrolled off, and its slot.
    scrolled: Option<(String, Slot)>,
    /// Rows that were passed on and have since been written over, with the numbers that they went by.
    outdated: Vec<(u64, String)>,
    /// No row is passed on under a lower number than the one before it.
    last_sent: u64,
}

pub(super) struct Terminal {
    emulator: avt::Terminal,
    rows: Rows,
    /// The rows from this one down are blank.
    used: usize,
    /// Something has been drawn since the last flush.
    is_touched: bool,
    /// The program has the whole screen to itself, so its rows are no lines of a transcript.
    is_full_screen: bool,
    /// It has set a scrolling region, as curses always does.
    has_set_region: bool,
}

impl Terminal {
    /// A blank screen. `line` is the number of the first line that will be written on it.
    pub(super) fn new(columns: usize, line: u64, is_full_screen: bool) -> Option<Self> {
        Some(Terminal {
            emulator: avt::Terminal::new(columns, ROWS).ok()?,
            rows: Rows { slots: vec![Slot::default(); ROWS].into(), last_sent: line, ..Rows::default() },
            used: 0,
            is_touched: false,
            is_full_screen,
            has_set_region: false,
        })
    }

    pub(super) fn is_full_screen(&self) -> bool {
        self.is_full_screen
    }

    pub(super) fn is_touched(&self) -> bool {
        self.is_touched
    }

    /// The lowest number that a row may yet be passed on under.
    pub(super) fn last_sent(&self) -> u64 {
        self.rows.last_sent
    }

    /// Whether the cursor is at the start of a blank rest of the screen, where plain text needs no emulator.
    pub(super) fn is_at_end(&mut self) -> bool {
        let cursor = self.emulator.cursor();
        if cursor.col > 0 || self.is_full_screen {
            return false;
        }
        let screen = self.emulator.screen();
        let is_blank_row = |at| screen.row(at).is_none_or(|row| row.cells().iter().all(|cell| cell.char() == ' '));
        while self.used > cursor.row && is_blank_row(self.used - 1) {
            self.used -= 1;
            let erased = std::mem::take(&mut self.rows.slots[self.used]);
            self.rows.outdated.extend(erased.sent_as.map(|line| (line, erased.text)));
        }
        self.used <= cursor.row
    }

    /// Draws text that was printed plainly at the end of the screen. Its first `sent` bytes have been passed on.
    pub(super) fn catch_up(&mut self, text: &str, line: u64, sent: usize, sink: &mut Sink<'_>) {
        let known = if sent > 0 { &text[..sent] } else { text };
        let slot = Slot { line, text: known.into(), sent_as: (sent > 0).then_some(line), is_ended: false };
        self.rows.last_sent = self.rows.last_sent.max(slot.sent_as.unwrap_or(0));
        self.rows.slots[self.emulator.cursor().row] = slot;
        // The emulator keeps all the rows of one call until it returns.
        let mut rest = text;
        while !rest.is_empty() {
            let (part, later) = rest.split_at(rest.floor_char_boundary(MAX_KEPT_LINE_BYTES / 16));
            self.draw(part, line, sink);
            rest = later;
        }
    }

    /// Draws text, or carries out an escape sequence, that is part of this line of the output.
    pub(super) fn draw(&mut self, text: &str, line: u64, sink: &mut Sink<'_>) {
        let is_sequence = text.starts_with('\x1b');
        let slot = &mut self.rows.slots[self.emulator.cursor().row];
        if slot.line == 0 && !is_sequence {
            slot.line = line;
        }
        self.emulator.feed_with(text, Scroll { rows: &mut self.rows, sink });
        // These push rows down.
        let lowest = if is_sequence && text.ends_with(['L', 'T', 'M']) { ROWS } else { self.emulator.cursor().row + 1 };
        self.used = self.used.max(lowest);
        self.has_set_region |= is_sequence && text.ends_with('r');
        self.is_touched = true;
    }

    /// Takes a newline.
    pub(super) fn end_line(&mut self, sink: &mut Sink<'_>) {
        if !self.is_full_screen {
            let row = self.emulator.cursor().row.cast_signed();
            let first_row = self.emulator.screen().line_at(row).map_or(row, |wrapped| wrapped.row_range().start);
            let slot = match &mut self.rows.scrolled {
                Some((_, slot)) if first_row <= 0 => slot,
                _ => &mut self.rows.slots[first_row.max(0).cast_unsigned()],
            };
            slot.is_ended = true;
        }
        // Other programs count on the terminal's driver to add a carriage return, which curses turns off.
        let keeps_column = self.is_full_screen && self.has_set_region;
        let functions = [Function::Lf, Function::Cr].into_iter().take(if keeps_column { 1 } else { 2 });
        // A line that scrolls out from under a fixed heading leaves no trace, so it is passed on first, and for good.
        let may_vanish = self.has_set_region && !self.is_full_screen;
        if may_vanish {
            self.flush(sink);
        }
        self.emulator.execute_with(functions, Scroll { rows: &mut self.rows, sink });
        if may_vanish {
            self.read_screen(&mut |_| {});
        }
    }

    /// Passes on the rows that have changed, down to the last one that a newline has ended.
    pub(super) fn show(&mut self, sink: &mut Sink<'_>) {
        if !self.is_full_screen {
            self.read_screen(sink);
            let due = self.rows.slots.iter().rposition(|slot| slot.is_ended && slot.is_unsent()).map_or(0, |at| at + 1);
            self.rows.send(due, self.emulator.cursor(), sink);
        }
    }

    /// Passes on every row that has changed.
    pub(super) fn flush(&mut self, sink: &mut Sink<'_>) {
        self.read_screen(sink);
        self.rows.send(usize::MAX, self.emulator.cursor(), sink);
        self.is_touched = false;
    }

    /// Marks the last `count` rows that are not blank as erased and unsent.
    pub(super) fn repeat(&mut self, count: usize, sink: &mut Sink<'_>) {
        self.read_screen(sink);
        for slot in self.rows.slots.iter_mut().rev().filter(|slot| !slot.text.is_empty()).take(count) {
            self.rows.outdated.extend(slot.sent_as.take().map(|line| (line, slot.text.clone())));
        }
    }

    /// The text of the line that starts in each row. A row that only continues a line has none.
    pub(super) fn lines(&self) -> Vec<String> {
        let mut lines = vec![String::new(); ROWS];
        let mut first_row = 0;
        for (at, row) in self.emulator.screen().visible_rows().enumerate().take(self.used) {
            let ends_line = self.is_full_screen || !row.wraps_to_next();
            add_row(&mut lines[first_row], row, ends_line);
            if ends_line {
                first_row = at + 1;
            }
        }
        lines
    }

    /// Brings the slots up to date with the screen, and reports what has been written over as erased.
    fn read_screen(&mut self, sink: &mut Sink<'_>) {
        let mut lines = self.lines();
        let Rows { slots, outdated, scrolled, .. } = &mut self.rows;
        if let Some((start, slot)) = scrolled {
            let line = [start.as_str(), &std::mem::take(&mut lines[0])].concat();
            slot.update(line.trim_end().into(), outdated);
        }
        let mut changed = Vec::new();
        for (at, line) in lines.into_iter().enumerate() {
            if slots[at].update(line, outdated) {
                changed.push(at);
            }
        }
        // A row that has only moved is not passed on again.
        for at in changed {
            if let Some(moved) = outdated.iter().position(|(_, text)| *text == slots[at].text) {
                slots[at].sent_as = Some(outdated.remove(moved).0);
            }
        }
        self.rows.send_erasures(sink);
    }
}

impl Slot {
    fn is_unsent(&self) -> bool {
        self.sent_as.is_none() && !is_blank(&self.text)
    }

    /// Takes the text that the screen has, and says whether it differs.
    fn update(&mut self, text: String, outdated: &mut Vec<(u64, String)>) -> bool {
        let visible = |c: &u8| !matches!(c, b' ' | b'\t');
        // The emulator turns a tab into spaces.
        let differs_in_tabs =
            || self.text.contains('\t') && self.text.bytes().filter(visible).eq(text.bytes().filter(visible));
        if self.text.trim_end() == text.trim_end() || differs_in_tabs() {
            return false;
        }
        let old = std::mem::replace(&mut self.text, text);
        outdated.extend(self.sent_as.take().map(|line| (line, old)));
        true
    }

    fn send(&mut self, last_sent: &mut u64, is_open: bool, sink: &mut Sink<'_>) {
        if self.is_unsent() {
            *last_sent = self.line.max(*last_sent);
            self.sent_as = Some(*last_sent);
            sink(Piece::Text { line: *last_sent, before: "", text: &self.text, is_open });
        }
        self.is_ended = false;
    }
}

impl Rows {
    fn send_erasures(&mut self, sink: &mut Sink<'_>) {
        for (line, text) in self.outdated.drain(..) {
            sink(Piece::Erased { line, text: &text });
        }
    }

    /// Passes on the unsent rows above row `end`. The `cursor`'s row may be half written, so it goes only with all the rest.
    fn send(&mut self, end: usize, cursor: avt::Cursor, sink: &mut Sink<'_>) {
        self.send_erasures(sink);
        let is_all = end == usize::MAX;
        if let Some((_, slot)) = self.scrolled.as_mut().filter(|(_, slot)| slot.is_ended || is_all) {
            slot.send(&mut self.last_sent, false, sink);
        }
        for (at, slot) in self.slots.iter_mut().enumerate().take(end) {
            if at != cursor.row || is_all {
                let is_open = at == cursor.row && cursor.col == slot.text.chars().count();
                slot.send(&mut self.last_sent, is_open, sink);
            }
        }
    }
}

/// Passes on each line that scrolls off the top, since nothing can change it any more.
struct Scroll<'a, 'b> {
    rows: &'a mut Rows,
    sink: &'a mut Sink<'b>,
}

impl Observer for Scroll<'_, '_> {
    type Output = ();

    fn evicted(&mut self, _: &mut Observation<'_>, row: &avt::Row) {
        let mut top = self.rows.slots.pop_front().unwrap_or_default();
        self.rows.slots.push_back(Slot::default());
        let (mut text, mut slot) = match self.rows.scrolled.take() {
            Some(started) => {
                top.update(String::new(), &mut self.rows.outdated);
                started
            }
            None => (String::new(), top),
        };
        if text.len() < MAX_KEPT_LINE_BYTES.max(slot.text.len()) {
            add_row(&mut text, row, !row.wraps_to_next());
        }
        if row.wraps_to_next() {
            self.rows.scrolled = Some((text, slot));
            return;
        }
        slot.update(text, &mut self.rows.outdated);
        self.rows.send_erasures(self.sink);
        slot.send(&mut self.rows.last_sent, false, self.sink);
    }

    fn end(&mut self, _: &mut Observation<'_>) {}
}

/// Adds a row's text to its line. If it `ends_line`, the blank cells at its end are no text.
fn add_row(line: &mut String, row: &avt::Row, ends_line: bool) {
    let cells = row.cells();
    let length =
        if ends_line { cells.iter().rposition(|cell| cell.char() != ' ').map_or(0, |at| at + 1) } else { cells.len() };
    line.reserve(length);
    // A wide character's second cell has no width.
    line.extend(cells[..length].iter().filter(|cell| cell.width() > 0).map(avt::Cell::char));
    if ends_line && length == 0 {
        line.truncate(line.trim_end().len());
    }
}
