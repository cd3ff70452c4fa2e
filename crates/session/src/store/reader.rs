//! Reads a log as cleaned, numbered lines, also while it is being written.

use super::segment::Segment;
use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;
use tailcue_stream::{Block, Cleaner, LineMasker, Piece};

const READ_BYTES: usize = 64 << 10;

/// What a log holds.
#[derive(Clone, Copy, Debug)]
pub enum LogPiece<'a> {
    /// Cleaned lines.
    Lines(Block<'a>),
    /// Output that was not kept: lines `first` to `last`, of which the ends may be in part.
    Gap {
        /// The first line affected.
        first: u64,
        /// The last line affected.
        last: u64,
    },
}

/// A position in a monitor's log.
pub struct LogReader {
    dir: PathBuf,
    current: Option<(Segment, File)>,
    /// Where the next byte stands in the command's output.
    offset: u64,
    cleaner: Cleaner,
    columns: u16,
    whole_lines: bool,
    masker: Option<LineMasker>,
    buffer: Vec<u8>,
}

impl LogReader {
    pub(super) fn open(dir: PathBuf, from_line: u64, columns: u16, masker: Option<LineMasker>) -> io::Result<Self> {
        let segments = Segment::list(&dir)?;
        // A segment may begin in the middle of its first line.
        let start = segments.iter().rfind(|segment| segment.line < from_line);
        let start = start.copied().unwrap_or(Segment { offset: 0, line: 1 });
        Ok(LogReader {
            dir,
            current: None,
            offset: start.offset,
            cleaner: Cleaner::new(start.line, columns),
            columns,
            masker,
            whole_lines: false,
            buffer: vec![0; READ_BYTES],
        })
    }

    /// Gives long lines whole, where by default the first 64 KiB stand for them.
    pub fn with_whole_lines(self) -> Self {
        LogReader { cleaner: self.cleaner.keeping_whole_lines(), whole_lines: true, ..self }
    }

    /// No line that is yet to be read has a lower number than this.
    pub fn next_line(&self) -> u64 {
        self.cleaner.first_unsent()
    }

    /// Reads on a little. Returns `false` at the end of what has been written so far.
    pub fn advance(&mut self, mut sink: impl FnMut(LogPiece<'_>)) -> io::Result<bool> {
        if self.read_current(&mut sink)? {
            return Ok(true);
        }
        let is_later = |segment: &Segment| match &self.current {
            Some((current, _)) => segment > current,
            None => segment.offset >= self.offset,
        };
        let Some(next) = Segment::list(&self.dir)?.into_iter().find(is_later) else {
            self.cleaner.show(|piece| pass_on(piece, &mut self.masker, &mut sink));
            return Ok(false);
        };
        // The writer may have added to this segment just before it began the next.
        if self.read_current(&mut sink)? {
            return Ok(true);
        }
        let file = match File::open(next.path(&self.dir)) {
            // It has just rolled out of the log.
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(true),
            file => file?,
        };
        if next.offset != self.offset {
            self.cleaner.show(|piece| pass_on(piece, &mut self.masker, &mut sink));
            let first = self.cleaner.line_number();
            // A segment that was read to its end stops in mid-line only in a line too long for the log.
            if self.current.as_ref().is_some_and(|(segment, _)| segment.path(&self.dir).exists()) {
                self.finish(&mut sink);
            }
            sink(LogPiece::Gap { first, last: (next.line - 1).max(first) });
            let cleaner = Cleaner::new(next.line, self.columns);
            self.cleaner = if self.whole_lines { cleaner.keeping_whole_lines() } else { cleaner };
        }
        (self.current, self.offset) = (Some((next, file)), next.offset);
        Ok(true)
    }

    /// Gives what is still on the screen, and the last line if it has no newline.
    pub fn finish(&mut self, mut sink: impl FnMut(LogPiece<'_>)) {
        self.cleaner.finish(|piece| pass_on(piece, &mut self.masker, &mut sink));
    }

    fn read_current(&mut self, sink: &mut impl FnMut(LogPiece<'_>)) -> io::Result<bool> {
        let Some((segment, file)) = &mut self.current else { return Ok(false) };
        let length = file.read(&mut self.buffer)?;
        // A segment that rolls out of the log loses its name before it is overwritten.
        if !segment.path(&self.dir).exists() {
            return Ok(false);
        }
        self.offset += length as u64;
        self.cleaner.push(&self.buffer[..length], |piece| pass_on(piece, &mut self.masker, sink));
        Ok(length > 0)
    }
}

fn pass_on(piece: Piece<'_>, masker: &mut Option<LineMasker>, sink: &mut impl FnMut(LogPiece<'_>)) {
    let row;
    let block = match piece {
        Piece::Lines(block) => block,
        Piece::Text { line, text, .. } => {
            row = [text, "\n"].concat();
            Block::new(&row, line)
        }
        // A reader that follows the log has shown that line already.
        Piece::Erased { .. } | Piece::Cleared => return,
    };
    let Some(masker) = masker else { return sink(LogPiece::Lines(block)) };
    let mut masked = String::with_capacity(block.text().len());
    for (number, line) in (block.first_line()..).zip(block.text().split_terminator('\n')) {
        masked.extend([&masker.mask(number, line), "\n"]);
    }
    sink(LogPiece::Lines(Block::new(&masked, block.first_line())));
}
