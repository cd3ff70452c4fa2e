//! Keeps an allowed git query from running programs that a repository names, and from taking locks.
//!
//! Settings with a fixed name are overridden in the launch script. Those whose names the
//! repository chooses cannot be, so a repository that has them makes the query ask.

use super::files::Access;
use super::git_config::{hazard, repository_config};
use super::git_index::repository_root;
use super::walk::Filter;
use super::{Doubt, Judge, Outcome};
use crate::expand::Field;
use crate::programs::{Arg, Usage};
use crate::refusal::excerpt;
use std::path::{Path, PathBuf};
use tailcue_shell::{Analysis, Call, Insertion, Word};

pub(super) const ENVIRONMENT: &str = "GIT_OPTIONAL_LOCKS=0 GIT_NO_LAZY_FETCH=1 GIT_ALLOW_PROTOCOL=none ";

pub(super) const OVERRIDES: &str = " --no-pager -c core.fsmonitor= -c core.hooksPath=/dev/null -c safe.bareRepository=explicit \
    -c diff.autoRefreshIndex=false -c diff.submodule=short -c status.submoduleSummary=false -c submodule.recurse=false \
    -c log.showSignature=false -c log.diffMerges=separate -c gpg.program=/dev/null -c gpg.x509.program=/dev/null \
    -c gpg.ssh.program=/dev/null";

/// Queries that never compare the contents of files.
const PLAIN_VERBS: &str = "branch tag rev-parse rev-list describe ls-files ls-tree for-each-ref show-ref remote \
    merge-base name-rev count-objects symbolic-ref worktree version";

/// Options that would undo the overrides, or that run a program or refresh the index regardless.
const UNSAFE_OPTIONS: &str = "--ext-diff --textconv --submodule --ignore-submodules --no-ignore-submodules \
    --recurse-submodules --show-signature --remerge-diff --diff-merges --alternate-refs --dirty --broken --filters";

/// Without a refresh of the index these would report files that were only touched.
const STAT_DEPENDENT: &[&str] = &["--name-only", "--name-status", "--raw", "--quiet", "--exit-code"];

/// What keeps `verb` from running external diff programs or looking inside submodules.
fn guard(verb: &str) -> &'static str {
    match verb {
        "diff" => " --no-ext-diff --no-textconv --ignore-submodules=dirty",
        "log" | "show" | "whatchanged" => " --no-ext-diff --no-textconv",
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
            "-P" | "--no-pager" | "--no-optional-locks" | "--literal-pathspecs" => 1,
            word if word.starts_with('-') && word != "--version" => return None,
            _ => return Some(index),
        };
    }
}

impl<'a> Judge<'a> {
    /// The top of the working tree for each folder that git may run in, after it has `moved`.
    pub(super) fn repository_roots(&self, moved: &Path) -> Vec<PathBuf> {
        let directories = self.directories.iter().filter_map(|own| own.join(moved).canonicalize().ok());
        directories.filter_map(|directory| repository_root(&directory).map(Path::to_owned)).collect()
    }

    /// In a subfolder, a query with no path covers the whole tree, and `revision:path` starts at its top.
    fn reads_from_root(&mut self, words: &[String], usage: &Usage) -> Outcome<Doubt> {
        let (filter, moved) = (Filter::by_git(), usage.changes_to.iter().collect::<PathBuf>());
        let mut doubt = None;
        for directory in self.directories.clone().iter().filter_map(|own| own.join(&moved).canonicalize().ok()) {
            let Some(root) = repository_root(&directory).filter(|root| *root != directory) else { continue };
            for read in &usage.reads {
                let Arg::Literal(path) = &read.path else { continue };
                if path == "." || words.iter().any(|word| word.ends_with(&format!(":{path}"))) {
                    let access = Access {
                        names_only: read.names_only,
                        is_opaque: false,
                        below: read.recursive.then_some(&filter),
                    };
                    let (path, shown) = (root.join(path), excerpt(&root.join(path).to_string_lossy()));
                    doubt = doubt.or(self.read_path(&path, &shown, access, true)?.filter(|_| !read.names_only));
                }
            }
        }
        Ok(doubt)
    }

