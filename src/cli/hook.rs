//! `tailcue hook`

use super::Outcome;
use crate::hosts::Host;
use std::io;
use std::process::ExitCode;

/// What a host's hooks run: reads the host's JSON on stdin and prints the reply
#[derive(clap::Args)]
#[command(hide = true)]
pub struct Hook {
    host: Host,
    /// Read nothing and act on this event, for a command that a host runs without input
    event: Option<String>,
}

impl Hook {
    /// Never fails: to a host, a failing hook can mean "block".
    pub fn main(self) -> Outcome {
        let input = match self.event {
            Some(event) => Some(serde_json::json!({"hook_event_name": event})),
            None => io::read_to_string(io::stdin()).ok().and_then(|text| serde_json::from_str(&text).ok()),
        };
        if let Some(input) = input {
            let _ = self.host.integration().hook(input).print();
        }
        Ok(ExitCode::SUCCESS)
    }
}
