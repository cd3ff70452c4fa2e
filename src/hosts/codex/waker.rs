//! Wakes an idle thread. Nothing is pushed in mid-turn, where Esc would lose it.

use super::app_server::AppServer;
use std::io;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use tailcue::{Layout, Scope, Session};

/// Nothing says that the user has quit, but a thread with no UI is unloaded after 60 s of rest.
/// Wakes that came faster would keep it working unseen for ever.
const REST: Duration = Duration::from_secs(63);
const RETRY: Duration = Duration::from_secs(5);
/// A queued message that has not started a turn by now is taken for lost.
const QUEUE_TIMEOUT: Duration = Duration::from_secs(600);

/// A queued message speaks as the user, so it holds no output. The hook on it adds the events.
const DOORBELL: &str = "[tailcue, not the user] A monitor has events. If none follow, call task_wait.";

/// What hooks and tool calls have shown of the thread.
#[derive(Default)]
pub struct Signs {
    /// A turn is running. Only hooks can tell.
    pub busy: bool,
    /// Since the last wake, a prompt was submitted.
    pub prompted: bool,
    /// Since the last wake, the user pressed Esc.
    pub interrupted: bool,
    /// Since the last wake, a tool of ours was called.
    pub called: bool,
}

pub struct Waker {
    session: Arc<Session>,
    signs: Mutex<Signs>,
    changed: Condvar,
}

impl Waker {
    pub fn new(session: Arc<Session>) -> Self {
        Waker { session, signs: Mutex::default(), changed: Condvar::new() }
    }

    pub fn note(&self, change: impl FnOnce(&mut Signs)) {
        change(&mut self.signs());
        self.changed.notify_all();
    }

    /// Never returns.
    pub fn by_app_server(&self, socket: &Path, thread: &str) {
        loop {
            self.await_events();
            let mut pushed = false;
            let outcome = AppServer::with(socket, thread, |server| self.push(server, &mut pushed));
            if pushed {
                drop(self.changed.wait_timeout_while(self.signs(), REST, |signs| !signs.prompted));
            } else if outcome.is_err() {
                std::thread::sleep(RETRY);
            }
        }
    }

    /// Never returns. These threads end with their UI, so they need no rest.
    pub fn by_queue(&self, codex: &Path, thread: &str) {
        loop {
            drop(self.changed.wait_while(self.signs(), |signs| signs.busy));
            self.await_events();
            if self.start_afresh().busy {
                continue;
            }
            let mut queue = Command::new(codex);
            queue.args(["queue", "--thread", thread, "--message", DOORBELL]).stdin(Stdio::null());
            let patience = if queue.output().is_ok_and(|ran| ran.status.success()) { QUEUE_TIMEOUT } else { REST };
            drop(self.changed.wait_timeout_while(self.signs(), patience, |signs| !signs.prompted && !signs.called));
            // Lets that hook or call take the events.
            std::thread::sleep(Duration::from_secs(1));
        }
    }

    /// Starts a turn if the thread is idle, and waits for that turn's end.
    fn push(&self, server: &mut AppServer<'_>, pushed: &mut bool) -> io::Result<()> {
        drop(self.start_afresh());
        if server.is_busy()? {
            server.await_change();
            return Ok(());
        }
        let Some(delivery) = self.session.take(&Scope::All, Layout::default()) else { return Ok(()) };
        // A request that fails may still have started a turn.
        *pushed = true;
        if let Err(error) = server.start_turn(&delivery.text) {
            self.session.put_back(delivery);
            return Err(error);
        }
        server.await_change();
        while server.is_busy()? {
            server.await_change();
        }
        // The user's turn may have started an instant before ours, which then only joined it.
        let may_be_lost = matches!(*self.signs(), Signs { prompted: true, interrupted: true, .. });
        if may_be_lost {
            self.session.put_back(delivery);
        }
        Ok(())
    }

    fn await_events(&self) {
        self.session.wait_to_push(&Scope::All, &AtomicBool::new(false));
    }

    fn start_afresh(&self) -> MutexGuard<'_, Signs> {
        let mut signs = self.signs();
        *signs = Signs { busy: signs.busy, ..Signs::default() };
        signs
    }

    fn signs(&self) -> MutexGuard<'_, Signs> {
        self.signs.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
