//! When the project was last edited. A run that began earlier cannot have seen that.

use super::kind::{ENV_FILES, Kind, is_log};
use crate::files::unignored;
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

/// A folder and a file that comes into it get their times at most this far apart.
const SAME_MOMENT: Duration = Duration::from_millis(20);

#[derive(Clone, Debug)]
pub(super) struct Edit {
    /// Within the project.
    pub(super) path: PathBuf,
    pub(super) at: Instant,
}

#[derive(Debug, Default)]
pub(super) struct Edits {
    /// The last change of any kind, even one that only removed a file.
    pub(super) latest: Option<Instant>,
    pub(super) file: Option<Edit>,
    /// The last file that may change a verdict: [`Kind::Data`] or [`Kind::Source`].
    pub(super) input: Option<Edit>,
    pub(super) source: Option<Edit>,
    /// The last folder in which a file came or went.
    pub(super) folder: Option<Edit>,
    /// The last folder from which something went. It may have been a source file.
    pub(super) removal: Option<Edit>,
}

impl Edits {
    /// Looks at all that git does not ignore in these projects, less logs and what is in `state_folder`.
    /// Removals are looked for only after `since`. `None` if the search takes longer than `limit`.
    pub(super) fn find(projects: &[PathBuf], state_folder: &Path, since: Instant, limit: Duration) -> Option<Self> {
        let (now, clock) = (Instant::now(), SystemTime::now());
        let mut edits = Edits::default();
        for project in projects {
            let mut walk = unignored(project, project, |_| true);
            for name in ENV_FILES {
                walk.add(project.join(name));
            }
            for entry in walk.build().flatten() {
                if now.elapsed() >= limit {
                    return None;
                }
                let path = entry.path().strip_prefix(project).unwrap_or(entry.path());
                if is_log(path) || entry.path().starts_with(state_folder) {
                    continue;
                }
                let Ok(metadata) = entry.metadata() else { continue };
                let Some(modified) = changed_at(&metadata) else { continue };
                // A time in the future is a wrong clock's, unless the file was written during this search.
                let at = match clock.duration_since(modified) {
                    Ok(age) => now.checked_sub(age),
                    Err(ahead) => Some(now + ahead.duration()).filter(|at| *at <= Instant::now()),
                };
                let Some(at) = at else { continue };
                edits.latest = edits.latest.max(Some(at));
                let keep_if_later = |known: &mut Option<Edit>| {
                    if known.as_ref().is_none_or(|known| known.at < at) {
                        *known = Some(Edit { path: path.into(), at });
                    }
                };
                if metadata.is_dir() {
                    keep_if_later(&mut edits.folder);
                    if at > since && !has_gained(entry.path(), modified) {
                        keep_if_later(&mut edits.removal);
                    }
                    continue;
                }
                keep_if_later(&mut edits.file);
                // Most files are older than the last source, and need no look at their names.
                if edits.source.as_ref().is_some_and(|source| source.at >= at) {
                    continue;
                }
                let kind = Kind::of(path);
                if kind >= Kind::Data {
                    keep_if_later(&mut edits.input);
                }
                if kind == Kind::Source {
                    keep_if_later(&mut edits.source);
                }
            }
        }
        Some(edits)
    }
}

/// A file that is renamed into place keeps its old time of modification, but Unix notes when its inode changed.
fn changed_at(metadata: &Metadata) -> Option<SystemTime> {
    #[cfg(unix)]
    if metadata.is_file() {
        use std::os::unix::fs::MetadataExt;
        let since_epoch = Duration::new(metadata.ctime().try_into().ok()?, metadata.ctime_nsec().try_into().ok()?);
        return SystemTime::UNIX_EPOCH.checked_add(since_epoch);
    }
    metadata.modified().ok()
}

/// Whether a folder's change `at` that time is explained by its own creation, or by that of something in it.
fn has_gained(folder: &Path, at: SystemTime) -> bool {
    let is_then = |time: SystemTime| time.duration_since(at).unwrap_or_else(|early| early.duration()) <= SAME_MOMENT;
    let came_then = |entry: Metadata| {
        entry.created().is_ok_and(is_then) || (entry.is_file() && changed_at(&entry).is_some_and(is_then))
    };
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    entries.flat_map(|entry| entry.metadata()).chain(folder.metadata()).any(came_then)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_search_that_gives_up_does_not_say_that_nothing_changed() {
        let project = tempfile::tempdir().unwrap();
        std::fs::write(project.path().join("a.ts"), "").unwrap();
        let find = |limit| Edits::find(&[project.path().into()], Path::new("/state"), Instant::now(), limit);
        assert_eq!(find(Duration::MAX).unwrap().source.unwrap().path, Path::new("a.ts"));
        assert!(find(Duration::ZERO).is_none());
    }
}
