//! What one pass over a command knows, and what it has found out so far.

use super::edits::Insertion;
use super::hazards;
use super::system::{LineBuffer, System};
use crate::{Analysis, SearchPath};
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

const MAX_HINTS: usize = 4;

#[derive(Clone)]
pub(super) struct Rewriter<'a> {
    pub system: System,
    pub path: &'a SearchPath,
    pub insertions: &'a [Insertion<'a>],
    /// The names of the functions that the command defines.
    pub functions: HashSet<&'a str>,
    pub line_buffer: Option<LineBuffer>,
    /// The script may define functions that the rewrite cannot see, or change `PATH`.
    pub names_may_change: bool,
    /// The status of a stage other than the last may matter.
    pub pipefail: bool,
    /// The output is a pipe, even if a program needs a terminal to flush.
    pub on_pipe: bool,
    /// Where the script is taken to be, after each literal `cd` so far.
    pub directory: PathBuf,
    /// The results of [`Rewriter::find`] in that directory.
    found: HashMap<String, Option<PathBuf>>,
    /// Some program would act differently on a terminal.
    pub needs_pipe: bool,
    pub needs_tty: bool,
    pub added_program: Option<&'static str>,
    pub hints: Vec<String>,
}

impl<'a> Rewriter<'a> {
    pub fn new(
        system: System,
        analysis: &'a Analysis,
        directory: &Path,
        path: &'a SearchPath,
        insertions: &'a [Insertion<'a>],
    ) -> Self {
        let functions = analysis.all().into_iter().flat_map(|text| &text.script().functions);
        Rewriter {
            system,
            path,
            insertions,
            functions: functions.map(|function| function.name.as_str()).collect(),
            line_buffer: system.line_buffer(path, directory),
            names_may_change: hazards::names_may_change(analysis),
            pipefail: ["pipefail", "PIPESTATUS"].iter().any(|word| analysis.source().contains(word)),
            on_pipe: false,
            directory: directory.to_owned(),
            found: HashMap::new(),
            needs_pipe: false,
            needs_tty: false,
            added_program: None,
            hints: Vec::new(),
        }
    }

    pub fn change_directory(&mut self, directory: PathBuf) {
        self.directory = directory;
        self.found.clear();
    }

    /// The file that `name` runs, with symlinks resolved.
    pub fn find(&mut self, name: &str) -> Option<PathBuf> {
        let find = || self.path.find(name, &self.directory)?.canonicalize().ok();
        self.found.entry(name.to_owned()).or_insert_with(find).clone()
    }

    pub fn hint(&mut self, hint: String) {
        if self.hints.len() < MAX_HINTS && !self.hints.contains(&hint) {
            self.hints.push(hint);
        }
    }
}
