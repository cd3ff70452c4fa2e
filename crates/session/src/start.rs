//! Starts an approved command: its record, its process and its pump.

use crate::batch::Batch;
use crate::command::{Command, LocalPump, PumpHandle};
use crate::control::Control;
use crate::ending_notes::EndingNotes;
use crate::followed::FollowedFiles;
use crate::monitor::Monitor;
use crate::pump::Pump;
use crate::runner::{Ports, Remote, Runner};
use crate::shared::Shared;
use crate::store::Runs;
use crate::table::Running;
use crate::task::{label, now_ms};
use crate::watcher::Watcher;
use crate::{Cause, Launch, StartError, Task, TaskId, port};
use parking_lot::Mutex;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;
use tailcue_process::{Environment, SpawnError, Spec};
use tailcue_stream::{Masker, Options, Stream};

const OLD_LINES_HINT: &str = "The command starts with the last lines of an existing log, so `until` may match \
    an old line. To wait for a new one, skip them, as with `tail -n0 -F`.";

/// A monitor that has just started.
#[derive(Clone, Debug)]
pub struct Started {
    /// A handle on it.
    pub monitor: Monitor,
    /// Its id and limits.
    pub task: Task,
    /// A running monitor of this session with the same command and arguments.
    pub twin: Option<TaskId>,
    /// Advice on output that may sit in a buffer.
    pub hints: Vec<String>,
}

/// What all of a session's starts have in common.
pub(crate) struct Starter {
    pub(crate) shared: Arc<Shared>,
    pub(crate) control: Arc<Control>,
    pub(crate) environment: Environment,
    pub(crate) guardian: Option<PathBuf>,
    pub(crate) host: Mutex<String>,
    /// Held by a start that replaces a monitor or claims a port, so that two at once cannot both succeed.
    pub(crate) exclusive: Mutex<()>,
}

impl Starter {
    /// The events go to the `watcher` if there is one, and otherwise to the inbox.
    pub(crate) fn start(&self, id: TaskId, launch: Launch, watcher: Option<Watcher>) -> Result<Started, StartError> {
        let is_exclusive = launch.setup.replaced.is_some() || launch.setup.args.port.is_some();
        let _turn = is_exclusive.then(|| self.exclusive.lock());
        let replaces = launch.replaced_ids();
        // It may hold a port that the new command needs.
        launch.stop_replaced();
        port::check_free(&self.shared, launch.setup.args.port)?;
        {
            let mut table = self.shared.table();
            table.check_room()?;
            table.starting += 1;
        }
        self.control.listen();
        let mut task = self.task(id, &launch);
        let mut hints = launch.approved.hints().to_vec();
        if launch.setup.args.until.is_some() && launch.approved.replays_old_lines() {
            hints.push(OLD_LINES_HINT.into());
        }
        let spawned = self.spawn(&launch, &mut task, watcher, &mut hints);

        let mut table = self.shared.table();
        table.starting -= 1;
        self.shared.notify();
        let (mut pump, handle, masker) = spawned?;
        let mut snapshot = Batch::take(&mut pump.stream, Instant::now()).snapshot;
        snapshot.root_pid = handle.remote.root_pid();
        let (to_inbox, ports, defaults) = (pump.watcher.is_none(), pump.ports, launch.defaults());
        let setup = launch.setup;
        let twin = table.running.iter().find(|other| other.args.is_twin_of(&setup.args)).map(|it| it.task.task_id);
        // The pump needs the table before it can report, so it will find its entry there.
        std::thread::Builder::new().name("pump".into()).spawn(move || {
            pump.run();
            tailcue_process::release_free_memory();
        })?;
        if setup.environment.is_some() {
            table.maskers.insert(id, masker);
        }
        if launch.was_asked {
            table.asked.insert(id);
        }
        if to_inbox {
            table.inbox.open(&task, setup.agent, setup.args.wake, Instant::now());
        }
        let mut running = Running {
            task: task.clone(),
            args: setup.args,
            defaults,
            pump: PumpHandle::Local(handle),
            snapshot,
            ports,
            replaces,
            stop_grace: setup.settings.stop_grace,
            stop_cause: None,
        };
        if table.closed {
            running.stop(Cause::OwnerExited);
        }
        table.running.push(running);
        table.save_conversations();
        Ok(Started { monitor: Monitor { shared: Arc::clone(&self.shared), id }, task, twin, hints })
    }

