//! What becomes of the monitors when the client goes.

use crate::hosts::Hooks;
use std::io;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;
use tailcue::Session;
use tailcue_process::ExitWatch;
use tailcue_session::hosting;

/// How long a monitor waits for a successor. With the default grace period of a stop, it is gone within 90 s.
const PATIENCE: Duration = Duration::from_secs(75);

/// In a keeper: its host's part, and that host's process.
pub struct Keeper {
    pub hooks: Arc<Hooks>,
    pub host: ExitWatch,
}

/// Abandons the session to a successor, if one may come, and returns the thread that ends it. That is at once, or
/// when no successor wants or has its monitors any more, or when the host exits.
pub fn end(session: Arc<Session>, keeper: Option<Keeper>) -> io::Result<JoinHandle<()>> {
    let mut is_kept = false;
    if let Some(Keeper { hooks, host }) = keeper {
        tracing::info!("the server has gone");
        let closing = Arc::clone(&session);
        thread::Builder::new().name("host".into()).spawn(move || {
            host.wait();
            closing.close();
        })?;
        is_kept = hooks.adapter.invite_successor();
    }
    if is_kept {
        hosting::abandon(&session);
    }
    thread::Builder::new().name("keeper".into()).spawn(move || {
        if is_kept {
            hosting::keep(&session, PATIENCE);
        }
        session.close();
    })
}
