//! The MCP server: a thin layer over [`tailcue::tools`]. Only this module knows rmcp.

mod approval;
mod caller;
mod protocol;
mod roots;
mod sent;
mod server;
mod stdin;

pub use approval::{Approval, allow_command};

use crate::hosts::Host;
use rmcp::ServiceExt;
use server::Server;
use std::sync::Arc;
use std::time::Duration;
use tailcue::Session;
use tokio::sync::Notify;

/// After the end of input, replies in flight get this long to reach a client that still reads.
const LAST_REPLIES: Duration = Duration::from_secs(1);

/// Serves until stdin ends or a signal comes, then stops every monitor.
pub fn serve(session: Session, approval: Approval, installed: Option<Host>) -> std::io::Result<()> {
    let session = Arc::new(session);
    let (signalled, input_ended) = (Arc::new(Notify::new()), Arc::new(Notify::new()));
    let on_signal = Arc::clone(&signalled);
    tailcue_process::on_termination(move |_| on_signal.notify_one())?;

    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(async {
        let (input, output) = rmcp::transport::io::stdio_pipes();
        let transport = (stdin::Watched::new(input, Arc::clone(&input_ended)), output);
        let serving = async {
            if let Ok(service) = Server::new(Arc::clone(&session), approval, installed).serve(transport).await {
                let _ = service.waiting().await;
            }
        };
        // rmcp would let a `task_wait` in flight keep the monitors alive after the host has gone.
        let abandoned = async {
            input_ended.notified().await;
            let session = Arc::clone(&session);
            tokio::task::spawn_blocking(move || session.close());
            tokio::time::sleep(LAST_REPLIES).await;
        };
        tokio::select! {
            () = serving => {}
            () = abandoned => {}
            () = signalled.notified() => {}
        }
    });
    session.close();
    // A read of stdin on a blocking thread cannot be cancelled.
    runtime.shutdown_background();
    Ok(())
}
