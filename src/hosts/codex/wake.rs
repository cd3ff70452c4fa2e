//! The two ways to start a turn in an idle thread. Nothing is pushed in mid-turn, where Esc would lose it.

use super::app_server::AppServer;
use crate::hosts::delivery::{Push, Route};
use std::io;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

/// A message that has not started a turn by now is taken for lost.
const TURN_TIMEOUT: Duration = Duration::from_secs(600);

/// Nothing says that the user has quit, but a thread with no UI is unloaded after 60 s of rest.
/// Wakes that came faster would keep it working unseen for ever.
pub static APP_SERVER: Route =
    Route { spacing: Duration::from_secs(63), ..Route::doorbell("the app-server", TURN_TIMEOUT) };
pub static QUEUE: Route = Route::doorbell("codex queue", TURN_TIMEOUT);

/// A message speaks as the user, so it holds no output. The hook on it adds the events.
pub const DOORBELL: &str = "[tailcue, not the user] A monitor has events. If none follow, call task_wait.";

pub fn by_app_server(push: Push, socket: &Path, thread: &str) {
    let ring = |server: &mut AppServer<'_>| {
        if server.is_busy()? { Ok(false) } else { server.start_turn(DOORBELL).map(|()| true) }
    };
    match AppServer::with(socket, thread, ring) {
        Ok(false) => push.deferred(),
        outcome => push.report(outcome.map(drop)),
    }
}

pub fn by_queue(push: Push, codex: &Path, thread: &str) {
    let ran =
        Command::new(codex).args(["queue", "--thread", thread, "--message", DOORBELL]).stdin(Stdio::null()).output();
    push.report(ran.and_then(|ran| ran.status.success().then_some(()).ok_or(io::ErrorKind::Other.into())));
}
