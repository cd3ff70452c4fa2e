//! The session's end of the socket.

use super::{Hangup, HookAnswer, HookHandler, Request, Response, read_message, write_message};
use crate::shared::Shared;
use crate::{Cause, Task, takeover};
use parking_lot::Mutex;
use std::io::{self, BufReader, Read, Write};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock, Weak, mpsc};
use std::thread;
use std::time::Duration;
use tailcue_process::{Connection, Listener, create_private_dir};

/// How long a client has to send its request, and a hook to confirm that it has printed the reply.
const CLIENT_TIMEOUT: Duration = Duration::from_secs(5);
/// Goes ahead of an answer that may be long in coming. To JSON it is white space.
const SIGN_OF_LIFE: &[u8] = b" ";
const MAX_CLIENTS: usize = 64;
/// With no descriptor to spare, `accept` fails at once for as long as a client waits.
const RETRY: Duration = Duration::from_millis(100);

/// A session's socket. Without one, other processes cannot reach the session, and nothing else is lost.
pub(crate) struct Control {
    shared: Arc<Shared>,
    hook_handler: OnceLock<Weak<dyn HookHandler>>,
    socket: Mutex<Option<Socket>>,
    /// Those of the hooks that are being answered.
    hangups: Mutex<Vec<Weak<Hangup>>>,
}

/// It is listened on until this is dropped.
struct Socket {
    path: PathBuf,
    listener: Arc<Listener>,
}

impl Control {
    pub(crate) fn new(shared: Arc<Shared>) -> Arc<Self> {
        Arc::new(Control { shared, hook_handler: OnceLock::new(), socket: Mutex::default(), hangups: Mutex::default() })
    }

    pub(crate) fn set_hook_handler(&self, handler: Weak<dyn HookHandler>) {
        let _ = self.hook_handler.set(handler);
    }

    /// Opens the socket if there is none, as at first or once someone has deleted the state folder.
    pub(crate) fn listen(self: &Arc<Self>) {
        let mut socket = self.socket.lock();
        if !self.shared.table().closed && !socket.as_ref().is_some_and(|socket| socket.path.exists()) {
            // The old one goes first, since dropping it removes the path.
            *socket = None;
            *socket = self.open().ok();
        }
    }

    /// Sends away the hooks that wait here, so that they look for the next server. The session must be abandoned.
    pub(crate) fn release_hooks(&self) {
        for hangup in self.hangups.lock().iter().filter_map(Weak::upgrade) {
            hangup.signal();
        }
        self.shared.notify();
    }

    pub(crate) fn close(&self) {
        *self.socket.lock() = None;
    }

    fn open(self: &Arc<Self>) -> io::Result<Socket> {
        create_private_dir(&self.shared.store.sockets_dir())?;
        let path = self.shared.store.socket(&self.shared.name);
        let socket = Socket { listener: Arc::new(Listener::bind(&path)?), path };
        let (listener, control) = (Arc::clone(&socket.listener), Arc::downgrade(self));
        thread::Builder::new().name("control".into()).spawn(move || accept_all(&listener, &control))?;
        Ok(socket)
    }

    fn hook_handler(&self) -> Option<Arc<dyn HookHandler>> {
        self.hook_handler.get().filter(|_| !self.shared.table().custody.is_abandoned)?.upgrade()
    }

    fn new_hangup(&self) -> Arc<Hangup> {
        let hangup = Arc::new(Hangup::default());
        let mut hangups = self.hangups.lock();
        hangups.retain(|hangup| hangup.strong_count() > 0);
        hangups.push(Arc::downgrade(&hangup));
        hangup
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.path);
        self.listener.interrupt();
    }
}

fn accept_all(listener: &Arc<Listener>, control: &Weak<Control>) {
    let clients = Arc::new(());
    // The other reference is the `Socket`'s.
    while Arc::strong_count(listener) > 1 {
        match (listener.accept(), control.upgrade()) {
            (Ok(connection), Some(control)) if Arc::strong_count(&clients) <= MAX_CLIENTS => {
                let place = Arc::clone(&clients);
                let _ = thread::Builder::new().spawn(move || (answer(&connection, &control), place));
            }
            (Ok(_), _) => {}
            (Err(_), _) => thread::sleep(RETRY),
        }
    }
}

