//! The binary that a host's hooks and MCP entry name.
//!
//! That is the running one, so that an upgrade in place reaches the hosts by itself. One that lies in a cache, or in
//! a folder for this version alone, will be gone some day, so the hosts get a copy of it.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

/// The names of caches, in lower case. `_npx` is here because npm's cache can have any name.
const CACHES: [&str; 5] = [".cache", "cache", "caches", "_npx", "dlx"];
/// How the temporary folders of uvx, bunx and `yarn dlx` begin.
const CACHE_PREFIXES: [&str; 4] = ["archive-v", "environments-v", "bunx-", "dlx-"];

pub struct Binary {
    pub running: PathBuf,
    /// Where the one copy that all hosts share is kept, if any needs it.
    pub copy: PathBuf,
}

impl Binary {
    pub fn find(data: &Path) -> io::Result<Self> {
        let copy = data.join("bin").join(format!("tailcue{}", std::env::consts::EXE_SUFFIX));
        Ok(Binary { running: std::env::current_exe()?, copy })
    }

    pub fn needs_copy(&self) -> bool {
        self.running.iter().any(|name| {
            let name = name.to_string_lossy().to_lowercase();
            CACHES.contains(&&*name)
                || CACHE_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
                || name.contains(env!("CARGO_PKG_VERSION"))
        })
    }

    pub fn lasting_path(&self) -> &Path {
        if self.needs_copy() { &self.copy } else { &self.running }
    }
}

pub fn is_copied(from: &Path, to: &Path) -> bool {
    fs::read(to).is_ok_and(|copy| fs::read(from).is_ok_and(|original| original == copy))
}

/// Replaces `to` by a rename, since hooks and servers may be running it.
pub fn copy(from: &Path, to: &Path) -> io::Result<()> {
    to.parent().map_or(Ok(()), fs::create_dir_all)?;
    let fresh = to.with_extension(format!("{}.new", std::process::id()));
    let replaced = fs::copy(from, &fresh).and_then(|_| {
        // Windows lets a running program be renamed, but not replaced.
        if cfg!(windows) && to.exists() {
            let old = to.with_extension("old");
            fs::rename(to, &old)?;
            let _ = fs::remove_file(old);
        }
        fs::rename(&fresh, to)
    });
    replaced.inspect_err(|_| drop(fs::remove_file(&fresh)))
}
