//! Looks for a secret or a denied file among the files that a recursive read opens.

use crate::Workspace;
use crate::expand::Budget;
use crate::links::spellings;
use crate::pattern::matches;
use crate::programs::Search;
use crate::regular_file::small_file;
use crate::secrets::may_hold_secrets;
use ignore::{DirEntry, WalkBuilder};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

/// Text in git's config that goes with a credential.
const CREDENTIAL_MARKS: &[&str] = &["extraheader", "pass", "token", "secret", "key", "helper", "bearer"];

/// The walk could not look at every file.
pub(super) struct Unfinished;

/// The first file that `search` opens below `folder` and that may hold secrets.
pub(super) fn find_secret(
    search: &Search,
    folder: &Path,
    workspace: &Workspace,
    budget: &Budget,
) -> Result<Option<PathBuf>, Unfinished> {
    find_opened(search, folder, budget, |spellings| {
        let path = spellings.first()?;
        (may_hold_secrets(spellings, false, workspace) && !is_plain_git_config(path)).then(|| path.clone())
    })
}

/// Calls `find` with the spellings of each file that `search` opens, until it returns something.
/// `folder` has no symlinks in its path.
pub(super) fn find_opened<T>(
    search: &Search,
    folder: &Path,
    budget: &Budget,
    find: impl Fn(&[PathBuf]) -> Option<T>,
) -> Result<Option<T>, Unfinished> {
    if search.is_by_git {
        return Ok(None);
    }
    let mut walk = WalkBuilder::new(folder);
    walk.standard_filters(search.skips_ignored).hidden(search.skips_hidden).follow_links(!search.skips_links);
    if search.skips_ignored {
        // A global ignore file's anchored lines depend on where ripgrep starts, so it is not relied on.
        walk.add_custom_ignore_filename(".rgignore").git_global(false);
    }
    for entry in walk.build() {
        budget.spend(1).map_err(|_| Unfinished)?;
        match entry {
            Ok(entry) if opens(search, &entry) => {
                let spellings = if search.skips_links { vec![entry.into_path()] } else { spellings(entry.path()) };
                if let Some(found) = find(&spellings) {
                    return Ok(Some(found));
                }
            }
            Ok(_) => {}
            Err(error) => match error.io_error().map(io::Error::kind) {
                // The command cannot read these either.
                Some(ErrorKind::NotFound | ErrorKind::PermissionDenied) => {}
                _ => return Err(Unfinished),
            },
        }
    }
    Ok(None)
}

fn opens(search: &Search, entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    entry.file_type().is_none_or(|kind| !kind.is_dir() && !kind.is_symlink())
        && (search.only.is_empty() || search.only.iter().any(|glob| matches(glob, &name)))
}

/// Every repository has a config, so a search of one asks only if that seems to hold a credential.
fn is_plain_git_config(path: &Path) -> bool {
    let has_login =
        |line: &str| line.split_once("://").is_some_and(|(_, url)| url.contains('@') && !url.starts_with("git@"));
    let is_plain = |line: &str| {
        let key = line.split('=').next().unwrap_or_default();
        line.trim_start().starts_with("[branch")
            || !has_login(line) && !CREDENTIAL_MARKS.iter().any(|it| key.contains(it))
    };
    path.ends_with("config")
        && path.iter().any(|name| name == ".git")
        && small_file(path).is_some_and(|text| text.to_lowercase().lines().all(is_plain))
}
