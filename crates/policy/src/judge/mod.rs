//! Judges each part of a command and keeps the strictest finding.
//!
//! A simple command first meets the deny and ask rules, then the read-only default, and only if
//! that has a doubt, the allow rules.

mod builtins;
mod command;
mod command_rules;
mod files;
mod follows;
mod git;
mod git_config;
mod git_index;
mod git_shown;
mod reach;
mod reads;
mod walk;
mod wrappers;

pub(crate) use follows::Follows;

use crate::environment::Environment;
use crate::expand::{Budget, TooComplex, Variables, is_understood, may_set};
use crate::limits::{Effect, Match, ReadLimits};
use crate::refusal::excerpt;
use crate::rules::CommandPattern;
use crate::{Permissions, Refusal, Workspace};
use std::path::{Path, PathBuf};
use tailcue_shell::{Analysis, Conditional, Dialect, Insertion, Redirect, RedirectKind, SearchPath, Word};

/// Pieces of text and path lookups that one check may handle.
const STEPS: usize = 200_000;
/// Folder entries that one check may look at, for globs.
const ENTRIES: usize = 20_000;
/// The same for recursive reads. It leaves room for a project with its dependencies and build output.
const WALK_ENTRIES: usize = 300_000;

const NUMBER_COMPARISONS: &[&str] = &["-eq", "-ne", "-lt", "-le", "-gt", "-ge"];

/// The approval that a question needs, from least to most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Approval {
    /// An allow rule will do.
    Rule,
    /// The command might meet a deny rule, so it takes the user's "always" for this very command.
    Saved,
    /// The user is asked each time.
    EachTime,
}

/// What a check found, short of a refusal.
#[derive(Default)]
pub(crate) struct Findings<'a> {
    pub question: Option<(Approval, String)>,
    /// The first allow rule that covers a command.
    pub rule: Option<&'a str>,
    /// The simple commands that no rule covers.
    pub uncovered: Vec<&'a str>,
    /// What the launch script must gain for the verdict to hold.
    pub insertions: Vec<Insertion<'a>>,
    pub follows: Follows,
    pub reads: reads::Reads,
}

/// Why judging ended early.
enum Stop {
    Refused(Refusal),
    TooComplex,
}

impl From<TooComplex> for Stop {
    fn from(_: TooComplex) -> Self {
        Self::TooComplex
    }
}

type Outcome<T = ()> = Result<T, Stop>;

/// A reason why something is not read-only.
type Doubt = Option<String>;

struct Judge<'a> {
    workspace: &'a Workspace,
    permissions: &'a Permissions,
    limits: &'a ReadLimits,
    environment: &'a Environment,
    path: &'a SearchPath,
    variables: Variables<'a>,
    /// Every folder that the shell may be in by now.
    directories: Vec<PathBuf>,
    /// A `cd` that no rule covers may have left the workspace.
    strayed: bool,
    /// A `cd` may have gone to a folder that is missing from `directories`.
    lost: bool,
    /// Whether it matters which files and variables are read.
    guards_secrets: bool,
    glob_entries: Budget,
    walk_entries: Budget,
    limit_entries: Budget,
    follow_entries: Budget,
    findings: Findings<'a>,
}

/// Judges a command that would start in `directory`.
pub(crate) fn judge<'a>(
    analysis: &'a Analysis,
    directory: &'a Path,
    workspace: &'a Workspace,
    permissions: &'a Permissions,
    path: &'a SearchPath,
) -> Result<Findings<'a>, Refusal> {
    let mut judge = Judge::new(analysis, directory, workspace, permissions, path);
    match judge.text(analysis) {
        Ok(()) => {}
        Err(Stop::Refused(refusal)) => return Err(refusal),
        Err(Stop::TooComplex) if permissions.limits.has(Effect::Deny) => return Err(Refusal::TooComplex),
        Err(Stop::TooComplex) => {
            let approval = if permissions.limits.has(Effect::Ask) { Approval::EachTime } else { Approval::Saved };
            judge.ask(approval, "The command has too many parts or alternatives to check.".into());
        }
    }
    Ok(judge.findings)
}

