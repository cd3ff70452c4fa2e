//! The check itself: refusals first, then whether to ask.

use crate::confinement::Needs;
use crate::judge::{Approval, Findings, changes_nothing, judge, tracked_despite_ignore_rules};
use crate::refusal::excerpt;
use crate::rules::Rule;
use crate::verdict::Traits;
use crate::{Approved, Permissions, Question, ReadLimits, Refusal, Verdict, Workspace};
use std::path::{Path, PathBuf};
use tailcue_process::Shell;
use tailcue_shell::{Analysis, Rewrite, SearchPath, System};

/// The longest command that is accepted.
pub const MAX_COMMAND_BYTES: usize = 64 * 1024;

const MAX_SUGGESTIONS: usize = 8;

const BLANKS: [char; 4] = [' ', '\t', '\n', '\r'];

/// Judges commands for one workspace.
#[derive(Debug, Clone)]
pub struct Policy {
    pub(crate) workspace: Workspace,
    pub(crate) permissions: Permissions,
    pub(crate) path: SearchPath,
    /// When the commands are run again, if they are.
    repeats: Option<String>,
}

impl Policy {
    /// The policy for `workspace` as it is now.
    ///
    /// # Errors
    /// When the project root is no longer a directory, or a config file is unusable.
    pub fn load(workspace: &Workspace) -> Result<Self, Refusal> {
        Ok(crate::Config::load(workspace)?.into_policy())
    }

    /// The policy with these rules and no config file.
    pub fn new(workspace: Workspace, permissions: Permissions) -> Self {
        let path =
            SearchPath::new(tailcue_process::search_path(workspace.environment().get("PATH").unwrap_or_default()));
        Self { workspace, permissions, path, repeats: None }
    }

    /// Looks programs up in `path` in place of the workspace's `PATH`.
    #[must_use]
    pub fn with_search_path(self, path: impl Into<std::ffi::OsString>) -> Self {
        Self { path: SearchPath::new(path), ..self }
    }

    /// Also holds commands to the limits that the user set in the agent host.
    #[must_use]
    pub fn with_limits(mut self, limits: ReadLimits) -> Self {
        self.permissions.limits.extend(limits, self.workspace.home());
        self
    }

    /// Judges commands that are run again and again. `when` is for the question, such as `every 250 ms`.
    #[must_use]
    pub fn for_repeats(self, when: String) -> Self {
        Self { repeats: Some(when), ..self }
    }

    /// Judges a command that would start in `directory`, or else in the project root.
    pub fn check(&self, command: &str, directory: Option<&Path>) -> Verdict {
        let judged = match self.workspace.shell() {
            Shell::Bash => self.judge_for_bash(command, directory),
            Shell::Cmd => self.judge_for_cmd(command, directory),
        };
        let verdict = judged.unwrap_or_else(Verdict::Deny);
        match &self.repeats {
            Some(when) => verdict.for_repeats(when),
            None => verdict,
        }
    }

    /// Judges a command that the agent will be able to type into. What is typed is never checked, so the command is
    /// refused or asked about, and never allowed.
    pub fn check_interactive(&self, command: &str, directory: Option<&Path>) -> Verdict {
        self.check(command, directory).for_interactive()
    }

    /// The files below `directory` that git tracks though an ignore rule matches them, and so does not ignore.
    pub fn tracked_despite_ignore_rules(&self, directory: &Path) -> Vec<PathBuf> {
        tracked_despite_ignore_rules(directory, &self.workspace, &self.path).unwrap_or_default()
    }

    pub(crate) fn judge_for_bash(&self, command: &str, directory: Option<&Path>) -> Result<Verdict, Refusal> {
        let analysis = analyse(command, self.permissions.substitution_asks)?;
        let directory = self.workspace.directory(directory)?;
        let command = without_final_ampersand(&analysis);
        let mut findings = judge(&analysis, &directory, &self.workspace, &self.permissions, &self.path)?;
        let system = System::native(tailcue_process::bash_is_old(&directory));
        let rewrite = Rewrite::for_system(system, &analysis, &directory, &self.path, &findings.insertions);
        if let Some(program) = rewrite.added_program.filter(|program| self.workspace.contains(Path::new(program))) {
            findings.ask(Approval::Rule, format!("`{program}` is a program inside the workspace."));
        }
        if let Some(substitution) = substitution(&analysis) {
            findings.ask(Approval::EachTime, format!("The command substitutes the output of `{substitution}`."));
        }
        let (reason, approval) = self.decide(&command, &directory, &findings);
        let rules =
            if approval == Some(Approval::Rule) { self.suggest(&analysis, &directory, &findings) } else { Vec::new() };
        let read_only = findings.question.is_none() && findings.rule.is_none();
        let traits = Traits {
            changes_nothing: read_only || changes_nothing(&analysis, &directory, &self.workspace, &self.path),
            repeats: false,
            follows: findings.follows,
            reads: (read_only && !findings.reads_more).then(|| findings.reads.into_iter().collect()),
            needs: read_only
                .then(|| Needs::new(&analysis, rewrite.added_program, &directory, &self.workspace, &self.path)),
            last_pipeline: analysis.last_pipeline().into_iter().map(excerpt).collect(),
        };
        let pending = Approved { command, shell: Shell::Bash, directory, reason, rewrite, read_only, traits };
        Ok(match approval {
            None => Verdict::Allow(pending),
            Some(approval) => Verdict::Ask(Question { pending, approval, rules }),
        })
    }

