//! The two processes through which Claude Code can be woken. Each finds the next server if its own goes.

use super::batches::SPACING;
use crate::hosts::{hook, lineage};
use serde_json::{Value, json};
use std::io::{self, Write};
use std::process::ExitCode;
use std::thread::sleep;
use std::time::{Duration, Instant};
use tailcue_session::ServerReply;

/// A relay with no server looks for one this often at first, and later less often: the user may have turned it off.
const QUICK_RETRY: Duration = Duration::from_millis(200);
const SLOW_RETRY: Duration = Duration::from_secs(2);
/// By then the monitors of a server that has gone have ended.
const SUCCESSOR_TIMEOUT: Duration = Duration::from_secs(90);

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum, serde::Serialize, serde::Deserialize)]
pub enum Relay {
    /// A plugin monitor, which prints events for as long as the session lasts
    Stream,
    /// An asyncRewake hook, which prints one delivery and exits
    Rewake,
}

/// Waits for a server, and then for its reply, which is null if it has no use for this process.
/// `None` once Claude Code has exited, or there has been no server for the time of `patience`.
fn next(relay: Relay, host: Option<u32>, patience: Duration) -> Option<ServerReply> {
    let mut last_seen = Instant::now();
    // When its host exits, a process gets another parent.
    while host.is_some() && lineage::host_pid() == host {
        if has_server() {
            if let Some(reply) = hook::ask(&json!({"relay": relay})) {
                return Some(reply);
            }
            last_seen = Instant::now();
        } else if last_seen.elapsed() >= patience {
            break;
        }
        sleep(if last_seen.elapsed() < SUCCESSOR_TIMEOUT { QUICK_RETRY } else { SLOW_RETRY });
    }
    None
}

fn has_server() -> bool {
    hook::ask(&json!({"relay": "ping"})).is_some()
}

pub fn stream() -> io::Result<()> {
    let host = lineage::host_pid();
    // Claude Code starts the stream only once, before or after its server.
    while let Some(reply) = next(Relay::Stream, host, Duration::MAX)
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
    // A server that comes later has hooks of its own to start a rewake.
    let patience = if has_server() { SUCCESSOR_TIMEOUT } else { Duration::ZERO };
    let Some(reply) = next(Relay::Rewake, lineage::host_pid(), patience) else { return ExitCode::SUCCESS };
    let Some(text) = reply.value.as_str() else { return ExitCode::SUCCESS };
    if io::stderr().write_all(text.as_bytes()).is_err() {
        return ExitCode::SUCCESS;
    }
    reply.confirm();
    wake_status.into()
}
