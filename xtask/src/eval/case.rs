//! A recording, and what an idle agent hears when it is played on a simulated clock.

use anyhow::{Context, Result};
use serde::Deserialize;
use std::path::{Path, PathBuf};
use tailcue_session::{Cause, Simulation, Wake};
use tailcue_stream::{Options, Pattern};

/// The agent keeps listening this long after the last output.
const LINGER_MS: u64 = 4000;
/// About how long a command takes to exit after its last output.
const EXIT_MS: u64 = 20;

#[derive(Deserialize)]
pub struct Case {
    #[serde(skip)]
    pub name: String,
    pub output: Vec<(f64, String)>,
    pub exit: Option<i32>,
    #[serde(default)]
    arguments: Arguments,
    /// Each change in the ports that the command listened on.
    #[serde(default)]
    pub ports: Vec<(f64, Vec<u16>)>,
    pub most_wakes: Option<usize>,
    pub expect: Vec<Expectation>,
    #[serde(default)]
    pub states: Vec<Round>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Arguments {
    r#match: Option<String>,
    ignore: Option<String>,
    changes_only: bool,
}

/// It is met when the deliveries between `from` and `by` hold every text of one of its lists.
#[derive(Debug, Deserialize)]
pub struct Expectation {
    pub from: f64,
    pub by: Option<f64>,
    pub any: Vec<Vec<String>>,
}

/// The true state after a round of edits, which ends at `at`.
#[derive(Debug, Deserialize)]
pub struct Round {
    pub at: f64,
    pub is: Truth,
    pub note: String,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum Truth {
    Good,
    Bad,
    Either,
}

/// A delivery, and its time in seconds.
pub type Heard = (f64, String);

impl Case {
    /// The cases in these files and folders.
    pub fn load_all(paths: &[PathBuf]) -> Result<Vec<Case>> {
        let mut cases = Vec::new();
        for path in paths {
            if path.is_dir() {
                let mut inside = std::fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
                inside.retain(|path| path.is_dir() || path.extension().is_some_and(|extension| extension == "xz"));
                inside.sort();
                cases.extend(Case::load_all(&inside)?);
            } else {
                cases.push(Case::load(path).with_context(|| path.display().to_string())?);
            }
        }
        Ok(cases)
    }

    fn load(file: &Path) -> Result<Case> {
        let mut json = Vec::new();
        lzma_rs::xz_decompress(&mut &std::fs::read(file)?[..], &mut json)?;
        let name = file.file_name().unwrap_or_default().to_string_lossy().replace(".json.xz", "");
        Ok(Case { name, ..serde_json::from_slice(&json)? })
    }

    pub fn play(&self) -> Result<Vec<Heard>> {
        let pattern = |source: &Option<String>| source.as_deref().map(Pattern::new).transpose();
        let options = Options {
            matching: pattern(&self.arguments.r#match)?,
            ignoring: pattern(&self.arguments.ignore)?,
            changes_only: self.arguments.changes_only,
            ..Options::default()
        };
        let mut agent = Simulation::new(1, &options, Wake::Auto);
        let wait_until = |agent: &mut Simulation, seconds: f64| {
            agent.wait(((seconds * 1000.0) as u64).saturating_sub(agent.ms()));
        };
        let mut changes = self.ports.iter().peekable();
        let mut change_ports_until = |agent: &mut Simulation, seconds: f64| {
            while let Some((at, ports)) = changes.next_if(|(at, _)| *at <= seconds) {
                wait_until(agent, *at);
                agent.ports.clone_from(ports);
            }
        };
        for (seconds, text) in &self.output {
            change_ports_until(&mut agent, *seconds);
            wait_until(&mut agent, *seconds);
            agent.write(0, text);
        }
        change_ports_until(&mut agent, f64::MAX);
        if let Some(code) = self.exit {
            agent.wait(EXIT_MS).end(0, Cause::Exit(code));
        }
        agent.wait(LINGER_MS);
        Ok(agent.wakes.into_iter().map(|(ms, text)| (ms as f64 / 1000.0, text)).collect())
    }
}
