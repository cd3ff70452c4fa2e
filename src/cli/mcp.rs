//! `tailcue mcp`

use super::{Outcome, SessionFlags};
use crate::mcp::{Approval, serve};
use std::process::ExitCode;
use tailcue::Session;

/// Serve the monitor tools over MCP on stdio, for one agent session
#[derive(clap::Args)]
pub struct Mcp {
    #[command(flatten)]
    session: SessionFlags,
    /// Who approves a command that is not read-only
    #[arg(long, default_value = "ask")]
    approval: Approval,
}

impl Mcp {
    pub fn main(self) -> Outcome {
        tailcue::adopt_orphans();
        serve(Session::new(self.session.options("mcp"))?, self.approval)?;
        Ok(ExitCode::SUCCESS)
    }
}
