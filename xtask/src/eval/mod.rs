//! Scores what an idle agent is told of recorded output, on a simulated clock.

mod case;
mod score;

use anyhow::{Result, ensure};
use case::Case;
use score::{Score, States};
use std::path::PathBuf;
use tailcue_stream::{Cleaner, Piece};

/// Score recorded output: what is heard in time, whether the states are true, and the wakes and characters
#[derive(clap::Args)]
pub struct Eval {
    /// Cases, or folders of them. docs/performance.md has their format.
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// Print every delivery
    #[arg(long)]
    show: bool,
    /// Print each moment that was missed, and each round whose state was not right
    #[arg(long)]
    faults: bool,
    /// Print each case's output at once, and expect the same by its end
    #[arg(long)]
    at_once: bool,
    /// Hide the recorded ports, as a container does
    #[arg(long)]
    no_ports: bool,
    /// Fail if less than this percentage is met
    #[arg(long, value_name = "PERCENT")]
    floor: Option<f64>,
    /// Fail if more cases than this are over their wakes
    #[arg(long, value_name = "CASES")]
    most_over: Option<usize>,
    /// Fail if less than this percentage of states is right, or if any good news is false
    #[arg(long, value_name = "PERCENT")]
    states_floor: Option<f64>,
    /// Fail if a row in the table of known tools matches no line of these cases
    #[arg(long)]
    covers_table: bool,
}

impl Eval {
    pub fn main(self) -> Result<()> {
        let mut cases = Case::load_all(&self.paths)?;
        ensure!(!cases.is_empty(), "there is no case in {:?}", self.paths);
        let (mut shares, mut wakes, mut sizes) = (Vec::new(), Vec::new(), Vec::new());
        let (mut states, mut over) = (States::default(), 0);
        for case in &mut cases {
            self.adjust(case);
            let (name, heard) = (&case.name, case.play()?);
            let score = Score::of(case, &heard);
            if self.show {
                heard.iter().for_each(|(at, text)| println!("--- {name} at {at:.1} s\n{text}"));
            }
            if self.show || self.faults {
                score.faults.iter().for_each(|fault| println!("--- {name} {fault}"));
            }
            let (met, expected) = (score.met, case.expect.len());
            let size = heard.iter().map(|(_, text)| text.chars().count()).sum();
            let is_over = case.most_wakes.is_some_and(|most| heard.len() > most);
            let mark = if is_over { '!' } else { ' ' };
            println!(
                "{name:36}{met:3}/{expected:<3} met {:3} wakes{mark}{size:8} characters{}",
                heard.len(),
                score.states
            );
            if expected > 0 {
                shares.push(100.0 * met as f64 / expected as f64);
            }
            wakes.push(heard.len());
            sizes.push(size);
            states.add(score.states);
            over += usize::from(is_over);
        }
        // The mean is over cases, so that a long log counts no more than a short one.
        let share = shares.iter().sum::<f64>() / shares.len() as f64;
        println!(
            "{share:.1}% met; {} wakes, median {}; median {:.0} characters, worst {}; {over} of {} over their wakes{states}",
            wakes.iter().sum::<usize>(),
            median(&wakes),
            median(&sizes),
            sizes.iter().max().unwrap_or(&0),
            cases.len(),
        );
        ensure!(self.floor.is_none_or(|floor| share >= floor), "too few moments are met");
        ensure!(self.most_over.is_none_or(|most| over <= most), "too many cases are over their wakes");
        if let Some(floor) = self.states_floor {
            ensure!(states.told_good + states.false_all_clears == 0, "some good news is false");
            ensure!(100.0 * states.right as f64 / states.rounds() as f64 >= floor, "too few states are right");
        }
        if self.covers_table {
            let rows = unmatched_rows(&cases);
            ensure!(rows.is_empty(), "no recording has a line for these rows:\n{}", rows.join("\n"));
        }
        Ok(())
    }

    fn adjust(&self, case: &mut Case) {
        if self.no_ports || self.at_once {
            case.ports.clear();
        }
        if self.at_once {
            case.output.iter_mut().for_each(|(at, _)| *at = 0.0);
            case.expect.iter_mut().for_each(|want| (want.from, want.by) = (0.0, None));
            case.states.clear();
        }
    }
}

fn unmatched_rows(cases: &[Case]) -> Vec<String> {
    let mut lines = String::new();
    for case in cases {
        // Each read is shown, since a row may be for a line that the tool goes on to erase.
        let mut keep = |piece: Piece<'_>| match piece {
            Piece::Lines(block) => lines.push_str(block.text()),
            Piece::Text { text, .. } => lines.extend([text, "\n"]),
            _ => {}
        };
        let mut cleaner = Cleaner::default();
        for line in case.output.iter().flat_map(|(_, text)| text.split_inclusive('\n')) {
            cleaner.push(line.as_bytes(), &mut keep);
            cleaner.show(&mut keep);
        }
        cleaner.finish(keep);
    }
    tailcue_stream::unmatched_rows(lines.lines())
}

fn median(values: &[usize]) -> f64 {
    let mut values = values.to_vec();
    values.sort_unstable();
    (values[(values.len() - 1) / 2] + values[values.len() / 2]) as f64 / 2.0
}
