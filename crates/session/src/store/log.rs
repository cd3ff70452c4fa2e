//! One monitor's log, read as cleaned and numbered lines.

use super::reader::LogReader;
use super::segment::Segment;
use super::{LogLine, Store, marks, record, stamp};
use crate::TaskId;
use std::collections::{HashSet, VecDeque};
use std::io;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::sync::Arc;
use tailcue_stream::{Masker, Pattern, USUAL_COLUMNS};

/// A monitor's log, and which of its lines are wanted.
#[derive(Clone, Debug)]
pub struct Log {
    dir: PathBuf,
    grep: Option<Pattern>,
    /// What hides its secrets, before `grep` sees them.
    pub(crate) masker: Option<Arc<Masker>>,
}

impl Log {
    /// All of a monitor's log, with its secrets.
    pub fn of(store: &Store, id: TaskId) -> Self {
        Log { dir: store.task_dir(id), grep: None, masker: None }
    }

    /// The same log, of which only the lines that match are read.
    #[must_use]
    pub fn matching(&self, grep: Option<Pattern>) -> Self {
        Log { grep, ..self.clone() }
    }

    /// A reader of these lines, which can follow the log as it grows.
    pub fn reader(&self, lines: RangeInclusive<u64>) -> io::Result<LogReader> {
        let columns = record::read(&self.dir).and_then(|task| task.columns).unwrap_or(USUAL_COLUMNS);
        LogReader::open(self.dir.clone(), lines, self.grep.clone(), columns, self.masker.clone())
    }

    /// The last `count` of these lines, in order, and cut as in an event. A search passes over gaps in silence.
    pub fn last_lines(&self, lines: RangeInclusive<u64>, count: usize) -> io::Result<Vec<LogLine<'static>>> {
        let segments = Segment::list(&self.dir)?;
        let mut found = VecDeque::new();
        let mut end = *lines.end();
        // Reading one segment's lines at a time, from the end, spares most of a large log.
        let starts = segments.iter().rev().map(|segment| segment.line + 1).chain([1]);
        for start in starts.map(|start| start.max(*lines.start())) {
            if found.len() >= count || start > end {
                continue;
            }
            for line in self.reader(start..=end)?.read_last(count - found.len())?.into_iter().rev() {
                found.push_front(line);
            }
            end = start - 1;
        }
        let mut found = Vec::from(found);
        found.dedup_by(|later, earlier| later.is_gap && earlier.is_gap);
        Ok(found)
    }

    /// The numbers of the lines that the monitor's agent was given.
    pub fn given_lines(&self) -> HashSet<u64> {
        marks::read(&self.dir)
    }

    /// The marks only inform people, so a failure to save them passes in silence.
    pub(crate) fn mark_given(&self, lines: &[u64]) {
        let _ = marks::add(&self.dir, lines);
    }

    /// A number that changes when the log or its marks do.
    pub fn revision(&self) -> u128 {
        let files = std::fs::read_dir(&self.dir).into_iter().flatten().flatten();
        files.map(|file| stamp(&file.path())).sum()
    }
}
