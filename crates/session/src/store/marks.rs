//! Which of a monitor's lines the agent was given: one number a line.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::Path;

const FILE: &str = "given";
/// Past this size the marks start afresh. That takes over 100,000 delivered lines.
const MAX_BYTES: u64 = 1 << 20;

pub(super) fn add(dir: &Path, lines: &[u64]) -> io::Result<()> {
    if lines.is_empty() {
        return Ok(());
    }
    let mut file = tailcue_process::private_file().append(true).open(dir.join(FILE))?;
    if file.metadata()?.len() > MAX_BYTES {
        file = tailcue_process::private_file().truncate(true).open(dir.join(FILE))?;
    }
    file.write_all(lines.iter().map(|line| format!("{line}\n")).collect::<String>().as_bytes())
}

pub(super) fn read(dir: &Path) -> HashSet<u64> {
    let text = std::fs::read_to_string(dir.join(FILE)).unwrap_or_default();
    // A last number with no newline is still being written.
    text.split_inclusive('\n').filter_map(|line| line.strip_suffix('\n')?.parse().ok()).collect()
}
