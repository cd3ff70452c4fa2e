//! `Read(…)` deny and ask rules, and a host's limits on reading.

use super::findings::{Approval, Outcome};
use super::repository;
use super::state::Judge;
use super::walk::{self, Unfinished};
use crate::limits::{Effect, Match, PathLimit, Subject};
use crate::pattern::Token;
use crate::programs::Search;
use crate::refusal::excerpt;
use crate::rules::path_tokens;
use std::path::{Path, PathBuf};

impl Judge<'_> {
    /// Applies the `Read` rules to `subject`. Unless it is `named`, a deny rule only asks.
    pub(super) fn limit_path(&mut self, subject: Subject<'_>, shown: &str, named: bool) -> Outcome {
        for limit in &self.limits.paths {
            if let Some(found) = limit.covers(subject) {
                self.enforce(limit.effect, if named { found } else { Match::Possible }, &limit.label, shown)?;
            }
        }
        Ok(())
    }

    /// Applies the `Read` rules to the files that a recursive read of `folder`, given in each spelling, opens.
    pub(super) fn limit_search(&mut self, folder: &[PathBuf], shown: &str, search: &Search) -> Outcome {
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
                walk::find_opened(search, real, &self.limit_entries, covering)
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
    pub(super) fn limit_repositories(&mut self, directories: &[PathBuf]) -> Outcome {
        for root in directories.iter().filter_map(|directory| repository::root(directory)) {
            let shown = excerpt(&root.to_string_lossy());
            self.limit_path(Subject::Path(&root), &shown, true)?;
            self.limit_path(Subject::Pattern(&all_below(&root)), &shown, false)?;
        }
        Ok(())
    }
}

/// The pattern for `folder` and every path in it.
fn all_below(folder: &Path) -> Vec<Token> {
    [path_tokens(folder), vec![Token::Anything]].concat()
}
