//! The pool of monitors, and what a caller can ask of it.

use crate::notes::{self, EndingNotes};
use crate::outbox::Outbox;
use crate::pump::Pump;
use crate::runner::{Remote, Runner};
use crate::settings::PolicySource;
use crate::shared::{Running, Shared, Table, lock};
use crate::task::{label, now_ms};
use crate::{Agent, Check, Monitor, SessionBuilder, SessionOptions, UnknownTask, Update, access};
use crate::{
    Cause, Delivery, HookHandler, Launch, Layout, MonitorArgs, Prepared, Receiver, Routing, Scope, StartError, Store,
    Task, TaskId, Woken,
};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, SyncSender};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};
use tailcue_policy::{ReadLimits, Workspace};
use tailcue_process::{Environment, SpawnError, Spec};
use tailcue_stream::{Masker, Options, Overflow, Stream};

/// The most monitors that run in one session.
pub const MAX_MONITORS: usize = 16;

/// A monitor that has just started.
#[derive(Clone, Debug)]
pub struct Started {
    /// A handle on it.
    pub monitor: Monitor,
    /// Its id and limits.
    pub task: Task,
    /// A running monitor with the same command and arguments.
    pub twin: Option<TaskId>,
    /// Advice on output that may sit in a buffer.
    pub hints: Vec<String>,
}

/// Up to 16 monitors and their inbox. Dropping it stops them.
pub struct Session {
    pub(crate) shared: Arc<Shared>,
    workspace: Workspace,
    policy: PolicySource,
    environment: Environment,
    overflow: Option<Overflow>,
    host: Mutex<String>,
    /// Held by a start that replaces a monitor or claims a port, so that two at once cannot both succeed.
    exclusive_start: Mutex<()>,
    runs: crate::schedule::Runs,
    guardian: Option<PathBuf>,
}

impl SessionBuilder {
    /// Opens the session. Nothing is written until a monitor starts.
    pub fn build(self) -> Result<Session, StartError> {
        let SessionBuilder { options, policy, environment } = self;
        let folders = if options.workspace.is_empty() { vec![PathBuf::from(".")] } else { options.workspace };
        let workspace = Workspace::new(folders)?.with_environment(environment.variables());
        let group = options.group.map(|group| format!(".{group}")).unwrap_or_default();
        let name = format!("{}-{:08x}{group}", std::process::id(), getrandom::u32().unwrap_or_default());
        let store = options.store.unwrap_or_else(Store::from_env);
        Ok(Session {
            shared: Arc::new(Shared::new(store, name, Masker::new(environment.variables()))),
            policy: policy.map_or(Ok(PolicySource::ConfigFiles), |policy| PolicySource::given(policy, &workspace))?,
            workspace,
            environment,
            overflow: options.overflow,
            host: Mutex::new(label(&options.host)),
            exclusive_start: Mutex::default(),
            runs: Default::default(),
            guardian: options.guardian,
        })
    }
}

impl Session {
    /// Opens a session. Nothing is written until a monitor starts.
    pub fn new(options: SessionOptions) -> Result<Self, StartError> {
        SessionBuilder::from(options).build()
    }

    /// Sets up a session with its own policy, store or environment.
    pub fn builder() -> SessionBuilder {
        SessionBuilder::default()
    }

    /// Names the host of the monitors that start from now on.
    pub fn set_host(&self, host: &str) {
        *lock(&self.host) = label(host);
    }

    /// Lets `handler` answer hooks on this session's socket, which is opened now and not at the first start.
    pub fn listen_for_hooks(&self, handler: Weak<dyn HookHandler>) {
        let _ = self.shared.hook_handler.set(handler);
        self.shared.listen();
    }

    /// Where the logs and records are.
    pub fn store(&self) -> &Store {
        &self.shared.store
    }

    /// What hides secrets in this session's events. The logs keep them.
    pub fn masker(&self) -> &Masker {
        &self.shared.masker
    }

