//! `tailcue check`

use super::Outcome;
use super::run::shell_string;
use crate::hosts::Host;
use crate::hosts::limits::{Ruling, ruling};
use crate::visible::visible;
use serde_json::json;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use tailcue::MonitorArgs;

const AFTER_HELP: &str = "\
Examples:
  tailcue check 'tail -f app.log | grep ERROR'
  tailcue check --json -- npm run dev

The exit status is 0 whatever the verdict.";

/// Say whether an agent may run a command, and why. Runs nothing
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Check {
    /// One shell string, or several words after `--`
    #[arg(required = true)]
    command: Vec<String>,
    /// Print {"verdict":"allow|ask|deny","reason":"…"}
    #[arg(long)]
    json: bool,
    /// Where it would run [default: the project root]
    #[arg(long, value_name = "DIR")]
    directory: Option<PathBuf>,
    /// A workspace folder; the first is the project root
    #[arg(long, value_name = "DIR", default_value = ".")]
    workspace: Vec<PathBuf>,
    /// Also apply the limits that are set in this host
    #[arg(long)]
    host: Option<Host>,
}

impl Check {
    pub fn main(self) -> Outcome {
        let args = MonitorArgs { directory: self.directory, ..MonitorArgs::new(shell_string(&self.command)?) };
        let (verdict, reason, rules) = match ruling(self.host, self.workspace, None, &args) {
            Ruling::Allow(approved) => ("allow", approved.reason().to_owned(), Vec::new()),
            Ruling::Ask(prompt) => ("ask", prompt.reason, prompt.rules),
            Ruling::Deny(refusal) => ("deny", refusal, Vec::new()),
        };
        let mut out = std::io::stdout();
        if self.json {
            writeln!(out, "{}", json!({"verdict": verdict, "reason": reason, "rules": rules}))?;
        } else {
            writeln!(out, "{verdict}: {}", visible(reason))?;
            if !rules.is_empty() {
                writeln!(out, "To allow it: {}", visible(crate::mcp::allow_command(&rules)))?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}
