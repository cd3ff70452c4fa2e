//! `cargo xtask bench`: tailcue, the floor and Qwen Code's own monitor, in one run.

mod delays;
mod files;
mod floods;
mod keeper;
mod qwen;
mod shapes;

use crate::project;
use anyhow::{Result, ensure};
use floods::{Flood, Reader};
use shapes::{SHAPES, Shape};
use std::path::PathBuf;
use std::process::Command;
use std::time::Instant;

/// Measure CPU, memory and delays, and print them as Markdown tables
#[derive(clap::Args)]
pub struct Bench {
    /// Only these parts
    parts: Vec<Part>,
    /// Only the shapes whose names hold this
    #[arg(long, default_value = "")]
    shape: String,
    /// Measure this tailcue, such as an earlier release, in place of the one that is built
    #[arg(long)]
    binary: Option<PathBuf>,
    /// The log to pour through Qwen Code. Given only to the isolated run.
    #[arg(long, hide = true)]
    isolated: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Part {
    /// Plain and coloured logs through tailcue, the floor and Qwen Code
    Headline,
    /// Output that moves the cursor, on a pty. It fails if that costs over four times the floor
    Redraws,
    /// Other kinds of output, through each interface and at two sizes
    Shapes,
    /// Latency, start-up and idle cost
    Delays,
    /// `on_change` in a large tree. It fails if a target is missed
    Files,
    /// What a monitor costs under a host, and after a takeover. It fails if a target is missed
    Keeper,
}

/// What a measurement needs.
struct Lab {
    tailcue: PathBuf,
    /// The library's example program.
    example: PathBuf,
    folder: PathBuf,
}

impl Bench {
    pub fn main(self) -> Result<()> {
        if let Some(log) = &self.isolated {
            return qwen::isolated(log);
        }
        let tailcue = project::build("release")?;
        project::run(Command::new("cargo").args([
            "build",
            "--quiet",
            "--release",
            "--package",
            "tailcue",
            "--example",
            "watch",
        ]))?;
        let folder = tempfile::tempdir_in(project::root().join("target"))?;
        let example = tailcue.with_file_name("examples/watch");
        let lab = Lab { example, tailcue: self.binary.clone().unwrap_or(tailcue), folder: folder.path().into() };
        let wanted = |part| self.parts.is_empty() || self.parts.contains(&part);
        if wanted(Part::Headline) {
            headline(&lab, &SHAPES[0], &[(false, "pipe", 10), (true, "pty", 3)])?;
            SHAPES[1..3].iter().try_for_each(|coloured| headline(&lab, coloured, &[(false, "pipe", 10)]))?;
        }
        if wanted(Part::Files) {
            files::report(&lab)?;
        }
        if wanted(Part::Keeper) {
            keeper::report(&lab)?;
        }
        if wanted(Part::Redraws) {
            redraws(&lab, &SHAPES[3..6])?;
        }
        if wanted(Part::Shapes) {
            wide(&lab, SHAPES[..3].iter().chain(&SHAPES[6..]).filter(|shape| shape.name.contains(&self.shape)))?;
        }
        if wanted(Part::Delays) {
            delays::report(&lab)?;
        }
        Ok(())
    }
}

/// Each of the `ways` is whether to use a pty, a name for that, and how many copies of the file to pour.
fn headline(lab: &Lab, shape: &Shape, ways: &[(bool, &str, usize)]) -> Result<()> {
    let file = shape.write(&lab.folder)?;
    let qwen = qwen::measure(&file)?;
    println!(
        "\n| Reader, {} | CPU s per GB | Qwen Code's ÷ this | This ÷ the floor | Peak RSS, MB |\n| --- | --: | --: | --: | --: |",
        shape.name
    );
    println!("| Qwen Code 0.24.4 | {:.2} | 1 | | {} |", qwen.cpu_per_gb, qwen.peak_kb / 1000);
    for &(tty, way, copies) in ways {
        let flood = Flood { shape, file: &file, copies, tty };
        // The readers take turns, so that a noisy spell falls on all of them.
        let readers = [Reader::Floor, Reader::Mcp, Reader::Run];
        let rounds = (0..5)
            .map(|_| readers.iter().map(|reader| flood.through(*reader, lab)).collect())
            .collect::<Result<Vec<Vec<_>>>>()?;
        let cpu = |column: usize| median(rounds.iter().map(|round| round[column].cpu_per_gb).collect());
        for (column, name) in ["the floor", "`tailcue mcp`", "`tailcue run`"].iter().enumerate() {
            let peak_kb = rounds.iter().map(|round| round[column].peak_kb).max().unwrap_or(0);
            let (own, floor) = (cpu(column), cpu(0));
            println!(
                "| {name}, {way} | {own:.2} | {:.1} | {:.2} | {:.1} |",
                qwen.cpu_per_gb / own,
                own / floor,
                peak_kb as f64 / 1000.0
            );
        }
    }
    Ok(())
}

fn redraws(lab: &Lab, shapes: &[Shape]) -> Result<()> {
    println!(
        "\n| Output, by pty | Floor | `mcp` | `mcp` ÷ the floor | Peak RSS, MB |\n| --- | --: | --: | --: | --: |"
    );
    let mut worst: f64 = 0.0;
    for shape in shapes {
        let file = shape.write(&lab.folder)?;
        let flood = Flood { shape, file: &file, copies: 1, tty: true };
        let rounds = (0..3).map(|_| Ok((flood.through(Reader::Floor, lab)?, flood.through(Reader::Mcp, lab)?)));
        let rounds = rounds.collect::<Result<Vec<_>>>()?;
        let floor = median(rounds.iter().map(|(floor, _)| floor.cpu_per_gb).collect());
        let own = median(rounds.iter().map(|(_, own)| own.cpu_per_gb).collect());
        let peak_kb = rounds.iter().map(|(_, own)| own.peak_kb).max().unwrap_or(0);
        println!("| {} | {floor:.1} | {own:.1} | {:.1} | {:.1} |", shape.name, own / floor, peak_kb as f64 / 1000.0);
        worst = worst.max(own / floor);
    }
    ensure!(worst <= 4.0, "a flood of redraws costs {worst:.1} times the floor");
    Ok(())
}

fn wide<'a>(lab: &Lab, shapes: impl Iterator<Item = &'a Shape>) -> Result<()> {
    println!(
        "\nCPU seconds per GB, at 100 MB / at 1 GB.\n\n| Output | Floor | `run` | `mcp` | Library | Peak RSS, MB |\n| --- | --: | --: | --: | --: | --: |"
    );
    for shape in shapes {
        let file = shape.write(&lab.folder)?;
        let (mut row, mut peak_kb) = (format!("| {} |", shape.name), 0);
        for reader in [Reader::Floor, Reader::Run, Reader::Mcp, Reader::Library] {
            // The example takes a command and no other argument.
            if reader == Reader::Library && !shape.patterns.is_empty() {
                row += " |";
                continue;
            }
            let [small, large] =
                [1, 10].map(|copies| Flood { shape, file: &file, copies, tty: false }.through(reader, lab));
            let (small, large) = (small?, large?);
            row += &format!(" {:.1} / {:.2} |", small.cpu_per_gb, large.cpu_per_gb);
            peak_kb = peak_kb.max(large.peak_kb);
        }
        println!("{row} {:.1} |", peak_kb as f64 / 1000.0);
    }
    Ok(())
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or(f64::NAN)
}

/// How long `work` takes, without the dropping of its result.
fn ms<T>(work: impl FnOnce() -> Result<T>) -> Result<f64> {
    let start = Instant::now();
    let kept = work()?;
    let elapsed = start.elapsed();
    drop(kept);
    Ok(elapsed.as_secs_f64() * 1000.0)
}
