//! Removes old monitors. A pass reads every monitor's folder, so passes are kept rare.

use super::{LogLimits, Store, record};
use std::fs;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicI64, Ordering::Relaxed};
use std::time::{Duration, SystemTime};

/// A pass frees this fraction of the cap beyond need, and the next comes when that is used up.
const HEADROOM: u64 = 16;
/// With few monitors a pass is cheap enough for every process to make one.
const FEW_MONITORS: usize = 200;
/// With many, one pass in this long does for age, and for what short-lived processes add.
const INTERVAL: Duration = Duration::from_secs(60);
/// What a monitor counts for at least, which bounds how many are kept.
const LEAST_BYTES: u64 = 64 << 10;
/// A folder this new may be one whose owner has not taken its lock yet.
const GRACE: Duration = Duration::from_secs(5);

/// Bytes that this process has added since its last pass.
static GROWTH: AtomicI64 = AtomicI64::new(0);
static LOOKED: AtomicBool = AtomicBool::new(false);

pub(super) fn note_growth(bytes: u64) {
    GROWTH.fetch_add(bytes.cast_signed(), Relaxed);
}

pub(super) fn note_shrinkage(bytes: u64) {
    GROWTH.fetch_sub(bytes.cast_signed(), Relaxed);
}

pub(super) fn if_grown(store: &Store, limits: LogLimits) {
    if has_grown_by(limits.total_bytes / HEADROOM) {
        prune(store, limits);
    }
}

pub(super) fn after_monitor(store: &Store, limits: LogLimits) {
    note_growth(LEAST_BYTES);
    let stamp = fs::metadata(stamp_path(store)).and_then(|stamp| stamp.modified());
    let overdue = !stamp.is_ok_and(|at| at.elapsed().is_ok_and(|age| age < INTERVAL));
    // A process may end with its first monitor, and then no other knows what it added.
    let first = !LOOKED.swap(true, Relaxed);
    let fraction = if first { HEADROOM * 64 } else { HEADROOM };
    if overdue || has_grown_by(limits.total_bytes / fraction) || (first && store.ids().len() < FEW_MONITORS) {
        prune(store, limits);
    }
}

fn has_grown_by(bytes: u64) -> bool {
    GROWTH.load(Relaxed) >= bytes.cast_signed()
}

fn stamp_path(store: &Store) -> PathBuf {
    store.tasks_dir().join("pruned")
}

fn prune(store: &Store, limits: LogLimits) {
    GROWTH.store(0, Relaxed);
    let _ = tailcue_process::private_file().open(stamp_path(store)).and_then(|f| f.set_modified(SystemTime::now()));
    let mut folders: Vec<_> = store.ids().into_iter().map(|id| measure(store.task_dir(id))).collect();
    folders.sort_unstable();
    let mut total: u64 = folders.iter().map(|folder| folder.1).sum();
    let target = limits.total_bytes - limits.total_bytes / HEADROOM;
    for (written, bytes, dir) in folders {
        let age = written.elapsed().unwrap_or_default();
        if total <= target && age <= limits.keep_for {
            break;
        }
        let starting = age < GRACE && record::read(&dir).is_none();
        if !starting && !record::is_running(&dir) && fs::remove_dir_all(&dir).is_ok() {
            total -= bytes;
        }
    }
}

/// When a folder was last written to, and its size.
fn measure(dir: PathBuf) -> (SystemTime, u64, PathBuf) {
    let files: Vec<_> =
        fs::read_dir(&dir).into_iter().flatten().filter_map(|file| file.ok()?.metadata().ok()).collect();
    let newest = files.iter().filter_map(|file| file.modified().ok()).max();
    let written = newest.or_else(|| fs::metadata(&dir).ok()?.modified().ok()).unwrap_or_else(SystemTime::now);
    (written, files.iter().map(|file| file.len()).sum::<u64>().max(LEAST_BYTES), dir)
}
