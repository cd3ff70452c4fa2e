//! Follows symlinks the way the kernel will, including those that lead nowhere yet.

use std::path::{Component, Path, PathBuf};

/// The kernel's own limit.
pub(crate) const MAX_LINKS: usize = 40;
/// The kernel opens no longer path.
pub(crate) const MAX_PATH: usize = 4096;
const MACOS_DATA_VOLUME: &str = "/System/Volumes/Data";

/// Each name that the absolute `path` goes by on the way through its symlinks. The real one is last.
///
/// Links in `/proc` are left alone: they lead elsewhere for the command than for this process.
pub(crate) fn spellings(path: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        if !path.components().any(|component| component == Component::ParentDir) {
            found.push(path.components().collect());
        }
        let (next, followed_link) = follow_first_link(&path);
        path = next;
        if !followed_link {
            break;
        }
    }
    // Where names ignore case, or have short forms, only the system knows the real one.
    let real = if cfg!(target_os = "linux") { None } else { path.canonicalize().ok() };
    found.push(path);
    found.extend(real);
    // macOS shows the users' files in two places, and neither is a link to the other.
    let usual =
        found.last().and_then(|real| real.strip_prefix(MACOS_DATA_VOLUME).ok()).map(|rest| Path::new("/").join(rest));
    found.extend(usual);
    found.dedup();
    found
}

/// Whether bash takes `path` for another file than the system does. Git Bash has a root of its own, with `/c` for `C:`.
pub(crate) fn is_foreign(path: &str) -> bool {
    cfg!(windows) && path.starts_with('/')
}

/// `path` with its first symlink replaced by the target, and whether it had one.
fn follow_first_link(path: &Path) -> (PathBuf, bool) {
    let mut real = PathBuf::new();
    let mut components = path.components();
    while let Some(component) = components.next() {
        if component == Component::ParentDir {
            real.pop();
            continue;
        }
        real.push(component);
        if real == Path::new("/proc") {
            real.extend(components);
            break;
        } else if let Ok(target) = real.read_link() {
            real.pop();
            real.push(target);
            real.extend(components);
            return (real, true);
        }
    }
    (real, false)
}

/// `path` with each `..` taking away the name before it, as `cd` reads it.
pub(crate) fn lexical(path: &Path) -> PathBuf {
    let mut result = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir {
            result.pop();
        } else {
            result.push(component);
        }
    }
    result
}
