//! `tailcue mcp`

use super::{Outcome, SessionFlags};
use crate::hosts::{Host, lineage};
use crate::mcp::{Approval, serve};
use std::process::ExitCode;
use tailcue_session::hosting;

/// Serve the monitor tools over MCP on stdio, for one agent session
#[derive(clap::Args)]
pub struct Mcp {
    #[command(flatten)]
    session: SessionFlags,
    /// Who approves a command that is not read-only
    #[arg(long, default_value = "ask")]
    approval: Approval,
    /// The host whose hooks `tailcue install` has set up
    #[arg(long)]
    host: Option<Host>,
}

impl Mcp {
    pub fn main(self) -> Outcome {
        tailcue::adopt_orphans();
        let group = self.host.and_then(|_| lineage::host_pid());
        let session = hosting::in_group(self.session.builder("mcp"), group).build()?;
        crate::trace::start(session.store());
        serve(session, self.approval, self.host)?;
        Ok(ExitCode::SUCCESS)
    }
}