fn answer(mut connection: &Connection, control: &Control) -> io::Result<()> {
    let shared = &control.shared;
    connection.set_timeout(Some(CLIENT_TIMEOUT))?;
    let response = match read_message(&mut BufReader::new(connection)) {
        Ok(Request::List { project, is_brief }) => {
            // Looking at ports and memory can take longer than a client waits for a sign of life.
            connection.write_all(SIGN_OF_LIFE)?;
            Response::Tasks { tasks: list(shared, project.as_deref(), is_brief) }
        }
        Ok(Request::Stop { task_id }) => {
            connection.write_all(SIGN_OF_LIFE)?;
            shared.stop_where(Cause::StoppedByUser, |task| task.task_id == task_id);
            Response::Tasks { tasks: shared.table().tasks().filter(|task| task.task_id == task_id).cloned().collect() }
        }
        Ok(Request::Collect { input }) => return answer_hook(connection, control, &input),
        Ok(Request::Diagnose) => {
            let handler = control.hook_handler();
            Response::Diagnosis { lines: handler.map(|handler| handler.diagnose()).unwrap_or_default() }
        }
        Ok(Request::Announce) => {
            connection.write_all(SIGN_OF_LIFE)?;
            let mut tasks = Vec::new();
            if let Some(handler) = control.hook_handler() {
                handler.take_over();
                tasks.extend(shared.table().postponed.iter().map(|postponed| postponed.task.clone()));
            }
            Response::Tasks { tasks }
        }
        Ok(Request::Offers) => Response::Offers(takeover::offers(shared)),
        Ok(Request::Subscribe { task_id }) => return takeover::lend(shared, task_id, connection),
        Ok(Request::Decline { task_id, cause }) => {
            connection.write_all(SIGN_OF_LIFE)?;
            Response::Tasks { tasks: takeover::end_declined(shared, task_id, cause).into_iter().collect() }
        }
        Err(error) => Response::Error { message: error.to_string() },
    };
    write_message(connection, &response)
}

/// A monitor that has been taken over is its successor's to list.
fn list(shared: &Shared, project: Option<&str>, is_brief: bool) -> Vec<Task> {
    let is_wanted = |task: &Task| {
        project.is_none_or(|project| task.project.to_string_lossy() == project)
            && !shared.table().custody.is_lent(task.task_id)
    };
    let mut tasks: Vec<Task> = shared.table().running.iter().map(|running| running.task.clone()).collect();
    if !is_brief && tasks.iter().any(is_wanted) {
        tasks = shared.survey();
    }
    tasks.retain(is_wanted);
    tasks
}

fn answer_hook(mut connection: &Connection, control: &Control, input: &serde_json::Value) -> io::Result<()> {
    let hangup = control.new_hangup();
    let Some(handler) = control.hook_handler() else {
        return write_message(connection, &Response::NotMine);
    };
    connection.write_all(SIGN_OF_LIFE)?;
    connection.set_timeout(None)?;
    let writer = connection;
    let (confirm, confirmation) = mpsc::channel();
    thread::scope(|scope| {
        // The same read sees the hook being killed while it waits, and its confirmation afterwards.
        thread::Builder::new().spawn_scoped(scope, || {
            let _ = confirm.send(connection.read_exact(&mut [0]).is_ok());
            hangup.signal();
            control.shared.notify();
        })?;
        let (response, on_passed) = match handler.answer(input, &hangup).filter(|_| control.hook_handler().is_some()) {
            Some(HookAnswer { reply, on_passed }) => (Response::Collected { reply }, on_passed),
            None => (Response::NotMine, None),
        };
        let sent = write_message(writer, &response);
        // Dropping `on_passed` puts the events back, for another route.
        if let Some(on_passed) = on_passed
            && confirmation.recv_timeout(CLIENT_TIMEOUT) == Ok(true)
        {
            on_passed();
        }
        sent
    })
}
