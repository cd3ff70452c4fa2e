//! Looks for a secret or a denied file among the files that a recursive read opens.

use crate::Workspace;
use crate::environment::Environment;
use crate::expand::{Budget, Field};
use crate::links::spellings;
use crate::pattern::{Token, matches, name_glob};
use crate::secrets::may_hold_secrets;
use ignore::{DirEntry, WalkBuilder};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

/// Text in git's config that goes with a credential.
const CREDENTIAL_MARKS: &[&str] = &["extraheader", "pass", "token", "secret", "key", "helper", "bearer"];

/// Which files a recursive read opens. The default is all of them, through symlinks too.
#[derive(Default)]
pub(super) struct Filter {
    /// None of the working tree: git is asked which files it shows.
    by_git: bool,
    skips_links: bool,
    /// Hidden files are skipped, unless an ignore file makes an exception of them.
    skips_hidden: bool,
    /// What ripgrep's ignore files list is skipped.
    skips_ignored: bool,
    /// If there are any, only files whose names match one.
    only: Vec<Vec<Token>>,
}

/// The walk could not look at every file.
pub(super) struct Unfinished;

impl Filter {
    pub(super) fn by_git() -> Self {
        Self { by_git: true, ..Self::default() }
    }

    pub(super) fn new(program: &str, fields: &[Field], environment: &Environment) -> Self {
        // A word that is not known could be any option.
        let Some(words) = fields.iter().map(Field::literal).collect::<Option<Vec<_>>>() else {
            return Self::default();
        };
        match program {
            "rg" if !environment.has("RIPGREP_CONFIG_PATH") => Self::ripgrep(&words),
            "grep" | "egrep" | "fgrep" => Self::grep(&words),
            _ => Self::default(),
        }
    }

    /// A value that looks like an option is taken for one, which only widens the walk.
    fn ripgrep(words: &[String]) -> Self {
        let has = |letters: &[char], names: &[&str]| {
            words.iter().any(|word| match word.strip_prefix("--") {
                Some(long) => names.iter().any(|name| long.starts_with(name)),
                None => word.starts_with('-') && word.contains(letters),
            })
        };
        // A glob or a type picks its files even if they are hidden, and a glob even if they are ignored.
        let skips_ignored = !has(&['u', 'g'], &["no-ignore", "unrestricted", "glob", "iglob", "ignore-file"]);
        let skips_hidden = skips_ignored && !has(&['.', 't'], &["hidden", "type"]);
        Self { skips_links: true, skips_hidden, skips_ignored, ..Self::default() }
    }

    fn grep(words: &[String]) -> Self {
        // Any other option could widen the search, or take a filter as its value.
        let is_plain = |word: &&String| {
            word.strip_prefix('-')
                .is_none_or(|letters| !letters.is_empty() && letters.chars().all(|c| "rniIlcvwEFHhoqsS".contains(c)))
                || *word == "--line-buffered"
        };
        let others = words.iter().filter(|word| !is_plain(word));
        let only: Option<_> = others.map(|word| word.strip_prefix("--include=").map(name_glob)).collect();
        Self { skips_links: true, only: only.unwrap_or_default(), ..Self::default() }
    }

    /// The first file that is opened below `folder`, which has no symlinks in its path, and may hold secrets.
    pub(super) fn secret_below(
        &self,
        folder: &Path,
        workspace: &Workspace,
        budget: &Budget,
    ) -> Result<Option<PathBuf>, Unfinished> {
        self.find_opened(folder, budget, |spellings| {
            let path = spellings.first()?;
            (may_hold_secrets(spellings, false, workspace) && !is_plain_git_config(path)).then(|| path.clone())
        })
    }

    /// The first thing that `find` returns for a file that is opened below `folder`. It gets the file's spellings.
    pub(super) fn find_opened<T>(
        &self,
        folder: &Path,
        budget: &Budget,
        find: impl Fn(&[PathBuf]) -> Option<T>,
    ) -> Result<Option<T>, Unfinished> {
        if self.by_git {
            return Ok(None);
        }
        let mut walk = WalkBuilder::new(folder);
        walk.standard_filters(self.skips_ignored).hidden(self.skips_hidden).follow_links(!self.skips_links);
        if self.skips_ignored {
            // A global ignore file's anchored lines depend on where ripgrep starts, so it is not relied on.
            walk.add_custom_ignore_filename(".rgignore").git_global(false);
        }
        for entry in walk.build() {
            budget.spend(1).map_err(|_| Unfinished)?;
            match entry {
                Ok(entry) if self.opens(&entry) => {
                    let spellings = if self.skips_links { vec![entry.into_path()] } else { spellings(entry.path()) };
                    if let Some(found) = find(&spellings) {
                        return Ok(Some(found));
                    }
                }
                Ok(_) => {}
                // The command cannot read these either.
                Err(error) => match error.io_error().map(std::io::Error::kind) {
                    Some(ErrorKind::NotFound | ErrorKind::PermissionDenied) => {}
                    _ => return Err(Unfinished),
                },
            }
        }
        Ok(None)
    }

    fn opens(&self, entry: &DirEntry) -> bool {
        let name = entry.file_name().to_string_lossy();
        entry.file_type().is_none_or(|kind| !kind.is_dir() && !kind.is_symlink())
            && (self.only.is_empty() || self.only.iter().any(|glob| matches(glob, &name)))
    }
}

/// Every repository has a config, so a search of one asks only if that seems to hold a credential.
fn is_plain_git_config(path: &Path) -> bool {
    let has_login =
        |line: &str| line.split_once("://").is_some_and(|(_, url)| url.contains('@') && !url.starts_with("git@"));
    let is_plain = |line: &str| {
        let key = line.split('=').next().unwrap_or_default();
        line.trim_start().starts_with("[branch")
            || !has_login(line) && !CREDENTIAL_MARKS.iter().any(|it| key.contains(it))
    };
    path.ends_with("config")
        && path.iter().any(|name| name == ".git")
        && super::git_config::small_file(path).is_some_and(|text| text.to_lowercase().lines().all(is_plain))
}
