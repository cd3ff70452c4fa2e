//! What the watched files were like when they were last listed. Listing them again shows what has changed.

use super::Globs;
use crate::checkout::main_checkout;
use ignore::{DirEntry, WalkBuilder};
use std::collections::{BTreeMap, HashMap};
use std::fs::Metadata;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

/// Walks what git would not ignore in `top`, whether or not that is in a repository. `top` is `root` or a folder in it.
pub(crate) fn unignored(
    root: &Path,
    top: &Path,
    enters: impl Fn(&Path) -> bool + Send + Sync + 'static,
) -> WalkBuilder {
    let root = root.to_owned();
    let mut walk = WalkBuilder::new(top);
    walk.hidden(false).ignore(false).require_git(false).follow_links(true);
    walk.filter_entry(move |entry| {
        if !is_folder(entry) {
            return is_work(entry);
        }
        is_work(entry) && enters(entry.path()) && (!entry.path_is_symlink() || leads_elsewhere(entry.path(), &root))
    });
    walk
}

/// A link to a folder in `root` adds nothing, and one to a folder above it would add the rest of the disk.
fn leads_elsewhere(link: &Path, root: &Path) -> bool {
    let (Ok(target), Ok(root)) = (link.canonicalize(), root.canonicalize()) else { return false };
    !target.starts_with(&root) && !root.starts_with(&target)
}

/// A worktree inside the project, where Claude Code puts them, holds another agent's work.
fn is_work(entry: &DirEntry) -> bool {
    let is_repository_data = matches!(entry.file_name().to_str(), Some(".git" | ".hg" | ".jj" | ".svn"));
    let is_worktree = is_folder(entry) && main_checkout(entry.path()).is_some();
    !is_repository_data && !is_worktree
}

/// A file that was added, changed or removed.
#[derive(Debug)]
pub(crate) struct Changed {
    /// For a file that is gone, its folder.
    pub(crate) path: PathBuf,
    pub(crate) at: SystemTime,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Depth {
    /// The folder's own files, and all that is in its new subfolders.
    Shallow,
    Deep,
}

/// Hashes stand for the files' names and stamps, so that a large tree takes little memory.
type Files = HashMap<u64, u64>;

pub(super) struct Tree {
    pub(super) globs: Arc<Globs>,
    folders: BTreeMap<PathBuf, Files>,
    /// The stamps of the files in [`Globs::tracked`].
    tracked: HashMap<PathBuf, Option<u64>>,
}

impl Tree {
    /// One that has listed nothing yet.
    pub(super) fn new(globs: Globs) -> Self {
        let tracked = globs.tracked.iter().map(|file| (file.clone(), None)).collect();
        Tree { globs: Arc::new(globs), folders: BTreeMap::new(), tracked }
    }

    pub(super) fn has_tracked(&self, path: &Path) -> bool {
        self.tracked.contains_key(path)
    }

    /// Like [`Tree::list`], for the files that no walk finds.
    pub(super) fn list_tracked(
        &mut self,
        enter: &mut dyn FnMut(&Path),
        changed: &mut dyn FnMut(&Path, Option<SystemTime>),
    ) {
        for (file, known) in &mut self.tracked {
            enter(file.parent().unwrap_or(file));
            let metadata = file.metadata().ok();
            if std::mem::replace(known, metadata.as_ref().map(stamp)) != *known {
                changed(file, metadata.and_then(|metadata| metadata.modified().ok()));
            }
        }
    }

    pub(super) fn has_folder(&self, path: &Path) -> bool {
        self.folders.contains_key(path)
    }

    pub(super) fn has_file(&self, path: &Path) -> bool {
        let files = path.parent().and_then(|folder| self.folders.get(folder));
        files.is_some_and(|files| files.contains_key(&hash(path.file_name())))
    }

    pub(super) fn is_empty(&self) -> bool {
        self.folders.values().all(Files::is_empty) && self.tracked.is_empty()
    }

    /// Lists `top` again. `enter` is told of each folder before that is read, and `changed` of each difference,
    /// with the file's time if it still exists.
    pub(super) fn list(
        &mut self,
        top: &Path,
        depth: Depth,
        enter: &mut dyn FnMut(&Path),
        changed: &mut dyn FnMut(&Path, Option<SystemTime>),
    ) {
        let globs = Arc::clone(&self.globs);
        let mut walk = unignored(self.globs.root(), top, move |folder| globs.may_match_below(folder));
        walk.max_depth((depth == Depth::Shallow).then_some(1));
        let mut listed: BTreeMap<PathBuf, Files> = BTreeMap::new();
        let mut subfolders = Vec::new();
        for entry in walk.build().flatten() {
            let path = entry.path();
            if is_folder(&entry) && depth == Depth::Shallow && entry.depth() > 0 {
                subfolders.push(entry.into_path());
            } else if is_folder(&entry) {
                enter(path);
                listed.insert(entry.into_path(), Files::new());
            } else if self.globs.matches(path)
                && let (Some(folder), Ok(metadata)) = (path.parent(), path.metadata())
                && let Some(files) = listed.get_mut(folder)
            {
                let (name, stamp) = (hash(path.file_name()), stamp(&metadata));
                files.insert(name, stamp);
                if self.folders.get_mut(folder).and_then(|files| files.remove(&name)) != Some(stamp) {
                    changed(path, metadata.modified().ok());
                }
            }
        }
        // What the walk has not taken out of the old listing is gone.
        subfolders.sort();
        let is_unread = |folder: &Path| {
            folder.ancestors().any(|above| subfolders.binary_search_by(|it| it.as_path().cmp(above)).is_ok())
        };
        let below = self.folders.range(top.to_owned()..).take_while(|(folder, _)| folder.starts_with(top));
        let old: Vec<PathBuf> = below.map(|(folder, _)| folder).filter(|folder| !is_unread(folder)).cloned().collect();
        for folder in old {
            if self.folders.remove(&folder).is_some_and(|files| !files.is_empty()) {
                changed(&folder, None);
            }
        }
        self.folders.extend(listed);
        for folder in subfolders {
            if !self.has_folder(&folder) {
                self.list(&folder, Depth::Deep, enter, changed);
            }
        }
    }
}

fn is_folder(entry: &DirEntry) -> bool {
    entry.file_type().is_some_and(|kind| kind.is_dir())
}

fn stamp(metadata: &Metadata) -> u64 {
    #[cfg(unix)]
    let identity = (std::os::unix::fs::MetadataExt::ino(metadata), std::os::unix::fs::MetadataExt::mode(metadata));
    #[cfg(not(unix))]
    let identity = metadata.created().ok();
    hash((metadata.modified().ok(), metadata.len(), identity))
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
