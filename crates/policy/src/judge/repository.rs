//! Finds a git repository, and reads its config, attributes and index for what makes git run programs.

use crate::links::MAX_PATH;
use crate::regular_file::small_file;
use std::io::Read;
use std::path::{Path, PathBuf};

const ATTRIBUTES_ENTRY: &[u8] = b"/.gitattributes\0";
/// The index is searched in pieces, which is several times faster than loading a large one.
const PIECE_BYTES: u64 = 128 << 10;

/// The top of the working tree around `directory`, with symlinks resolved.
pub(super) fn root(directory: &Path) -> Option<PathBuf> {
    directory.canonicalize().ok()?.ancestors().find(|folder| folder.join(".git").exists()).map(Path::to_owned)
}

/// The folder that holds the index of the working tree at `root`. In a linked tree, `.git` is a file that names it.
fn git_folder(root: &Path) -> Option<PathBuf> {
    let git = root.join(".git");
    if !git.is_file() {
        return Some(git);
    }
    let linked = root.join(small_file(&git)?.strip_prefix("gitdir: ")?.trim_end_matches(['\n', '\r']));
    linked.is_dir().then_some(linked)
}

/// The lower-cased config of each repository that git may pick in `directory`. `None` if one
/// cannot be read, or is bare: a project can carry a bare repository among its own files.
pub(super) fn config(directory: &Path) -> Option<String> {
    let mut config = String::new();
    for folder in directory.canonicalize().ok()?.ancestors() {
        let git = git_folder(folder)?;
        if git.is_dir() {
            let common = git.join(small_file(&git.join("commondir"))?.trim_end_matches(['\n', '\r']));
            if !common.is_dir() {
                return None;
            }
            for file in [common.join("config"), git.join("config.worktree")] {
                config += &small_file(&file)?.to_lowercase();
                config.push('\n');
            }
        }
        // Git passes over a `.git` that it finds invalid, so the search does not stop at the first.
        if folder.join("HEAD").symlink_metadata().is_ok()
            && ["refs", "commondir"].iter().any(|name| folder.join(name).exists())
        {
            return None;
        }
    }
    Some(config)
}

/// A setting that the launch script cannot switch off.
pub(super) fn hazard(config: &str, may_convert: bool) -> Option<&'static str> {
    let has_key = |key: &str| {
        config
            .match_indices(key)
            .filter_map(|(at, _)| config.get(at + key.len()..))
            .any(|rest| rest.trim_start().starts_with('='))
    };
    let hazards = [
        (config.contains("[filter"), "defines a filter"),
        (config.contains("[include"), "includes other files"),
        (config.contains("[hook"), "defines a hook"),
        (config.contains("[lfs") && (has_key("clean") || has_key("smudge") || has_key("path")), "extends Git LFS"),
        (has_key("worktree"), "moves the working tree"),
        (may_convert && ["textconv", "command", "external"].into_iter().any(has_key), "names a diff program"),
    ];
    hazards.into_iter().find(|(present, _)| *present).map(|(_, what)| what)
}

/// Whether the repository's attributes send files through a filter. The user's own config may define
/// it, and git runs it on any file that it has to compare.
pub(super) fn uses_filter(root: &Path, home: Option<&Path>, nested: Vec<PathBuf>) -> bool {
    let Some(git) = git_folder(root) else { return true };
    let git = git.join(small_file(&git.join("commondir")).unwrap_or_default().trim_end_matches(['\n', '\r']));
    let own = [root.join(".gitattributes"), git.join("info/attributes")];
    let users = home.into_iter().flat_map(|home| [".config/git/attributes", ".gitattributes"].map(|it| home.join(it)));
    let names_filter = |line: &str| !line.trim_start().starts_with('#') && line.contains("filter=");
    let mut files = own.into_iter().chain(users).chain(nested);
    // Objects in the store of Git LFS show that it is in use, even where its attributes file is not tracked.
    git.join("lfs/objects").read_dir().is_ok_and(|mut objects| objects.next().is_some())
        || files.any(|file| small_file(&file).is_none_or(|text| text.lines().any(names_filter)))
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
    let mut index = std::fs::File::open(path).ok()?;
    let mut header = [0; 8];
    index.read_exact(&mut header).ok()?;
    if !matches!(&header, b"DIRC\0\0\0\x02" | b"DIRC\0\0\0\x03") {
        return None;
    }
    let mut piece = Vec::with_capacity(256 << 10);
    let mut files = Vec::new();
    while index.by_ref().take(PIECE_BYTES).read_to_end(&mut piece).ok()? > 0 {
        for at in memchr::memmem::find_iter(&piece, ATTRIBUTES_ENTRY) {
            // Before a path stand two bytes of flags. The first is a control character, and the second may be one.
            let folder = piece.get(..at)?.rsplit(|byte| *byte < 0x10).next()?;
            for folder in [folder, folder.get(1..).unwrap_or_default()] {
                files.push(root.join(&*String::from_utf8_lossy(folder)).join(".gitattributes"));
            }
        }
        // A path may lie across two pieces.
        piece.drain(..piece.len().saturating_sub(MAX_PATH));
    }
    Some(files)
}
