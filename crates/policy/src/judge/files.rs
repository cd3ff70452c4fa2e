//! Judges a path that a command reads, by name, by a glob or by recursion.

use super::findings::{Approval, Doubt, Outcome, Stop};
use super::glob::Glob;
use super::state::Judge;
use super::walk::{self, Unfinished};
use crate::expand::Field;
use crate::limits::{Effect, Subject};
use crate::links::{MAX_PATH, is_foreign, spellings};
use crate::pattern::{Token, matches};
use crate::programs::{Read, Search};
use crate::refusal::excerpt;
use crate::rules::path_tokens;
use crate::secret_names::HIDDEN_NAMES;
use crate::secrets::may_hold_secrets;
use std::path::{Path, PathBuf};

/// How a path is looked at.
#[derive(Clone, Copy)]
pub(super) struct Access<'f> {
    pub names_only: bool,
    /// The program is not known, so it may open any file that it comes upon.
    pub is_opaque: bool,
    /// For a recursive read, which of the files below are opened.
    pub below: Option<&'f Search>,
}

impl<'f> Access<'f> {
    pub const NAME: Self = Self { names_only: true, is_opaque: false, below: None };
    pub const CONTENT: Self = Self { names_only: false, is_opaque: false, below: None };

    pub fn of(read: &Read, search: &'f Search) -> Self {
        Self { names_only: read.names_only, is_opaque: false, below: read.recursive.then_some(search) }
    }
}

impl Judge<'_> {
    pub(super) fn read_field(&mut self, field: &Field, access: Access<'_>) -> Outcome<Doubt> {
        match (field.literal(), field.glob()) {
            (Some(path), _) => self.read_literal(&path, access),
            (_, Some(glob)) => self.read_glob(&glob, access),
            _ => self.read_unknown(access),
        }
    }

    pub(super) fn read_unknown(&mut self, access: Access<'_>) -> Outcome<Doubt> {
        self.findings.reads_more = true;
        self.limit_path(Subject::Pattern(&[Token::Anything]), "a path that is not known until it runs", false)?;
        let is_harmless = !self.checks_reads || access.names_only && access.below.is_none();
        Ok((!is_harmless).then(|| "Which file is read is not known until the command runs.".into()))
    }

    pub(super) fn read_literal(&mut self, path: &str, access: Access<'_>) -> Outcome<Doubt> {
        if is_foreign(path) {
            return if path == "/dev/null" { Ok(None) } else { self.read_unknown(access) };
        }
        let mut doubt =
            if self.directory_unknown && !path.starts_with('/') { self.read_unknown(access)? } else { None };
        for directory in self.directories.clone() {
            doubt = doubt.or(self.read_path(&directory.join(path), &excerpt(path), access, true)?);
        }
        Ok(doubt)
    }

    /// Judges one absolute path. It is not `named` if a glob led to it, or if the word may be no path at all.
    pub(super) fn read_path(&mut self, path: &Path, shown: &str, access: Access<'_>, named: bool) -> Outcome<Doubt> {
        if !self.checks_reads
            || path == Path::new("/dev/null")
            || path == Path::new("/dev/stdin") && access.below.is_none()
        {
            return Ok(None);
        } else if path.as_os_str().len() > MAX_PATH {
            return Err(Stop::TooComplex);
        }
        if named {
            self.spend(10 + 4 * path.components().count())?;
        }
        let spellings = spellings(path);
        self.findings.reads.extend(spellings.last().cloned());
        for spelling in &spellings {
            self.limit_path(Subject::Path(spelling), shown, named)?;
        }
        let doubt = if !may_hold_secrets(&spellings, access.names_only, self.workspace) {
            None
        } else if path.starts_with("/dev/tcp") || path.starts_with("/dev/udp") {
            Some(format!("`{shown}` opens a network connection."))
        } else {
            Some(format!("`{shown}` may hold secrets."))
        };
        Ok(doubt.or(self.read_below(&spellings, shown, access)?))
    }

    /// Judges what a recursive read opens below the path with these spellings.
    fn read_below(&mut self, spellings: &[PathBuf], shown: &str, access: Access<'_>) -> Outcome<Doubt> {
        let (Some(search), Some(real)) = (access.below, spellings.last()) else { return Ok(None) };
        if real.is_file() {
            return Ok(None);
        }
        // `git status` or `du` shows no file's contents.
        if access.is_opaque || !access.names_only {
            self.limit_search(spellings, shown, search)?;
        }
        if !self.workspace.contains(real) {
            return Ok(Some(format!("`{shown}` is outside the workspace and is read recursively.")));
        } else if access.names_only {
            return Ok(None);
        }
        Ok(match walk::find_secret(search, real, self.workspace, &self.walk_entries) {
            Ok(None) => None,
            Ok(Some(file)) => {
                let file = excerpt(&file.strip_prefix(real).unwrap_or(&file).to_string_lossy());
                Some(format!("Reading all of `{shown}` reaches `{file}`, which may hold secrets."))
            }
            Err(Unfinished) => Some(format!("Not all of `{shown}` could be checked for secrets.")),
        })
    }

    pub(super) fn read_glob(&mut self, text: &str, access: Access<'_>) -> Outcome<Doubt> {
        if !self.checks_reads {
            return Ok(None);
        } else if is_foreign(text) || (cfg!(windows) && text.contains([':', '\\'])) {
            return self.read_unknown(access);
        }
        let glob = Glob::new(text).filter(|_| text.len() <= MAX_PATH).ok_or(Stop::TooComplex)?;
        let shown = excerpt(text);
        let mut doubt =
            if self.directory_unknown && !text.starts_with('/') { self.read_unknown(access)? } else { None };
        let bases = if text.starts_with('/') { vec![PathBuf::from("/")] } else { self.directories.clone() };
        for base in bases {
            self.spend(100 + 4 * text.len())?;
            // The glob's own text first, because files may appear after this check.
            let folder = base.join(&glob.folder);
            doubt = doubt.or(self.read_path(&folder, &shown, Access::NAME, true)?);
            let starts = spellings(&folder);
            for start in &starts {
                let mut tokens = path_tokens(start);
                tokens.extend(glob.names.iter().flat_map(|name| name.iter().cloned().chain([Token::Gap])));
                self.limit_path(Subject::Pattern(&tokens), &shown, false)?;
            }
            let may_be_hidden = |name: &Vec<Token>| HIDDEN_NAMES.iter().any(|hidden| matches(name, hidden));
            let texts: Vec<PathBuf> = starts.iter().map(|start| start.join(&glob.rest)).collect();
            if may_hold_secrets(&texts, access.names_only, self.workspace)
                || !access.names_only && glob.names.iter().any(may_be_hidden)
            {
                doubt = doubt.or(Some(format!("`{shown}` could match files that hold secrets.")));
            }
            let Some(paths) = glob.expand(&base, &self.glob_entries) else {
                let reason = format!("`{shown}` covers too many files to check.");
                if !self.limits.paths.is_empty() {
                    let approval = if self.limits.has(Effect::Ask) { Approval::EachTime } else { Approval::Saved };
                    self.findings.ask(approval, reason.clone());
                }
                return Ok(Some(reason));
            };
            for path in paths {
                doubt = doubt.or(self.read_path(&path, &shown, access, false)?);
            }
        }
        Ok(doubt)
    }
}
