//! Bytes to lines: decoding, escape sequences, controls, and what a program draws over.
//!
//! Text that only runs on, in colour or not, takes a quick way through a [`Buffer`]. When a program moves the cursor,
//! a [`Terminal`] is brought up to date with the last lines, and draws until the cursor is below all text again.

mod buffer;
mod escape;
mod plain;
mod terminal;

use crate::block::Block;
use buffer::Buffer;
use escape::{Action, Parsed, Parser};
use terminal::Terminal;

/// How much of one line a [`Cleaner`] keeps by default. Patterns see this much of it.
const MAX_KEPT_LINE_BYTES: usize = 64 * 1024;
/// The width of a command's window, unless it is known to be another.
pub const USUAL_COLUMNS: u16 = 120;

/// Clean lines are passed on without a copy if they are this long together. Fewer are copied
/// to join their neighbours, since each block has a price in the later stages.
const UNCOPIED_BYTES: usize = 16 * 1024;
/// The quick search does not pay for less text than this, as in the frames of a program that redraws them.
const SHORT_RUN_BYTES: usize = 1024;

/// What a [`Cleaner`] finds in the output. Line numbers never go down.
#[derive(Clone, Copy, Debug)]
pub enum Piece<'a> {
    /// Whole lines.
    Lines(Block<'a>),
    /// A row that was drawn on the screen, or a line that is passed on before its newline, or the rest of one.
    Text {
        /// The number of its line, which other pieces may share.
        line: u64,
        /// What has been passed on of that line already.
        before: &'a str,
        /// It has no newline.
        text: &'a str,
        /// The cursor is at its end, so more may be added to it.
        is_open: bool,
    },
    /// The program erased or wrote over text that has been passed on.
    Erased {
        /// The number that it was passed on under.
        line: u64,
        /// What it was.
        text: &'a str,
    },
    /// The program cleared the screen, as a watcher does before a run. That erases no line.
    Cleared,
}

type Sink<'a> = dyn FnMut(Piece<'_>) + 'a;

/// Turns bytes into printable lines. How the bytes are split never changes the lines.
///
/// It holds back what is still on the screen, which the program may yet change, until it is asked to [`show`](Self::show).
pub struct Cleaner {
    /// The plain lines below whatever the terminal has.
    buffer: Buffer,
    /// Kept for as long as any row of it is on the screen.
    terminal: Option<Terminal>,
    /// The terminal takes the text, and the buffer is empty.
    is_drawing: bool,
    columns: u16,
    parser: Parser,
    /// The cursor has just been sent to the top. That is carried out only if a clearing does not follow.
    is_going_home: bool,
    /// The screen was cleared during the current line. Programs send several sequences for one clearing.
    cleared: bool,
    is_cursor_hidden: bool,
    /// How many lines went to the terminal, which passes on rows in their place.
    drawn_lines: u64,
    /// The first bytes of a character that the next read completes.
    undecoded: Vec<u8>,
}

impl Default for Cleaner {
    fn default() -> Self {
        Cleaner::new(1, USUAL_COLUMNS)
    }
}

impl Cleaner {
    /// A cleaner whose first line has this `number`, for a window of this width.
    pub fn new(number: u64, columns: u16) -> Self {
        Cleaner {
            buffer: Buffer::new(number, MAX_KEPT_LINE_BYTES),
            terminal: None,
            is_drawing: false,
            columns,
            parser: Parser::default(),
            is_going_home: false,
            cleared: false,
            is_cursor_hidden: false,
            drawn_lines: 0,
            undecoded: Vec::new(),
        }
    }

    /// Keeps lines of any length, at the price of unbounded memory.
    pub fn keeping_whole_lines(self) -> Self {
        Cleaner { buffer: Buffer::new(self.line_number(), usize::MAX), ..self }
    }

