//! The paths that a command reaches without naming them: by a glob or by recursion.

use super::files::{Access, MAX_PATH};
use super::walk::{Filter, Unfinished};
use super::{Approval, Doubt, Judge, Outcome, Stop};
use crate::expand::Budget;
use crate::limits::{Effect, Match, PathLimit, Subject};
use crate::links::{is_foreign, spellings};
use crate::pattern::{Token, literal, matches, name_glob};
use crate::refusal::excerpt;
use crate::rules::path_tokens;
use crate::secret_names::HIDDEN_NAMES;
use crate::secrets::may_hold_secrets;
use std::path::{Path, PathBuf};

/// The longest glob for one name that is matched against a folder's entries.
const MAX_NAME_GLOB: usize = 300;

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
        let wild_text: PathBuf =
            glob.split('/').filter(|name| !name.is_empty()).skip(names.len() - wild.len()).collect();
        let mut doubt = if self.lost && !glob.starts_with('/') { self.read_unknown(access)? } else { None };
        let secret = Some(format!("`{shown}` could match files that hold secrets."));
        let bases = if glob.starts_with('/') { vec![PathBuf::from("/")] } else { self.directories.clone() };
        for base in bases {
            self.spend(100 + 4 * glob.len())?;
            // The glob's own text first, because files may appear after this check.
            doubt = doubt.or(self.read_path(&base.join(&fixed), &shown, Access::NAME, true)?);
            let starts = spellings(&base.join(&fixed));
            for start in &starts {
                let mut tokens = path_tokens(start);
                tokens.extend(wild.iter().flat_map(|name| name.iter().cloned().chain([Token::Gap])));
                self.read_rules(Subject::Pattern(&tokens), &shown, false)?;
            }
            let may_be_hidden = |name: &Vec<Token>| HIDDEN_NAMES.iter().any(|hidden| matches(name, hidden));
            let texts: Vec<PathBuf> = starts.iter().map(|start| start.join(&wild_text)).collect();
            if may_hold_secrets(&texts, access.names_only, self.workspace)
                || !access.names_only && wild.iter().any(may_be_hidden)
            {
                doubt = doubt.or(secret.clone());
            }
            let Some(paths) = Self::expand(&self.glob_entries, base.join(&fixed), wild) else {
                if self.has_read_rules() {
                    let approval = if self.limits.has(Effect::Ask) { Approval::EachTime } else { Approval::Saved };
                    self.ask(approval, format!("`{shown}` covers too many files to check."));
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

    /// Applies the `Read` rules to the files that a recursive read of `folder`, given in each spelling, opens.
    fn limit_search(&mut self, folder: &[PathBuf], shown: &str, filter: &Filter) -> Outcome {
        let Some(real) = folder.last() else { return Ok(()) };
        let below: Vec<Vec<Token>> = folder.iter().map(|spelling| all_below(spelling)).collect();
        for (effect, approval) in [(Effect::Ask, Approval::EachTime), (Effect::Deny, Approval::Saved)] {
            let may_reach = |limit: &&PathLimit| {
                limit.effect == effect && below.iter().any(|all| limit.covers(Subject::Pattern(all)).is_some())
            };
            let limits: Vec<&PathLimit> = self.limits.paths.iter().filter(may_reach).collect();
            let already_asks = self.findings.question.as_ref().is_some_and(|(asked, _)| *asked >= approval);
            if limits.is_empty() || already_asks {
                continue;
            }
            let covering = |spellings: &[PathBuf]| {
                let relative = spellings.first()?.strip_prefix(real).ok()?;
                let mut paths = folder.iter().map(|spelling| spelling.join(relative)).chain(spellings.iter().cloned());
                paths.find_map(|path| limits.iter().find(|limit| limit.covers(Subject::Path(&path)).is_some()))
            };
            // A folder outside the workspace is not searched, and is taken to hold such a file.
            let found = if self.workspace.contains(real) {
                filter.find_opened(real, &self.limit_entries, covering)
            } else {
                Err(Unfinished)
            };
            if let Some(limit) = found.unwrap_or(limits.first()) {
                self.enforce(effect, Match::Possible, &limit.label, shown)?;
            }
        }
        Ok(())
    }

    /// Applies the `Read` rules to every path that the repositories could hold, since git also shows deleted files.
    pub(super) fn limit_repositories(&mut self, moved: &Path) -> Outcome {
        for root in self.repository_roots(moved) {
            let shown = excerpt(&root.to_string_lossy());
            self.read_rules(Subject::Path(&root), &shown, true)?;
            self.read_rules(Subject::Pattern(&all_below(&root)), &shown, false)?;
        }
        Ok(())
    }

    /// Judges a recursive read of the folder with these spellings.
    pub(super) fn read_below(
        &mut self,
        folder: &[PathBuf],
        shown: &str,
        access: Access<'_>,
        filter: &Filter,
    ) -> Outcome<Doubt> {
        // `git status` or `du` shows no file's contents.
        if access.is_opaque || !access.names_only {
            self.limit_search(folder, shown, filter)?;
        }
        let Some(real) = folder.last().filter(|real| self.workspace.contains(real)) else {
            return Ok(Some(format!("`{shown}` is outside the workspace and is read recursively.")));
        };
        if access.names_only {
            return Ok(None);
        }
        Ok(match filter.secret_below(real, self.workspace, &self.walk_entries) {
            Ok(secret) => secret.map(|file| reaches(shown, file.strip_prefix(real).unwrap_or(&file))),
            Err(Unfinished) => Some(format!("Not all of `{shown}` could be checked for secrets.")),
        })
    }
}

/// The pattern for `folder` and every path in it.
fn all_below(folder: &Path) -> Vec<Token> {
    [path_tokens(folder), vec![Token::Anything]].concat()
}

fn reaches(shown: &str, file: &Path) -> String {
    format!("Reading all of `{shown}` reaches `{}`, which may hold secrets.", excerpt(&file.to_string_lossy()))
}
