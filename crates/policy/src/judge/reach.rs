//! The paths that a command reaches without naming them: by a glob or by recursion.

use super::files::{Access, MAX_PATH};
use super::git_index::Index;
use super::{Approval, Doubt, Judge, Outcome, Stop};
use crate::expand::{Budget, Field};
use crate::limits::Subject;
use crate::links::{is_foreign, spellings};
use crate::pattern::{Token, exact, literal, name_glob, overlap};
use crate::refusal::excerpt;
use crate::rules::path_tokens;
use crate::secrets::{HIDDEN_NAMES, is_secret_name, looks_secret};
use std::collections::VecDeque;
use std::path::{Path, PathBuf};

/// The longest glob for one name that is matched against a folder's entries.
const MAX_NAME_GLOB: usize = 300;

/// Which files a recursive search opens.
#[derive(Default)]
pub(super) struct Filter {
    skips_hidden: bool,
    /// Only files that git tracks.
    tracked: bool,
    /// If there are any, only files whose names match one.
    only: Vec<Vec<Token>>,
}

impl Filter {
    pub(super) fn new(program: &str, fields: &[Field]) -> Self {
        if program == "git" {
            return Self { tracked: true, ..Self::default() };
        }
        // Any other option could widen the search, or take a filter as its value.
        let Some(words) = fields.iter().map(Field::literal).collect::<Option<Vec<_>>>() else {
            return Self::default();
        };
        let is_plain = |word: &&String| {
            word.strip_prefix('-')
                .is_none_or(|letters| !letters.is_empty() && letters.chars().all(|c| "rniIlcvwEFHhoqsS".contains(c)))
                || *word == "--line-buffered"
        };
        let others: Vec<_> = words.iter().filter(|word| !is_plain(word)).collect();
        let only = others.iter().map(|word| word.strip_prefix("--include=").map(name_glob)).collect::<Option<_>>();
        match program {
            "rg" => Self {
                skips_hidden: others.is_empty() && std::env::var_os("RIPGREP_CONFIG_PATH").is_none(),
                ..Self::default()
            },
            "grep" | "egrep" | "fgrep" => Self { only: only.unwrap_or_default(), ..Self::default() },
            _ => Self::default(),
        }
    }

    fn opens(&self, name: &str) -> bool {
        self.only.is_empty() || self.only.iter().any(|glob| matches(glob, name))
    }
}

fn matches(glob: &[Token], name: &str) -> bool {
    // Most names fail on the ending, which is far cheaper to compare.
    let ending = glob.iter().rev().map_while(|token| if let Token::Char(c) = token { Some(*c) } else { None });
    ending.zip(name.chars().rev()).all(|(a, b)| a == b) && overlap(glob, &exact(name).collect::<Vec<_>>())
}

/// A glob for one name as the shell reads it: only a literal dot matches a leading dot.
fn shell_glob(name: &str) -> Vec<Token> {
    let glob = name_glob(name);
    if matches!(glob.first(), Some(Token::Char(_))) { glob } else { [vec![Token::Visible], glob].concat() }
}

