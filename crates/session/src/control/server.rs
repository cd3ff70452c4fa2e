//! The session's end of the socket.

use super::{Answer, Hangup, Request, Response, read_message, write_message};
use crate::shared::Shared;
use crate::{Cause, Store};
use std::io::{self, BufReader, Read, Write};
use std::path::PathBuf;
use std::sync::{Arc, Weak, mpsc};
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

/// A socket that is being listened on, until this is dropped.
pub(crate) struct Control {
    path: PathBuf,
    listener: Arc<Listener>,
}

impl Control {
    pub(crate) fn start(store: &Store, name: &str, shared: Weak<Shared>) -> io::Result<Self> {
        create_private_dir(&store.sockets_dir())?;
        let path = store.socket(name);
        let control = Control { listener: Arc::new(Listener::bind(&path)?), path };
        let listener = Arc::clone(&control.listener);
        thread::Builder::new().name("control".into()).spawn(move || accept_all(&listener, &shared))?;
        Ok(control)
    }

    /// False once someone has deleted the state folder.
    pub(crate) fn is_reachable(&self) -> bool {
        self.path.exists()
    }
}

impl Drop for Control {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.path);
        self.listener.interrupt();
    }
}

fn accept_all(listener: &Arc<Listener>, shared: &Weak<Shared>) {
    let clients = Arc::new(());
    // The other reference is the `Control`'s.
    while Arc::strong_count(listener) > 1 {
        match (listener.accept(), shared.upgrade()) {
            (Ok(connection), Some(shared)) if Arc::strong_count(&clients) <= MAX_CLIENTS => {
                let place = Arc::clone(&clients);
                let _ = thread::Builder::new().spawn(move || (answer(&connection, &shared), place));
            }
            (Ok(_), _) => {}
            (Err(_), _) => thread::sleep(RETRY),
        }
    }
}

fn answer(mut connection: &Connection, shared: &Shared) -> io::Result<()> {
    connection.set_timeout(Some(CLIENT_TIMEOUT))?;
    let response = match read_message(&mut BufReader::new(connection)) {
        Ok(Request::List) => {
            shared.look_at_ports();
            Response::Tasks { tasks: shared.table().running.iter().map(|m| m.task.clone()).collect() }
        }
        Ok(Request::Stop { task_id }) => {
            connection.write_all(SIGN_OF_LIFE)?;
            shared.stop_where(Cause::StoppedByUser, |task| task.task_id == task_id);
            Response::Tasks { tasks: shared.table().tasks().filter(|task| task.task_id == task_id).cloned().collect() }
        }
        Ok(Request::Collect { input }) => return answer_hook(connection, shared, &input),
        Ok(Request::Diagnose) => {
            let handler = shared.hook_handler.get().and_then(Weak::upgrade);
            Response::Diagnosis { lines: handler.map(|handler| handler.diagnose()).unwrap_or_default() }
        }
        Err(error) => Response::Error { message: error.to_string() },
    };
    write_message(connection, &response)
}

fn answer_hook(mut connection: &Connection, shared: &Shared, input: &serde_json::Value) -> io::Result<()> {
    let Some(handler) = shared.hook_handler.get().and_then(Weak::upgrade) else {
        return write_message(connection, &Response::NotMine);
    };
    connection.write_all(SIGN_OF_LIFE)?;
    connection.set_timeout(None)?;
    let (hangup, writer) = (Hangup::default(), connection);
    let (confirm, confirmation) = mpsc::channel();
    thread::scope(|scope| {
        // The same read sees the hook being killed while it waits, and its confirmation afterwards.
        thread::Builder::new().spawn_scoped(scope, || {
            let _ = confirm.send(connection.read_exact(&mut [0]).is_ok());
            hangup.signal();
            shared.notify();
        })?;
        let (response, on_passed) = match handler.answer(input, &hangup) {
            Some(Answer { reply, on_passed }) => (Response::Collected { reply }, on_passed),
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
