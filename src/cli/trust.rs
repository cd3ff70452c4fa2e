//! `tailcue trust`

use super::{Outcome, consent};
use crate::visible::visible;
use std::io::Write;
use std::process::ExitCode;
use tailcue_policy::{Config, UserConfig, Workspace};

/// Let this project's config files allow commands, until they change
#[derive(clap::Args)]
#[command(after_help = "Run it in the project root. Until then, the project's files can only ask and deny.")]
pub struct Trust {}

impl Trust {
    pub fn main(self) -> Outcome {
        let project = Config::load(&Workspace::new(vec![".".into()])?)?.project;
        let mut out = std::io::stdout();
        if project.paths.is_empty() {
            return Err("there is no .tailcue.toml or .qwen/settings.json here to trust.".into());
        }
        if project.trusted {
            writeln!(out, "Already trusted.")?;
            return Ok(ExitCode::SUCCESS);
        }
        let files: String = project.paths.iter().map(|path| format!("{}\n", visible(path))).collect();
        let requests: String = project.requests.iter().map(|request| format!("  {}\n", visible(request))).collect();
        consent::require(&format!("{files}{requests}Trust these files as they are now?"))?;
        UserConfig::locate()?.trust(&project)?;
        writeln!(out, "Trusted until they change.")?;
        Ok(ExitCode::SUCCESS)
    }
}
