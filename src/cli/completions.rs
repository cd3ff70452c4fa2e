//! `tailcue completions`

use super::{Cli, Outcome};
use clap::CommandFactory;
use std::io::Write;
use std::process::ExitCode;

const AFTER_HELP: &str = "\
Examples:
  source <(tailcue completions bash)
  tailcue completions fish > ~/.config/fish/completions/tailcue.fish";

/// Print a completion script for a shell
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Completions {
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn main(self) -> Outcome {
        // The generator panics on a closed pipe, so it writes to memory.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "tailcue", &mut script);
        std::io::stdout().write_all(&script)?;
        Ok(ExitCode::SUCCESS)
    }
}
