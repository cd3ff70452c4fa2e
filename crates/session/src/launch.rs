//! From arguments to a command that may run. There is no other way to one.

use crate::args::Defaults;
use crate::files::Globs;
use crate::permit::Permit;
use crate::{Agent, Cause, Monitor, MonitorArgs, Settings, StartError, TaskId};
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use tailcue_policy::{Approved, Policy, Question, UserConfig, Verdict};
use tailcue_process::Environment;
use tailcue_stream::Options;

/// Arguments that were checked and not refused.
#[derive(Debug)]
pub enum Prepared {
    /// The command may run.
    Ready(Launch),
    /// The command may run if the user says so.
    NeedsApproval(Unapproved),
}

/// A monitor that is ready to start. Only the policy or a person's yes makes one.
#[derive(Debug)]
pub struct Launch {
    pub(crate) setup: Setup,
    pub(crate) approved: Approved,
    /// For a command that repeats, and that no person has said yes to.
    pub(crate) permit: Option<Permit>,
    /// A person has said yes to it.
    pub(crate) was_asked: bool,
}

/// A monitor that waits for the user's yes.
#[derive(Debug)]
pub struct Unapproved {
    setup: Setup,
    question: Question,
}

/// All that a start needs besides the approval.
#[derive(Debug)]
pub(crate) struct Setup {
    pub(crate) args: MonitorArgs,
    /// The options that were given. [`Launch::options`] has the defaults too.
    options: Options,
    /// What `on_change` names.
    pub(crate) globs: Option<Globs>,
    /// What `replace` names.
    pub(crate) replaced: Option<Monitor>,
    pub(crate) project: PathBuf,
    pub(crate) settings: Settings,
    pub(crate) agent: Agent,
    pub(crate) sandbox: Vec<OsString>,
    /// Takes the place of the session's.
    pub(crate) environment: Option<Environment>,
}

/// The verdict on a command.
pub fn verdict(policy: &Policy, args: &MonitorArgs) -> Verdict {
    let check = if args.interactive { Policy::check_interactive } else { Policy::check };
    let for_repeats = args.repeats().map(|when| policy.clone().for_repeats(when));
    check(for_repeats.as_ref().unwrap_or(policy), &args.command, args.directory.as_deref())
}

/// Whether a program that could be a test is followed by `;`, `|`, `||` or a new line. Quotes are not minded, since a
/// wrong yes only matters if a known tool then prints a failure.
fn loses_exit_codes(command: &str) -> bool {
    const NO_TESTS: [&str; 9] = ["cd", "echo", "printf", "cat", "sleep", "export", "set", "source", "."];
    let Some((earlier, _)) = command.rsplit_once([';', '|', '\n']) else { return false };
    let steps = earlier.split([';', '|', '\n']).flat_map(|list| list.split("&&"));
    steps.filter_map(|step| step.split_whitespace().next()).any(|program| !NO_TESTS.contains(&program))
}

/// Whether the command gives some program a quoted list of steps, as `nodemon -x 'mocha && eslint'` does.
fn hands_on_steps(command: &str) -> bool {
    ['\'', '"'].into_iter().any(|quote| command.split(quote).skip(1).step_by(2).any(|quoted| quoted.contains(" && ")))
}

impl Prepared {
    pub(crate) fn new(
        args: MonitorArgs,
        replaced: Option<Monitor>,
        project: &Path,
        policy: &Policy,
        settings: Settings,
    ) -> Result<Self, StartError> {
        let options = args.given_options()?;
        let verdict = verdict(policy, &args);
        let setup = |command: &str, directory: &Path| -> Result<Setup, StartError> {
            let mut globs = None;
            if !args.on_change.is_empty() {
                let tracked = policy.tracked_despite_ignore_rules(directory);
                let parsed = Globs::new(&args.on_change, directory, tracked);
                globs = Some(parsed.map_err(|error| StartError::BadGlob(error.into()))?);
            }
            Ok(Setup {
                globs,
                args: MonitorArgs { command: command.into(), directory: Some(directory.into()), ..args },
                options,
                replaced,
                project: project.into(),
                settings,
                agent: Agent::MAIN,
                sandbox: Vec::new(),
                environment: None,
            })
        };
        match verdict {
            Verdict::Deny(refusal) => Err(StartError::refused(refusal)),
            Verdict::Allow(approved) => {
                let setup = setup(approved.command(), approved.directory())?;
                let permit = approved.repeats().then(|| Permit::new(policy, &approved));
                Ok(Prepared::Ready(Launch { setup, approved, permit, was_asked: false }))
            }
            Verdict::Ask(question) => {
                let setup = setup(question.command(), question.directory())?;
                Ok(Prepared::NeedsApproval(Unapproved { setup, question }))
            }
        }
    }

