//! Tells a git checkout from the worktrees that are linked to it.

use std::path::{Path, PathBuf};

/// The top of the checkout that `folder` is in.
pub fn top(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|folder| folder.join(".git").exists())
}

/// If `top` is a linked worktree, the checkout that it belongs to.
pub fn main_checkout(top: &Path) -> Option<PathBuf> {
    let read = |path: &Path| tailcue_policy::read_settings(path).ok();
    let own = top.join(read(&top.join(".git"))?.strip_prefix("gitdir:")?.trim());
    // A submodule has a `.git` file too, but no common folder.
    let common = own.join(read(&own.join("commondir"))?.trim()).canonicalize().ok()?;
    common.parent().map(Path::to_owned)
}