impl Judge<'_> {
    /// The files that `glob` matches in `directory` now, as far as `budget` allows.
    pub(super) fn glob_matches(budget: &Budget, directory: &Path, glob: &str) -> Vec<PathBuf> {
        let names: Vec<Vec<Token>> = glob.split('/').filter(|name| !name.is_empty()).map(shell_glob).collect();
        let start = if glob.starts_with('/') { Path::new("/") } else { directory };
        let is_short = names.iter().all(|name| name.len() <= MAX_NAME_GLOB);
        is_short.then(|| Self::expand(budget, start.into(), &names)).flatten().unwrap_or_default()
    }

    pub(super) fn read_glob(&mut self, glob: &str, access: Access<'_>) -> Outcome<Doubt> {
        if !self.guards_secrets {
            return Ok(None);
        }
        if is_foreign(glob) || (cfg!(windows) && glob.contains([':', '\\'])) {
            return self.read_unknown(access);
        }
        let shown = excerpt(glob);
        let names: Vec<Vec<Token>> = glob.split('/').filter(|name| !name.is_empty()).map(shell_glob).collect();
        if glob.len() > MAX_PATH || names.iter().any(|name| name.len() > MAX_NAME_GLOB) {
            return Err(Stop::TooComplex);
        }
        let fixed: PathBuf = names.iter().map_while(|name| literal(name)).collect();
        let wild = names.get(names.iter().take_while(|name| literal(name).is_some()).count()..).unwrap_or_default();
        let mut doubt = if self.lost && !glob.starts_with('/') { self.read_unknown(access)? } else { None };
        let secret = Some(format!("`{shown}` could match files that hold secrets."));
        let bases = if glob.starts_with('/') { vec![PathBuf::from("/")] } else { self.directories.clone() };
        for base in bases {
            self.spend(100 + 4 * glob.len())?;
            // The glob's own text first, because files may appear after this check.
            doubt = doubt.or(self.read_path(&base.join(&fixed), &shown, Access { below: None, ..access }, true)?);
            for start in spellings(&base.join(&fixed)) {
                let mut tokens = path_tokens(&start);
                tokens.extend(wild.iter().flat_map(|name| name.iter().cloned().chain([Token::Gap])));
                tokens.extend(access.below.map(|_| Token::Anything));
                self.read_rules(Subject::Pattern(&tokens), &shown, false)?;
            }
            let may_be_hidden = |name: &Vec<Token>| HIDDEN_NAMES.iter().any(|hidden| matches(name, hidden));
            if looks_secret(&base.join(glob), access.names_only, self.workspace)
                || !access.names_only && wild.iter().any(may_be_hidden)
            {
                doubt = doubt.or(secret.clone());
            }
            let Some(paths) = Self::expand(&self.glob_entries, base.join(&fixed), wild) else {
                if self.has_read_rules() {
                    self.ask(Approval::Saved, format!("`{shown}` covers too many files to check."));
                }
                return Ok(Some(format!("`{shown}` covers too many files to check.")));
            };
            for path in paths {
                doubt = doubt.or(self.read_path(&path, &shown, access, false)?);
            }
        }
        Ok(doubt)
    }

    /// What the globs match below `start` now. `None` if there is too much to look at.
    fn expand(budget: &Budget, start: PathBuf, names: &[Vec<Token>]) -> Option<Vec<PathBuf>> {
        let mut paths = vec![start];
        for glob in names {
            let mut next = Vec::new();
            for path in &paths {
                budget.spend(1).ok()?;
                if let Some(name) = literal(glob) {
                    next.push(path.join(name));
                    continue;
                }
                // Before bash 5.2 a glob can match the two dot entries.
                let entries = path.read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name());
                for name in entries.chain([".".into(), "..".into()]) {
                    budget.spend(1 + glob.len() / 16).ok()?;
                    if matches(glob, &name.to_string_lossy()) {
                        next.push(path.join(name));
                    }
                }
            }
            paths = next;
        }
        Some(paths)
    }

    /// Judges a recursive read of the folder with these spellings.
    pub(super) fn read_below(
        &mut self,
        folder: &[PathBuf],
        shown: &str,
        names_only: bool,
        filter: &Filter,
    ) -> Outcome<Doubt> {
        for spelling in folder {
            self.read_rules(Subject::Pattern(&[path_tokens(spelling), vec![Token::Anything]].concat()), shown, false)?;
        }
        let Some(real) = folder.last().filter(|real| self.workspace.contains(real)) else {
            return Ok(Some(format!("`{shown}` is outside the workspace and is read recursively.")));
        };
        let secret = if names_only { None } else { self.secret_below(real, filter) };
        Ok(secret.map(|file| {
            let file = excerpt(&file.strip_prefix(real).unwrap_or(&file).to_string_lossy());
            format!("Reading all of `{shown}` reaches `{file}`, which may hold secrets.")
        }))
    }

    /// The first secret file in a walk that takes shallow files first and has a limit.
    fn secret_below(&self, folder: &Path, filter: &Filter) -> Option<PathBuf> {
        let index = Index::around(folder);
        let mut folders = VecDeque::from([folder.to_owned()]);
        while let Some(folder) = folders.pop_front() {
            let is_secret_folder = looks_secret(&folder, false, self.workspace);
            let is_home = self.workspace.home() == Some(&folder);
            for entry in folder.read_dir().into_iter().flatten().flatten() {
                self.walk_entries.spend(1).ok()?;
                let name = entry.file_name();
                let name = name.to_string_lossy();
                let Ok(kind) = entry.file_type() else { continue };
                if filter.skips_hidden && name.starts_with('.') || filter.tracked && name == ".git" {
                    continue;
                } else if kind.is_dir() {
                    folders.push_back(entry.path());
                    continue;
                }
                let leads_to_secret = || {
                    let targets = spellings(&entry.path());
                    targets.iter().any(|target| looks_secret(target, false, self.workspace))
                };
                let is_secret =
                    is_secret_folder || is_secret_name(&name) || (is_home || kind.is_symlink()) && leads_to_secret();
                if is_secret && filter.opens(&name) && (!filter.tracked || index.may_hold(&entry.path())) {
                    return Some(entry.path());
                }
            }
        }
        None
    }
}
