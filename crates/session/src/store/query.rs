//! Picks lines out of a log by number and by pattern.

use super::{LogPiece, LogReader};
use std::ops::RangeInclusive;
use std::{fmt, io};
use tailcue_stream::{Block, Pattern};

/// Which lines of a log are wanted.
#[derive(Clone, Debug)]
pub struct LogQuery {
    /// Their numbers.
    pub lines: RangeInclusive<u64>,
    /// What they must match.
    pub grep: Option<Pattern>,
}

/// One line of an answer. Blank lines are left out.
#[derive(Clone, Copy, Debug)]
pub enum LogLine<'a> {
    /// A line of output.
    Text {
        /// Its number, from 1.
        number: u64,
        /// Its cleaned text.
        text: &'a str,
    },
    /// Lines that the log did not keep.
    Gap {
        /// The first of them.
        first: u64,
        /// The last of them.
        last: u64,
    },
}

impl fmt::Display for LogLine<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            LogLine::Text { number, text } => write!(f, "{number}: {text}"),
            LogLine::Gap { first, last } => write!(f, "[gap: lines {first}-{last} were not kept in the log]"),
        }
    }
}

impl LogQuery {
    /// Gives `sink` the wanted lines written so far, stopping at its first error.
    pub fn read_all<E: From<io::Error>>(
        &self,
        log: &mut LogReader,
        mut sink: impl FnMut(LogLine<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        self.read_finished(log, &mut sink)?;
        let mut result = Ok(());
        log.finish(|piece| {
            if result.is_ok() {
                result = self.pick(piece, usize::MAX, &mut sink);
            }
        });
        result
    }

    /// Like [`LogQuery::read_all`], but leaves a line with no newline for a later call.
    pub fn read_finished<E: From<io::Error>>(
        &self,
        log: &mut LogReader,
        mut sink: impl FnMut(LogLine<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut more = true;
        while more && log.next_line() <= *self.lines.end() {
            let mut result = Ok(());
            more = log.advance(|piece| {
                if result.is_ok() {
                    result = self.pick(piece, usize::MAX, &mut sink);
                }
            })?;
            result?;
        }
        Ok(())
    }

    /// Gives `sink` the wanted lines of `piece`. It may skip any that are not among the `last` few.
    pub(super) fn pick<'a, E>(
        &self,
        piece: LogPiece<'a>,
        last: usize,
        sink: &mut impl FnMut(LogLine<'a>) -> Result<(), E>,
    ) -> Result<(), E> {
        let overlaps = |first, last| first <= *self.lines.end() && last >= *self.lines.start();
        let block = match piece {
            LogPiece::Gap { first, last } if overlaps(first, last) => return sink(LogLine::Gap { first, last }),
            LogPiece::Lines(block) if overlaps(block.first_line(), block.next_line() - 1) => block,
            _ => return Ok(()),
        };
        let mut give = |block: Block<'a>| {
            let wanted = |line: &(u64, &str)| self.lines.contains(&line.0);
            let mut give = |(number, text)| sink(LogLine::Text { number, text });
            if last == usize::MAX {
                return block.lines().filter(wanted).try_for_each(give);
            }
            let lines: Vec<_> = block.lines_backwards().filter(wanted).take(last).collect();
            lines.into_iter().rev().try_for_each(&mut give)
        };
        match &self.grep {
            Some(grep) => grep.runs(block).filter(|run| run.1).try_for_each(|run| give(run.0)),
            None => give(block),
        }
    }
}
