//! The globs of `on_change`. They read as the lines of a `.gitignore` do, so `*.rs` matches in every folder.

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use std::path::{Component, Path, PathBuf};

/// Why a glob is unusable.
#[derive(Debug, thiserror::Error)]
pub(crate) enum GlobError {
    /// It does not parse.
    #[error("{0}. Escape special characters with a backslash.")]
    Syntax(#[from] ignore::Error),
    /// It names something outside the command's folder.
    #[error("{0:?} leaves the directory. Set directory to a folder that holds all the files, and cd in the command.")]
    Outside(String),
}

#[derive(Clone, Debug)]
pub(crate) struct Globs {
    root: PathBuf,
    matcher: Gitignore,
    /// The folders that all matches lie in.
    bases: Vec<PathBuf>,
    /// The matching files that git tracks though an ignore rule covers them, so that no walk finds them.
    pub(super) tracked: Vec<PathBuf>,
}

impl Globs {
    pub(crate) fn new(globs: &[String], root: &Path, mut tracked: Vec<PathBuf>) -> Result<Self, GlobError> {
        let mut builder = GitignoreBuilder::new(root);
        builder.allow_unclosed_class(false);
        let mut bases = Vec::new();
        if globs.iter().all(|glob| glob.starts_with('!')) {
            builder.add_line(None, "**")?;
            bases.push(root.to_owned());
        }
        for glob in globs {
            match glob.strip_prefix('!') {
                Some(excluded) => builder.add_line(None, &format!("!{}", relative(excluded, root)?))?,
                None => {
                    let line = relative(glob, root)?;
                    bases.push(root.join(base(&line)));
                    builder.add_line(None, &line)?
                }
            };
        }
        let globs = Globs { root: root.to_owned(), matcher: builder.build()?, bases, tracked: Vec::new() };
        tracked.retain(|file| globs.matches(file));
        Ok(Globs { tracked, ..globs })
    }

    pub(super) fn root(&self) -> &Path {
        &self.root
    }

    /// Whether the file matches, or a folder that it is in.
    pub(super) fn matches(&self, file: &Path) -> bool {
        let within = file.strip_prefix(&self.root);
        within.is_ok_and(|path| self.matcher.matched_path_or_any_parents(path, false).is_ignore())
    }

    /// Whether there can be a match anywhere below this folder.
    pub(super) fn may_match_below(&self, folder: &Path) -> bool {
        self.bases.iter().any(|base| base.starts_with(folder) || folder.starts_with(base))
    }
}

/// The glob as a line of a `.gitignore` in `root`.
fn relative(glob: &str, root: &Path) -> Result<String, GlobError> {
    let path = Path::new(glob.trim());
    let within = path.strip_prefix(root).or_else(|_| path.strip_prefix(".")).ok();
    if within.unwrap_or(path).components().any(|part| !matches!(part, Component::Normal(_))) {
        return Err(GlobError::Outside(glob.into()));
    }
    let names: Vec<_> = within.unwrap_or(path).iter().map(|name| name.to_string_lossy()).collect();
    Ok(match within {
        _ if names.is_empty() => "**".into(),
        Some(_) => format!("/{}", names.join("/")),
        None => names.join("/"),
    })
}

/// The folders at the start of a line that have no wildcard. A line with no slash matches at any depth.
fn base(line: &str) -> PathBuf {
    let folders = line.rsplit_once('/').map_or("", |(folders, _)| folders).trim_start_matches('/');
    folders.split('/').take_while(|name| !name.contains(['*', '?', '[', '{', '\\'])).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matches(globs: &[&str], file: &str) -> bool {
        let root = std::env::temp_dir();
        let globs: Vec<String> = globs.iter().map(|glob| glob.replace("ROOT", &root.to_string_lossy())).collect();
        let (globs, file) = (Globs::new(&globs, &root, Vec::new()).unwrap(), root.join(file));
        globs.matches(&file) && globs.may_match_below(file.parent().unwrap())
    }

    #[test]
    fn globs_match_as_people_write_them() {
        for glob in
            ["*.rs", "**/*.rs", "src/**", "src", "src/", "./src", ".", "ROOT/src/**", "{src,tests}/**/*.{rs,toml}"]
        {
            assert!(matches(&[glob], "src/net/tcp.rs"), "{glob}");
        }
        for glob in ["*.py", "src/*.rs", "./*.rs", "tests/**", "!*.rs"] {
            assert!(!matches(&[glob], "src/net/tcp.rs"), "{glob}");
        }
        assert!(!matches(&["src/**", "!src/gen/**"], "src/gen/a.rs") && matches(&["!*.md"], "a.rs"));
    }

    #[test]
    fn a_glob_that_cannot_match_is_refused() {
        for glob in ["../lib/**", "/etc/*", "src/[a", "{a,b"] {
            assert!(Globs::new(&[glob.into()], &std::env::temp_dir(), Vec::new()).is_err(), "{glob}");
        }
    }
}
