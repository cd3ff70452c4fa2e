//! Expands a glob as the shell would now.

use crate::expand::Budget;
use crate::pattern::{Token, literal, matches, name_glob};
use std::path::{Path, PathBuf};

/// The longest glob for one name that is matched against a folder's entries.
const MAX_NAME_GLOB: usize = 300;

/// A glob, split where its first wildcard is.
pub(super) struct Glob {
    /// The folder that it starts with. It is relative unless the glob is absolute.
    pub folder: PathBuf,
    /// The rest as it was written.
    pub rest: PathBuf,
    /// A pattern for each name in the rest.
    pub names: Vec<Vec<Token>>,
}

impl Glob {
    /// `None` if a name in it is too long.
    pub fn new(text: &str) -> Option<Self> {
        let folder = PathBuf::from(if text.starts_with('/') { "/" } else { "" });
        let mut glob = Self { folder, rest: PathBuf::new(), names: Vec::new() };
        for name in text.split('/').filter(|name| !name.is_empty()) {
            let mut pattern = name_glob(name);
            // Only a literal dot matches a leading dot.
            if !matches!(pattern.first(), Some(Token::Char(_))) {
                pattern.insert(0, Token::Visible);
            }
            if pattern.len() > MAX_NAME_GLOB {
                return None;
            }
            match literal(&pattern) {
                Some(name) if glob.names.is_empty() => glob.folder.push(name),
                _ => {
                    glob.rest.push(name);
                    glob.names.push(pattern);
                }
            }
        }
        Some(glob)
    }

    /// What it matches in `directory`. `None` if there is more to look at than `budget` allows.
    pub fn expand(&self, directory: &Path, budget: &Budget) -> Option<Vec<PathBuf>> {
        let mut paths = vec![directory.join(&self.folder)];
        for pattern in &self.names {
            let mut next = Vec::new();
            for path in &paths {
                budget.spend(1).ok()?;
                if let Some(name) = literal(pattern) {
                    next.push(path.join(name));
                    continue;
                }
                // Before bash 5.2 a glob can match the two dot entries.
                let entries = path.read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name());
                for name in entries.chain([".".into(), "..".into()]) {
                    budget.spend(1 + pattern.len() / 16).ok()?;
                    if matches(pattern, &name.to_string_lossy()) {
                        next.push(path.join(name));
                    }
                }
            }
            paths = next;
        }
        Some(paths)
    }
}
