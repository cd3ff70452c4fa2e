//! The part of the table's answer that depends on the files in the working directory.

use super::{Usage, compose};
use crate::pattern::{exact, name_glob, overlap};
use crate::refusal::excerpt;
use std::path::{Path, PathBuf};
use tailcue_process::Environment;

impl Usage {
    /// Why this use is not read-only after all, if it runs in one of `directories`.
    pub(crate) fn doubt_in(&self, directories: &[PathBuf], environment: &Environment) -> Option<String> {
        directories.iter().find_map(|directory| {
            let flag = self.flag_globs.iter().find_map(|glob| flag_among_matches(glob, directory));
            flag.or_else(|| compose::check(self.compose_files.as_ref()?, directory, environment).err())
        })
    }
}

/// Beside a file called `--files0-from=.env`, `wc *` prints `.env`.
fn flag_among_matches(glob: &str, directory: &Path) -> Option<String> {
    let first = name_glob(glob.split('/').next()?);
    let mut names = directory.read_dir().ok()?.flatten().map(|entry| entry.file_name().to_string_lossy().into_owned());
    let name = names.find(|name| name.starts_with('-') && overlap(&first, &exact(name).collect::<Vec<_>>()))?;
    Some(format!("`{}` matches `{}`, which would be read as a flag.", excerpt(glob), excerpt(&name)))
}
