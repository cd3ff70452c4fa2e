//! Judges each part of a command and keeps the strictest finding.
//!
//! A simple command first meets the deny and ask rules, then the read-only default, and only if
//! that has a doubt, the allow rules.
//!
//! The modules form layers, and each uses only those before it:
//!
//! 1. `findings`, `state`: what a check returns, and what it keeps while it runs.
//! 2. `repository`, `glob`, `walk`: what is on the disk.
//! 3. `path_rules`, `files`, `arguments`, `origin`: the paths that a program reads, and the program's own.
//! 4. `git_shown`, `git`, `follows`, `wrappers`, `builtins`, `syntax`, `command_rules`: the parts of a command.
//! 5. `command`: a script and each simple command in it.

mod arguments;
mod builtins;
mod command;
mod command_rules;
mod files;
mod findings;
mod follows;
mod git;
mod git_shown;
mod glob;
mod origin;
mod path_rules;
mod repository;
mod state;
mod syntax;
mod walk;
mod wrappers;

pub(crate) use findings::{Approval, Findings, Follows};
pub(crate) use git_shown::tracked_despite_ignore_rules;

use crate::limits::Effect;
use crate::{Permissions, Refusal, Workspace};
use findings::Stop;
use state::Judge;
use std::path::Path;
use tailcue_shell::{Analysis, SearchPath};

/// Judges a command that would start in `directory`.
pub(crate) fn judge<'a>(
    analysis: &'a Analysis,
    directory: &'a Path,
    workspace: &'a Workspace,
    permissions: &'a Permissions,
    path: &'a SearchPath,
) -> Result<Findings<'a>, Refusal> {
    let mut judge = Judge::new(analysis, directory, workspace, permissions, path);
    match judge.script(analysis) {
        Ok(()) => {}
        Err(Stop::Refused(refusal)) => return Err(refusal),
        Err(Stop::TooComplex) if permissions.limits.has(Effect::Deny) => return Err(Refusal::TooComplex),
        Err(Stop::TooComplex) => {
            let approval = if permissions.limits.has(Effect::Ask) { Approval::EachTime } else { Approval::Saved };
            judge.findings.ask(approval, "The command has too many parts or alternatives to check.".into());
        }
    }
    Ok(judge.findings)
}

/// Whether a command is read-only by the table, whatever it reads and whatever the rules say.
pub(crate) fn changes_nothing(analysis: &Analysis, directory: &Path, workspace: &Workspace, path: &SearchPath) -> bool {
    let no_rules = Permissions::default();
    let mut judge = Judge { checks_reads: false, ..Judge::new(analysis, directory, workspace, &no_rules, path) };
    judge.script(analysis).is_ok() && judge.findings.question.is_none()
}
