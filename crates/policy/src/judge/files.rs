//! The paths that a command names: `Read(…)` rules and secrets.

use super::walk::Filter;
use super::{Doubt, Judge, Outcome, Stop};
use crate::expand::Field;
use crate::limits::{Match, Subject};
use crate::links::{is_foreign, spellings};
use crate::pattern::Token;
use crate::programs::{Arg, Usage};
use crate::refusal::excerpt;
use crate::secrets::may_hold_secrets;
use std::path::{Path, PathBuf};

/// Programs that may read the working directory without naming it.
const SEARCHERS: &[&str] = &["grep", "egrep", "fgrep", "rg", "ag", "ack", "find", "fd", "tree", "du", "ls", "git"];

/// The kernel opens no longer path.
pub(super) const MAX_PATH: usize = 4096;

/// How a path is looked at.
#[derive(Clone, Copy)]
pub(super) struct Access<'f> {
    pub names_only: bool,
    /// The program is not known, so it may open any file that it comes upon.
    pub is_opaque: bool,
    /// For a recursive read, which of the files below are opened.
    pub below: Option<&'f Filter>,
}

impl Access<'_> {
    pub const NAME: Self = Self { names_only: true, is_opaque: false, below: None };
    pub const CONTENT: Self = Self { names_only: false, is_opaque: false, below: None };
}

impl Judge<'_> {
    pub(super) fn has_read_rules(&self) -> bool {
        !self.limits.paths.is_empty()
    }

    /// Applies the `Read` rules to `subject`. Unless it is `named`, a deny rule only asks.
    pub(super) fn read_rules(&mut self, subject: Subject<'_>, shown: &str, named: bool) -> Outcome {
        for limit in &self.limits.paths {
            if let Some(found) = limit.covers(subject) {
                self.enforce(limit.effect, if named { found } else { Match::Possible }, &limit.label, shown)?;
            }
        }
        Ok(())
    }

    /// Judges what a read-only program reads.
    pub(super) fn usage(&mut self, name: &str, fields: &[Field], usage: &Usage) -> Outcome<Doubt> {
        self.usage_with(&Filter::new(name, fields, self.environment), fields, usage)
    }

    pub(super) fn usage_with(&mut self, filter: &Filter, fields: &[Field], usage: &Usage) -> Outcome<Doubt> {
        let moved: PathBuf = usage.changes_to.iter().collect();
        let outer = self.directories.clone();
        self.directories = outer.iter().map(|directory| directory.join(&moved)).collect();
        let mut doubt = if usage.changes_to.is_empty() { None } else { self.read_literal(".", Access::NAME)? };
        for read in &usage.reads {
            let access =
                Access { names_only: read.names_only, is_opaque: false, below: read.recursive.then_some(filter) };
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

    pub(super) fn listed_by_glob(&mut self, field: &Field) -> Outcome<Doubt> {
        match field.arg(false) {
            Arg::Glob(glob) => self.read_glob(&glob, Access::NAME),
            _ => Ok(None),
        }
    }

    /// Applies the `Read` rules to the arguments of a program that may do anything with them.
    pub(super) fn opaque_arguments(&mut self, name: &str, fields: &[Field]) -> Outcome {
        if !self.has_read_rules() {
            return Ok(());
        }
        let everything = Filter::default();
        let access = Access { names_only: true, is_opaque: true, below: Some(&everything) };
        if name == "git" {
            self.limit_repositories(Path::new(""))?;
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
        if !self.has_read_rules() {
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
            if self.lost {
                self.read_unknown(access)?;
            }
            self.read_path(path, &excerpt(word), access, false)?;
        }
        Ok(())
    }

    pub(super) fn read_field(&mut self, field: &Field, access: Access<'_>) -> Outcome<Doubt> {
        match (field.literal(), field.glob()) {
            (Some(path), _) => self.read_literal(&path, access),
            (_, Some(glob)) => self.read_glob(&glob, access),
            _ => self.read_unknown(access),
        }
    }

    pub(super) fn read_unknown(&mut self, access: Access<'_>) -> Outcome<Doubt> {
        self.findings.reads.add_unknown();
        self.read_rules(Subject::Pattern(&[Token::Anything]), "a path that is not known until it runs", false)?;
        let is_harmless = !self.guards_secrets || access.names_only && access.below.is_none();
        Ok((!is_harmless).then(|| "Which file is read is not known until the command runs.".into()))
    }

    fn read_literal(&mut self, path: &str, access: Access<'_>) -> Outcome<Doubt> {
        if is_foreign(path) {
            return if path == "/dev/null" { Ok(None) } else { self.read_unknown(access) };
        }
        let mut doubt = if self.lost && !path.starts_with('/') { self.read_unknown(access)? } else { None };
        for directory in self.directories.clone() {
            doubt = doubt.or(self.read_path(&directory.join(path), &excerpt(path), access, true)?);
        }
        Ok(doubt)
    }

    /// Judges one absolute path. It is `named` unless a glob led to it.
    pub(super) fn read_path(&mut self, path: &Path, shown: &str, access: Access<'_>, named: bool) -> Outcome<Doubt> {
        if !self.guards_secrets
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
        self.findings.reads.add(spellings.last().map_or(path, PathBuf::as_path));
        if self.has_read_rules() {
            for spelling in &spellings {
                self.read_rules(Subject::Path(spelling), shown, named)?;
            }
        }
        let is_secret = may_hold_secrets(&spellings, access.names_only, self.workspace);
        let doubt = is_secret.then(|| match path.starts_with("/dev/tcp") || path.starts_with("/dev/udp") {
            true => format!("`{shown}` opens a network connection."),
            false => format!("`{shown}` may hold secrets."),
        });
        match (access.below, spellings.last()) {
            (Some(filter), Some(real)) if !real.is_file() => {
                Ok(doubt.or(self.read_below(&spellings, shown, access, filter)?))
            }
            _ => Ok(doubt),
        }
    }
}
