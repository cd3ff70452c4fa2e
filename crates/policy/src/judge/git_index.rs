//! Tells an untracked file, which no git query shows, from one that may be tracked.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

const MAX_BYTES: u64 = 32 << 20;

/// The index of the repository around a folder, read when it is first needed.
pub(super) struct Index<'a> {
    folder: &'a Path,
    /// `None` unless every tracked path is spelled out in it.
    text: OnceCell<Option<String>>,
}

impl<'a> Index<'a> {
    pub(super) fn around(folder: &'a Path) -> Self {
        Self { folder, text: OnceCell::new() }
    }

    /// The tracked `.gitattributes` files, as far as the index spells them out.
    pub(super) fn attribute_files(&self) -> Vec<PathBuf> {
        let Some(root) = repository_root(self.folder) else { return Vec::new() };
        let text = self.text.get_or_init(|| read(&root.join(".git"))).as_deref().unwrap_or_default();
        // A path follows its length, which is a NUL and one more byte.
        let entries = text.split('\0').filter(|entry| entry.ends_with("/.gitattributes"));
        entries.map(|entry| root.join(entry.chars().skip(1).collect::<String>())).collect()
    }

    pub(super) fn may_hold(&self, file: &Path) -> bool {
        let Some(root) = repository_root(self.folder) else { return true };
        let text = self.text.get_or_init(|| read(&root.join(".git")));
        let path = file.strip_prefix(root).ok().and_then(Path::to_str).filter(|path| path.is_ascii());
        text.as_ref().zip(path).is_none_or(|(text, path)| text.contains(&format!("{}\0", path.replace('\\', "/"))))
    }
}

/// The top of the working tree around a folder that has no symlinks in its path.
pub(super) fn repository_root(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|folder| folder.join(".git").exists())
}

fn read(git: &Path) -> Option<String> {
    let index = git.join("index");
    if git.is_dir() && !index.exists() {
        return Some(String::new());
    }
    index.metadata().ok().filter(|metadata| metadata.is_file() && metadata.len() <= MAX_BYTES)?;
    let bytes = std::fs::read(index).ok()?;
    // Version 4 shortens paths, and a split index keeps most of them in another file.
    let mut names = git.read_dir().ok()?.flatten().map(|entry| entry.file_name());
    let is_split = names.any(|name| name.as_encoded_bytes().starts_with(b"sharedindex."));
    (matches!(bytes.get(..8), Some(b"DIRC\0\0\0\x02" | b"DIRC\0\0\0\x03")) && !is_split)
        .then(|| String::from_utf8_lossy(&bytes).into_owned())
}
