//! The two processes through which Claude Code can be woken. Each ends when the server does.

use super::batches::SPACING;
use crate::hosts::{hook, lineage};
use serde_json::{Value, json};
use std::io::{self, Write};
use std::process::ExitCode;
use std::thread::sleep;
use std::time::{Duration, Instant};
use tailcue_session::ServerReply;

/// Claude Code starts the stream and the server in either order.
const SERVER_TIMEOUT: Duration = Duration::from_secs(60);
const RETRY: Duration = Duration::from_millis(200);

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum, serde::Serialize, serde::Deserialize)]
pub enum Relay {
    /// A plugin monitor, which prints events for as long as the session lasts
    Stream,
    /// An asyncRewake hook, which prints one delivery and exits
    Rewake,
}

/// Null if the server has no use for this process, and `None` if there is no server.
fn next(relay: Relay) -> Option<ServerReply> {
    hook::ask(&json!({"relay": relay}))
}

pub fn stream() -> io::Result<()> {
    let (start, host) = (Instant::now(), lineage::host_pid());
    // Ping until the server is up. After that, a failed request means that it has exited.
    while hook::ask(&json!({"relay": "ping"})).is_none()
        && start.elapsed() < SERVER_TIMEOUT
        && lineage::host_pid() == host
    {
        sleep(RETRY);
    }
    while let Some(reply) = next(Relay::Stream)
        && let Some(batches) = reply.value.as_array()
    {
        for (at, batch) in batches.iter().filter_map(Value::as_str).enumerate() {
            if at > 0 {
                sleep(SPACING);
            }
            io::stdout().write_all(batch.as_bytes())?;
        }
        reply.confirm();
    }
    Ok(())
}

/// Exits with `wake_status` if it printed a delivery.
pub fn rewake(wake_status: u8) -> ExitCode {
    // Claude Code counts a hook as failed if its input cannot be written.
    let _ = io::copy(&mut io::stdin(), &mut io::sink());
    let Some(reply) = next(Relay::Rewake) else { return ExitCode::SUCCESS };
    let Some(text) = reply.value.as_str() else { return ExitCode::SUCCESS };
    if io::stderr().write_all(text.as_bytes()).is_err() {
        return ExitCode::SUCCESS;
    }
    reply.confirm();
    wake_status.into()
}