/// Whether a command is read-only by the table, whatever it reads and whatever the rules say.
pub(crate) fn changes_nothing(analysis: &Analysis, directory: &Path, workspace: &Workspace, path: &SearchPath) -> bool {
    let no_rules = Permissions::default();
    let mut judge = Judge { guards_secrets: false, ..Judge::new(analysis, directory, workspace, &no_rules, path) };
    judge.text(analysis).is_ok() && judge.findings.question.is_none()
}

impl Findings<'_> {
    pub fn ask(&mut self, approval: Approval, reason: String) {
        if self.question.as_ref().is_none_or(|(own, _)| *own < approval) {
            self.question = Some((approval, reason));
        }
    }
}

impl<'a> Judge<'a> {
    fn new(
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
            permissions,
            limits: &permissions.limits,
            environment: workspace.environment(),
            path,
            variables: Variables::new(analysis, workspace, directory, Budget::new(STEPS)),
            directories: [directory.to_owned()].into_iter().chain(alias).collect(),
            strayed: false,
            lost: false,
            guards_secrets: true,
            glob_entries: Budget::new(ENTRIES),
            walk_entries: Budget::new(WALK_ENTRIES),
            limit_entries: Budget::new(WALK_ENTRIES),
            follow_entries: Budget::new(ENTRIES),
            findings: Findings::default(),
        }
    }

    fn ask(&mut self, approval: Approval, reason: String) {
        self.findings.ask(approval, reason);
    }

    fn doubt(&mut self, doubt: Doubt) {
        if let Some(reason) = doubt {
            self.ask(Approval::Rule, reason);
        }
    }

    fn spend(&self, steps: usize) -> Outcome {
        Ok(self.variables.budget.spend(steps)?)
    }

    /// Syntax that can run code which no rule has seen.
    fn not_understood(&mut self, reason: String) {
        self.ask(if self.limits.is_empty() { Approval::Rule } else { Approval::Saved }, reason);
    }

    /// Refuses or asks about `shown`, a command or a path that meets the limit called `label`.
    fn enforce(&mut self, effect: Effect, found: Match, label: &str, shown: &str) -> Outcome {
        match (effect, found) {
            (Effect::Deny, Match::Sure) => {
                return Err(Stop::Refused(Refusal::Denied { subject: shown.into(), rule: label.into() }));
            }
            (Effect::Deny, Match::Possible) => {
                self.ask(Approval::Saved, format!("`{shown}` may involve what is denied by {label}."));
            }
            (Effect::Ask, _) => self.ask(Approval::EachTime, format!("`{shown}` needs approval because of {label}.")),
        }
        Ok(())
    }

    fn text(&mut self, text: &'a Analysis) -> Outcome {
        let script = text.script();
        self.restrict_compound(text)?;
        let outer = self.directories.clone();
        let certain = self.certain_commands(text);
        let moves = text.calls().any(|call| call.changes_directory());
        let may_repeat = !script.loops.is_empty() || script.commands.iter().any(|command| command.open_loops > 0);
        let calls: Vec<_> = text.calls().enumerate().collect();
        // After a `cd` in a loop, the commands before it run again somewhere else.
        let settled = certain.last().map_or(0, |last| last + 1);
        let (once, rest) = calls.split_at(settled.min(calls.len()));
        for (index, call) in once {
            self.command(text, call, certain.binary_search(index).is_ok())?;
        }
        loop {
            let before = self.directories.len();
            for (_, call) in rest {
                self.command(text, call, false)?;
            }
            if !moves || !may_repeat || self.directories.len() == before {
                break;
            }
        }
        for redirect in &script.compound_redirects {
            let doubt = self.redirect(text, redirect, None)?;
            self.doubt(doubt);
        }
        self.constructs(text)?;
        for inner in text.backticks() {
            self.text(inner)?;
        }
        self.add_directories(outer);
        Ok(())
    }

    /// Judges all in a text that is no simple command.
    fn constructs(&mut self, text: &'a Analysis) -> Outcome {
        let script = text.script();
        if text.dialect() == Dialect::Posix && script.bash_only {
            self.not_understood("The string uses bash syntax, which `sh` may read differently.".into());
        }
        if let Some(function) = script.functions.first() {
            self.not_understood(format!("The function `{}` can change what runs.", excerpt(&function.name)));
        }
        for each in &script.loops {
            if !may_set(&each.variable, None, self.environment) || text.text(&each.span).starts_with('s') {
                self.doubt(Some(format!("Setting `{}` can change what runs.", excerpt(&each.variable))));
            }
        }
        for expression in &script.arithmetic {
            if !self.variables.is_plain_arithmetic(text, expression)? {
                let shown = excerpt(text.text(&expression.span));
                self.not_understood(format!("Evaluating `{shown}` can run code, as it may hold more than numbers."));
            }
        }
        for conditional in &script.conditionals {
            self.conditional(text, conditional)?;
        }
        let loop_words = script.loops.iter().flat_map(|each| each.words.iter().flatten());
        for word in loop_words.clone() {
            for field in self.variables.fields(text, std::slice::from_ref(word))?.iter().flatten() {
                let doubt = self.listed_by_glob(field)?;
                self.doubt(doubt);
            }
        }
        for word in script.heredocs.iter().chain(&script.case_words).chain(&script.arithmetic).chain(loop_words) {
            let doubt = self.word(text, word);
            self.doubt(doubt);
        }
        Ok(())
    }

    fn conditional(&mut self, text: &'a Analysis, conditional: &Conditional) -> Outcome {
        let words = &conditional.words;
        for (index, word) in words.iter().enumerate() {
            let doubt = self.word(text, word);
            self.doubt(doubt);
            let operator = word.literal().unwrap_or_default();
            let mut evaluates = matches!(operator.as_str(), "-v" | "-R");
            if NUMBER_COMPARISONS.contains(&operator.as_str()) {
                for side in [index.wrapping_sub(1), index + 1].iter().filter_map(|side| words.get(*side)) {
                    evaluates |= !self.variables.is_number(text, side)?;
                }
            } else if operator.len() == 2 && operator.starts_with('-') && !operator.ends_with(['n', 'z']) {
                let operand = words.get(index + 1..index + 2).unwrap_or_default();
                for field in self.variables.fields(text, operand)?.iter().flatten() {
                    let doubt = self.read_field(field, files::Access::NAME)?;
                    self.doubt(doubt);
                }
            }
            if evaluates {
                self.not_understood(format!("`{operator}` in `[[ … ]]` can run code hidden in its operand."));
            }
        }
        Ok(())
    }

    /// Asks about a word that may run code. Returns the doubt that it shows the environment.
    fn word(&mut self, text: &Analysis, word: &Word) -> Doubt {
        if !is_understood(word) {
            self.not_understood(format!("What `{}` expands to cannot be checked.", excerpt(text.text(&word.span))));
        }
        let name = self.variables.inherited(word).filter(|_| self.guards_secrets)?;
        Some(format!("`${}` comes from the environment and may hold a secret.", excerpt(name)))
    }

    fn redirect(&mut self, text: &Analysis, redirect: &Redirect, rule: Option<&CommandPattern>) -> Outcome<Doubt> {
        let shown = excerpt(text.text(&redirect.span));
        if redirect.variable.is_some() {
            return Ok(Some(format!("`{shown}` sets a variable.")));
        }
        let writes = match redirect.kind {
            RedirectKind::Duplicate | RedirectKind::Heredoc => return Ok(None),
            RedirectKind::HereString => return Ok(self.word(text, &redirect.target)),
            kind => kind == RedirectKind::Write,
        };
        let mut doubt = self.word(text, &redirect.target);
        for fields in self.variables.fields(text, std::slice::from_ref(&redirect.target))? {
            // `sh` neither splits nor globs a target, and bash opens nothing unless one word is left.
            if fields.len() > 1 {
                doubt = doubt.or(Some(format!("The target of `{shown}` is not one word.")));
            }
            for field in &fields {
                doubt = doubt.or(self.read_field(field, files::Access::CONTENT)?);
            }
        }
        if writes && redirect.target.literal().as_deref() != Some("/dev/null") {
            doubt = Some(format!("`{shown}` writes to a file."));
        }
        Ok(doubt.filter(|_| !rule.is_some_and(|rule| rule.names_redirect(writes, &redirect.target, text.source()))))
    }
}
