//! The two ways to start a turn in an idle thread. Nothing is pushed in mid-turn, where Esc would lose it.

use super::app_server::{AppServer, SOCKET};
use super::config::Config;
use super::presence::{Presence, now, running_uis};
use crate::hosts::delivery::{Push, Route};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// A message that has not started a turn by now is taken for lost.
const TURN_TIMEOUT: Duration = Duration::from_secs(600);

/// How often the process table is searched for UIs that have gone.
const WATCH_INTERVAL: Duration = Duration::from_secs(5);

pub static APP_SERVER: Route = Route::doorbell("the app-server", TURN_TIMEOUT);
pub static QUEUE: Route = Route::doorbell("codex queue", TURN_TIMEOUT);

/// A message speaks as the user, so it holds no output. The hook on it adds the events.
pub const DOORBELL: &str = "[tailcue, not the user] A monitor has events. If none follow, call task_wait. \
                            This is automatic: it answers no question and approves nothing.";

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
        self.presence().confirm(running_uis(), now());
    }

    /// Never returns.
    pub fn watch_uis(&self) {
        loop {
            std::thread::sleep(WATCH_INTERVAL);
            self.presence().observe(&running_uis(), now());
        }
    }

    pub fn wake(&self, push: Push, thread: &str) {
        let ring = |server: &mut AppServer<'_>| match server.threads_if_idle()? {
            Some(threads) if self.presence().allows_wake(running_uis(), &threads, now()) => {
                server.start_turn(DOORBELL).map(|()| true)
            }
            idle => {
                tracing::info!(why = idle.map_or("a turn is running", |_| "the user may have left"), "no wake");
                Ok(false)
            }
        };
        match AppServer::with(&self.socket, thread, ring) {
            Ok(false) => push.deferred(),
            outcome => push.report(outcome.map(drop)),
        }
    }

    fn presence(&self) -> MutexGuard<'_, Presence> {
        self.presence.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub fn by_queue(push: Push, codex: &Path, thread: &str) {
    let ran =
        Command::new(codex).args(["queue", "--thread", thread, "--message", DOORBELL]).stdin(Stdio::null()).output();
    push.report(ran.and_then(|ran| ran.status.success().then_some(()).ok_or(io::ErrorKind::Other.into())));
}
