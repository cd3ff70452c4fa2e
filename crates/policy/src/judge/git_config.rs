//! Reads a repository's config and attributes for settings that make git run programs.

use super::git_index::git_folder;
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

const MAX_CONFIG_BYTES: u64 = 1 << 20;

/// The text of a small regular file, or empty if there is none.
pub(super) fn small_file(path: &Path) -> Option<String> {
    match path.metadata() {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Some(String::new()),
        Ok(metadata) if metadata.is_file() && metadata.len() <= MAX_CONFIG_BYTES => {
            let mut bytes = Vec::new();
            std::fs::File::open(path).ok()?.take(MAX_CONFIG_BYTES).read_to_end(&mut bytes).ok()?;
            Some(String::from_utf8_lossy(&bytes).into_owned())
        }
        _ => None,
    }
}

/// The lower-cased config of each repository that git may pick in `directory`. `None` if one
/// cannot be read, or is bare: a project can carry a bare repository among its own files.
pub(super) fn repository_config(directory: &Path) -> Option<String> {
    let mut config = String::new();
    for folder in directory.canonicalize().ok()?.ancestors() {
        let git = git_folder(folder)?;
        if git.is_dir() {
            let common = git.join(small_file(&git.join("commondir"))?.trim_end_matches(['\n', '\r']));
            common.is_dir().then_some(())?;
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

/// Whether the repository's attributes send files through a filter. The user's own config may define
/// it, and git runs it on any file that it has to compare.
pub(super) fn uses_filter(root: &Path, home: Option<&Path>, nested: Vec<PathBuf>) -> bool {
    let Some(git) = git_folder(root) else { return true };
    let git = git.join(small_file(&git.join("commondir")).unwrap_or_default().trim_end_matches(['\n', '\r']));
    let own = [root.join(".gitattributes"), git.join("info/attributes")];
    let users = home.into_iter().flat_map(|home| [".config/git/attributes", ".gitattributes"].map(|it| home.join(it)));
    let names_filter = |line: &str| !line.trim_start().starts_with('#') && line.contains("filter=");
    let mut files = own.into_iter().chain(users).chain(nested);
    // The store of Git LFS gives it away where an attributes file is not tracked.
    git.join("lfs/objects").read_dir().is_ok_and(|mut objects| objects.next().is_some())
        || files.any(|file| small_file(&file).is_none_or(|text| text.lines().any(names_filter)))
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