    fn task(&self, id: TaskId, launch: &Launch) -> Task {
        let Launch { setup, approved, .. } = launch;
        let description = setup.args.description.as_deref().map(label).filter(|label| !label.is_empty());
        let mut task = Task {
            task_id: id,
            command: approved.command().into(),
            description: description.unwrap_or_else(|| label(approved.command())),
            directory: approved.directory().into(),
            project: setup.project.clone(),
            host: self.host.lock().clone(),
            owner_pid: std::process::id(),
            owner: self.shared.name.clone(),
            started_ms: now_ms(),
            ..Task::default()
        };
        task.set_limits(&launch.options());
        task
    }

    fn spec(&self, Launch { setup, approved, .. }: &Launch) -> Spec {
        Spec {
            script: approved.script().into(),
            shell: approved.shell(),
            directory: approved.directory().into(),
            environment: setup.environment.as_ref().unwrap_or(&self.environment).clone(),
            // A repeated command's output is wanted only once it has exited, and so has flushed.
            tty: setup.args.tty.unwrap_or(approved.needs_tty() && setup.args.repeats().is_none()),
            keep_stdin: setup.args.keep_stdin,
            interactive: setup.args.interactive,
            confinement: approved.confinement(),
            wrapper: setup.sandbox.clone(),
            sweep: setup.settings.sweep,
            stop_grace: setup.settings.stop_grace,
            guardian: self.guardian.clone(),
        }
    }

    fn spawn(
        &self,
        launch: &Launch,
        task: &mut Task,
        watcher: Option<Watcher>,
        hints: &mut Vec<String>,
    ) -> Result<(Pump, LocalPump, Arc<Masker>), StartError> {
        let Launch { setup, approved, permit, .. } = launch;
        let options = launch.options();
        let remote = match (&setup.globs, options.every) {
            (Some(globs), _) => Remote::on_change(globs.clone(), Runs::of(&self.shared.store, &setup.project), hints)?,
            (None, Some(interval)) => Remote::every(interval),
            (None, None) => Remote::default(),
        };
        let (handle, commands) = LocalPump::new(remote.clone());
        let spec = self.spec(launch);
        task.columns = spec.wide_window();
        let masker = match &setup.environment {
            // The command may still come upon the session's secrets, in a file or another process.
            Some(own) => Arc::new(Masker::new(self.environment.variables().into_iter().chain(own.variables()))),
            None => Arc::clone(&self.shared.masker),
        };
        // The record comes first, so that no command runs unlisted.
        let writer = self.shared.store.create(task, masker.fingerprints(task.task_id.0), setup.settings.logs);
        let runner = match Runner::start(spec.clone(), remote.clone(), permit.clone()) {
            // The pty was only our choice, and late output is better than none.
            Err(SpawnError::NoPty(cause)) if setup.args.tty.is_none() && !spec.interactive => {
                hints.push(format!(
                    "No pseudo-terminal is free ({cause}), so this runs on a pipe and output may be late."
                ));
                Runner::start(Spec { tty: false, ..spec }, remote, permit.clone())
            }
            runner => runner,
        };
        let runner = match runner {
            Ok(runner) => runner,
            Err(error) => {
                writer.discard();
                return Err(StartError::Spawn(error.into()));
            }
        };
        let options = Options { masker: Arc::clone(&masker), columns: task.columns, ..options };
        let warned = handle.clone();
        let pump = Pump {
            id: task.task_id,
            shared: Arc::clone(&self.shared),
            control: Arc::clone(&self.control),
            commands,
            runner,
            stream: Stream::new(options, Instant::now()),
            writer,
            watcher,
            notes: EndingNotes::new(launch),
            ports: match setup.args.port {
                Some(port) => Ports::Only(port),
                None if approved.changes_nothing() || setup.args.repeats().is_some() => Ports::None,
                None => Ports::Any,
            },
            is_rerun_on_change: setup.globs.is_some(),
            is_successor_behind: false,
            _followed: FollowedFiles::watch(approved.followed_files(), move |text| warned.send(Command::Warn(text))),
        };
        Ok((pump, handle, masker))
    }
}
