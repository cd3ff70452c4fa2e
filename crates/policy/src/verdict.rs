//! The outcome of a check.

use crate::Refusal;
use crate::confinement::Needs;
use crate::judge::{Approval, Follows};
use std::path::{Path, PathBuf};
use tailcue_process::{Confinement, Shell};
use tailcue_shell::Rewrite;

const USER_APPROVED: &str = "The user approved it.";

/// What may happen to a command.
#[derive(Debug)]
pub enum Verdict {
    /// It may run.
    Allow(Approved),
    /// It may run if a person says yes.
    Ask(Question),
    /// It may not run.
    Deny(Refusal),
}

impl Verdict {
    /// The same verdict on a command that is run again and again, with a question that says so.
    pub(crate) fn for_repeats(mut self, when: &str) -> Self {
        match &mut self {
            Self::Allow(approved) => approved.traits.repeats = true,
            Self::Ask(Question { pending, .. }) => {
                pending.traits.repeats = true;
                pending.reason = format!("It repeats {when}, until it is stopped. {}", pending.reason);
            }
            Self::Deny(_) => {}
        }
        self
    }

    /// The verdict once the agent can type into the command, when its text no longer tells what it will do.
    pub(crate) fn for_interactive(self) -> Self {
        const TYPING: &str = "The agent will be able to type into the command.";
        let (reason, approved) = match self {
            Self::Allow(approved) => (TYPING.into(), approved),
            Self::Ask(question) => (format!("{TYPING} {}", question.reason()), question.pending),
            Self::Deny(_) => return self,
        };
        let traits = Traits { changes_nothing: false, reads: None, needs: None, ..approved.traits };
        let pending = Approved { reason, read_only: false, traits, ..approved };
        Self::Ask(Question { pending, approval: Approval::EachTime, rules: Vec::new() })
    }
}

/// A command that may run, with how to launch it. Only a check or a person's yes makes one.
#[derive(Debug)]
pub struct Approved {
    pub(crate) command: String,
    pub(crate) shell: Shell,
    pub(crate) directory: PathBuf,
    pub(crate) reason: String,
    pub(crate) rewrite: Rewrite,
    pub(crate) read_only: bool,
    pub(crate) traits: Traits,
}

/// What the check learned about a command that does not bear on its verdict.
#[derive(Debug, Default)]
pub(crate) struct Traits {
    pub changes_nothing: bool,
    pub repeats: bool,
    pub follows: Follows,
    pub reads: Option<Vec<PathBuf>>,
    pub needs: Option<Needs>,
    pub last_pipeline: Vec<String>,
}

impl Approved {
    /// Records a person's yes to `question`.
    pub fn by_user(question: Question) -> Self {
        Approved { reason: USER_APPROVED.into(), ..question.pending }
    }

    /// Records a person's yes to a command that needed none. It is no longer held to being read-only.
    #[must_use]
    pub fn confirm(self) -> Self {
        if !self.read_only {
            return self;
        }
        let traits = Traits { reads: None, needs: None, ..self.traits };
        Self { reason: USER_APPROVED.into(), read_only: false, traits, ..self }
    }

    /// The command as given, trimmed and without its final `&`.
    pub fn command(&self) -> &str {
        &self.command
    }

    /// The shell that it was checked for.
    pub fn shell(&self) -> Shell {
        self.shell
    }

    /// Where it starts, with symlinks resolved.
    pub fn directory(&self) -> &Path {
        // Windows resolves to a `\\?\` path, which cmd cannot start in.
        dunce::simplified(&self.directory)
    }

    /// Why it may run.
    pub fn reason(&self) -> &str {
        &self.reason
    }

    /// The text for bash to `eval`: the command, edited so that its output is not held back.
    pub fn script(&self) -> &str {
        &self.rewrite.script
    }

    /// Whether some program in it may buffer unless it writes to a terminal.
    pub fn needs_tty(&self) -> bool {
        self.rewrite.needs_tty
    }

    /// Whether its output is what its own `grep`, `awk`, `sed -n` or `jq` picked, so that each line was asked for.
    pub fn picks_lines(&self) -> bool {
        self.rewrite.picks_lines
    }

    /// What the model should know of how it runs, such as a delay in output that could not be prevented.
    pub fn hints(&self) -> &[String] {
        &self.rewrite.hints
    }

    /// Whether it is allowed only because it is read-only.
    pub fn read_only(&self) -> bool {
        self.read_only
    }

    /// What the kernel can deny it, if it is allowed only because it is read-only.
    pub fn confinement(&self) -> Option<Confinement> {
        Some(self.traits.needs.as_ref()?.confinement(self.reads()))
    }

    /// Whether it is allowed only because it is read-only, and asks a server or a daemon.
    pub fn connects(&self) -> bool {
        self.traits.needs.as_ref().is_some_and(Needs::connects)
    }

    /// Whether it was judged as one that is run again and again.
    pub fn repeats(&self) -> bool {
        self.traits.repeats
    }

    /// Whether it only reads, even if it asks because of what it reads or a rule covers it.
    pub fn changes_nothing(&self) -> bool {
        self.traits.changes_nothing
    }

    /// The absolute paths that a `tail -f` in it keeps open, and so loses if they are replaced.
    /// A path may not exist yet.
    pub fn followed_files(&self) -> &[PathBuf] {
        &self.traits.follows.files
    }

    /// The files and folders that a read-only command names, as absolute paths with symlinks resolved, if all are
    /// known. A glob counts as the folder that it starts in. A path may not exist yet, or only be listed or tested.
    /// What a program opens of its own accord, such as its libraries, its config or `/proc`, is not among them.
    pub fn reads(&self) -> Option<&[PathBuf]> {
        self.traits.reads.as_deref()
    }

    /// Whether it follows a log and starts with lines that were already there.
    pub fn replays_old_lines(&self) -> bool {
        self.traits.follows.replays_old_lines
    }

    /// The short text of each stage of the pipeline that ends it, or nothing. No other pipeline can
    /// be the last to run, but a single command can, as when the `cd` of `cd a && b | c` fails.
    pub fn last_pipeline(&self) -> &[String] {
        &self.traits.last_pipeline
    }
}

/// A command that needs a person's approval.
#[derive(Debug)]
pub struct Question {
    pub(crate) pending: Approved,
    pub(crate) approval: Approval,
    pub(crate) rules: Vec<String>,
}

impl Question {
    /// The command as given, trimmed and without its final `&`.
    pub fn command(&self) -> &str {
        self.pending.command()
    }

    /// Where it would start, with symlinks resolved.
    pub fn directory(&self) -> &Path {
        self.pending.directory()
    }

    /// Why it needs approval.
    pub fn reason(&self) -> &str {
        self.pending.reason()
    }

    /// Whether it would be run again and again. A yes to one run does not cover that.
    pub fn repeats(&self) -> bool {
        self.pending.repeats()
    }

    /// The allow rules that together lift the question. There are none when it comes from an ask
    /// rule, a deny rule that might apply, a substitution, or the command being interactive.
    pub fn suggested_rules(&self) -> Vec<String> {
        self.rules.clone()
    }

    /// Whether it comes from a limit, such as an ask rule or a file that the command reads, and not only from what
    /// the command may change.
    pub fn is_from_limit(&self) -> bool {
        self.approval != Approval::Rule || self.pending.changes_nothing()
    }

    /// Whether saving an "always" would keep this question from coming again.
    pub fn can_be_saved(&self) -> bool {
        self.approval != Approval::EachTime
    }
}
