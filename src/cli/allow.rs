//! `tailcue allow`

use super::{Outcome, consent};
use crate::visible::visible;
use std::io::Write;
use std::process::ExitCode;
use tailcue_policy::UserConfig;

const AFTER_HELP: &str = "\
Examples:
  tailcue allow 'Monitor(npm run dev)'    that command, with or without more arguments
  tailcue allow 'Monitor(cargo *)'        cargo with any arguments";

/// Let agents run a command without asking, in every project
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Allow {
    /// A rule such as 'Monitor(npm run dev)'
    #[arg(required = true, value_name = "RULE")]
    rules: Vec<String>,
}

impl Allow {
    pub fn main(self) -> Outcome {
        let config = UserConfig::locate()?;
        self.rules.iter().try_for_each(|rule| UserConfig::check_rule(rule))?;
        let listed: String = self.rules.iter().map(|rule| format!("  {}\n", visible(rule))).collect();
        consent::require(&format!("{listed}Let agents run this without asking, in every project?"))?;
        self.rules.iter().try_for_each(|rule| config.allow(rule))?;
        writeln!(std::io::stdout(), "Saved in {}", config.location().display())?;
        Ok(ExitCode::SUCCESS)
    }
}
