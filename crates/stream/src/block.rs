//! A run of whole, cleaned lines: the unit that every stage works on.

use memchr::{memchr, memrchr};

/// Consecutive cleaned lines, each ended by `\n`, with their numbers.
#[derive(Clone, Copy, Debug)]
pub struct Block<'a> {
    text: &'a str,
    first_line: u64,
    lines: u64,
    blanks: u64,
}

impl<'a> Block<'a> {
    /// `text` is clean, and is empty or ends with a newline.
    pub fn new(text: &'a str, first_line: u64) -> Self {
        Block { text, first_line, lines: count_lines(text), blanks: count_blanks(text) }
    }

    /// The lines, newlines included.
    pub fn text(&self) -> &'a str {
        self.text
    }

    /// The number of the first line.
    pub fn first_line(&self) -> u64 {
        self.first_line
    }

    /// The number of the line after the last.
    pub fn next_line(&self) -> u64 {
        self.first_line + self.lines
    }

    pub(crate) fn blanks(&self) -> u64 {
        self.blanks
    }

    /// How many lines are not blank.
    pub(crate) fn filled(&self) -> u64 {
        self.lines - self.blanks
    }

    /// The lines that are not blank, with their numbers.
    pub fn lines(&self) -> impl Iterator<Item = (u64, &'a str)> + use<'a> {
        (self.first_line..).zip(self.text.split_terminator('\n')).filter(|(_, line)| !is_blank(line))
    }

    /// Like [`Block::lines`], from the end.
    pub fn lines_backwards(&self) -> impl Iterator<Item = (u64, &'a str)> + use<'a> {
        let numbers = (self.first_line..self.next_line()).rev();
        numbers.zip(self.text.rsplit_terminator('\n')).filter(|(_, line)| !is_blank(line))
    }

    /// Removes and returns everything before `offset`, which is the start of a line.
    pub(crate) fn take_to(&mut self, offset: usize) -> Block<'a> {
        let (head, rest) = self.text.split_at(offset);
        // Count whichever side is shorter.
        let head = if head.len() <= rest.len() {
            Block::new(head, self.first_line)
        } else {
            let rest = Block::new(rest, 0);
            Block { text: head, lines: self.lines - rest.lines, blanks: self.blanks - rest.blanks, ..*self }
        };
        *self = Block {
            text: rest,
            first_line: head.next_line(),
            lines: self.lines - head.lines,
            blanks: self.blanks - head.blanks,
        };
        head
    }

    /// Removes the next line that is not blank, and any blank ones before it.
    pub(crate) fn take_line(&mut self) -> Option<(u64, &'a str)> {
        loop {
            let end = memchr(b'\n', self.text.as_bytes())?;
            let (number, line) = (self.first_line, &self.text[..end]);
            self.text = &self.text[end + 1..];
            self.first_line += 1;
            self.lines -= 1;
            if !is_blank(line) {
                return Some((number, line));
            }
            self.blanks -= 1;
        }
    }
}

pub(crate) fn is_blank(line: &str) -> bool {
    line.chars().all(char::is_whitespace)
}

/// The start of the line that holds `offset`.
pub(crate) fn line_start(text: &[u8], offset: usize) -> usize {
    memrchr(b'\n', &text[..offset]).map_or(0, |at| at + 1)
}

/// The start of the line after the one that holds `offset`.
pub(crate) fn line_end(text: &[u8], offset: usize) -> usize {
    memchr(b'\n', &text[offset..]).map_or(text.len(), |at| offset + at + 1)
}

pub(crate) fn count_lines(text: &str) -> u64 {
    memchr::memchr_iter(b'\n', text.as_bytes()).count() as u64
}

fn count_blanks(text: &str) -> u64 {
    let bytes = text.as_bytes();
    let Some(next) = bytes.get(1..) else { return 0 };
    // A blank line ends in white space. As signed bytes, that and all non-ASCII are at most
    // a space, so one branch-free pass clears most blocks.
    let suspect = bytes
        .iter()
        .zip(next)
        .fold(bytes[0] == b'\n', |found, (&last, &end)| found | ((last.cast_signed() <= 0x20) & (end == b'\n')));
    if !suspect {
        return 0;
    }
    let mut start = 0;
    let mut blanks = 0;
    for end in memchr::memchr_iter(b'\n', bytes) {
        blanks += u64::from(!bytes[start].is_ascii_graphic() && is_blank(&text[start..end]));
        start = end + 1;
    }
    blanks
}
