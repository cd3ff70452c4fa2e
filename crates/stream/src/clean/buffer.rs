//! The text of the line being written, and of the finished lines that wait to be passed on.

use crate::block::is_blank;

/// A line may be drawn many times. Each drawing is a *frame*, and a carriage return ends it.
#[derive(Debug)]
pub(super) struct Buffer {
    /// Finished lines, then the current line's last non-blank frame, then its current frame.
    text: String,
    line_start: usize,
    frame_start: usize,
    /// The current frame has reached `limit`.
    frame_full: bool,
    /// How many characters the cursor stands before the frame's end. They go when they are written over.
    behind: usize,
    limit: usize,
}

impl Buffer {
    /// A buffer that keeps `limit` bytes of a frame.
    pub(super) fn new(limit: usize) -> Self {
        Buffer { text: String::new(), line_start: 0, frame_start: 0, frame_full: false, behind: 0, limit }
    }

    pub(super) fn finished(&self) -> &str {
        &self.text[..self.line_start]
    }

    pub(super) fn drop_finished(&mut self) {
        self.text.drain(..self.line_start);
        self.frame_start -= std::mem::take(&mut self.line_start);
    }

    pub(super) fn has_unfinished(&self) -> bool {
        !is_blank(&self.text[self.line_start..])
    }

    pub(super) fn frame(&self) -> &str {
        &self.text[self.frame_start..]
    }

    #[inline]
    pub(super) fn append(&mut self, run: &str) {
        if run.is_empty() {
            return;
        }
        if self.behind > 0 {
            self.cut_at_cursor();
        }
        if !self.frame_full {
            let room = self.limit - (self.text.len() - self.frame_start);
            self.frame_full = run.len() > room;
            self.text.push_str(if self.frame_full { &run[..run.floor_char_boundary(room)] } else { run });
        }
    }

    /// Adds whole lines that are clean already. The current line must be empty.
    pub(super) fn append_lines(&mut self, lines: &str) {
        self.text.push_str(lines);
        (self.line_start, self.frame_start) = (self.text.len(), self.text.len());
    }

    pub(super) fn move_left(&mut self, columns: usize) {
        self.behind = self.behind.saturating_add(columns);
    }

    pub(super) fn move_right(&mut self, columns: usize) {
        self.behind = self.behind.saturating_sub(columns);
    }

    /// Erases from the cursor on, which takes whatever shows of an earlier frame too.
    pub(super) fn erase_rest(&mut self) {
        self.cut_at_cursor();
        self.text.drain(self.line_start..self.frame_start);
        self.frame_start = self.line_start;
    }

    pub(super) fn erase_line(&mut self) {
        self.text.truncate(self.line_start);
        self.start_frame();
    }

    pub(super) fn end_frame(&mut self) {
        if self.frame_start > self.line_start {
            if is_blank(&self.text[self.frame_start..]) {
                self.text.truncate(self.frame_start);
            } else {
                self.text.drain(self.line_start..self.frame_start);
            }
        }
        self.start_frame();
    }

    pub(super) fn end_line(&mut self) {
        self.end_frame();
        self.append_lines("\n");
    }

    fn start_frame(&mut self) {
        (self.frame_start, self.frame_full, self.behind) = (self.text.len(), false, 0);
    }

    fn cut_at_cursor(&mut self) {
        let frame = self.text[self.frame_start..].char_indices();
        if let Some((at, _)) = frame.rev().take(std::mem::take(&mut self.behind)).last() {
            self.text.truncate(self.frame_start + at);
            self.frame_full = false;
        }
    }
}
