//! `cargo xtask hosts`: real agent hosts, a scripted model, and assertions on what the model is sent.

mod boundary;
pub mod drivers;
pub mod rig;
mod scenarios;

use crate::{project, sandbox};
use anyhow::{Context, Result, ensure};
use rig::Rig;
use std::path::PathBuf;
use std::time::Instant;

/// Run the scenarios against the real hosts, installed from npm at pinned versions
#[derive(clap::Args)]
pub struct Hosts {
    /// Only these hosts
    hosts: Vec<String>,
    /// Only these scenarios
    #[arg(long, short, value_delimiter = ',')]
    scenarios: Vec<String>,
    /// The binary under test. Given only to the isolated run of one scenario.
    #[arg(long, hide = true)]
    isolated: Option<PathBuf>,
}

impl Hosts {
    pub fn main(self) -> Result<()> {
        let chosen = |names: &[String], name: &str| names.is_empty() || names.iter().any(|chosen| chosen == name);
        let drivers = drivers::ALL.iter().filter(|driver| chosen(&self.hosts, driver.name()));
        let runs = drivers.flat_map(|&driver| scenarios::of(driver).map(move |scenario| (driver, scenario)));
        let runs: Vec<_> = runs.filter(|(_, (name, _))| chosen(&self.scenarios, name)).collect();
        let (driver, (_, scenario)) = runs.first().context("no such host or scenario")?;
        if let Some(tailcue) = self.isolated {
            sandbox::enter()?;
            let rig = Rig::new(*driver, tailcue)?;
            return scenario(&rig).with_context(|| rig.screens());
        }

        let tailcue = project::build("dev")?;
        let mut failed = 0;
        for (driver, (name, _)) in &runs {
            let scratch = project::root().join(format!("target/hosts/{}-{name}", driver.name()));
            let arguments = ["hosts", driver.name(), "--scenarios", name, "--isolated", &tailcue.to_string_lossy()];
            let mut command = sandbox::isolated(&scratch, &project::npm_package(driver.package())?, &arguments)?;
            let start = Instant::now();
            let passed = command.status()?.success();
            println!(
                "{} {} {name} ({} s)",
                if passed { "ok    " } else { "FAILED" },
                driver.name(),
                start.elapsed().as_secs()
            );
            if passed {
                std::fs::remove_dir_all(scratch)?;
            } else {
                failed += 1;
                println!("       the model's requests are in {}/requests.jsonl", scratch.display());
            }
        }
        println!("hosts: {} passed, {failed} failed", runs.len() - failed);
        ensure!(failed == 0, "a scenario failed");
        Ok(())
    }
}
