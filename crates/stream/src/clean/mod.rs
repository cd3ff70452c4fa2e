//! Bytes to lines: decoding, escape sequences, controls, and what a program erases.

mod buffer;
mod escape;
mod plain;
mod screen;

use crate::block::{Block, is_blank};
use crate::features::Tag;
use buffer::Buffer;
use escape::{Action, Parser, Step};
use screen::Screen;

/// How much of one line a [`Cleaner`] keeps by default. Patterns see this much of it.
pub const MAX_KEPT_LINE_BYTES: usize = 64 * 1024;

/// Clean lines are passed on where they lie if they are this long together. Fewer are copied
/// to join their neighbours, since each block has a price in the later stages.
const UNCOPIED_BYTES: usize = 16 * 1024;

/// What a [`Cleaner`] finds in the output, in the order in which it happened.
#[derive(Clone, Copy, Debug)]
pub enum Piece<'a> {
    /// Finished lines.
    Lines(Block<'a>),
    /// The program erased or overwrote lines that it had finished.
    Erased {
        /// Every line so far with this number or a higher one is gone.
        from_line: u64,
    },
    /// The program cleared the screen, as a watcher does before a run. That erases no line.
    Cleared,
}

/// Turns bytes into [`Block`]s of printable lines. How the bytes are split never changes the lines.
#[derive(Debug)]
pub struct Cleaner {
    buffer: Buffer,
    screen: Screen,
    parser: Parser,
    /// The number of the first line in `buffer`.
    number: u64,
    /// Part of that line has already been passed on.
    continued: bool,
    /// The cursor was sent to the top of the screen during the current line.
    at_top: bool,
    /// The screen was cleared during the current line. Programs send several sequences for one clearing.
    cleared: bool,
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
            buffer: Buffer::new(MAX_KEPT_LINE_BYTES),
            screen: Screen::default(),
            parser: Parser::default(),
            number,
            continued: false,
            at_top: false,
            cleared: false,
            undecoded: Vec::new(),
        }
    }

    /// Keeps lines of any length, at the price of unbounded memory.
    pub fn keeping_whole_lines(self) -> Self {
        Cleaner { buffer: Buffer::new(usize::MAX), ..self }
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
        self.push_pieces(bytes, |piece| {
            if let Piece::Lines(block) = piece {
                sink(block);
            }
        });
    }

    /// Like [`Cleaner::push`], and also tells where the program erased lines or cleared the screen.
    pub fn push_pieces(&mut self, bytes: &[u8], mut sink: impl FnMut(Piece<'_>)) {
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
        self.buffer.has_unfinished()
    }

    /// Passes on the unfinished line. What follows it keeps the same number.
    pub(crate) fn flush(&mut self, mut sink: impl FnMut(Block<'_>)) {
        if self.has_unfinished() {
            self.end_line();
            sink(Block::new(self.buffer.finished(), self.number));
            self.buffer.drop_finished();
            self.continued = true;
        }
    }

    /// Passes on whatever is left at the end of the output.
    pub fn finish(&mut self, sink: impl FnMut(Block<'_>)) {
        if !std::mem::take(&mut self.undecoded).is_empty() {
            self.push_char(char::REPLACEMENT_CHARACTER, &mut |_| {});
        }
        self.flush(sink);
    }

    fn push_text(&mut self, mut text: &str, sink: &mut dyn FnMut(Piece<'_>)) {
        while !text.is_empty() {
            // Lines with controls tend to come together, so the quick search waits for a line with none.
            if !self.push_line(&mut text, sink) {
                continue;
            }
            let (lines, rest) = text.split_at(plain::lines_length(text));
            if lines.len() < UNCOPIED_BYTES {
                self.buffer.append_lines(lines);
            } else {
                self.pass_on_finished(sink);
                self.number = pass_on(lines, self.number, &mut self.screen, sink);
            }
            text = rest;
        }
        self.pass_on_finished(sink);
    }

    /// Takes one line off `text`, and says whether it ended and had no ASCII controls.
    fn push_line(&mut self, text: &mut &str, sink: &mut dyn FnMut(Piece<'_>)) -> bool {
        let mut is_plain = true;
        loop {
            if self.parser.is_outside() {
                let (run, rest) = text.split_at(plain::run_length(text));
                self.buffer.append(run);
                *text = rest;
                if let Some((length, action)) = escape::leading_csi(text.as_bytes()) {
                    if let Some(action) = action {
                        self.act(action, sink);
                    }
                    (*text, is_plain) = (&text[length..], false);
                    continue;
                }
            }
            let mut chars = text.chars();
            let Some(c) = chars.next() else { return false };
            self.push_char(c, sink);
            *text = chars.as_str();
            if c == '\n' {
                return is_plain;
            }
            is_plain &= c == '\t' || !c.is_ascii_control();
        }
    }

    fn push_char(&mut self, c: char, sink: &mut dyn FnMut(Piece<'_>)) {
        match (self.parser.step(c), c) {
            (Step::Sequence(Some(action)), _) => self.act(action, sink),
            (Step::Sequence(None), _) => {}
            (Step::Text, '\n') => self.end_line(),
            (Step::Text, '\r') => self.buffer.end_frame(),
            (Step::Text, '\x08') => self.buffer.move_left(1),
            (Step::Text, _) if plain::is_unwanted(c) => {}
            (Step::Text, _) => self.buffer.append(c.encode_utf8(&mut [0; 4])),
        }
    }

    fn act(&mut self, action: Action, sink: &mut dyn FnMut(Piece<'_>)) {
        // The screen must hold every finished line before the cursor moves among them.
        if !self.buffer.finished().is_empty() {
            self.pass_on_finished(sink);
        }
        let mut erased = None;
        match action {
            Action::Left(columns) => self.buffer.move_left(columns),
            Action::Right(columns) => self.buffer.move_right(columns),
            Action::ToLineStart => self.buffer.end_frame(),
            Action::Up(rows) => {
                self.buffer.end_frame();
                self.screen.move_up(rows);
            }
            Action::Down(rows) => {
                self.buffer.end_frame();
                self.screen.move_down(rows);
            }
            Action::Home => {
                self.end_frame_unless_tag();
                self.screen.forget();
                self.at_top = true;
            }
            Action::Jump => {
                self.screen.forget();
                self.at_top = false;
            }
            Action::EraseRestOfLine => {
                self.buffer.erase_rest();
                erased = self.screen.erase_row();
            }
            Action::EraseLine => {
                self.buffer.erase_line();
                erased = self.screen.erase_row();
            }
            Action::EraseBelow if self.at_top && self.buffer.frame().is_empty() => self.clear(sink),
            Action::EraseBelow => {
                self.buffer.erase_rest();
                erased = self.screen.erase_below();
            }
            Action::ClearScreen => self.clear(sink),
        }
        if let Some(from_line) = erased {
            sink(Piece::Erased { from_line });
        }
    }

    fn clear(&mut self, sink: &mut dyn FnMut(Piece<'_>)) {
        self.end_frame_unless_tag();
        self.screen.forget();
        if !std::mem::replace(&mut self.cleared, true) {
            sink(Piece::Cleared);
        }
    }

    /// A runner puts its tag before a program's line, even if the line begins by clearing the screen.
    /// The tag says whose line it is, so it stays.
    fn end_frame_unless_tag(&mut self) {
        if !Tag::of(self.buffer.frame()).is_some_and(|tag| tag.is_certain && tag.rest.is_empty()) {
            self.buffer.end_frame();
        }
    }

    fn end_line(&mut self) {
        self.buffer.end_line();
        (self.at_top, self.cleared) = (false, false);
    }

    fn pass_on_finished(&mut self, sink: &mut dyn FnMut(Piece<'_>)) {
        let mut finished = self.buffer.finished();
        if finished.is_empty() {
            return;
        }
        // The newline that ends a line already passed on is not a blank line of its own.
        if std::mem::take(&mut self.continued)
            && let Some((remainder, later)) = finished.split_once('\n')
            && is_blank(remainder)
        {
            self.number = pass_on("\n", self.number, &mut self.screen, &mut |_| {});
            finished = later;
        }
        self.number = pass_on(finished, self.number, &mut self.screen, sink);
        self.buffer.drop_finished();
    }
}

/// Gives `lines` to the screen and the sink, and returns the number of the line after them.
fn pass_on(lines: &str, number: u64, screen: &mut Screen, sink: &mut dyn FnMut(Piece<'_>)) -> u64 {
    let block = Block::new(lines, number);
    if let Some(from_line) = screen.print(block) {
        sink(Piece::Erased { from_line });
    }
    if !lines.is_empty() {
        sink(Piece::Lines(block));
    }
    block.next_line()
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
