//! Scores what an idle agent is told of recorded output, on a simulated clock.

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use std::path::{Path, PathBuf};
use tailcue_session::{Cause, Simulation, Wake};
use tailcue_stream::{Options, Pattern};

/// The agent keeps listening this long after the last output.
const LINGER_MS: u64 = 4000;
/// About how long a command takes to exit after its last output.
const EXIT_MS: u64 = 20;

/// Score recorded output: what is heard in time, and at how many wakes and characters
#[derive(clap::Args)]
pub struct Eval {
    /// Cases, or folders of them. docs/performance.md has their format.
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// Print every delivery, and what was missed
    #[arg(long)]
    show: bool,
    /// Print each case's output at once, and expect the same by its end
    #[arg(long)]
    at_once: bool,
    /// Fail if less than this percentage is met, or if any case is over its wakes
    #[arg(long, value_name = "PERCENT")]
    floor: Option<f64>,
}

#[derive(Deserialize)]
struct Case {
    output: Vec<(f64, String)>,
    exit: Option<i32>,
    #[serde(default)]
    arguments: Arguments,
    most_wakes: Option<usize>,
    expect: Vec<Expectation>,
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
struct Expectation {
    from: f64,
    by: Option<f64>,
    any: Vec<Vec<String>>,
}

impl Eval {
    pub fn main(self) -> Result<()> {
        let (mut shares, mut wakes, mut sizes, mut over) = (Vec::new(), Vec::new(), Vec::new(), 0);
        for file in files(&self.paths)? {
            let name = file.file_name().unwrap_or_default().to_string_lossy().replace(".json.xz", "");
            let mut case = load(&file).with_context(|| file.display().to_string())?;
            if self.at_once {
                case.output.iter_mut().for_each(|(at, _)| *at = 0.0);
                case.expect.iter_mut().for_each(|want| (want.from, want.by) = (0.0, None));
            }
            let heard = play(&case)?;
            let missed: Vec<_> = case.expect.iter().filter(|want| !want.is_met(&heard)).collect();
            if self.show {
                heard.iter().for_each(|(ms, text)| println!("--- {name} at {:.1} s\n{text}", *ms as f64 / 1000.0));
                missed.iter().for_each(|want| println!("--- {name} missed {want:?}"));
            }
            let (expected, size) = (case.expect.len(), heard.iter().map(|(_, text)| text.chars().count()).sum());
            let (met, is_over) = (expected - missed.len(), case.most_wakes.is_some_and(|most| heard.len() > most));
            let mark = if is_over { '!' } else { ' ' };
            println!("{name:36}{met:3}/{expected:<3} met {:3} wakes{mark}{size:8} characters", heard.len());
            shares.extend((expected > 0).then(|| 100.0 * met as f64 / expected as f64));
            wakes.push(heard.len());
            sizes.push(size);
            over += usize::from(is_over);
        }
        ensure!(!sizes.is_empty(), "there is no case in {:?}", self.paths);
        // The mean is over cases, so that a long log counts no more than a short one.
        let share = shares.iter().sum::<f64>() / shares.len() as f64;
        let (cases, worst) = (sizes.len(), sizes.iter().copied().max().unwrap_or(0));
        let (wakes, size) = (median(wakes), median(sizes));
        println!(
            "{share:.1}% met; median {wakes} wakes, {size:.0} characters; worst {worst}; {over} of {cases} over their wakes"
        );
        ensure!(self.floor.is_none_or(|floor| share >= floor && over == 0), "below the floor");
        Ok(())
    }
}

impl Expectation {
    fn is_met(&self, heard: &[(u64, String)]) -> bool {
        let in_time = |ms: u64| (self.from..=self.by.unwrap_or(f64::MAX)).contains(&(ms as f64 / 1000.0));
        let results = heard.iter().filter(|(ms, _)| in_time(*ms)).flat_map(|(_, text)| text.split("<result>").skip(1));
        let seen: String = results.filter_map(|rest| rest.split("</result>").next()).collect();
        let seen = squeeze(&seen.replace("&lt;", "").replace("&gt;", "").replace("&amp;", ""));
        self.any.iter().any(|texts| texts.iter().all(|text| seen.contains(&squeeze(text))))
    }
}

fn files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        if path.is_dir() {
            let mut inside = std::fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
            inside.retain(|path| path.is_dir() || path.extension().is_some_and(|extension| extension == "xz"));
            inside.sort();
            files.extend(self::files(&inside)?);
        } else {
            files.push(path.clone());
        }
    }
    Ok(files)
}

fn load(file: &Path) -> Result<Case> {
    let mut json = Vec::new();
    lzma_rs::xz_decompress(&mut &std::fs::read(file)?[..], &mut json)?;
    Ok(serde_json::from_slice(&json)?)
}

fn play(case: &Case) -> Result<Vec<(u64, String)>> {
    let pattern = |source: &Option<String>| source.as_deref().map(Pattern::new).transpose();
    let Arguments { r#match, ignore, changes_only } = &case.arguments;
    let options = Options {
        matching: pattern(r#match)?,
        ignoring: pattern(ignore)?,
        changes_only: *changes_only,
        ..Options::default()
    };
    let mut agent = Simulation::new(1, &options, Wake::Auto);
    for (seconds, text) in &case.output {
        agent.wait(((seconds * 1000.0) as u64).saturating_sub(agent.ms())).write(0, text);
    }
    if let Some(code) = case.exit {
        agent.wait(EXIT_MS).end(0, Cause::Exit(code));
    }
    agent.wait(LINGER_MS);
    Ok(agent.wakes)
}

/// Only letters and digits are compared.
fn squeeze(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).collect()
}

fn median(mut values: Vec<usize>) -> f64 {
    values.sort_unstable();
    (values[(values.len() - 1) / 2] + values[values.len() / 2]) as f64 / 2.0
}
