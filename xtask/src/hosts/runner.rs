//! Runs scenarios side by side, each in its own sandbox, and reports on them.

use super::drivers::{AGENT_SDK, Driver, Scenario};
use super::examples;
use crate::{project, sandbox};
use anyhow::{Context, Result, ensure};
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;
use std::{fmt, fs, thread};

/// One scenario in one host.
pub struct Run {
    pub driver: &'static dyn Driver,
    pub scenario: Scenario,
}

/// Goes on after a failure, and fails at the end.
pub fn run_all(runs: &[Run], tailcue: &Path, jobs: NonZeroUsize, retry: bool) -> Result<()> {
    let (start, folder) = (Instant::now(), project::root().join("target/hosts"));
    fs::create_dir_all(&folder)?;
    // Copies are in the sandbox's sight wherever the originals lie, and a build meanwhile does not replace them.
    let programs = tempfile::tempdir_in(&folder)?;
    fs::copy(tailcue, programs.path().join("tailcue")).with_context(|| format!("cannot read {}", tailcue.display()))?;
    fs::copy("/proc/self/exe", programs.path().join("xtask"))?;
    // npm cannot install twice at once into one folder.
    let paths = runs.iter().map(Run::install).collect::<Result<Vec<_>>>()?;

    let next = AtomicUsize::new(0);
    let work = || -> Vec<String> {
        let taken = std::iter::from_fn(|| runs.iter().zip(&paths).nth(next.fetch_add(1, Ordering::Relaxed)));
        let failed = taken.filter(|(run, path)| !run.passes(&folder, programs.path(), path, jobs));
        failed.map(|(run, _)| run.to_string()).collect()
    };
    let mut failed: Vec<String> = thread::scope(|scope| {
        let workers: Vec<_> = (0..jobs.get()).map(|_| scope.spawn(work)).collect();
        workers.into_iter().flat_map(|worker| worker.join().unwrap_or_else(|_| vec!["(a panic)".into()])).collect()
    });
    for (run, path) in runs.iter().zip(&paths).filter(|_| retry) {
        if failed.contains(&run.to_string()) && run.passes(&folder, programs.path(), path, jobs) {
            println!("flaky  {run} passed only when repeated alone");
            failed.retain(|name| *name != run.to_string());
        }
    }
    println!(
        "hosts: {} passed, {} failed, in {} s",
        runs.len() - failed.len(),
        failed.len(),
        start.elapsed().as_secs()
    );
    ensure!(failed.is_empty(), "to repeat what failed: cargo xtask hosts --scenarios {}", failed.join(","));
    Ok(())
}

impl Run {
    /// Installs what it runs, and returns its PATH.
    fn install(&self) -> Result<String> {
        let mut path = project::npm_package(self.driver.facts().package)?;
        let packages: &[&str] = match self.scenario.0 {
            "examples" => &examples::PACKAGES,
            "sdk" => &[AGENT_SDK],
            _ => &[],
        };
        for package in packages {
            path = format!("{}:{path}", project::npm_install(self.scenario.0, package)?.display());
        }
        Ok(path)
    }

    /// Prints its verdict and its output in one piece.
    fn passes(&self, folder: &Path, programs: &Path, path: &str, jobs: NonZeroUsize) -> bool {
        let (start, scratch) =
            (Instant::now(), folder.join(format!("{}-{}", self.driver.facts().name, self.scenario.0)));
        let (passed, output) =
            self.isolated(&scratch, programs, path, jobs).unwrap_or_else(|error| (false, format!("{error:#}\n")));
        let seconds = start.elapsed().as_secs();
        match passed {
            true => print!("ok     {self} ({seconds} s)\n{output}"),
            false => println!("FAILED {self} ({seconds} s)\n{output}       see {}", scratch.display()),
        }
        passed
    }

    fn isolated(&self, scratch: &Path, programs: &Path, path: &str, jobs: NonZeroUsize) -> Result<(bool, String)> {
        let tailcue = programs.join("tailcue");
        let arguments = [
            "hosts",
            "--scenarios",
            &self.to_string(),
            "--jobs",
            &jobs.to_string(),
            "--isolated",
            &tailcue.to_string_lossy(),
        ];
        let output = sandbox::isolated(&programs.join("xtask"), scratch, path, &arguments)?.output()?;
        Ok((output.status.success(), String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned()))
    }
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.driver.facts().name, self.scenario.0)
    }
}
