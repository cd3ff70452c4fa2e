//! The part of the table's answer that depends on the files in the working directory.

use super::compose;
use super::usage::Usage;
use crate::pattern::{matches, name_glob};
use crate::refusal::excerpt;
use std::path::{Path, PathBuf};
use tailcue_process::Environment;

impl Usage {
    /// Why this use is not read-only after all, if it runs in one of `directories`.
    pub(crate) fn doubt_in(&self, directories: &[PathBuf], environment: &Environment) -> Option<String> {
        directories.iter().find_map(|directory| {
            if let Some(doubt) = self.flag_globs.iter().find_map(|glob| flag_among_matches(glob, directory)) {
                return Some(doubt);
            }
            let checked = compose::check(self.compose_files.as_ref()?, directory, environment);
            checked.err().map(|error| error.to_string())
        })
    }
}

/// Beside a file called `--files0-from=.env`, `wc *` prints `.env`.
fn flag_among_matches(glob: &str, directory: &Path) -> Option<String> {
    let first = name_glob(glob.split('/').next()?);
    let mut names = directory.read_dir().ok()?.flatten().map(|entry| entry.file_name().to_string_lossy().into_owned());
    let name = names.find(|name| name.starts_with('-') && matches(&first, name))?;
    Some(format!("`{}` matches `{}`, which would be read as a flag.", excerpt(glob), excerpt(&name)))
}
