//! The MCP server: a thin layer over [`tailcue::tools`]. Only this module knows rmcp.

mod approval;
mod caller;
pub mod front;
mod lifetime;
mod protocol;
mod roots;
mod sent;
mod server;
mod stdin;

pub use approval::{Approval, allow_command};

use crate::hosts::Host;
use lifetime::Keeper;
use rmcp::ServiceExt;
use server::Server;
use std::sync::Arc;
use std::time::Duration;
use tailcue::Session;
use tailcue_process::ExitWatch;
use tailcue_session::HookHandler;
use tokio::sync::Notify;

/// After the end of input, replies in flight get this long to reach a client that still reads.
const LAST_REPLIES: Duration = Duration::from_secs(1);
/// The host's first hook should find the monitors that were taken over. But a slow keeper must not fail the handshake.
const TAKEOVER_WAIT: Duration = Duration::from_secs(2);

/// Serves until stdin ends or a signal comes, and returns once every monitor has ended or passed to a successor.
/// Under an `installed` host this process is a keeper, and `host_process` is what its monitors do not outlive.
pub fn serve(
    session: Session,
    approval: Approval,
    installed: Option<Host>,
    host_process: Option<ExitWatch>,
) -> std::io::Result<()> {
    let session = Arc::new(session);
    let (signalled, input_ended) = (Arc::new(Notify::new()), Arc::new(Notify::new()));
    let (on_signal, closing) = (Arc::clone(&signalled), Arc::clone(&session));
    // A host signals only the front, so a signal to this process means that the monitors are to end too.
    tailcue_process::on_termination(move |_| {
        on_signal.notify_one();
        closing.close();
    })?;

    let server = Server::new(Arc::clone(&session), approval, installed);
    if let Some(hooks) = server.hooks.clone() {
        let (done, wait) = std::sync::mpsc::channel();
        std::thread::Builder::new().name("takeover".into()).spawn(move || {
            hooks.take_over();
            done.send(())
        })?;
        let _ = wait.recv_timeout(TAKEOVER_WAIT);
    }
    let mut keeper = server.hooks.clone().zip(host_process).map(|(hooks, host)| Keeper { hooks, host });
    let sent = server.sent.clone();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let ending = runtime.block_on(async {
        let (input, output) = rmcp::transport::io::stdio_pipes();
        let transport = (stdin::Watched::new(input, Arc::clone(&input_ended)), output);
        let mut serving = tokio::spawn(async {
            if let Ok(service) = server.serve(transport).await {
                let _ = service.waiting().await;
            }
        });
        let mut has_replies = false;
        tokio::select! {
            _ = &mut serving => {}
            // rmcp would let a `task_wait` in flight keep the monitors alive after the host has gone.
            () = input_ended.notified() => has_replies = true,
            () = signalled.notified() => keeper = None,
        }
        sent.withdraw_all();
        let ending = lifetime::end(session, keeper);
        if has_replies {
            let _ = tokio::time::timeout(LAST_REPLIES, serving).await;
        }
        ending
    });
    // A read of stdin on a blocking thread cannot be cancelled.
    runtime.shutdown_background();
    if installed.is_some() {
        front::say_goodbye();
    }
    let _ = ending?.join();
    Ok(())
}
