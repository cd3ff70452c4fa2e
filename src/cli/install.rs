//! `tailcue install` and `tailcue uninstall`

use super::Outcome;
use crate::hosts::Host;
use crate::hosts::setup::{self, Target};
use std::io::stdout;
use std::process::ExitCode;

/// Connect tailcue to an agent host, so that events reach the model by themselves
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  tailcue install claude\n  tailcue install qwen --replace-builtin --dry-run")]
pub struct Install {
    host: Host,
    /// Print what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Also turn off the host's own monitor tool (qwen, claude)
    #[arg(long)]
    replace_builtin: bool,
    /// Also turn on the experimental settings that waking an idle agent needs (gemini)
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
        let mut target = Target::of(self.host)?;
        (target.replace_builtin, target.experimental) = (self.replace_builtin, self.experimental);
        setup::install(self.host, &target, self.dry_run, &mut stdout())?;
        Ok(ExitCode::SUCCESS)
    }
}

impl Uninstall {
    pub fn main(self) -> Outcome {
        setup::uninstall(self.host, &Target::of(self.host)?, self.dry_run, &mut stdout())?;
        Ok(ExitCode::SUCCESS)
    }
}
