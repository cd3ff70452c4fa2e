//! The last lines that were printed plainly, and the line being written.

use super::terminal::ROWS;
use super::{Piece, Sink};
use crate::block::{Block, count_lines, is_blank, line_end, line_start};
use crate::features::is_bare_tag;

/// This much text fills the widest window, however few lines it has.
const SCREEN_BYTES: usize = ROWS * 500 * 4;
/// A line that has been passed on in pieces is forgotten at this length, so that it can go on for ever.
const FLUSHED_BYTES: usize = 4096;

/// A line may be drawn many times. Each drawing is a *frame*, and a carriage return ends it.
#[derive(Debug, Default)]
pub(super) struct Buffer {
    /// Finished lines, then the current line's last non-blank frame, then its current frame.
    text: String,
    /// How much of that has been passed on. It may end within a line.
    sent: usize,
    /// The number of the line in which `sent` ends.
    number: u64,
    line_start: usize,
    /// The length of a runner's tag that stands before all of the line's frames.
    tag_length: usize,
    frame_start: usize,
    /// The current frame has reached `limit`.
    frame_full: bool,
    limit: usize,
    /// Text that was passed on and has since been erased, with its number.
    outdated: Vec<(u64, String)>,
    /// Part of line `number` has been passed on.
    is_continued: bool,
}

impl Buffer {
    /// A buffer whose first line has this `number`, and that keeps `limit` bytes of a frame.
    pub(super) fn new(number: u64, limit: usize) -> Self {
        Buffer { number, limit, ..Buffer::default() }
    }

    /// The number of the first line that has not been passed on whole.
    pub(super) fn first_unsent(&self) -> u64 {
        self.number
    }

    /// The number of the line being written.
    pub(super) fn line_number(&self) -> u64 {
        self.number + count_lines(self.unsent_lines())
    }

    pub(super) fn is_continued(&self) -> bool {
        self.is_continued
    }

    pub(super) fn text(&self) -> &str {
        &self.text
    }

    fn frame(&self) -> &str {
        &self.text[self.frame_start..]
    }

    /// Whether the line began with a runner's tag and then a control. Such a program believes that it has
    /// the screen to itself, so what it erases must be neither its tag nor the lines of the others.
    pub(super) fn keeps_tag(&mut self) -> bool {
        if self.frame_start == self.line_start && is_bare_tag(self.frame()) {
            self.tag_length = self.frame().len();
            self.start_frame();
        }
        self.tag_length > 0
    }

    /// Blanks the last `count` lines on the screen that have the current line's tag.
    pub(super) fn erase_own_lines(&mut self, count: usize) {
        let tag = self.text[self.line_start..][..self.tag_length].to_owned();
        let top = self.screen_start();
        let mut end = self.line_start;
        let mut number = self.line_number();
        let mut left = count;
        while end > top && left > 0 {
            let start = line_start(self.text.as_bytes(), end - 1);
            number -= 1;
            if self.text[start..end].starts_with(&tag) {
                let erased: String = self.text.drain(start..end - 1).collect();
                self.line_start -= erased.len();
                self.frame_start -= erased.len();
                if self.sent > start {
                    self.sent = start.max(self.sent.saturating_sub(erased.len()));
                    self.outdated.push((number, erased));
                }
                left -= 1;
            }
            end = start;
        }
    }

    /// Takes the tag off the current line, unless there is text after it.
    pub(super) fn take_tag(&mut self) -> String {
        if !self.keeps_tag() || self.text.len() > self.line_start + self.tag_length || self.sent > self.line_start {
            return String::new();
        }
        self.tag_length = 0;
        self.frame_start = self.line_start;
        self.text.split_off(self.line_start)
    }

    pub(super) fn has_unsent_lines(&self) -> bool {
        !self.unsent_lines().is_empty()
    }

    pub(super) fn has_unfinished(&self) -> bool {
        !is_blank(&self.text[self.line_start.max(self.sent)..])
    }

    #[inline]
    pub(super) fn append(&mut self, run: &str) {
        if !self.frame_full {
            let room = self.limit - (self.text.len() - self.frame_start);
            self.frame_full = run.len() > room;
            self.text.push_str(if self.frame_full { &run[..run.floor_char_boundary(room)] } else { run });
        }
    }

    /// Adds whole lines that are clean already. The current line must be empty.
    pub(super) fn append_lines(&mut self, lines: &str) {
        self.text.push_str(lines);
        self.line_start = self.text.len();
        self.tag_length = 0;
        self.start_frame();
    }

    /// Passes on all that it holds, and then `lines` without copying them. The current line must be empty.
    pub(super) fn bypass(&mut self, lines: &str, sink: &mut Sink<'_>) {
        self.show(sink);
        self.forget(self.line_start);
        let block = Block::new(lines, self.number);
        self.number = block.next_line();
        sink(Piece::Lines(block));
    }

    /// Erases from the cursor to the end of the line, which removes the earlier frame.
    pub(super) fn erase_rest(&mut self) {
        self.drop_from_line(self.frame_start);
        self.frame_start = self.line_start + self.tag_length;
    }

    pub(super) fn erase_line(&mut self) {
        self.drop_from_line(self.text.len());
        self.start_frame();
    }

