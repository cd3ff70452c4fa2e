//! The two ways to start a turn in an idle thread. Nothing is pushed in mid-turn, where Esc would lose it.

use super::app_server::{AppServer, SOCKET};
use super::config::Config;
use super::presence::{Presence, now, running_uis};
use crate::hosts::delivery::{Push, Route};
use parking_lot::Mutex;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

/// A message that has not started a turn by now is taken for lost.
const TURN_TIMEOUT: Duration = Duration::from_secs(600);

/// How often the process table is searched for UIs that have gone.
const WATCH_INTERVAL: Duration = Duration::from_secs(5);

pub static APP_SERVER: Route = Route::doorbell("the app-server", TURN_TIMEOUT);
pub static QUEUE: Route = Route::doorbell("codex queue", TURN_TIMEOUT);

/// Codex shows a message as the user's words, so this holds no output. The prompt hook adds the events.
pub const DOORBELL: &str = "[tailcue, not the user] A monitor has events. If none follow, call task_wait. \
                            This is automatic: it answers no question and approves nothing.";

/// A tool that is not listed and does nothing. Like any call, it starts a thread's server and tells it that thread.
pub const INVITATION: &str = "invitation";

/// The app-server that terminals share, and whether one of them shows our thread.
pub struct Daemon {
    socket: PathBuf,
    presence: Mutex<Presence>,
}

impl Daemon {
    /// The server starts with its thread, so the thread's UI is among those that run now.
    pub fn find(home: &Path) -> Option<Self> {
        let presence = Presence::new(Config::read(home).unload_delay(), running_uis(), now());
        let socket = home.join(SOCKET);
        socket.exists().then(|| Daemon { socket, presence: presence.into() })
    }

    pub fn user_has_typed(&self) {
        self.presence.lock().confirm(running_uis(), now());
    }

    /// For a `thread` whose server has gone: has Codex start the server of the thread that its UI shows now.
    /// Says whether that UI has stayed. The daemon outlives its UIs, so its being there does not show that the user is.
    pub fn invite_successor(&self, thread: &str) -> bool {
        let Ok(mut server) = AppServer::connect(&self.socket) else { return false };
        let (Ok(own), Ok(loaded)) = (server.thread(thread), server.main_threads()) else { return false };
        let others = loaded.iter().filter(|other| other.id != thread);
        let created: Vec<u64> = others.clone().map(|other| other.created).collect();
        if !self.presence.lock().has_ui_stayed(&running_uis(), &created) {
            return false;
        }
        let same = loaded.iter().find(|other| other.id == thread);
        let newest = others.filter(|other| other.cwd == own.cwd).max_by_key(|other| other.created);
        // A thread that is being unloaded is still listed, and its call fails.
        for next in same.into_iter().chain(newest) {
            if server.call_tool(&next.id, INVITATION).is_ok() {
                break;
            }
        }
        true
    }

    /// Never returns.
    pub fn watch_uis(&self) {
        loop {
            std::thread::sleep(WATCH_INTERVAL);
            self.presence.lock().observe(&running_uis(), now());
        }
    }

    pub fn wake(&self, push: Push, thread: &str) {
        match self.start_turn_if_wanted(thread) {
            Ok(true) => push.sent(),
            Ok(false) => push.deferred(),
            Err(error) => push.report(Err(error)),
        }
    }

    fn start_turn_if_wanted(&self, thread: &str) -> io::Result<bool> {
        let mut server = AppServer::connect(&self.socket)?;
        let Some(threads) = server.threads_if_idle(thread)? else {
            tracing::info!(why = "a turn is running", "no wake");
            return Ok(false);
        };
        if !self.presence.lock().allows_wake(running_uis(), &threads, now()) {
            tracing::info!(why = "the user may have left", "no wake");
            return Ok(false);
        }
        server.start_turn(thread, DOORBELL)?;
        Ok(true)
    }
}

pub fn by_queue(push: Push, codex: &Path, thread: &str) {
    let mut queue = Command::new(codex);
    queue.args(["queue", "--thread", thread, "--message", DOORBELL]).stdin(Stdio::null());
    push.report(match queue.output() {
        Ok(output) if output.status.success() => Ok(()),
        Ok(_) => Err(io::ErrorKind::Other.into()),
        Err(error) => Err(error),
    });
}
