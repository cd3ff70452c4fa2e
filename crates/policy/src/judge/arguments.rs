//! Which paths a program's arguments stand for.

use super::files::Access;
use super::findings::{Doubt, Outcome};
use super::state::Judge;
use crate::expand::Field;
use crate::programs::{Arg, Search, Usage};
use crate::refusal::excerpt;
use std::path::PathBuf;

/// Programs that may read the working directory without naming it.
const SEARCHERS: &[&str] = &["grep", "egrep", "fgrep", "rg", "ag", "ack", "find", "fd", "tree", "du", "ls", "git"];

impl Judge<'_> {
    /// Judges what a program of the read-only table reads.
    pub(super) fn known_reads(&mut self, fields: &[Field], usage: &Usage) -> Outcome<Doubt> {
        let inner = usage.directories(&self.directories);
        let outer = std::mem::replace(&mut self.directories, inner);
        let mut doubt = if usage.changes_to.is_empty() { None } else { self.read_literal(".", Access::NAME)? };
        for read in &usage.reads {
            let access = Access::of(read, &usage.search);
            let found = match &read.path {
                Arg::Literal(path) if path == "-" && !read.recursive => None,
                Arg::Literal(path) => self.read_literal(path, access)?,
                Arg::Glob(glob) => self.read_glob(glob, access)?,
                unknown => {
                    self.spend(fields.len())?;
                    let sources: Vec<_> = fields.iter().filter(|field| field.arg(false) == *unknown).collect();
                    let mut found = if sources.is_empty() { self.read_unknown(access)? } else { None };
                    for field in sources {
                        found = found.or(self.read_field(field, access)?);
                    }
                    found
                }
            };
            doubt = doubt.or(found);
        }
        self.directories = outer;
        // `echo *` lists a folder as well as `ls` does.
        for field in fields.iter().filter(|field| !usage.reads.iter().any(|read| read.path == field.arg(false))) {
            doubt = doubt.or(self.listed_by_glob(field)?);
        }
        Ok(doubt)
    }

    /// Judges the folder whose names a glob gives away.
    pub(super) fn listed_by_glob(&mut self, field: &Field) -> Outcome<Doubt> {
        match field.arg(false) {
            Arg::Glob(glob) => self.read_glob(&glob, Access::NAME),
            _ => Ok(None),
        }
    }

    /// Applies the `Read` rules to the arguments of a program that may do anything with them.
    pub(super) fn unknown_reads(&mut self, name: &str, fields: &[Field]) -> Outcome {
        if self.limits.paths.is_empty() {
            return Ok(());
        }
        let everything = Search::default();
        let access = Access { names_only: true, is_opaque: true, below: Some(&everything) };
        if name == "git" {
            self.limit_repositories(&self.directories.clone())?;
        }
        if SEARCHERS.contains(&name) {
            self.read_literal(".", access)?;
        }
        for field in fields {
            let Some(text) = field.literal() else {
                self.read_field(field, access)?;
                continue;
            };
            if text.starts_with("http://") || text.starts_with("https://") {
                continue;
            }
            // The path may follow an option or a prefix: `-fx`, `--file=x`, `@x`, `HEAD:x`, `file://x`.
            let values = text.match_indices(['=', '@', ':']).take(8).filter_map(|(at, _)| text.get(at + 1..));
            let attached = text.get(2..).filter(|_| text.starts_with('-'));
            for path in [text.as_str()].into_iter().chain(values).chain(attached).filter(|path| !path.is_empty()) {
                self.possible_path(path, access)?;
            }
        }
        Ok(())
    }

    /// Applies the `Read` rules to a word that may be a path. `access` is how a folder of that name would be read.
    pub(super) fn possible_path(&mut self, word: &str, access: Access<'_>) -> Outcome {
        self.spend(10)?;
        if self.limits.paths.is_empty() {
            return Ok(());
        }
        let paths: Vec<PathBuf> = self.directories.iter().map(|directory| directory.join(word)).collect();
        let access = if paths.iter().any(|path| path.is_dir()) { access } else { Access::NAME };
        if word.contains(['/', '.']) {
            self.read_literal(word, access)?;
            return Ok(());
        }
        // A bare word, as in `cargo build`, need not mean the folder of that name, so a deny rule only asks.
        for path in paths.iter().filter(|path| path.symlink_metadata().is_ok()) {
            if self.directory_unknown {
                self.read_unknown(access)?;
            }
            self.read_path(path, &excerpt(word), access, false)?;
        }
        Ok(())
    }
}
