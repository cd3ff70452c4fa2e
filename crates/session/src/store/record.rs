//! A monitor's record, and the lock that shows its owner to be alive.

use crate::{Cause, Ending, Task};
use serde::{Deserialize, Serialize};
use std::fs::{self, File, TryLockError};
use std::io::{self, Seek, Write};
use std::path::Path;
use std::time::UNIX_EPOCH;
use tailcue_process::private_file;
use tailcue_stream::{Fingerprint, Tally};

const VERSION: u32 = 1;
const RECORD: &str = "record.json";
const LOCK: &str = "running";

#[derive(Serialize, Deserialize)]
struct Record {
    v: u32,
    task: Task,
    /// So that a session with other variables can mask the log.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    secrets: Vec<Fingerprint>,
}

/// Replaces the record in one step, so that no reader sees half of it.
pub(super) fn write(dir: &Path, task: &Task, secrets: &[Fingerprint]) -> io::Result<()> {
    let record = Record { v: VERSION, task: task.clone(), secrets: secrets.to_vec() };
    let draft = dir.join("record.new");
    private_file().truncate(true).open(&draft)?.write_all(&serde_json::to_vec(&record)?)?;
    fs::rename(draft, dir.join(RECORD))
}

pub(super) fn read(dir: &Path) -> Option<Task> {
    let task = parse(dir)?.task;
    if task.ending.is_some() || is_running(dir) {
        return Some(task);
    }
    // The owner may have written the ending and let go of the lock since the first read.
    let mut task = parse(dir)?.task;
    if task.ending.is_none() {
        task.tally = saved_tally(dir).unwrap_or(task.tally);
        let written = fs::metadata(dir).and_then(|dir| dir.modified()).ok();
        let at_ms = written.and_then(|at| at.duration_since(UNIX_EPOCH).ok()).map_or(0, |at| at.as_millis() as u64);
        task.ending = Some(Ending { cause: Cause::OwnerExited, swept: 0, at_ms });
    }
    Some(task)
}

pub(super) fn secrets(dir: &Path) -> Vec<Fingerprint> {
    parse(dir).map(|record| record.secrets).unwrap_or_default()
}

fn parse(dir: &Path) -> Option<Record> {
    let record: Record = serde_json::from_slice(&fs::read(dir.join(RECORD)).ok()?).ok()?;
    (record.v == VERSION).then_some(record)
}

/// The system lets go of the lock however the owner ends.
pub(super) fn hold_lock(dir: &Path) -> io::Result<File> {
    let file = private_file().open(dir.join(LOCK))?;
    file.lock()?;
    Ok(file)
}

/// Overwrites the lock's file, which costs far less than replacing the record.
pub(super) fn save_tally(mut lock: &File, tally: Tally) -> io::Result<()> {
    lock.rewind()?;
    lock.write_all(format!("{}\n", serde_json::to_string(&tally)?).as_bytes())
}

fn saved_tally(dir: &Path) -> Option<Tally> {
    // What follows the first line is left from a longer one.
    serde_json::from_str(fs::read_to_string(dir.join(LOCK)).ok()?.lines().next()?).ok()
}

pub(super) fn release_lock(dir: &Path, lock: Option<File>) {
    drop(lock);
    let _ = fs::remove_file(dir.join(LOCK));
}

pub(super) fn is_running(dir: &Path) -> bool {
    File::open(dir.join(LOCK)).is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}
