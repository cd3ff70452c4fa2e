//! The check itself: refusals first, then whether to ask.

use crate::read_only::ReadOnlyCheck;
use crate::refusal::excerpt;
use crate::{Approved, Question, Refusal, Verdict, Workspace};
use std::path::Path;
use tailcue_shell::{Analysis, Plan, SearchPath};

/// The longest command that is accepted.
pub const MAX_COMMAND_BYTES: usize = 64 * 1024;

const BLANKS: [char; 4] = [' ', '\t', '\n', '\r'];

/// Judges commands for one workspace.
#[derive(Debug, Clone)]
pub struct Policy {
    workspace: Workspace,
    path: SearchPath,
}

impl Policy {
    /// The policy for `workspace` as it is now.
    ///
    /// # Errors
    /// When the project root is no longer a directory.
    pub fn load(workspace: &Workspace) -> Result<Self, Refusal> {
        crate::workspace::existing(workspace.root())?;
        Ok(Self { workspace: workspace.clone(), path: SearchPath::from_env() })
    }

    /// Looks programs up in `path` in place of this process's `PATH`.
    #[must_use]
    pub fn with_search_path(self, path: impl Into<std::ffi::OsString>) -> Self {
        Self { path: SearchPath::new(path), ..self }
    }

    /// Judges a command that would start in `directory`, or else in the project root.
    pub fn check(&self, command: &str, directory: Option<&Path>) -> Verdict {
        self.judge(command, directory).unwrap_or_else(Verdict::Deny)
    }

    fn judge(&self, command: &str, directory: Option<&Path>) -> Result<Verdict, Refusal> {
        let analysis = analyse(command)?;
        let directory = self.workspace.directory(directory)?;
        let check = ReadOnlyCheck { workspace: &self.workspace, path: &self.path, directory: &directory };
        let doubt = check.command(&analysis).err();
        let approved = Approved {
            command: without_final_ampersand(&analysis),
            plan: Plan::new(&analysis, &directory, &self.path),
            directory,
            read_only: doubt.is_none(),
            reason: doubt.unwrap_or_else(|| "The command is read-only.".into()),
        };
        Ok(if approved.read_only { Verdict::Allow(approved) } else { Verdict::Ask(Question { pending: approved }) })
    }
}

/// Parses a command and applies the refusals that no approval lifts.
fn analyse(command: &str) -> Result<Analysis, Refusal> {
    if command.len() > MAX_COMMAND_BYTES {
        return Err(Refusal::TooLong(command.len()));
    } else if command.contains('\0') {
        return Err(Refusal::Nul);
    } else if command.trim() == "&" {
        return Err(Refusal::OnlyAmpersand);
    } else if command.lines().map(str::trim).all(|line| line.is_empty() || line.starts_with('#')) {
        return Err(Refusal::Empty);
    }
    let analysis = Analysis::new(trim(command))?;
    for text in analysis.all() {
        if let Some(substitution) = text.script().substitutions.first() {
            return Err(Refusal::Substitution(excerpt(text.text(&substitution.span))));
        }
    }
    if let Some((text, span)) = analysis.background() {
        return Err(Refusal::Background(text.text(&span).trim().to_owned()));
    }
    Ok(analysis)
}

/// Trims blanks, except a last one that a backslash escapes.
fn trim(command: &str) -> &str {
    let command = command.trim_start_matches(BLANKS);
    let trimmed = command.trim_end_matches(BLANKS);
    let backslashes = trimmed.bytes().rev().take_while(|byte| *byte == b'\\').count();
    command.get(..trimmed.len() + backslashes % 2).unwrap_or(trimmed)
}

fn without_final_ampersand(analysis: &Analysis) -> String {
    let source = analysis.source();
    let Some(span) = &analysis.script().final_ampersand else {
        return source.to_owned();
    };
    let (before, after) = (trim(analysis.text(&(0..span.start))), analysis.text(&(span.end..source.len())));
    let gap = if after.starts_with('#') { " " } else { "" };
    [before, gap, after].concat()
}
