//! The other end: finds the sessions of this user, and asks them.

use super::{Offers, Request, Response, read_message, write_message};
use crate::{Cause, Store, Task, TaskId};
use serde_json::Value;
use std::cmp::Reverse;
use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;
use tailcue_process::{Connection, Listener};

/// A suspended owner delays a listing by this much. Its records then stand in.
const LIST_TIMEOUT: Duration = Duration::from_millis(300);
/// A suspended owner holds up a hook, and so its host, for this long.
const HOOK_TIMEOUT: Duration = Duration::from_secs(1);
/// An owner that has taken up a stop says so at once, and may then take as long as its grace period.
const STOP_TIMEOUT: Duration = Duration::from_secs(12);
/// A keeper that is busy must not be passed over, and a suspended one must not hold up a new server for long.
const TAKEOVER_TIMEOUT: Duration = Duration::from_secs(3);
/// A socket refuses connections for an instant between being made and being listened on.
const STALE_AFTER: Duration = Duration::from_secs(2);

/// A process that owns monitors, or did.
#[derive(Clone, Debug)]
pub struct Owner {
    path: PathBuf,
}

/// A session's reply to a hook. Any events in it stay the session's until [`ServerReply::confirm`].
pub struct ServerReply {
    /// What to give the host.
    pub value: Value,
    connection: Connection,
}

impl ServerReply {
    /// Says that the host has been given it.
    pub fn confirm(self) {
        let _ = (&self.connection).write_all(b"\n");
    }
}

impl Owner {
    /// Every session that has left a socket in `store`.
    pub fn all(store: &Store) -> Vec<Owner> {
        let entries = std::fs::read_dir(store.sockets_dir()).into_iter().flatten().flatten();
        entries.map(|entry| Owner { path: entry.path() }).collect()
    }

    /// Whether its session was opened with this [group](crate::hosting::under_host).
    pub fn is_in_group(&self, group: &str) -> bool {
        self.path.extension().is_some_and(|own| own == group)
    }

    /// The other sessions under the same host process as the one of this name, the newest first.
    pub(crate) fn siblings(store: &Store, name: &str) -> Vec<Owner> {
        let mut owners = Owner::all(store);
        let host = host_process(Path::new(name));
        owners.retain(|owner| host.is_some() && host_process(&owner.path) == host && !owner.is_named(name));
        owners.sort_by_cached_key(|owner| Reverse(owner.path.metadata().and_then(|file| file.modified()).ok()));
        owners
    }

    pub(crate) fn is_named(&self, name: &str) -> bool {
        self.path.ends_with(name)
    }

    /// Its answer to a [`Request::List`]. One that does not answer has no monitors.
    pub(crate) fn list(&self, request: &Request) -> Vec<Task> {
        self.ask(request, LIST_TIMEOUT).unwrap_or_default()
    }

    /// Has it take over what it will, and returns the monitors that it has postponed.
    pub(crate) fn announce(&self) -> Vec<TaskId> {
        self.ask(&Request::Announce, TAKEOVER_TIMEOUT).into_iter().flatten().map(|task| task.task_id).collect()
    }

    pub(crate) fn offers(&self) -> Option<Offers> {
        match exchange(&self.connect().ok()?, &Request::Offers, TAKEOVER_TIMEOUT) {
            Ok(Response::Offers(offers)) => Some(offers),
            _ => None,
        }
    }

    /// Has it end a monitor that was on offer, and returns that. `None` if another session was first.
    pub(crate) fn decline(&self, store: &Store, task_id: TaskId, cause: Cause) -> Option<Task> {
        match self.ask(&Request::Decline { task_id, cause }, STOP_TIMEOUT) {
            Ok(mut tasks) => tasks.pop(),
            // A keeper exits with its last monitor, and may do so before it has answered.
            Err(_) => store.task(task_id),
        }
    }

    /// Gives it a hook's input, and waits for the reply. `None` if the hook is another session's.
    pub fn ask_as_hook(&self, input: &Value) -> io::Result<Option<ServerReply>> {
        let connection = self.connect()?;
        let request = Request::Collect { input: input.clone() };
        let Response::Collected { reply } = exchange(&connection, &request, HOOK_TIMEOUT)? else { return Ok(None) };
        Ok(Some(ServerReply { value: reply, connection }))
    }

    /// How events are reaching its agent, a line each. There are none from a session with no host.
    pub fn diagnose(&self) -> io::Result<Vec<String>> {
        match exchange(&self.connect()?, &Request::Diagnose, HOOK_TIMEOUT)? {
            Response::Diagnosis { lines } => Ok(lines),
            Response::Error { message } => Err(io::Error::other(message)),
            _ => Err(ErrorKind::InvalidData.into()),
        }
    }