    /// For a command that the user typed or has already approved. Refusals have been made by now.
    /// One that needed no approval stays as it is; see [`Launch::confirmed_by_user`].
    pub fn approved_by_user(self) -> Launch {
        match self {
            Prepared::Ready(launch) => launch,
            Prepared::NeedsApproval(unapproved) => unapproved.approve(),
        }
    }
}

impl Launch {
    pub(crate) fn options(&self) -> Options {
        self.setup.args.with_defaults(self.setup.options.clone(), self.defaults())
    }

    pub(crate) fn defaults(&self) -> Defaults {
        let Settings { persistent, overflow, .. } = self.setup.settings;
        let (is_read_only, picks_lines) = (self.approved.changes_nothing(), self.approved.picks_lines());
        // Some watchers print nothing of their own, so only the command shows them.
        let is_sign = |word| matches!(word, "entr" | "inotifywait" | "fswatch" | "--watch");
        let is_watcher = self.approved.command().split_whitespace().any(is_sign);
        let loses_exit_codes = !is_read_only && loses_exit_codes(self.approved.command());
        let has_steps = hands_on_steps(self.approved.command());
        Defaults { is_read_only, picks_lines, is_watcher, has_steps, loses_exit_codes, persistent, overflow }
    }

    /// Sends its events to this agent, where several share a session.
    #[must_use]
    pub fn for_agent(mut self, agent: impl Into<Agent>) -> Self {
        self.setup.agent = agent.into();
        self
    }

    /// Gives the command these variables in place of the session's, and masks the secrets among them.
    /// The usual removals and settings still apply.
    ///
    /// This fails for a command that is allowed only for being read-only, since it was judged under the session's
    /// variables. Ask the user, and call [`Launch::confirmed_by_user`] first.
    pub fn with_environment(mut self, variables: Vec<(OsString, OsString)>) -> Result<Self, StartError> {
        if self.approved.read_only() {
            return Err(StartError::NeedsConfirmation);
        }
        self.setup.environment = Some(Environment::new(variables));
        Ok(self)
    }

    /// Records that the user was asked about a read-only command and said yes. It then runs as any approved one does.
    #[must_use]
    pub fn confirmed_by_user(self) -> Self {
        Self { approved: self.approved.confirm(), permit: None, was_asked: true, ..self }
    }

    /// Stops the monitor that it replaces, and any that has taken that one's place, and waits until they are gone.
    /// A start does this too. Call it first where the start may yet be called off.
    pub fn stop_replaced(&self) {
        let Some(Monitor { shared, id }) = &self.setup.replaced else { return };
        let replaced = self.replaced_ids();
        shared.stop_where(Cause::Stopped, |task| replaced.contains(&task.task_id));
        shared.table().resolve(*id);
    }

    /// The monitor that it replaces, and any running one that has taken that one's place.
    pub(crate) fn replaced_ids(&self) -> Vec<TaskId> {
        let Some(Monitor { shared, id }) = &self.setup.replaced else { return Vec::new() };
        let table = shared.table();
        let successors = table.running.iter().filter(|running| running.replaces.contains(id));
        successors.map(|running| running.task.task_id).chain([*id]).collect()
    }

    /// Runs bash through this program and arguments, such as a host's sandbox.
    #[must_use]
    pub fn inside(mut self, sandbox: Vec<OsString>) -> Self {
        self.setup.sandbox = sandbox;
        self
    }
}

impl Unapproved {
    /// What to show the user.
    pub fn question(&self) -> &Question {
        &self.question
    }

    /// Saves the user's "always": exactly this command, in this folder of this project.
    /// It goes in the user's config file, which a session with a policy of its own does not read.
    pub fn remember(&self) -> io::Result<()> {
        let saved = UserConfig::locate().and_then(|config| config.allow_always(&self.setup.project, &self.question));
        saved.map_err(io::Error::other)
    }

    /// Records the user's yes.
    pub fn approve(self) -> Launch {
        Launch { setup: self.setup, approved: Approved::by_user(self.question), permit: None, was_asked: true }
    }
}
