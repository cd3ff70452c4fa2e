//! Reads a log's segments through a cleaner, also while they are being written.

use super::LogLine;
use super::segment::Segment;
use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read};
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::sync::Arc;
use tailcue_stream::{Block, Cleaner, LineMasker, Masker, Pattern, Piece};

const READ_BYTES: usize = 64 << 10;

/// A position in a monitor's log.
pub struct LogReader {
    dir: PathBuf,
    current: Option<(Segment, File)>,
    /// Where the next byte stands in the command's output.
    offset: u64,
    cleaner: Cleaner,
    columns: u16,
    whole_lines: bool,
    picker: Picker,
    buffer: Vec<u8>,
}

/// Masks cleaned lines, and picks the wanted ones.
struct Picker {
    lines: RangeInclusive<u64>,
    grep: Option<Pattern>,
    masker: Option<LineMasker>,
    /// If only the last few lines are wanted, how many. Of each block only that many are then looked at.
    last: Option<usize>,
}

type Sink<'s> = &'s mut dyn FnMut(LogLine<'_>);

impl LogReader {
    pub(super) fn open(
        dir: PathBuf,
        lines: RangeInclusive<u64>,
        grep: Option<Pattern>,
        columns: u16,
        masker: Option<Arc<Masker>>,
    ) -> io::Result<Self> {
        let segments = Segment::list(&dir)?;
        // A segment may begin in the middle of its first line.
        let start = segments.iter().rfind(|segment| segment.line < *lines.start());
        let start = start.copied().unwrap_or(Segment { offset: 0, line: 1 });
        Ok(LogReader {
            dir,
            current: None,
            offset: start.offset,
            cleaner: Cleaner::new(start.line, columns),
            columns,
            whole_lines: false,
            picker: Picker { lines, grep, masker: masker.map(LineMasker::new), last: None },
            buffer: vec![0; READ_BYTES],
        })
    }

    /// Gives long lines whole, where by default the first 64 KiB stand for them.
    pub fn with_whole_lines(self) -> Self {
        LogReader { cleaner: self.cleaner.keeping_whole_lines(), whole_lines: true, ..self }
    }

    /// Whether it has read past the last wanted line.
    pub fn is_done(&self) -> bool {
        self.cleaner.first_unsent() > *self.picker.lines.end()
    }

    /// Gives `sink` the wanted lines written so far, stopping at its first error.
    pub fn read_all<E: From<io::Error>>(mut self, mut sink: impl FnMut(LogLine<'_>) -> Result<(), E>) -> Result<(), E> {
        self.read_finished(&mut sink)?;
        until_error(&mut sink, |sink| self.cleaner.finish(|piece| self.picker.take(piece, sink)))
    }

    /// Like [`LogReader::read_all`], but leaves a line with no newline for a later call.
    pub fn read_finished<E: From<io::Error>>(
        &mut self,
        mut sink: impl FnMut(LogLine<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut has_more = true;
        while has_more && !self.is_done() {
            has_more = until_error(&mut sink, |sink| self.advance(sink))??;
        }
        Ok(())
    }

    /// The last `count` of the wanted lines.
    pub(super) fn read_last(mut self, count: usize) -> io::Result<VecDeque<LogLine<'static>>> {
        self.picker.last = Some(count);
        let is_search = self.picker.grep.is_some();
        let mut kept = VecDeque::new();
        self.read_all(|line| {
            if !(line.is_gap && is_search) {
                kept.push_back(line.shortened());
            }
            if kept.len() > count {
                kept.pop_front();
            }
            io::Result::Ok(())
        })?;
        Ok(kept)
    }

    /// Reads on a little. Returns `false` at the end of what has been written so far.
    fn advance(&mut self, sink: Sink<'_>) -> io::Result<bool> {
        if self.read_current(sink)? {
            return Ok(true);
        }
        let is_later = |segment: &Segment| match &self.current {
            Some((current, _)) => segment > current,
            None => segment.offset >= self.offset,
        };
        let Some(next) = Segment::list(&self.dir)?.into_iter().find(is_later) else {
            self.cleaner.show(|piece| self.picker.take(piece, sink));
            return Ok(false);
        };
        // The writer may have added to this segment just before it began the next.
        if self.read_current(sink)? {
            return Ok(true);
        }
        let file = match File::open(next.path(&self.dir)) {
            // It has just rolled out of the log.
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(true),
            file => file?,
        };
        if next.offset != self.offset {
            self.skip_gap(next, sink);
        }
        self.current = Some((next, file));
        self.offset = next.offset;
        Ok(true)
    }

    fn skip_gap(&mut self, next: Segment, sink: Sink<'_>) {
        self.cleaner.show(|piece| self.picker.take(piece, sink));
        let first = self.cleaner.line_number();
        // A segment that was read to its end stops in mid-line only in a line too long for the log.
        if self.current.as_ref().is_some_and(|(segment, _)| segment.path(&self.dir).exists()) {
            self.cleaner.finish(|piece| self.picker.take(piece, sink));
        }
        let last = (next.line - 1).max(first);
        if self.picker.overlaps(first, last) {
            sink(LogLine::gap(first, last));
        }
        let cleaner = Cleaner::new(next.line, self.columns);
        self.cleaner = if self.whole_lines { cleaner.keeping_whole_lines() } else { cleaner };
    }

    fn read_current(&mut self, sink: Sink<'_>) -> io::Result<bool> {
        let Some((segment, file)) = &mut self.current else { return Ok(false) };
        let length = file.read(&mut self.buffer)?;
        // A segment that rolls out of the log loses its name before it is overwritten.
        if !segment.path(&self.dir).exists() {
            return Ok(false);
        }
        self.offset += length as u64;
        self.cleaner.push(&self.buffer[..length], |piece| self.picker.take(piece, sink));
        Ok(length > 0)
    }
}

impl Picker {
    fn take(&mut self, piece: Piece<'_>, sink: Sink<'_>) {
        let row;
        let mut block = match piece {
            Piece::Lines(block) => block,
            Piece::Text { line, text, .. } => {
                row = [text, "\n"].concat();
                Block::new(&row, line)
            }
            // A reader that follows the log has shown that line already.
            Piece::Erased { .. } | Piece::Cleared => return,
        };
        let mut masked = String::new();
        // Lines before the wanted ones are masked too, since one may say that the next is a secret.
        if let Some(masker) = &mut self.masker {
            for (number, line) in (block.first_line()..).zip(block.text().split_terminator('\n')) {
                masked.extend([&masker.mask(number, line), "\n"]);
            }
            block = Block::new(&masked, block.first_line());
        }
        if !self.overlaps(block.first_line(), block.next_line() - 1) {
            return;
        }
        let mut runs = match &self.grep {
            Some(grep) => grep.runs(block).filter(|(_, is_match)| *is_match).map(|(run, _)| run).collect(),
            None => vec![block],
        };
        let is_wanted = |(number, _): &(u64, &str)| self.lines.contains(number);
        let lines: Vec<(u64, &str)> = match self.last {
            Some(count) => {
                runs.reverse();
                let mut last: Vec<_> =
                    runs.iter().flat_map(|run| run.lines_backwards()).filter(is_wanted).take(count).collect();
                last.reverse();
                last
            }
            None => runs.iter().flat_map(|run| run.lines()).filter(is_wanted).collect(),
        };
        for (number, text) in lines {
            sink(LogLine { number, text: text.into(), is_gap: false });
        }
    }

    fn overlaps(&self, first: u64, last: u64) -> bool {
        first <= *self.lines.end() && last >= *self.lines.start()
    }
}

/// Runs `work` with a sink that cannot fail. After the first error of `sink`, the lines are dropped.
fn until_error<T, E>(
    sink: &mut impl FnMut(LogLine<'_>) -> Result<(), E>,
    work: impl FnOnce(Sink<'_>) -> T,
) -> Result<T, E> {
    let mut result = Ok(());
    let value = work(&mut |line| {
        if result.is_ok() {
            result = sink(line);
        }
    });
    result.map(|()| value)
}
