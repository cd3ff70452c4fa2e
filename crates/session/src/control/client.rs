//! The other end: finds the sessions of this user, and asks them.

use super::{Request, Response, read_message, write_message};
use crate::{Store, Task, TaskId};
use serde_json::Value;
use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::path::PathBuf;
use std::time::Duration;
use tailcue_process::{Connection, Listener};

/// A suspended owner delays a listing by this much. Its records then stand in.
const LIST_TIMEOUT: Duration = Duration::from_millis(300);
/// A suspended owner holds up a hook, and so its host, for this long.
const HOOK_TIMEOUT: Duration = Duration::from_secs(1);
/// An owner that has taken up a stop says so at once, and may then take as long as its grace period.
const STOP_TIMEOUT: Duration = Duration::from_secs(12);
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

    /// Whether its session was opened with this [group](crate::hosting::in_group).
    pub fn is_in_group(&self, group: &str) -> bool {
        self.path.extension().is_some_and(|own| own == group)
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
    fn connect(&self) -> io::Result<Connection> {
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
        Owner::all(self).iter().flat_map(|owner| owner.ask(&Request::List, LIST_TIMEOUT)).flatten().collect()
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
    tasks.sort_by_key(|task| (task.ending.is_some(), std::cmp::Reverse(task.started_ms), task.task_id));
}