    /// The reason to show, and the approval that is still needed once an exact rule or a saved answer has counted.
    fn decide(&self, command: &str, directory: &Path, findings: &Findings<'_>) -> (String, Option<Approval>) {
        let by_rule = |rule: &str| format!("The rule `{rule}` allows it.");
        match (&findings.question, self.exact_rule(command)) {
            (None, _) => (findings.rule.map_or_else(|| "The command is read-only.".into(), by_rule), None),
            (Some((Approval::Rule, _)), Some(rule)) => (by_rule(&rule.text), None),
            (Some((Approval::Rule | Approval::Saved, _)), _) if self.is_saved(command, directory) => {
                ("The user chose to always allow it.".into(), None)
            }
            (Some((approval, reason)), _) => (reason.clone(), Some(*approval)),
        }
    }

    /// The allow rule that spells out the whole command.
    pub(crate) fn exact_rule(&self, command: &str) -> Option<&Rule> {
        self.permissions.allow.iter().find(|rule| rule.command().is_some_and(|pattern| pattern.is_exactly(command)))
    }

    /// Whether the user has answered "always" to it.
    pub(crate) fn is_saved(&self, command: &str, directory: &Path) -> bool {
        self.permissions.always.iter().any(|saved| {
            saved.command == command
                && dunce::simplified(&saved.directory) == dunce::simplified(directory)
                && (saved.repeats || self.repeats.is_none())
        })
    }

    /// One rule for each simple command that needs one, if together they lift the question.
    /// Otherwise the rule that spells out the whole command.
    fn suggest(&self, analysis: &Analysis, directory: &Path, findings: &Findings<'_>) -> Vec<String> {
        let mut rules: Vec<String> = Vec::new();
        for rule in findings.uncovered.iter().map(|command| format!("Monitor({command})")) {
            if rules.len() <= MAX_SUGGESTIONS && !rules.contains(&rule) {
                rules.push(rule);
            }
        }
        let mut permissions = self.permissions.clone();
        permissions.allow.extend(rules.iter().filter_map(|rule| Rule::parse(rule, directory, None).ok()?));
        let is_enough = || {
            let findings = judge(analysis, directory, &self.workspace, &permissions, &self.path);
            findings.is_ok_and(|findings| findings.question.is_none())
        };
        if (1..=MAX_SUGGESTIONS).contains(&rules.len()) && is_enough() {
            return rules;
        }
        vec![format!("Monitor({})", without_final_ampersand(analysis))]
    }
}

/// The first command or process substitution, as written.
fn substitution(analysis: &Analysis) -> Option<String> {
    analysis.all().iter().find_map(|text| Some(excerpt(text.text(&text.script().substitutions.first()?.span))))
}

/// The refusals that hold under any shell.
pub(crate) fn check_form(command: &str) -> Result<(), Refusal> {
    if command.len() > MAX_COMMAND_BYTES {
        return Err(Refusal::TooLong(command.len()));
    } else if command.contains('\0') {
        return Err(Refusal::Nul);
    } else if command.trim() == "&" {
        return Err(Refusal::OnlyAmpersand);
    } else if command.lines().map(str::trim).all(|line| line.is_empty() || line.starts_with('#')) {
        return Err(Refusal::Empty);
    }
    Ok(())
}

/// Parses a command and applies the refusals that no approval lifts.
fn analyse(command: &str, substitution_asks: bool) -> Result<Analysis, Refusal> {
    check_form(command)?;
    let analysis = Analysis::new(trim(command))?;
    if let Some(substitution) = substitution(&analysis).filter(|_| !substitution_asks) {
        return Err(Refusal::Substitution(substitution));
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
    let before = trim(analysis.text(&(0..span.start)));
    let after = analysis.text(&(span.end..source.len()));
    let gap = if after.starts_with('#') { " " } else { "" };
    [before, gap, after].concat()
}