    /// Checks the arguments and the user's rules. Starts nothing.
    pub fn prepare(&self, args: MonitorArgs) -> Result<Prepared, StartError> {
        self.prepare_with_folders(args, &[])
    }

    /// Like [`Session::prepare`], with further workspace folders such as an MCP client's roots.
    pub fn prepare_with_folders(&self, args: MonitorArgs, folders: &[PathBuf]) -> Result<Prepared, StartError> {
        self.prepare_with_limits(args, &self.workspace(folders), ReadLimits::default())
    }

    /// This session's workspace, with further folders.
    pub fn workspace(&self, folders: &[PathBuf]) -> Workspace {
        let mut workspace = self.workspace.clone();
        folders.iter().for_each(|folder| workspace.add(folder));
        workspace
    }

    /// Like [`Session::prepare`], in `workspace` and under a host's limits on reading.
    pub fn prepare_with_limits(
        &self,
        mut args: MonitorArgs,
        workspace: &Workspace,
        limits: ReadLimits,
    ) -> Result<Prepared, StartError> {
        // The command will start with the session's variables, wherever `workspace` came from.
        let workspace = workspace.clone().with_environment(self.environment.variables());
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
            has_room(&self.shared.table())?;
            crate::port::check_free(&self.shared, port)?;
        }
        Ok(prepared)
    }

    /// Starts a monitor whose events go to the inbox, for [`Session::wait`] and [`Session::take`].
    pub fn start(&self, launch: Launch) -> Result<Started, StartError> {
        self.start_for(launch, None)
    }

    /// Starts a monitor whose events go to the caller one by one, unbatched.
    /// Once the receiver is dropped, the next event stops it. While it is not read, the command is made to wait.
    pub fn watch(&self, launch: Launch) -> Result<(Started, mpsc::Receiver<Update>), StartError> {
        let (sender, receiver) = mpsc::sync_channel(0);
        Ok((self.start_for(launch, Some(sender))?, receiver))
    }

    /// Waits for and takes the events of the monitors in `scope`.
    pub fn receiver(&self, scope: Scope) -> Receiver {
        Receiver::new(Arc::clone(&self.shared), scope)
    }

    /// Short for [`Receiver::wait`].
    pub fn wait(&self, scope: &Scope, timeout: Option<Duration>) -> Woken {
        self.receiver(scope.clone()).wait(timeout)
    }

    /// Short for [`Receiver::take`].
    pub fn take(&self, scope: &Scope, layout: Layout) -> Option<Delivery> {
        self.receiver(scope.clone()).take(layout)
    }

    /// For after an edit. Gives each watcher and server up to 2 s to react, and waits up to `timeout` for their runs.
    /// With a `project` root, only the monitors that were started for that checkout count. It takes no events.
    pub fn check(&self, project: Option<&Path>, timeout: Duration) -> Check {
        Check::run(&self.shared, project, timeout)
    }

    /// For a program that pushes events to several agents.
    pub fn routing(&self) -> Routing {
        Routing(Arc::clone(&self.shared))
    }

    /// The running monitors, then the most recently finished.
    pub fn tasks(&self) -> Vec<Task> {
        self.shared.table().tasks().cloned().collect()
    }

    /// Looks which ports its commands listen on, so that [`Session::tasks`] knows of a server that is silent.
    pub fn look_at_ports(&self) {
        self.shared.look_at_ports();
    }

    /// A handle on one of this session's monitors, by its id or its description.
    pub fn monitor(&self, name: &str) -> Result<Monitor, UnknownTask> {
        let id = TaskId::parse(name).map_or_else(|| Task::named(self.tasks(), name).map(|task| task.task_id), Ok)?;
        let monitor = Monitor { shared: Arc::clone(&self.shared), id };
        monitor.task().map(|_| monitor)
    }

    /// Like [`Session::monitor`], for an agent that means to stop, replace, update or type into it. That must be one
    /// of its own monitors or its subagents'. Where several have the description, the agent's own is meant.
    pub fn monitor_of(&self, agent: &Agent, name: &str) -> Result<Monitor, UnknownTask> {
        let may_control = |id| access::may_control(&self.shared.table(), agent, id);
        let mut own = self.tasks();
        own.retain(|task| task.ending.is_none() && may_control(task.task_id));
        let monitor = match Task::named(own, name) {
            Ok(task) => Monitor { shared: Arc::clone(&self.shared), id: task.task_id },
            Err(UnknownTask::Missing(_)) => self.monitor(name)?,
            Err(error) => return Err(error),
        };
        if may_control(monitor.id) { Ok(monitor) } else { Err(UnknownTask::NotOwn(monitor.id)) }
    }

    /// Short for [`Monitor::task`].
    pub fn task(&self, id: &str) -> Result<Task, UnknownTask> {
        self.monitor(id)?.task()
    }

    /// Short for [`Monitor::stop`].
    pub fn stop(&self, id: &str) -> Result<Task, UnknownTask> {
        self.monitor(id)?.stop()
    }

    /// Stops every monitor, and refuses further starts.
    pub fn close(&self) {
        self.shared.table().closed = true;
        self.shared.stop_where(Cause::OwnerExited, |_| true);
        self.shared.listen();
    }

    fn start_for(&self, launch: Launch, reader: Option<SyncSender<Update>>) -> Result<Started, StartError> {
        let replaced = launch.setup.replaced.as_ref().map(Monitor::id);
        let _turn = (replaced.is_some() || launch.setup.args.port.is_some()).then(|| lock(&self.exclusive_start));
        let mut replaces = Vec::from_iter(replaced);
        for running in &self.shared.table().running {
            if replaced.is_some_and(|id| running.replaces.contains(&id)) {
                replaces.push(running.task.task_id);
            }
        }
        // It may hold a port that the new command needs.
        launch.stop_replaced();
        crate::port::check_free(&self.shared, launch.setup.args.port)?;
        {
            let mut table = self.shared.table();
            has_room(&table)?;
            table.starting += 1;
        }
        self.shared.listen();
        let mut hints = launch.approved.hints().to_vec();
        let masker = match &launch.setup.environment {
            // The command may still come upon the session's secrets, in a file or another process.
            Some(own) => Arc::new(Masker::new(self.environment.variables().into_iter().chain(own.variables()))),
            None => Arc::clone(&self.shared.masker),
        };
        let spawned = self.spawn(&launch, Arc::clone(&masker), reader, &mut hints);
        let mut table = self.shared.table();
        table.starting -= 1;
        self.shared.notify();
        let pump = spawned?;
        let (task, defaults) = (pump.task.clone(), launch.defaults());
        let (wake, args) = (launch.setup.args.wake, launch.setup.args);
        let twin = table.running.iter().find(|other| other.args.is_twin_of(&args)).map(|other| other.task.task_id);
        let (stream, remote, outbox) = (Arc::clone(&pump.stream), pump.runner.remote(), pump.outbox.clone());
        let (to_inbox, may_listen) = (outbox.is_none(), pump.may_listen);
        if launch.setup.environment.is_some() {
            table.maskers.insert(task.task_id, masker);
        }
        // The pump needs the table before it can report, so it finds its entry there.
        std::thread::Builder::new().name("pump".into()).spawn(move || {
            pump.run();
            tailcue_process::release_free_memory();
        })?;
        let mut running = Running {
            task: task.clone(),
            args,
            defaults,
            stream,
            remote,
            may_listen,
            replaces,
            outbox,
            stop_grace: launch.setup.settings.stop_grace,
            stop_cause: None,
        };
        if table.closed {
            running.stop(Cause::OwnerExited);
        }
        table.running.push(running);
        if to_inbox {
            table.inbox.open(&task, launch.setup.agent, wake, Instant::now());
            table.save_conversations();
        }
        Ok(Started { monitor: Monitor { shared: Arc::clone(&self.shared), id: task.task_id }, task, twin, hints })
    }

    fn spawn(
        &self,
        launch: &Launch,
        masker: Arc<Masker>,
        reader: Option<SyncSender<Update>>,
        hints: &mut Vec<String>,
    ) -> Result<Pump, StartError> {
        let (Launch { setup, approved, permit }, options) = (launch, launch.options());
        if setup.args.until.is_some() && approved.replays_old_lines() {
            hints.push(notes::OLD_LINES_HINT.into());
        }
        let description = setup.args.description.as_deref().map(label).filter(|label| !label.is_empty());
        let mut task = Task {
            task_id: TaskId::random()?,
            command: approved.command().into(),
            description: description.unwrap_or_else(|| label(approved.command())),
            directory: approved.directory().into(),
            project: setup.project.clone(),
            host: lock(&self.host).clone(),
            owner_pid: std::process::id(),
            owner: self.shared.name.clone(),
            started_ms: now_ms(),
            ..Task::default()
        };
        task.set_limits(&options);
        let repeats = setup.args.repeats().is_some();
        let remote = match (&setup.globs, options.every) {
            (Some(globs), _) => Remote::on_change(globs.clone(), self.runs.clone(), hints)?,
            (None, Some(interval)) => Remote::every(interval),
            (None, None) => Remote::default(),
        };
        let spec = Spec {
            script: approved.script().into(),
            shell: approved.shell(),
            directory: approved.directory().into(),
            environment: setup.environment.as_ref().unwrap_or(&self.environment).clone(),
            // Such output is wanted only once the command has exited, and so has flushed.
            tty: setup.args.tty.unwrap_or(approved.needs_tty() && !repeats),
            keep_stdin: setup.args.keep_stdin,
            interactive: setup.args.interactive,
            confinement: crate::launch::confinement(approved),
            wrapper: setup.sandbox.clone(),
            sweep: setup.settings.sweep,
            stop_grace: setup.settings.stop_grace,
            guardian: self.guardian.clone(),
        };
        task.columns = spec.wide_window();
        // The record comes first, so that no command runs unlisted.
        let writer = self.shared.store.create(&task, setup.settings.logs);
        let spawned = match Runner::start(spec.clone(), remote.clone(), permit.clone()) {
            // The pty was only our choice, and late output is better than none.
            Err(SpawnError::NoPty(cause)) if setup.args.tty.is_none() && !spec.interactive => {
                hints.push(format!(
                    "No pseudo-terminal is free ({cause}), so this runs on a pipe and output may be late."
                ));
                Runner::start(Spec { tty: false, ..spec }, remote, permit.clone())
            }
            spawned => spawned,
        };
        let runner = match spawned {
            Ok(spawned) => spawned,
            Err(error) => {
                writer.discard();
                return Err(error.into());
            }
        };
        let may_listen = setup.args.port.is_some() || (!approved.changes_nothing() && !repeats);
        let open = |reader| Outbox::open(reader, task.task_id, self.shared.store.clone(), runner.remote());
        Ok(Pump {
            outbox: reader.map(open).transpose()?,
            shared: Arc::clone(&self.shared),
            stream: Arc::new(Mutex::new(Stream::new(
                Options { masker, columns: task.columns, ..options },
                Instant::now(),
            ))),
            followed: approved.followed_files().to_vec(),
            notes: EndingNotes::new(launch),
            may_listen,
            port: setup.args.port,
            is_rerun_on_change: setup.globs.is_some(),
            refusal: None,
            writer,
            task,
            runner,
        })
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.close();
    }
}

fn has_room(table: &Table) -> Result<(), StartError> {
    match table.running.len() + table.starting {
        _ if table.closed => Err(StartError::Closed),
        MAX_MONITORS.. => Err(StartError::PoolFull),
        _ => Ok(()),
    }
}
