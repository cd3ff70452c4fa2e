//! Writes one monitor's log and record. No failure here reaches its events.

use super::segment::Segment;
use super::{Store, prune, record};
use crate::Task;
use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::{self, Write};
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::{Duration, Instant};
use tailcue_policy::LogSettings;
use tailcue_process::{create_private_dir, private_file};
use tailcue_stream::{Fingerprint, Tally};

/// A full log has this many segments, of which the first few are never dropped.
const SEGMENTS: u64 = 16;
const HEAD_SEGMENTS: usize = 4;
/// A segment may grow this far past its size to end with a line.
const LINE_SEARCH_BYTES: usize = 4096;
/// While output flows, a lost log is noticed, and a new segment tried, this often.
const CHECK_INTERVAL: Duration = Duration::from_secs(1);

/// The oldest segment, while it is being overwritten to become the newest.
const RECYCLED: &str = "recycled";
/// A recycled segment is hidden from readers for no longer than this.
const HIDDEN_FOR: Duration = Duration::from_millis(50);

/// How much output is kept, and for how long.
#[derive(Clone, Copy, Debug)]
pub struct LogLimits {
    /// Past this size a log keeps its head and a rolling tail.
    pub log_bytes: u64,
    /// Past this size in all, the oldest finished monitors are removed.
    pub total_bytes: u64,
    /// Monitors that finished this long ago are removed.
    pub keep_for: Duration,
}

impl LogLimits {
    pub(crate) fn of(settings: LogSettings) -> Self {
        let or = |setting: Option<NonZeroU32>, default: u64| setting.map_or(default, |value| value.get().into());
        LogLimits {
            log_bytes: or(settings.max_mib, 64) << 20,
            total_bytes: or(settings.total_mib, 1024) << 20,
            keep_for: Duration::from_secs(or(settings.keep_days, 7) * 24 * 3600),
        }
    }
}

pub(crate) struct TaskWriter {
    store: Store,
    dir: PathBuf,
    task: Task,
    secrets: Vec<Fingerprint>,
    limits: LogLimits,
    lock: Option<File>,
    file: Option<File>,
    /// The segments on disk with their sizes. The last is `file`.
    segments: VecDeque<(Segment, u64)>,
    offset: u64,
    /// When `file` was opened.
    opened: Instant,
    /// `file` still goes by the name [`RECYCLED`].
    is_hidden: bool,
    checked: Instant,
    notice: Option<String>,
    noticed: bool,
}

impl TaskWriter {
    pub(super) fn new(store: Store, task: &Task, secrets: Vec<Fingerprint>, limits: LogLimits) -> Self {
        let mut writer = TaskWriter {
            dir: store.task_dir(task.task_id),
            store,
            task: task.clone(),
            secrets,
            limits,
            lock: None,
            file: None,
            segments: VecDeque::new(),
            offset: 0,
            opened: Instant::now(),
            is_hidden: false,
            checked: Instant::now(),
            notice: None,
            noticed: false,
        };
        writer.attempt(|writer| writer.open_segment(1));
        writer
    }

    /// Adds output whose first byte belongs to `line`.
    pub(crate) fn append(&mut self, bytes: &[u8], line: u64) {
        if self.deadline().is_some_and(|due| due <= Instant::now()) {
            self.attempt(TaskWriter::publish);
        }
        if bytes.is_empty() {
            return;
        }
        let end = self.offset + bytes.len() as u64;
        if self.checked.elapsed() >= CHECK_INTERVAL {
            self.checked = Instant::now();
            self.attempt(TaskWriter::check_present);
            if self.file.is_none() {
                self.attempt(|writer| writer.open_segment(line));
            }
        }
        if self.file.is_some() {
            self.attempt(|writer| writer.write_rolling(bytes, line));
        }
        self.offset = end;
    }

    /// Keeps the counts on disk, for when this process is killed before it can record the ending.
    pub(crate) fn set_tally(&mut self, tally: Tally) {
        if tally != self.task.tally
            && let Some(lock) = &self.lock
        {
            let _ = record::save_tally(lock, tally);
        }
        self.task.tally = tally;
    }

    /// When [`TaskWriter::append`] must next be called, with or without output.
    pub(crate) fn deadline(&self) -> Option<Instant> {
        self.is_hidden.then(|| self.opened + HIDDEN_FOR)
    }

    /// The first thing that went wrong, once.
    pub(crate) fn take_notice(&mut self) -> Option<String> {
        self.notice.take()
    }

