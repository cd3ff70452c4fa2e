//! `cargo xtask hosts`: real agent hosts, a scripted model, and assertions on what the model is sent.

mod boundary;
pub mod drivers;
mod examples;
mod offer;
mod reminders;
pub mod rig;
mod runner;
mod scenarios;
mod takeover;

use crate::{project, sandbox};
use anyhow::{Context, Result};
use rig::Rig;
use runner::Run;
use std::num::NonZeroUsize;
use std::path::PathBuf;

/// Run the scenarios against the real hosts, installed from npm at pinned versions
#[derive(clap::Args)]
pub struct Hosts {
    /// Only these hosts
    hosts: Vec<String>,
    /// Only these scenarios, each as NAME or HOST/NAME
    #[arg(long, short, value_delimiter = ',')]
    scenarios: Vec<String>,
    /// How many scenarios to run at once. The limits on a wake's delay are multiplied by it
    #[arg(long, short, default_value = "3")]
    jobs: NonZeroUsize,
    /// Repeat a failed scenario once, alone. A busy machine can make a host's UI drop a key
    #[arg(long)]
    retry: bool,
    /// Test this tailcue instead of building one
    #[arg(long)]
    binary: Option<PathBuf>,
    /// The binary under test. Given only to the isolated run of one scenario.
    #[arg(long, hide = true)]
    isolated: Option<PathBuf>,
}

impl Hosts {
    pub fn main(self) -> Result<()> {
        let chosen = |names: &[String], name: &str| names.is_empty() || names.iter().any(|chosen| chosen == name);
        let drivers = drivers::ALL.iter().filter(|driver| chosen(&self.hosts, driver.facts().name));
        let runs: Vec<Run> = drivers
            .flat_map(|&driver| scenarios::of(driver).map(move |&scenario| Run { driver, scenario }))
            .filter(|run| chosen(&self.scenarios, run.scenario.0) || chosen(&self.scenarios, &run.to_string()))
            .collect();
        let first = runs.first().context("no such host or scenario")?;
        if let Some(tailcue) = self.isolated {
            sandbox::enter()?;
            let rig = Rig { jobs: self.jobs.get().try_into()?, ..Rig::new(first.driver, tailcue)? };
            let outcome = (first.scenario.1)(&rig).with_context(|| rig.screens());
            std::fs::write("/tmp/trace.log", rig.trace())?;
            return rig.model.accepted_all().and(outcome);
        }
        runner::run_all(&runs, &self.binary.map_or_else(|| project::build("dev"), Ok)?, self.jobs, self.retry)
    }
}