    /// The lines of a whole text, joined.
    pub fn clean(text: &str) -> String {
        let mut cleaned = String::new();
        let mut keep = |piece: Piece<'_>| match piece {
            Piece::Lines(block) => cleaned.push_str(block.text()),
            Piece::Text { text, .. } => cleaned.extend([text, "\n"]),
            Piece::Erased { .. } | Piece::Cleared => {}
        };
        let mut cleaner = Cleaner::default();
        cleaner.push(text.as_bytes(), &mut keep);
        cleaner.finish(keep);
        cleaned
    }

    /// The number of the line that the next byte belongs to.
    pub fn line_number(&self) -> u64 {
        self.buffer.line_number()
    }

    /// Nothing that is yet to be passed on has a lower number than this.
    pub fn first_unsent(&self) -> u64 {
        self.terminal.as_ref().map_or(self.buffer.first_unsent(), Terminal::last_sent)
    }

    /// How many lines there have been, counting an unfinished one that was passed on.
    pub(crate) fn lines(&self) -> u64 {
        self.line_number() - 1 + u64::from(self.buffer.is_continued())
    }

    pub(crate) fn drawn_lines(&self) -> u64 {
        self.drawn_lines
    }

    pub(crate) fn is_cursor_hidden(&self) -> bool {
        self.is_cursor_hidden
    }

    /// Takes in `bytes`, and passes on the lines that they push off the screen.
    pub fn push(&mut self, bytes: &[u8], mut sink: impl FnMut(Piece<'_>)) {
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

    /// Passes on the lines that a newline has ended.
    pub fn show(&mut self, mut sink: impl FnMut(Piece<'_>)) {
        match &mut self.terminal {
            Some(terminal) if self.buffer.has_unsent_lines() => terminal.flush(&mut sink),
            Some(terminal) if terminal.is_touched() => terminal.show(&mut sink),
            _ => {}
        }
        self.buffer.show(&mut sink);
    }

    /// Whether there may be text that no newline has ended.
    pub(crate) fn has_unfinished(&self) -> bool {
        self.buffer.has_unfinished() || self.has_drawn()
    }

    /// Whether the cursor has moved or drawn since the last flush.
    pub(crate) fn has_drawn(&self) -> bool {
        self.terminal.as_ref().is_some_and(Terminal::is_touched)
    }

    /// Passes on all that the screen shows.
    pub(crate) fn flush(&mut self, mut sink: impl FnMut(Piece<'_>)) {
        if let Some(terminal) = &mut self.terminal {
            terminal.flush(&mut sink);
        }
        self.buffer.flush(&mut sink);
    }

    /// Passes on whatever is left at the end of the output. Any more output starts on a blank screen.
    pub fn finish(&mut self, mut sink: impl FnMut(Piece<'_>)) {
        if !std::mem::take(&mut self.undecoded).is_empty() {
            self.push_char(char::REPLACEMENT_CHARACTER, &mut sink);
        }
        self.end_screen(&mut sink);
    }

    /// The lines on the screen that are not blank, or more of them.
    pub(crate) fn screen(&self) -> Vec<String> {
        let mut lines = self.terminal.as_ref().map(Terminal::lines).unwrap_or_default();
        lines.extend(self.buffer.text()[self.buffer.screen_start()..].lines().map(str::to_owned));
        lines.retain(|line| !line.trim().is_empty());
        lines
    }

    /// Erases the earlier copies of the last `count` lines on the screen, so that the next flush passes them on again.
    pub(crate) fn repeat(&mut self, count: usize, mut sink: impl FnMut(Piece<'_>)) {
        if let Some(terminal) = self.start_drawing(&mut sink) {
            terminal.repeat(count, &mut sink);
        }
    }

    fn push_text(&mut self, mut text: &str, sink: &mut Sink<'_>) {
        while !text.is_empty() {
            // Lines with controls tend to come together, so the quick search waits for a line with none.
            let was_plain = self.push_line(&mut text, sink);
            if !was_plain || (self.terminal.is_some() && self.buffer.text().len() < SHORT_RUN_BYTES) {
                continue;
            }
            let (lines, rest) = text.split_at(plain::lines_length(text));
            let off_screen = if lines.len() < UNCOPIED_BYTES { 0 } else { buffer::screen_start(lines) };
            if off_screen > 0 {
                self.close_terminal(sink);
                self.buffer.bypass(&lines[..off_screen], sink);
            }
            self.buffer.append_lines(&lines[off_screen..]);
            text = rest;
        }
        if self.buffer.text().len() > UNCOPIED_BYTES {
            self.scroll(sink);
        }
    }

    /// Takes one line off `text`, and says whether it ended and had no ASCII controls.
    fn push_line(&mut self, text: &mut &str, sink: &mut Sink<'_>) -> bool {
        let mut is_plain = true;
        loop {
            if self.parser.is_outside() {
                let (run, rest) = text.split_at(plain::run_length(text));
                self.print(run, sink);
                *text = rest;
                if let Some((length, action)) = escape::leading_csi(text.as_bytes()) {
                    let (sequence, rest) = text.split_at(length);
                    if let Some(action) = action {
                        self.act(action, sequence, sink);
                    }
                    *text = rest;
                    is_plain = false;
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

    fn push_char(&mut self, c: char, sink: &mut Sink<'_>) {
        match (self.parser.parse(c), c) {
            (Parsed::Sequence(Some(action)), _) => {
                let sequence = self.parser.sequence().to_owned();
                self.act(action, &sequence, sink);
            }
            (Parsed::Sequence(None), _) => {}
            (Parsed::Text, '\n') => self.end_line(sink),
            (Parsed::Text, '\r') => self.act(Action::ToLineStart, "\x1b[G", sink),
            (Parsed::Text, '\x08') => self.act(Action::Move, "\x1b[D", sink),
            (Parsed::Text, '\x0e' | '\x0f') => self.act(Action::Charset, c.encode_utf8(&mut [0; 4]), sink),
            (Parsed::Text, _) if plain::is_unwanted(c) => {}
            (Parsed::Text, _) => self.print(c.encode_utf8(&mut [0; 4]), sink),
        }
    }

    #[inline]
    fn print(&mut self, text: &str, sink: &mut Sink<'_>) {
        if text.is_empty() {
            return;
        }
        if self.is_drawing || self.is_going_home {
            self.go_home(sink);
            if self.terminal.as_mut().is_some_and(Terminal::is_at_end) {
                self.is_drawing = false;
            }
        }
        if self.is_drawing { self.draw(text, sink) } else { self.buffer.append(text) }
    }

    fn end_line(&mut self, sink: &mut Sink<'_>) {
        self.go_home(sink);
        self.cleared = false;
        match &mut self.terminal {
            Some(terminal) if self.is_drawing => {
                terminal.end_line(sink);
                self.buffer.restart(self.buffer.line_number() + 1);
                self.drawn_lines += 1;
            }
            _ => self.buffer.end_line(),
        }
    }

    fn act(&mut self, action: Action, sequence: &str, sink: &mut Sink<'_>) {
        match action {
            Action::HideCursor(is_hidden) => self.is_cursor_hidden = is_hidden,
            Action::Home => self.is_going_home = true,
            Action::ClearScreen => self.clear(sink),
            Action::EraseBelow if self.is_going_home => self.clear(sink),
            Action::FullScreen(is_on) => self.switch_screen(is_on, sink),
            _ => {
                self.go_home(sink);
                let is_tagged = !self.is_drawing && self.buffer.keeps_tag();
                match action {
                    _ if self.is_drawing => self.draw(sequence, sink),
                    Action::Up(rows) if is_tagged => self.buffer.erase_own_lines(rows),
                    Action::Up(_) | Action::Move if !is_tagged => self.draw(sequence, sink),
                    Action::ToLineStart => self.buffer.end_frame(),
                    Action::EraseRestOfLine | Action::EraseBelow => self.buffer.erase_rest(),
                    Action::EraseLine => self.buffer.erase_line(),
                    _ => {}
                }
            }
        }
    }

    fn go_home(&mut self, sink: &mut Sink<'_>) {
        // Just after a clearing, the cursor counts as being there.
        if std::mem::take(&mut self.is_going_home) && (self.is_drawing || !(self.cleared || self.buffer.keeps_tag())) {
            self.draw("\x1b[H", sink);
        }
    }

    fn draw(&mut self, text: &str, sink: &mut Sink<'_>) {
        self.start_drawing(sink);
        if let Some(terminal) = &mut self.terminal {
            terminal.draw(text, self.buffer.line_number(), sink);
        }
    }

    /// Brings the terminal up to date with the plain lines.
    fn start_drawing(&mut self, sink: &mut Sink<'_>) -> Option<&mut Terminal> {
        if !self.is_drawing {
            self.scroll(sink);
            let first_unsent = self.buffer.first_unsent();
            if self.terminal.is_none() {
                self.terminal = Terminal::new(self.columns.into(), first_unsent, false);
            }
            let terminal = self.terminal.as_mut()?;
            self.buffer.drain(|text, line, sent, end| {
                terminal.catch_up(text, line, sent, sink);
                match end {
                    "\n" => terminal.end_line(sink),
                    _ => terminal.draw(end, line, sink),
                }
            });
            self.drawn_lines += self.buffer.line_number() - first_unsent;
            self.is_drawing = true;
        }
        self.terminal.as_mut()
    }

    /// Lets go of the plain lines that are off the screen. All that the terminal has is above those.
    fn scroll(&mut self, sink: &mut Sink<'_>) {
        let end = self.buffer.screen_start();
        if end > 0 {
            self.close_terminal(sink);
        }
        self.buffer.scroll(end, sink);
    }

    fn close_terminal(&mut self, sink: &mut Sink<'_>) {
        if let Some(mut terminal) = self.terminal.take() {
            terminal.flush(sink);
        }
        self.is_drawing = false;
    }

    fn end_screen(&mut self, sink: &mut Sink<'_>) {
        self.close_terminal(sink);
        self.buffer.flush(sink);
        self.buffer.restart(self.buffer.line_number());
    }

    fn clear(&mut self, sink: &mut Sink<'_>) {
        // A full-screen program clears the screen between frames, and only what then differs is news.
        if let Some(terminal) = self.terminal.as_mut().filter(|terminal| terminal.is_full_screen()) {
            terminal.flush(sink);
            self.go_home(sink);
            return self.draw("\x1b[2J", sink);
        }
        // The tag says whose line it is, so it stays.
        let tag = self.buffer.take_tag();
        self.end_screen(sink);
        self.buffer.append(&tag);
        self.is_going_home = false;
        if !self.cleared {
            self.cleared = true;
            sink(Piece::Cleared);
        }
    }

    fn switch_screen(&mut self, is_full_screen: bool, sink: &mut Sink<'_>) {
        if self.terminal.as_ref().is_some_and(Terminal::is_full_screen) == is_full_screen {
            return;
        }
        self.end_screen(sink);
        if is_full_screen {
            self.terminal = Terminal::new(self.columns.into(), self.line_number(), true);
            self.is_drawing = self.terminal.is_some();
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
