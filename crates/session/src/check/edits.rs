//! When the project was last edited. A run that began earlier cannot have seen that.

use crate::files::unignored;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

/// In a tree that takes longer than this to list, the last edit is not known.
const LONGEST_SEARCH: Duration = Duration::from_secs(1);
/// An edit to a file with such an extension or name should make something run. One to a README or a picture need not.
const SOURCES: &str = "c cc cjs clj cpp cs cts dart elm erl ex exs fs go h hpp hs java jl js jsx kt lua mjs ml mts php pl py \
    rb rs scala sh svelte swift ts tsx vue zig cfg gradle ini json mk mod proto sql toml yaml yml";
const SOURCE_NAMES: [&str; 2] = ["Makefile", "Gemfile"];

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
    pub(super) source: Option<Edit>,
    /// The last folder in which a file came or went.
    pub(super) folder: Option<Edit>,
}

impl Edits {
    /// Looks at all that git does not ignore in these projects, less logs and what is in `state_folder`.
    pub(super) fn find(projects: &[PathBuf], state_folder: &Path) -> Self {
        let (now, clock) = (Instant::now(), SystemTime::now());
        let mut edits = Edits::default();
        for project in projects {
            for entry in unignored(project).build().flatten() {
                if now.elapsed() > LONGEST_SEARCH {
                    return Edits::default();
                }
                let extension = entry.path().extension().and_then(|it| it.to_str()).unwrap_or_default();
                if extension == "log" || entry.path().starts_with(state_folder) {
                    continue;
                }
                let Ok(metadata) = entry.metadata() else { continue };
                let Ok(modified) = metadata.modified() else { continue };
                // A time in the future is a wrong clock's, unless the file was written during this search.
                let at = match clock.duration_since(modified) {
                    Ok(age) => now.checked_sub(age),
                    Err(ahead) => Some(now + ahead.duration()).filter(|at| *at <= Instant::now()),
                };
                let Some(at) = at else { continue };
                edits.latest = edits.latest.max(Some(at));
                let keep_if_later = |known: &mut Option<Edit>| {
                    if known.as_ref().is_none_or(|known| known.at < at) {
                        *known =
                            Some(Edit { path: entry.path().strip_prefix(project).unwrap_or(entry.path()).into(), at });
                    }
                };
                if metadata.is_dir() {
                    keep_if_later(&mut edits.folder);
                    continue;
                }
                keep_if_later(&mut edits.file);
                let has_source_name = SOURCE_NAMES.iter().any(|name| entry.file_name() == *name);
                if has_source_name || SOURCES.split(' ').any(|source| source == extension) {
                    keep_if_later(&mut edits.source);
                }
            }
        }
        edits
    }
}
