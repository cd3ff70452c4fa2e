//! The pool of monitors, and what a caller can ask of it.

use crate::builder::SessionBuilder;
use crate::control::Control;
use crate::settings::PolicySource;
use crate::shared::Shared;
use crate::start::{Started, Starter};
use crate::task::label;
use crate::watcher::{Update, Watcher};
use crate::{Cause, Check, Clearance, Launch, Log, Monitor, MonitorArgs, Prepared, Receiver, Scope, StartError, Store};
use crate::{Task, TaskId, UnknownTask, port};
use parking_lot::Mutex;
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::time::Duration;
use tailcue_policy::{ReadLimits, Workspace};
use tailcue_stream::{Masker, Overflow};

/// Up to 16 monitors and their inbox. Dropping it stops them.
pub struct Session {
    pub(crate) shared: Arc<Shared>,
    pub(crate) starter: Starter,
    pub(crate) workspace: Workspace,
    policy: PolicySource,
    overflow: Option<Overflow>,
    /// Held during a takeover, so that a call which waits for it never sees only some of the monitors.
    pub(crate) taking_over: Mutex<()>,
}

impl SessionBuilder {
    /// Opens the session. Nothing is written until a monitor starts.
    pub fn build(self) -> Result<Session, StartError> {
        let SessionBuilder { mut folders, host, store, guardian, overflow, host_processes, policy, environment } = self;
        if folders.is_empty() {
            folders.push(PathBuf::from("."));
        }
        let workspace = Workspace::new(folders).map_err(StartError::refused)?.with_environment(environment.variables());
        let policy = match policy {
            Some(policy) => PolicySource::given(policy, &workspace)?,
            None => PolicySource::ConfigFiles,
        };
        let suffix = host_processes.map(|host| format!("-{}.{}", host.lasting, host.parent)).unwrap_or_default();
        let name = format!("{}-{:08x}{suffix}", std::process::id(), getrandom::u32().unwrap_or_default());
        let store = store.unwrap_or_else(Store::from_env);
        let shared = Arc::new(Shared::new(store, name, workspace.root().into(), Masker::new(environment.variables())));
        let starter = Starter {
            shared: Arc::clone(&shared),
            control: Control::new(Arc::clone(&shared)),
            environment,
            guardian,
            host: Mutex::new(label(&host)),
            exclusive: Mutex::default(),
        };
        Ok(Session { shared, starter, workspace, policy, overflow, taking_over: Mutex::default() })
    }
}

impl Session {
    /// Sets up a session.
    pub fn builder() -> SessionBuilder {
        SessionBuilder::default()
    }

    /// Where the logs and records are.
    pub fn store(&self) -> &Store {
        &self.shared.store
    }

    /// Checks the arguments and the user's rules. Starts nothing.
    pub fn prepare(&self, args: MonitorArgs) -> Result<Prepared, StartError> {
        self.prepare_in(args, &self.workspace, ReadLimits::default())
    }

    pub(crate) fn prepare_in(
        &self,
        mut args: MonitorArgs,
        workspace: &Workspace,
        limits: ReadLimits,
    ) -> Result<Prepared, StartError> {
        // The command will start with the session's variables, wherever `workspace` came from.
        let workspace = workspace.clone().with_environment(self.starter.environment.variables());
        let (policy, mut settings) = self.policy.load(&workspace)?;
        let policy = policy.with_limits(limits);
        settings.overflow = self.overflow.unwrap_or(settings.overflow);
        let replaced = args.replace.as_deref().map(|name| self.monitor(name)).transpose()?;
        let old = replaced.as_ref().map(Monitor::task).transpose()?;
        // A restart keeps the name that it is known by.
        let name = old.as_ref().filter(|old| old.description != label(&old.command)).map(|old| old.description.clone());
        args.description = args.description.or(name);
        let port = args.port;
        let prepared = Prepared::new(args, replaced, workspace.root(), &policy, settings)?;
        // Nobody should be asked to approve what could not start.
        if old.is_none_or(|old| old.ending.is_some()) {
            self.shared.table().check_room()?;
            port::check_free(&self.shared, port)?;
        }
        Ok(prepared)
    }

    /// What the rules and these `limits` say of another session's monitor.
    pub(crate) fn clearance(&self, task: &Task, workspace: &Workspace, limits: ReadLimits) -> Clearance {
        let workspace = workspace.clone().with_environment(self.starter.environment.variables());
        match self.policy.load(&workspace) {
            Ok((policy, _)) => Clearance::of(policy.with_limits(limits).check(&task.command, Some(&task.directory))),
            Err(error) => Clearance::Unknown(error.to_string()),
        }
    }

    /// Starts a monitor whose events go to the inbox, for a [`Receiver`].
    pub fn start(&self, launch: Launch) -> Result<Started, StartError> {
        self.starter.start(TaskId::random()?, launch, None)
    }

    /// Starts a monitor whose events go to the caller one by one, unbatched.
    /// Once the receiver is dropped, the next event stops it. While it is not read, the command is made to wait.
    pub fn watch(&self, launch: Launch) -> Result<(Started, mpsc::Receiver<Update>), StartError> {
        let id = TaskId::random()?;
        let (watcher, updates) = Watcher::new(Log::of(self.store(), id));
        Ok((self.starter.start(id, launch, Some(watcher))?, updates))
    }

    /// Waits for and takes the events of the monitors in `scope`.
    pub fn receiver(&self, scope: Scope) -> Receiver {
        Receiver::new(Arc::clone(&self.shared), scope)
    }

    /// For after an edit. Gives each watcher and server up to 2 s to react, and waits up to `timeout` for their runs.
    /// With a `project` root, only the monitors that were started for that checkout count. It takes no events.
    pub fn check(&self, project: Option<&Path>, timeout: Duration) -> Check {
        Check::run(&self.shared, project, timeout)
    }

    /// The running monitors, then the most recently finished.
    pub fn tasks(&self) -> Vec<Task> {
        self.shared.table().tasks().cloned().collect()
    }

    /// A handle on one of this session's monitors, by its id or its description.
    pub fn monitor(&self, name: &str) -> Result<Monitor, UnknownTask> {
        Monitor::find(&self.shared, name)
    }

    /// Stops every monitor, and refuses further starts.
    pub fn close(&self) {
        self.shared.table().closed = true;
        self.shared.notify();
        self.shared.stop_where(Cause::OwnerExited, |_| true);
        self.starter.control.close();
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.close();
    }
}
