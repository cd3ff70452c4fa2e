//! Keeps an allowed git query from running programs that a repository names, and from taking locks.
//!
//! Settings with a fixed name are overridden in the launch script. Those whose names the
//! repository chooses cannot be, so a repository that has them makes the query ask.

use super::files::Access;
use super::findings::{Doubt, Outcome};
use super::git_shown::{ENVIRONMENT, OVERRIDES};
use super::repository;
use super::state::Judge;
use crate::expand::Field;
use crate::programs::{Arg, Usage};
use crate::refusal::excerpt;
use std::path::{Path, PathBuf};
use tailcue_shell::{Analysis, Call, Insertion, Word, listed};

/// Without a refresh of the index these would report files that were only touched.
const STAT_DEPENDENT: &[&str] = &["--name-only", "--name-status", "--raw", "--quiet", "--exit-code"];

/// What keeps `verb` from running external diff programs or looking inside submodules.
fn guard(verb: &str) -> &'static str {
    match verb {
        "diff" => " --no-ext-diff --no-textconv --ignore-submodules=dirty",
        "log" | "show" => " --no-ext-diff --no-textconv",
        "status" => " --ignore-submodules=dirty",
        "blame" => " --no-textconv",
        _ => "",
    }
}

/// The verb's index, if only options that leave the repository's place alone stand before it.
fn verb_index(arguments: &[Word]) -> Option<usize> {
    let mut index = 0;
    loop {
        index += match arguments.get(index)?.literal()?.as_str() {
            "-C" if arguments.get(index + 1)?.literal().is_some() => 2,
            "-P" | "--no-pager" | "--no-optional-locks" => 1,
            word if word.starts_with('-') => return None,
            _ => return Some(index),
        };
    }
}

impl<'a> Judge<'a> {
    /// Judges a use of git that the table takes for a query.
    pub(super) fn git_query(
        &mut self,
        text: &'a Analysis,
        call: &Call<'a>,
        fields: &[Field],
        mut usage: Usage,
    ) -> Outcome<Doubt> {
        self.findings.reads_more = true;
        let mut directories = usage.directories(&self.directories);
        directories.retain(|directory| directory.is_dir());
        // Outside a repository, `git diff` compares any two folders.
        usage.search.is_by_git = directories.iter().all(|directory| repository::root(directory).is_some());
        let doubt = self.check_query(text, call, fields, &usage, &directories)?;
        // An allow rule may settle the doubt, and git has then not been asked which files it shows.
        if doubt.is_some() && usage.shown.is_some() {
            self.limit_repositories(&directories)?;
        }
        Ok(doubt)
    }

    /// If there is no doubt, the overrides are added to the launch script.
    fn check_query(
        &mut self,
        text: &'a Analysis,
        call: &Call<'a>,
        fields: &[Field],
        usage: &Usage,
        directories: &[PathBuf],
    ) -> Outcome<Doubt> {
        let mut doubt = self.known_reads(fields, usage)?;
        let arguments = call.arguments();
        let verb = verb_index(arguments).and_then(|index| arguments.get(index));
        let (Some(first), Some(program), Some(verb)) = (call.command.words.first(), call.program(), verb) else {
            return Ok(Some("`git` is not known to be read-only with these options.".into()));
        };
        let name = verb.literal().unwrap_or_default();
        let words: Vec<String> = fields.iter().filter_map(Field::literal).collect();
        for directory in directories {
            doubt = doubt.or(self.reads_from_root(directory, &words, usage)?);
        }
        if let Some(doubt) = doubt.or_else(|| unsafe_option(&name, &words)) {
            return Ok(Some(doubt));
        }
        for directory in directories {
            if let Some(doubt) = self.check_repository(directory, &name, &words)? {
                return Ok(Some(doubt));
            } else if self.checks_reads
                && let Some(shown) = &usage.shown
                && let Some(doubt) = self.shown_by_git(directory, shown)?
            {
                return Ok(Some(doubt));
            }
        }
        for (at, words) in
            [(first.span.start, ENVIRONMENT), (program.span.end, OVERRIDES), (verb.span.end, guard(&name))]
        {
            let known = self.findings.insertions.iter().any(|one| std::ptr::eq(one.text, text) && one.at == at);
            if !known {
                self.findings.insertions.push(Insertion { text, at, words });
            }
        }
        Ok(None)
    }

    /// In a subfolder, a query with no path covers the whole tree, and `revision:path` starts at its top.
    fn reads_from_root(&mut self, directory: &Path, words: &[String], usage: &Usage) -> Outcome<Doubt> {
        let is_above = |root: &PathBuf| directory.canonicalize().is_ok_and(|real| real != *root);
        let Some(root) = repository::root(directory).filter(is_above) else { return Ok(None) };
        let mut doubt = None;
        for read in &usage.reads {
            let Arg::Literal(path) = &read.path else { continue };
            if path == "." || words.iter().any(|word| word.ends_with(&format!(":{path}"))) {
                let path = root.join(path);
                let shown = excerpt(&path.to_string_lossy());
                let found = self.read_path(&path, &shown, Access::of(read, &usage.search), true)?;
                doubt = doubt.or(found.filter(|_| !read.names_only));
            }
        }
        Ok(doubt)
    }

    /// The doubt that the repository around `directory` makes `verb` run a program in spite of the overrides.
    fn check_repository(&mut self, directory: &Path, verb: &str, words: &[String]) -> Outcome<Doubt> {
        let is_set = |name: &&str| self.environment.get(name).is_some();
        let is_elsewhere = self.directory_unknown || ["GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE"].iter().any(is_set);
        let config = if is_elsewhere { None } else { repository::config(directory) };
        self.spend(200 + config.as_ref().map_or(0, |config| config.len() / 64))?;
        let Some(config) = config else {
            let reason =
                "The repository is bare or its config cannot be checked, and git may run programs that it names.";
            return Ok(Some(reason.into()));
        };
        // These can compare files, and have no guard against a diff program.
        let may_convert = listed("shortlog reflog stash", verb);
        if let Some(hazard) = repository::hazard(&config, may_convert) {
            return Ok(Some(format!("The repository's config {hazard}, so git may do more than read.")));
        }
        let reads_working_tree =
            listed("status blame ls-files", verb) || verb == "diff" && !words.iter().any(|word| is_staged(word));
        if reads_working_tree {
            self.spend(2000)?;
            if self.may_run_filter(directory)? {
                return Ok(Some(
                    "The repository's files pass through a filter such as Git LFS, which may write.".into(),
                ));
            }
        }
        Ok(None)
    }
}

fn is_staged(word: &str) -> bool {
    word == "--cached" || word == "--staged"
}

/// The doubt about an option that the table lists, but that would undo a guard or needs a fresh index.
fn unsafe_option(verb: &str, words: &[String]) -> Doubt {
    let is_range = |word: &str| word.contains("..") && !word.contains("../");
    let diffs_working_tree = verb == "diff" && !words.iter().any(|word| is_staged(word) || is_range(word));
    let word = words.iter().find(|word| {
        let option = word.split('=').next().unwrap_or_default();
        option == "--ignore-submodules" || diffs_working_tree && STAT_DEPENDENT.contains(&option)
    })?;
    Some(format!("With `{}` git may run other programs or rewrite its index.", excerpt(word)))
}