    pub(super) fn end_frame(&mut self) {
        self.settle_frames();
        self.start_frame();
    }

    pub(super) fn end_line(&mut self) {
        self.settle_frames();
        self.append_lines("\n");
    }

    /// Passes on the finished lines.
    pub(super) fn show(&mut self, sink: &mut Sink<'_>) {
        self.send_to(self.line_start, sink);
    }

    /// Passes on the unfinished line too. What follows it keeps the same number.
    pub(super) fn flush(&mut self, sink: &mut Sink<'_>) {
        if !is_blank(self.frame()) {
            self.erase_rest();
        }
        self.show(sink);
        if self.has_unfinished() {
            let visible_end = if is_blank(self.frame()) { self.frame_start } else { self.text.len() };
            let (before, text) = self.text[self.line_start..visible_end].split_at(self.sent - self.line_start);
            sink(Piece::Text { line: self.number, before, text, is_open: visible_end == self.text.len() });
            self.sent = visible_end;
            self.is_continued = true;
        }
        if self.sent.saturating_sub(self.line_start) > FLUSHED_BYTES {
            self.text.truncate(self.line_start);
            self.sent = self.line_start;
            self.tag_length = 0;
            self.start_frame();
        }
    }

    /// Where the lines start that are still on the screen.
    pub(super) fn screen_start(&self) -> usize {
        screen_start(&self.text[..self.line_start])
    }

    /// Passes on the lines before `end`, and lets go of them.
    pub(super) fn scroll(&mut self, end: usize, sink: &mut Sink<'_>) {
        self.send_to(end, sink);
        self.forget(end);
    }

    /// Empties it into `draw`, which gets each line's text, its number, how much of it was passed on, and what
    /// ends it: a newline, a carriage return or nothing.
    pub(super) fn drain(&mut self, mut draw: impl FnMut(&str, u64, usize, &str)) {
        let is_at_start = self.frame().is_empty();
        self.settle_frames();
        let mut number = self.number - count_lines(&self.text[..self.sent]);
        let mut sent = self.sent;
        for line in self.text.split_inclusive('\n') {
            let (text, end) = match line.strip_suffix('\n') {
                Some(text) => (text, "\n"),
                None => (line, if is_at_start { "\r" } else { "" }),
            };
            draw(text, number, sent.min(text.len()), end);
            sent = sent.saturating_sub(line.len());
            number += u64::from(end == "\n");
        }
        self.restart(number);
    }

    /// Empties it, for a line with this number to come.
    pub(super) fn restart(&mut self, number: u64) {
        self.is_continued &= number == self.number;
        self.number = number;
        self.text.clear();
        self.sent = 0;
        self.line_start = 0;
        self.tag_length = 0;
        self.start_frame();
    }

    fn unsent_lines(&self) -> &str {
        &self.text[self.sent.min(self.line_start)..self.line_start]
    }

    fn send_to(&mut self, end: usize, sink: &mut Sink<'_>) {
        for (line, text) in self.outdated.drain(..) {
            sink(Piece::Erased { line, text: &text });
        }
        if self.sent < end && std::mem::take(&mut self.is_continued) {
            let bytes = self.text.as_bytes();
            let (start, next) = (line_start(bytes, self.sent), line_end(bytes, self.sent));
            let (before, text) = (&self.text[start..self.sent], &self.text[self.sent..next - 1]);
            // The newline that ends a line already passed on is not a blank line of its own.
            if !is_blank(text) {
                sink(Piece::Text { line: self.number, before, text, is_open: false });
            }
            self.sent = next;
            self.number += 1;
        }
        if self.sent < end {
            let block = Block::new(&self.text[self.sent..end], self.number);
            self.sent = end;
            self.number = block.next_line();
            sink(Piece::Lines(block));
        }
    }

    /// Lets go of the text before `end`, which has been passed on.
    fn forget(&mut self, end: usize) {
        self.text.drain(..end);
        self.sent -= end;
        self.line_start -= end;
        self.frame_start -= end;
    }

    /// Leaves only the last frame that is not blank.
    fn settle_frames(&mut self) {
        if self.frame_start == self.line_start + self.tag_length {
            return;
        }
        if is_blank(self.frame()) {
            self.text.truncate(self.frame_start);
        } else {
            self.drop_from_line(self.frame_start);
        }
    }

    /// Removes the current line's frames up to `end`.
    fn drop_from_line(&mut self, end: usize) {
        let start = self.line_start + self.tag_length;
        if end > start && self.sent > self.line_start {
            self.outdated.push((self.number, self.text[self.line_start..self.sent].into()));
            self.sent = self.line_start;
        }
        self.text.drain(start..end);
    }

    fn start_frame(&mut self) {
        self.frame_start = self.text.len();
        self.frame_full = false;
    }
}

/// Where the last of these whole `lines` start that a screen can show.
pub(super) fn screen_start(lines: &str) -> usize {
    let newlines = memchr::memrchr_iter(b'\n', lines.as_bytes()).enumerate();
    let mut off_screen = newlines.filter(|(count, at)| *count == ROWS || lines.len() - at > SCREEN_BYTES);
    off_screen.next().map_or(0, |(_, at)| at + 1)
}