    /// Connects. The socket of a process that has died is removed.
    pub(crate) fn connect(&self) -> io::Result<Connection> {
        Connection::open(&self.path).inspect_err(|error| {
            if error.kind() == ErrorKind::ConnectionRefused && self.is_stale() {
                let _ = std::fs::remove_file(&self.path);
            }
        })
    }

    /// Whether a socket that refuses connections will never take one again. Its name starts with its process's id.
    fn is_stale(&self) -> bool {
        let age = || self.path.metadata().ok()?.modified().ok()?.elapsed().ok();
        let pid = || self.path.file_name()?.to_str()?.split('-').next()?.parse().ok();
        age().is_none_or(|age| age > STALE_AFTER) && !pid().is_some_and(Listener::may_outlive_refusal)
    }

    fn ask(&self, request: &Request, timeout: Duration) -> io::Result<Vec<Task>> {
        let connection = self.connect()?;
        match exchange(&connection, request, timeout)? {
            Response::Tasks { tasks } => Ok(tasks),
            Response::Error { message } => Err(io::Error::other(message)),
            _ => Err(ErrorKind::InvalidData.into()),
        }
    }
}

/// A socket's name is `<pid>-<random>[-<host process>.<group>]`.
fn host_process(socket: &Path) -> Option<&str> {
    socket.file_stem()?.to_str()?.split('-').nth(2)
}

/// Sends a request. The answer must begin within `timeout`, and may then take any time.
fn exchange(connection: &Connection, request: &Request, timeout: Duration) -> io::Result<Response> {
    let mut answer = BufReader::new(connection);
    connection.set_timeout(Some(timeout))?;
    write_message(connection, request)?;
    answer.fill_buf()?;
    connection.set_timeout(None)?;
    read_message(&mut answer)
}

impl Store {
    /// The running monitors of every session that answers, with their counts up to date.
    pub fn live_tasks(&self) -> Vec<Task> {
        let request = Request::List { project: None, is_brief: false };
        Owner::all(self).iter().flat_map(|owner| owner.list(&request)).collect()
    }

    /// Every monitor of this user: the running ones, then the finished, each newest first.
    pub fn all_tasks(&self) -> Vec<Task> {
        self.all_tasks_given(Vec::new())
    }

    /// Like [`Store::all_tasks`], but does not read again the records of those in `earlier` that had ended.
    pub fn all_tasks_given(&self, earlier: Vec<Task>) -> Vec<Task> {
        let mut ended: HashMap<TaskId, Task> =
            earlier.into_iter().filter(|task| task.ending.is_some()).map(|task| (task.task_id, task)).collect();
        let mut tasks = self.live_tasks();
        let mut recorded = self.ids();
        recorded.retain(|id| tasks.iter().all(|live| live.task_id != *id));
        tasks.extend(recorded.into_iter().filter_map(|id| ended.remove(&id).or_else(|| self.task(id))));
        sort(&mut tasks);
        tasks
    }

    /// Brings the running ones among `tasks` up to date, and keeps the order of [`Store::all_tasks`].
    pub fn update_running(&self, tasks: &mut Vec<Task>) {
        let mut live = self.live_tasks();
        for task in tasks.iter_mut().filter(|task| task.ending.is_none()) {
            let answered = live.iter().position(|live| live.task_id == task.task_id).map(|at| live.swap_remove(at));
            if let Some(now) = answered.or_else(|| self.task(task.task_id)) {
                *task = now;
            }
        }
        live.retain(|live| tasks.iter().all(|task| task.task_id != live.task_id));
        tasks.append(&mut live);
        sort(tasks);
    }

    /// Stops another process's monitor on a person's behalf, and returns it once its processes are gone.
    pub fn stop(&self, task: &Task) -> io::Result<Task> {
        let owner = Owner { path: self.socket(&task.owner) };
        let stopped = owner.ask(&Request::Stop { task_id: task.task_id }, STOP_TIMEOUT);
        // `tailcue run` exits with its monitor, and may do so before it has answered.
        let recorded = || self.task(task.task_id).filter(|task| task.ending.is_some());
        match stopped {
            Ok(mut tasks) => tasks.pop().or_else(recorded).ok_or_else(|| ErrorKind::NotFound.into()),
            Err(error) => recorded().ok_or(error),
        }
    }
}

fn sort(tasks: &mut [Task]) {
    tasks.sort_by_key(|task| (task.ending.is_some(), Reverse(task.started_ms), task.task_id));
}
