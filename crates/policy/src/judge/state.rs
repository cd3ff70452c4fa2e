//! The state of one check. Each of the other modules adds the methods for its part.

use super::findings::{Approval, Doubt, Findings, Outcome, Stop};
use crate::expand::{Budget, Variables};
use crate::limits::{Effect, Match, ReadLimits};
use crate::rules::Rule;
use crate::{Permissions, Refusal, Workspace};
use std::path::{Path, PathBuf};
use tailcue_process::Environment;
use tailcue_shell::{Analysis, SearchPath};

/// Pieces of text and path lookups that one check may handle.
const STEPS: usize = 200_000;
/// Folder entries that one check may look at, for globs.
const ENTRIES: usize = 20_000;
/// The same for recursive reads. It leaves room for a project with its dependencies and build output.
const WALK_ENTRIES: usize = 300_000;

pub(super) struct Judge<'a> {
    pub workspace: &'a Workspace,
    pub allow_rules: &'a [Rule],
    pub limits: &'a ReadLimits,
    pub environment: &'a Environment,
    pub path: &'a SearchPath,
    pub variables: Variables<'a>,
    /// Every folder that the shell may be in by now.
    pub directories: Vec<PathBuf>,
    /// A `cd` that no rule covers may have left the workspace.
    pub may_be_outside: bool,
    /// A `cd` may have gone to a folder that is missing from `directories`.
    pub directory_unknown: bool,
    /// Whether it matters which files and variables are read.
    pub checks_reads: bool,
    pub glob_entries: Budget,
    pub walk_entries: Budget,
    pub limit_entries: Budget,
    pub follow_entries: Budget,
    pub findings: Findings<'a>,
}

impl<'a> Judge<'a> {
    pub(super) fn new(
        analysis: &'a Analysis,
        directory: &'a Path,
        workspace: &'a Workspace,
        permissions: &'a Permissions,
        path: &'a SearchPath,
    ) -> Self {
        // Bash keeps an inherited `PWD` that leads to the same place, and `cd ..` goes by that.
        let inherited = workspace.environment().get("PWD").map(PathBuf::from);
        let alias =
            inherited.filter(|alias| alias != directory && alias.canonicalize().is_ok_and(|real| real == directory));
        Self {
            workspace,
            allow_rules: &permissions.allow,
            limits: &permissions.limits,
            environment: workspace.environment(),
            path,
            variables: Variables::new(analysis, workspace, directory, Budget::new(STEPS)),
            directories: [directory.to_owned()].into_iter().chain(alias).collect(),
            may_be_outside: false,
            directory_unknown: false,
            checks_reads: true,
            glob_entries: Budget::new(ENTRIES),
            walk_entries: Budget::new(WALK_ENTRIES),
            limit_entries: Budget::new(WALK_ENTRIES),
            follow_entries: Budget::new(ENTRIES),
            findings: Findings::default(),
        }
    }

    /// Asks about it, in a way that an allow rule can settle.
    pub(super) fn doubt(&mut self, doubt: Doubt) {
        if let Some(reason) = doubt {
            self.findings.ask(Approval::Rule, reason);
        }
    }

    pub(super) fn spend(&self, steps: usize) -> Outcome {
        Ok(self.variables.budget.spend(steps)?)
    }

    /// Asks about syntax that can run code which no rule has seen. With deny or ask rules, no allow rule settles that.
    pub(super) fn may_run_hidden_code(&mut self, reason: String) {
        self.findings.ask(if self.limits.is_empty() { Approval::Rule } else { Approval::Saved }, reason);
    }

    /// Refuses or asks about `shown`, a command or a path that meets the limit called `label`.
    pub(super) fn enforce(&mut self, effect: Effect, found: Match, label: &str, shown: &str) -> Outcome {
        match (effect, found) {
            (Effect::Deny, Match::Sure) => {
                return Err(Stop::Refused(Refusal::Denied { subject: shown.into(), rule: label.into() }));
            }
            (Effect::Deny, Match::Possible) => {
                self.findings.ask(Approval::Saved, format!("`{shown}` may involve what is denied by {label}."));
            }
            (Effect::Ask, _) => {
                self.findings.ask(Approval::EachTime, format!("`{shown}` needs approval because of {label}."))
            }
        }
        Ok(())
    }
}
