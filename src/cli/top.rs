//! `tailcue top`

use super::Outcome;
use std::io::{IsTerminal, stdin, stdout};
use std::process::ExitCode;

/// Watch all monitors and their live output, and stop any of them
#[derive(clap::Args)]
#[command(after_help = "The keys are shown on screen. A > marks each line that the agent was given.")]
pub struct Top {}

impl Top {
    pub fn main(self) -> Outcome {
        if !stdin().is_terminal() || !stdout().is_terminal() {
            return Err("top needs a terminal. For a list, use: tailcue tasks".into());
        }
        crate::top::run(tailcue::Store::from_env())?;
        Ok(ExitCode::SUCCESS)
    }
}