    /// Judges a use of git that the table takes for a query.
    pub(super) fn git_query(
        &mut self,
        text: &'a Analysis,
        call: &Call<'a>,
        fields: &[Field],
        usage: &Usage,
    ) -> Outcome<Doubt> {
        let doubt = self.check_query(text, call, fields, usage)?;
        // An allow rule may settle the doubt, and git has then not been asked which files it shows.
        if doubt.is_some() && usage.shown.is_some() {
            self.limit_repositories(&usage.changes_to.iter().collect::<PathBuf>())?;
        }
        Ok(doubt)
    }

    fn check_query(&mut self, text: &'a Analysis, call: &Call<'a>, fields: &[Field], usage: &Usage) -> Outcome<Doubt> {
        self.findings.reads.add_unknown();
        let moved: PathBuf = usage.changes_to.iter().collect();
        let directories: Vec<PathBuf> =
            self.directories.iter().map(|directory| directory.join(&moved)).filter(|path| path.is_dir()).collect();
        // Outside a repository, `git diff` compares any two folders.
        let in_repository = self.repository_roots(&moved).len() == directories.len();
        let filter = if in_repository { Filter::by_git() } else { Filter::default() };
        let doubt = self.usage_with(&filter, fields, usage)?;
        let arguments = call.arguments();
        let verb = verb_index(arguments).and_then(|index| arguments.get(index));
        let (Some(first), Some(program), Some(verb)) = (call.command.words.first(), call.program(), verb) else {
            return Ok(Some("`git` is not known to be read-only with these options.".into()));
        };
        let name = verb.literal().unwrap_or_default();
        let words: Vec<String> = fields.iter().filter_map(Field::literal).collect();
        let doubt = doubt.or(self.reads_from_root(&words, usage)?);
        if let Some(doubt) = doubt.or_else(|| unsafe_option(&name, &words)) {
            return Ok(Some(doubt));
        }
        let is_verbose = name == "status"
            && words.iter().any(|word| {
                word.starts_with("--v") || !word.starts_with("--") && word.starts_with('-') && word.contains('v')
            });
        let may_convert =
            is_verbose || guard(&name).is_empty() && !PLAIN_VERBS.split_ascii_whitespace().any(|plain| plain == name);
        let is_moved = ["GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE"].iter().any(|name| self.environment.has(name));
        let reads_files = ["status", "diff", "blame", "annotate", "ls-files"].contains(&name.as_str())
            && !(name == "diff" && words.iter().any(|word| word == "--cached" || word == "--staged"));
        for directory in directories {
            let config = repository_config(&directory).filter(|_| !is_moved && !self.lost);
            self.spend(200 + config.as_ref().map_or(0, |config| config.len() / 64))?;
            let Some(config) = config else {
                return Ok(Some(
                    "The repository is bare or its config cannot be checked, and git may run programs that it names."
                        .into(),
                ));
            };
            if let Some(hazard) = hazard(&config, may_convert) {
                return Ok(Some(format!("The repository's config {hazard}, so git may do more than read.")));
            }
            if reads_files {
                self.spend(2000)?;
                if self.may_run_filter(&directory)? {
                    return Ok(Some(
                        "The repository's files pass through a filter such as Git LFS, which may write.".into(),
                    ));
                }
            }
            if let Some(shown) = usage.shown.as_ref().filter(|_| self.guards_secrets)
                && let Some(doubt) = self.shown_by_git(&directory, shown)?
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
}

fn unsafe_option(verb: &str, words: &[String]) -> Doubt {
    let is_stored = words
        .iter()
        .any(|word| word == "--cached" || word == "--staged" || word.contains("..") && !word.contains("../"));
    let word = words.iter().find(|word| {
        let option = word.split('=').next().unwrap_or_default();
        UNSAFE_OPTIONS.split_ascii_whitespace().any(|own| own == option)
            || word.contains("%G")
            || word.contains("signature") && word.contains(['%', '='])
            || verb == "diff" && !is_stored && STAT_DEPENDENT.contains(&option)
    })?;
    Some(format!("With `{}` git may run other programs or rewrite its index.", excerpt(word)))
}
