//! The last lines of a log, found without reading all of it.

use super::segment::Segment;
use super::{LogLine, LogPiece, LogQuery, Store};
use crate::TaskId;
use std::collections::VecDeque;
use std::io;
use tailcue_stream::{MAX_LINE_CHARS, cut};

/// A line of a log, cut as in an event, or a note of a gap.
#[derive(Clone, Debug)]
pub struct KeptLine {
    /// Its number, or the first of the gap's.
    pub number: u64,
    /// Its text.
    pub text: String,
    /// It stands for lines that the log did not keep.
    pub is_gap: bool,
}

impl From<LogLine<'_>> for KeptLine {
    fn from(line: LogLine<'_>) -> Self {
        match line {
            LogLine::Text { number, text } => KeptLine { number, text: cut(text, MAX_LINE_CHARS), is_gap: false },
            LogLine::Gap { first, .. } => KeptLine { number: first, text: line.to_string(), is_gap: true },
        }
    }
}

impl Store {
    /// The last `count` lines that `query` picks, in order. A search passes over gaps in silence.
    pub fn last_lines(&self, id: TaskId, query: &LogQuery, count: usize) -> io::Result<Vec<KeptLine>> {
        let segments = Segment::list(&self.task_dir(id))?;
        let mut found = VecDeque::new();
        let mut end = *query.lines.end();
        // One segment's lines at a time, from the end, until there are enough.
        let starts = segments.iter().rev().map(|segment| segment.line + 1).chain([1]);
        for start in starts.map(|start| start.max(*query.lines.start())) {
            if found.len() >= count || start > end {
                continue;
            }
            let part = self.last_of_range(
                id,
                &LogQuery { lines: start..=end, grep: query.grep.clone() },
                count - found.len(),
            )?;
            part.into_iter().rev().for_each(|line| found.push_front(line));
            end = start - 1;
        }
        let mut found = Vec::from(found);
        found.dedup_by(|later, earlier| later.is_gap && earlier.is_gap);
        Ok(found)
    }

    fn last_of_range(&self, id: TaskId, query: &LogQuery, count: usize) -> io::Result<VecDeque<KeptLine>> {
        let mut kept: VecDeque<KeptLine> = VecDeque::new();
        let mut keep = |piece: LogPiece<'_>| {
            // Only a block's last lines can be among the last of all, so only those are copied.
            let mut last = VecDeque::new();
            let _ = query.pick(piece, count, &mut |line| {
                if last.len() == count {
                    last.pop_front();
                }
                last.push_back(line);
                Ok::<(), ()>(())
            });
            kept.extend(last.into_iter().map(KeptLine::from).filter(|line| !line.is_gap || query.grep.is_none()));
            kept.drain(..kept.len().saturating_sub(count));
        };
        let mut log = self.log(id, *query.lines.start())?;
        while log.next_line() <= *query.lines.end() && log.advance(&mut keep)? {}
        log.finish(keep);
        Ok(kept)
    }
}
