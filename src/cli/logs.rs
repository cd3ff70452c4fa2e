//! `tailcue logs`

use super::Outcome;
use std::io::{self, BufWriter, Write};
use std::ops::RangeInclusive;
use std::process::ExitCode;
use std::time::Duration;
use tailcue::{Status, Store};
use tailcue_session::Log;
use tailcue_stream::Pattern;

/// How often a followed log is looked at while it is silent.
const FOLLOW_INTERVAL: Duration = Duration::from_millis(50);

const AFTER_HELP: &str = "\
Examples:
  tailcue logs 3fa2 --lines 120-180
  tailcue logs 3fa2 --tail 20 --follow
  tailcue logs 3fa2 --grep 'panic|timeout' --follow";

/// Print a monitor's output, cleaned and numbered
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Logs {
    /// A monitor's id, the start of one, or its description
    id: String,
    /// Only these lines: A-B, A-, -B or A
    #[arg(long, value_name = "A-B", value_parser = line_range, allow_hyphen_values = true)]
    lines: Option<RangeInclusive<u64>>,
    /// Only lines that match
    #[arg(long, value_name = "REGEX", value_parser = Pattern::new, allow_hyphen_values = true)]
    grep: Option<Pattern>,
    /// Start at the last N of the lines that would be printed
    #[arg(long, value_name = "N")]
    tail: Option<usize>,
    /// Keep printing until the monitor ends
    #[arg(long, short)]
    follow: bool,
}

impl Logs {
    pub fn main(self) -> Outcome {
        let store = Store::from_env();
        let id = store.resolve(&self.id)?;
        let log = Log::of(&store, id).matching(self.grep);
        let mut lines = self.lines.unwrap_or(1..=u64::MAX);
        if self.tail == Some(0) && !self.follow {
            return Ok(ExitCode::SUCCESS);
        }
        if let Some(count) = self.tail {
            // These lines are cut short, so they only tell where to read.
            let found = log.last_lines(lines.clone(), count.max(1))?;
            match (found.first(), found.last()) {
                (Some(first), Some(last)) => {
                    let start = if count == 0 { last.number + 1 } else { first.number.max(*lines.start()) };
                    lines = start..=if self.follow { *lines.end() } else { last.number.max(start) };
                }
                _ if self.follow => {}
                _ => return Ok(ExitCode::SUCCESS),
            }
        }
        let mut reader = log.reader(lines)?.with_whole_lines();
        if self.follow {
            // While the monitor is silent, no failed write would show that a reader such as `head` has gone.
            std::thread::Builder::new().spawn(|| {
                tailcue_process::wait_for_stdout_closed();
                std::process::exit(0)
            })?;
        }
        let mut out = BufWriter::with_capacity(64 << 10, io::stdout().lock());
        loop {
            // Asked before reading, so that nothing written before the ending is missed.
            let running = self.follow && store.task(id).is_some_and(|task| task.status() == Status::Running);
            if !running || reader.is_done() {
                reader.read_all(|line| writeln!(out, "{line}"))?;
                out.flush()?;
                return Ok(ExitCode::SUCCESS);
            }
            reader.read_finished(|line| writeln!(out, "{line}"))?;
            out.flush()?;
            std::thread::sleep(FOLLOW_INTERVAL);
        }
    }
}

fn line_range(text: &str) -> Result<RangeInclusive<u64>, &'static str> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let number = |text: &str, open| if text.is_empty() { Some(open) } else { text.parse().ok() };
    match (number(first, 1), number(last, u64::MAX)) {
        (Some(first), Some(last)) if 0 < first && first <= last => Ok(first..=last),
        _ => Err("lines count from 1, and a range looks like 120-180, 120- or -180"),
    }
}