    /// Records the ending, and makes room if it is time to.
    pub(crate) fn finish(&mut self, task: &Task) {
        self.attempt(TaskWriter::publish);
        self.file = None;
        // With the disk full, the ending is worth more than the end of the log.
        while record::write(&self.dir, task, &self.secrets)
            .is_err_and(|error| error.kind() == io::ErrorKind::StorageFull)
        {
            let Some((segment, _)) = self.segments.pop_back() else { break };
            let _ = fs::remove_file(segment.path(&self.dir));
        }
        prune::after_monitor(&self.store, self.limits);
        record::release_lock(&self.dir, self.lock.take());
    }

    /// Leaves no trace of a monitor that did not start.
    pub(crate) fn discard(mut self) {
        self.file = None;
        self.lock = None;
        let _ = fs::remove_dir_all(&self.dir);
    }

    fn attempt(&mut self, work: impl FnOnce(&mut Self) -> io::Result<()>) {
        let Err(error) = work(self) else { return };
        let _ = self.publish();
        self.file = None;
        if !std::mem::replace(&mut self.noticed, true) {
            let place = self.store.root().display();
            self.notice = Some(format!("the log in {place} is incomplete ({error}); events are not affected"));
        }
    }

    fn check_present(&mut self) -> io::Result<()> {
        if self.lock.is_some() && !self.dir.exists() {
            self.lock = None;
            self.segments.clear();
            return Err(io::Error::other("its folder was deleted"));
        }
        Ok(())
    }

    fn write_rolling(&mut self, mut bytes: &[u8], mut line: u64) -> io::Result<()> {
        let segment_bytes = self.limits.log_bytes / SEGMENTS;
        loop {
            let room = segment_bytes.saturating_sub(self.segments.back().map_or(0, |segment| segment.1)) as usize;
            if bytes.len() <= room {
                return self.write(bytes);
            }
            // The next segment starts with a line where one is near, so that it reads well after a gap.
            let near = &bytes[..bytes.len().min(room + LINE_SEARCH_BYTES)];
            let before = memchr::memrchr(b'\n', &near[..room]);
            let end = before.or_else(|| memchr::memchr(b'\n', near)).map_or(room, |at| at + 1);
            let (head, rest) = bytes.split_at(end);
            self.write(head)?;
            line += memchr::memchr_iter(b'\n', head).count() as u64;
            self.open_segment(line)?;
            bytes = rest;
        }
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        if let (Some(file), Some((_, size))) = (&mut self.file, self.segments.back_mut()) {
            file.write_all(bytes)?;
            *size += bytes.len() as u64;
            self.offset += bytes.len() as u64;
            prune::note_growth(bytes.len() as u64);
        }
        Ok(())
    }

    /// Cuts what is left of its old content off a recycled segment, and gives it its name.
    fn publish(&mut self) -> io::Result<()> {
        let (Some(file), Some((segment, size))) = (&self.file, self.segments.back()) else { return Ok(()) };
        if std::mem::take(&mut self.is_hidden) {
            file.set_len(*size)?;
            fs::rename(self.dir.join(RECYCLED), segment.path(&self.dir))?;
        }
        Ok(())
    }

    fn open_segment(&mut self, line: u64) -> io::Result<()> {
        self.publish()?;
        if self.lock.is_none() {
            create_private_dir(&self.store.tasks_dir())?;
            create_private_dir(&self.dir)?;
            let lock = record::hold_lock(&self.dir)?;
            record::write(&self.dir, &self.task, &self.secrets)?;
            self.lock = Some(lock);
        }
        self.file = None;
        // A segment that a full disk left empty says nothing.
        if let Some((empty, _)) = self.segments.pop_back_if(|segment| segment.1 == 0) {
            let _ = fs::remove_file(empty.path(&self.dir));
        }
        let room = self.limits.log_bytes - self.limits.log_bytes / SEGMENTS;
        // In a flood, overwriting pages that are already cached costs half of what new ones do.
        let in_flood = self.opened.elapsed() < HIDDEN_FOR;
        let mut recycled = false;
        while self.segments.iter().map(|segment| segment.1).sum::<u64>() > room {
            let oldest_of_tail = HEAD_SEGMENTS.min(self.segments.len() - 1);
            let Some((dropped, size)) = self.segments.remove(oldest_of_tail) else { break };
            if in_flood && !std::mem::replace(&mut recycled, true) {
                fs::rename(dropped.path(&self.dir), self.dir.join(RECYCLED))?;
            } else {
                fs::remove_file(dropped.path(&self.dir))?;
            }
            prune::note_shrinkage(size);
        }
        let segment = Segment { offset: self.offset, line };
        let path = if recycled { self.dir.join(RECYCLED) } else { segment.path(&self.dir) };
        self.file = Some(private_file().truncate(!recycled).open(path)?);
        self.opened = Instant::now();
        self.is_hidden = recycled;
        self.segments.push_back((segment, 0));
        prune::if_grown(&self.store, self.limits);
        Ok(())
    }
}
