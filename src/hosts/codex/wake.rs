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

/// A tool that is not listed and does nothing. Like any call, it tells the server its thread.
pub const INTRODUCTION: &str = "introduction";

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

    /// Has Codex call the server of this `thread`, or else of each main one. From that call a server learns its thread.
    pub fn introduce(&self, thread: Option<&str>, is_done: impl Fn() -> bool) -> io::Result<()> {
        let mut server = AppServer::connect(&self.socket)?;
        let mut threads = server.main_threads()?;
        threads.retain(|main| thread.is_none_or(|id| id == main.id));
        threads.sort_by_key(|main| std::cmp::Reverse(main.created));
        for main in threads.iter().take_while(|_| !is_done()) {
            // The server's answer is that it has no such tool.
            let _ = server.call_tool(&main.id, INTRODUCTION);
        }
        Ok(())
    }

    /// Whether the UI that showed `thread` is likely to be still there, with another thread.
    pub fn has_ui_stayed(&self, thread: &str) -> bool {
        let threads = AppServer::connect(&self.socket).and_then(|mut server| server.main_threads());
        let others = threads.unwrap_or_default().into_iter().filter(|other| other.id != thread);
        let created: Vec<u64> = others.map(|other| other.created).collect();
        self.presence.lock().has_ui_stayed(&running_uis(), &created)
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
