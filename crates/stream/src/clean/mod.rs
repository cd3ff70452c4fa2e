//! Bytes to lines: decoding, escape sequences, controls and carriage returns.

mod escape;
mod plain;

use crate::block::{Block, is_blank, line_start};
use escape::Escape;
use plain::Contents;

/// How much of one line a [`Cleaner`] keeps by default. Patterns see this much of it.
pub const MAX_KEPT_LINE_BYTES: usize = 64 * 1024;

/// Turns bytes into [`Block`]s of printable lines. How the bytes are split never changes the lines.
#[derive(Debug)]
pub struct Cleaner {
    /// Finished lines, then the current line's last non-blank frame, then its current frame.
    /// A frame is what a carriage return ends.
    text: String,
    line_start: usize,
    frame_start: usize,
    /// The current frame has reached `line_limit`.
    frame_full: bool,
    line_limit: usize,
    /// The number of the first line in `text`.
    number: u64,
    /// Part of the current line has already been passed on.
    continued: bool,
    escape: Escape,
    /// The first bytes of a character that the next read completes.
    undecoded: Vec<u8>,
}

impl Default for Cleaner {
    fn default() -> Self {
        Cleaner::starting_at(1)
    }
}

impl Cleaner {
    /// A cleaner whose first line has this number.
    pub fn starting_at(number: u64) -> Self {
        Cleaner {
            text: String::new(),
            line_start: 0,
            frame_start: 0,
            frame_full: false,
            line_limit: MAX_KEPT_LINE_BYTES,
            number,
            continued: false,
            escape: Escape::Outside,
            undecoded: Vec::new(),
        }
    }

    /// Keeps lines of any length, at the price of unbounded memory.
    pub fn keeping_whole_lines(self) -> Self {
        Cleaner { line_limit: usize::MAX, ..self }
    }

    /// The number of the line that the next byte belongs to.
    pub fn line_number(&self) -> u64 {
        self.number
    }

    /// How many lines there have been, counting an unfinished one that was passed on.
    pub(crate) fn lines(&self) -> u64 {
        self.number - 1 + u64::from(self.continued)
    }

    /// Cleans `bytes` and passes on the lines that they finish.
    pub fn push(&mut self, bytes: &[u8], mut sink: impl FnMut(Block<'_>)) {
        let joined;
        let mut bytes = bytes;
        if !self.undecoded.is_empty() {
            joined = [&self.undecoded, bytes].concat();
            bytes = &joined;
        }
        let (whole, rest) = bytes.split_at(bytes.len() - unfinished_character(bytes));
        self.undecoded.clear();
        self.undecoded.extend_from_slice(rest);
        let decoded = simdutf8::basic::from_utf8(whole).map_or_else(|_| String::from_utf8_lossy(whole), Into::into);
        let mut text = &*decoded;
        // No slice is longer than the line limit, so only a slice's first line can exceed it.
        while !text.is_empty() {
            let (slice, rest) = text.split_at(text.floor_char_boundary(MAX_KEPT_LINE_BYTES));
            self.push_text(slice, &mut sink);
            text = rest;
        }
    }

    /// Whether visible text is waiting for its newline.
    pub(crate) fn has_unfinished(&self) -> bool {
        !is_blank(&self.text)
    }

    /// Passes on the unfinished line. What follows it keeps the same number.
    pub(crate) fn flush(&mut self, mut sink: impl FnMut(Block<'_>)) {
        if self.has_unfinished() {
            self.end_line();
            sink(Block::new(&self.text, self.number));
            self.text.clear();
            (self.line_start, self.frame_start) = (0, 0);
            self.continued = true;
        }
    }

    /// Passes on whatever is left at the end of the output.
    pub fn finish(&mut self, sink: impl FnMut(Block<'_>)) {
        if !std::mem::take(&mut self.undecoded).is_empty() {
            self.push_char(char::REPLACEMENT_CHARACTER);
        }
        self.flush(sink);
    }

    fn push_text(&mut self, mut text: &str, sink: &mut impl FnMut(Block<'_>)) {
        let contents = plain::survey(text);
        if contents == Contents::Plain
            && let Some(first_end) = memchr::memchr(b'\n', text.as_bytes())
        {
            // A newline resets all state, so the lines after the first need no copy.
            let last_start = line_start(text.as_bytes(), text.len());
            self.push_runs(&text[..=first_end], contents);
            self.pass_on_finished(sink);
            self.pass_on(&text[first_end + 1..last_start], sink);
            text = &text[last_start..];
        }
        self.push_runs(text, contents);
        self.pass_on_finished(sink);
    }

    fn push_runs(&mut self, mut text: &str, contents: Contents) {
        loop {
            if self.escape == Escape::Outside {
                let length = match contents {
                    Contents::Plain => text.strip_suffix('\n').unwrap_or(text).len(),
                    _ => plain::run_length(text, contents),
                };
                let (run, rest) = text.split_at(length);
                self.append(run);
                text = rest;
                if let Some(length) = plain::csi_length(text.as_bytes()) {
                    text = &text[length..];
                    continue;
                }
            }
            let mut chars = text.chars();
            let Some(c) = chars.next() else { return };
            self.push_char(c);
            text = chars.as_str();
        }
    }

    fn push_char(&mut self, c: char) {
        match c {
            _ if self.escape.swallows(c) => {}
            '\n' => self.end_line(),
            '\r' => self.end_frame(),
            _ if plain::is_unwanted(c) => {}
            _ => self.append(c.encode_utf8(&mut [0; 4])),
        }
    }

    fn append(&mut self, run: &str) {
        if self.frame_full || run.is_empty() {
            return;
        }
        let room = self.line_limit - (self.text.len() - self.frame_start);
        self.frame_full = run.len() > room;
        self.text.push_str(if self.frame_full { &run[..run.floor_char_boundary(room)] } else { run });
    }

    fn end_frame(&mut self) {
        if self.frame_start > self.line_start {
            if is_blank(&self.text[self.frame_start..]) {
                self.text.truncate(self.frame_start);
            } else {
                self.text.drain(self.line_start..self.frame_start);
            }
        }
        self.frame_start = self.text.len();
        self.frame_full = false;
    }

    fn end_line(&mut self) {
        self.end_frame();
        self.text.push('\n');
        self.line_start = self.text.len();
        self.frame_start = self.line_start;
    }

    fn pass_on_finished(&mut self, sink: &mut impl FnMut(Block<'_>)) {
        if self.line_start == 0 {
            return;
        }
        let mut text = std::mem::take(&mut self.text);
        let mut finished = &text[..self.line_start];
        // The newline that ends a line already passed on is not a blank line of its own.
        if std::mem::take(&mut self.continued)
            && let Some((remainder, later)) = finished.split_once('\n')
            && is_blank(remainder)
        {
            self.number += 1;
            finished = later;
        }
        self.pass_on(finished, sink);
        text.drain(..self.line_start);
        self.text = text;
        self.frame_start -= self.line_start;
        self.line_start = 0;
    }

    fn pass_on(&mut self, lines: &str, sink: &mut impl FnMut(Block<'_>)) {
        if !lines.is_empty() {
            let block = Block::new(lines, self.number);
            self.number = block.next_line();
            sink(block);
        }
    }
}

/// How many bytes at the end are a character that more bytes could complete.
fn unfinished_character(bytes: &[u8]) -> usize {
    (1..=bytes.len().min(3))
        .find(|length| {
            str::from_utf8(&bytes[bytes.len() - length..])
                .is_err_and(|error| error.valid_up_to() == 0 && error.error_len().is_none())
        })
        .unwrap_or(0)
}
