//! `tailcue install` and `tailcue uninstall`

use super::{Outcome, consent, warn};
use crate::hosts::Host;
use crate::hosts::setup::{self, SetupError, Target};
use clap::ValueEnum;
use std::error::Error;
use std::io::{IsTerminal, Write, stdin, stdout};
use std::process::ExitCode;

/// Connect tailcue to an agent host, so that events reach the model by themselves
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  tailcue install\n  tailcue install claude\n  tailcue install qwen --replace-builtin --dry-run"
)]
pub struct Install {
    /// Without one, each host on PATH is offered
    host: Option<Host>,
    /// Print what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Also turn off the host's own monitor tool (qwen, claude)
    #[arg(long)]
    replace_builtin: bool,
    /// Also turn on the experimental settings that waking an idle agent needs (gemini, copilot)
    #[arg(long)]
    experimental: bool,
}

/// Undo `tailcue install`
#[derive(clap::Args)]
pub struct Uninstall {
    host: Host,
    /// Print what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
}

impl Install {
    pub fn main(self) -> Outcome {
        match self.host {
            Some(host) => Ok(self.connect(host).map(|()| ExitCode::SUCCESS)?),
            None => self.offer(&hosts_on_path()?),
        }
    }

    fn offer(&self, hosts: &[Host]) -> Outcome {
        if !self.dry_run && !stdin().is_terminal() {
            writeln!(stdout(), "To connect the hosts on PATH, run:")?;
            for host in hosts {
                writeln!(stdout(), "  tailcue install {}", host.name())?;
            }
            return Err("no host was named, and stdin is not a terminal to ask on. Nothing was changed.".into());
        }
        let mut status = ExitCode::SUCCESS;
        for &host in hosts {
            if self.dry_run {
                writeln!(stdout(), "{}:", host.name())?;
            } else if !consent::ask(&format!("Connect {}?", host.name()))? {
                continue;
            }
            // One host's trouble does not keep the others from being offered.
            if let Err(error) = self.connect(host) {
                warn(&format!("{}: {error}", host.name()));
                status = ExitCode::FAILURE;
            }
        }
        Ok(status)
    }

    fn connect(&self, host: Host) -> Result<(), SetupError> {
        let mut target = Target::of(host)?;
        target.replace_builtin = self.replace_builtin;
        target.experimental = self.experimental;
        setup::install(&target, self.dry_run, &mut stdout())
    }
}

/// It is an error if there is none.
fn hosts_on_path() -> Result<Vec<Host>, Box<dyn Error>> {
    let mut found = Vec::new();
    for &host in Host::value_variants() {
        if Target::of(host)?.host_program().is_some() {
            found.push(host);
        }
    }
    if found.is_empty() {
        let names: Vec<String> = Host::value_variants().iter().map(|host| host.name()).collect();
        return Err(format!("no host is on PATH. Install one first: {}.", names.join(", ")).into());
    }
    Ok(found)
}

impl Uninstall {
    pub fn main(self) -> Outcome {
        setup::uninstall(&Target::of(self.host)?, self.dry_run, &mut stdout())?;
        Ok(ExitCode::SUCCESS)
    }
}
