//! `tailcue mcp`, and the keeper behind it

use super::{Outcome, SessionFlags};
use crate::hosts::{Host, lineage};
use crate::mcp::{Approval, front, serve};
use std::ffi::OsString;
use std::process::ExitCode;
use tailcue_process::ExitWatch;
use tailcue_session::hosting::{self, HostProcesses};

/// Serve the monitor tools over MCP on stdio, for one agent session
#[derive(clap::Args)]
pub struct Mcp {
    #[command(flatten)]
    session: SessionFlags,
    /// Who approves a command that is not read-only
    #[arg(long, default_value = "ask")]
    approval: Approval,
    /// The host whose hooks `tailcue install` has set up. Monitors then outlive this server for that host's next one
    #[arg(long)]
    host: Option<Host>,
}

/// What `tailcue mcp --host` runs behind itself, to hold the session
#[derive(clap::Args)]
#[command(hide = true)]
pub struct Keeper {
    /// The process id of that server
    #[arg(long)]
    server_pid: u32,
    /// The process id of its host
    #[arg(long)]
    host_pid: Option<u32>,
    #[command(flatten)]
    mcp: Mcp,
}

impl Mcp {
    pub fn main(self) -> Outcome {
        if self.host.is_none() {
            return self.serve(None);
        }
        let mut arguments: Vec<OsString> = vec!["keeper".into(), format!("--server-pid={}", std::process::id()).into()];
        arguments.extend(lineage::host_pid().map(|pid| format!("--host-pid={pid}").into()));
        arguments.extend(std::env::args_os().skip(2));
        Ok(front::run(&arguments)?)
    }

    fn serve(self, processes: Option<HostProcesses>) -> Outcome {
        tailcue::adopt_orphans();
        let host_process = processes.and_then(|processes| ExitWatch::open(processes.lasting).ok());
        let session = hosting::under_host(self.session.builder("mcp"), processes).build()?;
        crate::trace::start(session.store());
        serve(session, self.approval, self.host, host_process)?;
        Ok(ExitCode::SUCCESS)
    }
}

impl Keeper {
    pub fn main(self) -> Outcome {
        lineage::keep_for(self.server_pid, self.host_pid);
        let lasting = self.mcp.host.and_then(|host| host.integration().lasting_process());
        self.mcp.serve(self.host_pid.map(|parent| HostProcesses { parent, lasting: lasting.unwrap_or(parent) }))
    }
}
