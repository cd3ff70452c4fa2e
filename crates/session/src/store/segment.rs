//! The files that a log is made of. Their names are the log's only index.

use std::io;
use std::path::{Path, PathBuf};

/// A stretch of raw output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Segment {
    /// How many bytes the command wrote before it.
    pub(super) offset: u64,
    /// The number of the line that its first byte belongs to.
    pub(super) line: u64,
}

impl Segment {
    pub(super) fn path(self, dir: &Path) -> PathBuf {
        dir.join(format!("{:016}-{}.log", self.offset, self.line))
    }

    /// The segments in `dir`, in order.
    pub(super) fn list(dir: &Path) -> io::Result<Vec<Segment>> {
        let parse = |name: &str| {
            let (offset, line) = name.strip_suffix(".log")?.split_once('-')?;
            Some(Segment { offset: offset.parse().ok()?, line: line.parse().ok().filter(|line| *line > 0)? })
        };
        let mut segments: Vec<Segment> =
            std::fs::read_dir(dir)?.filter_map(|entry| parse(entry.ok()?.file_name().to_str()?)).collect();
        segments.sort_unstable();
        Ok(segments)
    }
}
