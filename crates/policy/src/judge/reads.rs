//! The files and folders that a command reads by name.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

#[derive(Default)]
pub(crate) struct Reads {
    paths: BTreeSet<PathBuf>,
    incomplete: bool,
}

impl Reads {
    pub(super) fn add(&mut self, path: &Path) {
        self.paths.insert(path.to_owned());
    }

    pub(super) fn add_unknown(&mut self) {
        self.incomplete = true;
    }

    /// The paths, unless some are not known.
    pub(crate) fn complete(self) -> Option<Vec<PathBuf>> {
        (!self.incomplete).then(|| self.paths.into_iter().collect())
    }
}
