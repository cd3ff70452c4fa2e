//! Reads a log as cleaned, numbered lines, also while it is being written.

use super::segment::Segment;
use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;
use tailcue_stream::{Block, Cleaner};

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
    whole_lines: bool,
    buffer: Vec<u8>,
}

impl LogReader {
    pub(super) fn open(dir: PathBuf, from_line: u64) -> io::Result<Self> {
        let segments = Segment::list(&dir)?;
        // A segment may begin in the middle of its first line.
        let start = segments.iter().rfind(|segment| segment.line < from_line);
        let start = start.copied().unwrap_or(Segment { offset: 0, line: 1 });
        Ok(LogReader {
            dir,
            current: None,
            offset: start.offset,
            cleaner: Cleaner::starting_at(start.line),
            whole_lines: false,
            buffer: vec![0; READ_BYTES],
        })
    }

    /// Gives long lines whole, where by default the first 64 KiB stand for them.
    pub fn with_whole_lines(self) -> Self {
        LogReader { cleaner: self.cleaner.keeping_whole_lines(), whole_lines: true, ..self }
    }

    /// The number of the next line to be read.
    pub fn next_line(&self) -> u64 {
        self.cleaner.line_number()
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
        let Some(next) = Segment::list(&self.dir)?.into_iter().find(is_later) else { return Ok(false) };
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
            let first = self.next_line();
            // A segment that was read to its end stops in mid-line only in a line too long for the log.
            if self.current.as_ref().is_some_and(|(segment, _)| segment.path(&self.dir).exists()) {
                self.finish(&mut sink);
            }
            sink(LogPiece::Gap { first, last: (next.line - 1).max(first) });
            let cleaner = Cleaner::starting_at(next.line);
            self.cleaner = if self.whole_lines { cleaner.keeping_whole_lines() } else { cleaner };
        }
        (self.current, self.offset) = (Some((next, file)), next.offset);
        Ok(true)
    }

    /// Gives the last line, if it has no newline.
    pub fn finish(&mut self, mut sink: impl FnMut(LogPiece<'_>)) {
        self.cleaner.finish(|block| sink(LogPiece::Lines(block)));
    }

    fn read_current(&mut self, sink: &mut impl FnMut(LogPiece<'_>)) -> io::Result<bool> {
        let Some((segment, file)) = &mut self.current else { return Ok(false) };
        let length = file.read(&mut self.buffer)?;
        // A segment that rolls out of the log loses its name before it is overwritten.
        if !segment.path(&self.dir).exists() {
            return Ok(false);
        }
        self.offset += length as u64;
        self.cleaner.push(&self.buffer[..length], |block| sink(LogPiece::Lines(block)));
        Ok(length > 0)
    }
}
