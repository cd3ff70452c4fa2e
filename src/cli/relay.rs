//! `tailcue relay`

use super::Outcome;
use crate::hosts::relay;
use std::process::ExitCode;

/// What Claude Code runs in the background: waits for this session's events and prints them
#[derive(clap::Args)]
#[command(hide = true)]
pub struct Relay {
    relay: relay::Relay,
    /// The exit status of a rewake that has something to say
    #[arg(long, default_value_t = 2)]
    wake_status: u8,
}

impl Relay {
    pub fn main(self) -> Outcome {
        Ok(match self.relay {
            relay::Relay::Stream => relay::stream().map(|()| ExitCode::SUCCESS)?,
            relay::Relay::Rewake => relay::rewake(self.wake_status),
        })
    }
}
