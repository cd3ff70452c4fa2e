//! Whether a program's name leads to the installed program.

use super::files::Access;
use super::findings::{Doubt, Outcome};
use super::state::Judge;
use crate::links::spellings;
use crate::refusal::excerpt;
use std::path::Path;

const SYSTEM_FOLDERS: &[&str] = &["/bin", "/usr/bin", "/sbin", "/usr/sbin"];

impl Judge<'_> {
    /// The doubt that `word` names anything but the installed program.
    pub(super) fn origin(&mut self, word: &str) -> Outcome<Doubt> {
        let shown = excerpt(word);
        let name = word.rsplit('/').next().unwrap_or(word);
        if word.contains('/') {
            self.possible_path(word, Access::NAME)?;
        }
        for directory in &self.directories {
            self.spend(40)?;
            let Some(file) = self.path.find(word, directory) else {
                // A missing program fails to start, unless an earlier command has yet to put it there.
                if word.contains('/') || self.path.has_relative_folder_before(name) {
                    return Ok(Some(format!("`{shown}` is not an installed program.")));
                }
                continue;
            };
            // A link in the workspace can be pointed at any program.
            if spellings(&file).iter().any(|place| self.workspace.contains(place)) {
                return Ok(Some(format!("`{shown}` is a program inside the workspace.")));
            } else if !word.contains('/') {
                if self.path.has_relative_folder_before(name) {
                    return Ok(Some(format!("`{shown}` is looked up in a relative folder on the PATH.")));
                }
            } else if !SYSTEM_FOLDERS.iter().any(|folder| Path::new(word).parent() == Some(Path::new(folder)))
                && self.path.find(name, directory).as_deref() != Some(Path::new(word))
            {
                // Anyone can leave a program called `cat` in a folder such as /tmp.
                return Ok(Some(format!("`{shown}` is not the `{}` on the PATH.", excerpt(name))));
            }
        }
        Ok(None)
    }
}
