//! Finds a repository, and the `.gitattributes` files that its index lists.

use super::git_config::small_file;
use std::io::Read;
use std::path::{Path, PathBuf};

const NAME: &[u8] = b"/.gitattributes\0";
/// The index is searched in pieces, which is several times faster than loading a large one.
const PIECE_BYTES: u64 = 128 << 10;

/// The top of the working tree around a folder that has no symlinks in its path.
pub(super) fn repository_root(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|folder| folder.join(".git").exists())
}

/// The folder that holds the index of the working tree at `root`. In a linked tree, `.git` is a file that names it.
pub(super) fn git_folder(root: &Path) -> Option<PathBuf> {
    let git = root.join(".git");
    if !git.is_file() {
        return Some(git);
    }
    let linked = root.join(small_file(&git)?.strip_prefix("gitdir: ")?.trim_end_matches(['\n', '\r']));
    linked.is_dir().then_some(linked)
}

/// The tracked `.gitattributes` files below the top, and maybe paths of no file.
/// `None` if the index does not spell out its paths.
pub(super) fn attribute_files(root: &Path) -> Option<Vec<PathBuf>> {
    let git = git_folder(root)?;
    let path = git.join("index");
    if !path.exists() {
        return Some(Vec::new());
    }
    // Version 4 shortens paths, and a split index keeps most of them in another file.
    let mut names = git.read_dir().ok()?.flatten().map(|entry| entry.file_name());
    if !path.is_file() || names.any(|name| name.as_encoded_bytes().starts_with(b"sharedindex.")) {
        return None;
    }
    let (mut index, mut header) = (std::fs::File::open(path).ok()?, [0; 8]);
    index.read_exact(&mut header).ok()?;
    matches!(&header, b"DIRC\0\0\0\x02" | b"DIRC\0\0\0\x03").then_some(())?;
    let (mut piece, mut files) = (Vec::with_capacity(256 << 10), Vec::new());
    while index.by_ref().take(PIECE_BYTES).read_to_end(&mut piece).ok()? > 0 {
        for at in memchr::memmem::find_iter(&piece, NAME) {
            // Before a path stand two bytes of flags. The first is a control character, and the second may be one.
            let folder = piece.get(..at)?.rsplit(|byte| *byte < 0x10).next()?;
            for folder in [folder, folder.get(1..).unwrap_or_default()] {
                files.push(root.join(&*String::from_utf8_lossy(folder)).join(".gitattributes"));
            }
        }
        // A path may lie across two pieces.
        piece.drain(..piece.len().saturating_sub(super::files::MAX_PATH));
    }
    Some(files)
}
