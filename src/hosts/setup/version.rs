//! Whether a host is new enough.

use super::Check;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

const TIMEOUT: Duration = Duration::from_secs(20);

/// `None` if the program does not say which version it is.
pub fn check(name: &str, program: &Path, oldest: &str) -> Option<Check> {
    let (sender, receiver) = mpsc::channel();
    let mut command = Command::new(program);
    command.arg("--version").stdin(Stdio::null());
    std::thread::Builder::new().spawn(move || sender.send(command.output())).ok()?;
    let output = receiver.recv_timeout(TIMEOUT).ok()?.ok()?;
    let found = numbers(&String::from_utf8_lossy(&output.stdout))?;
    let [major, minor, patch] = found;
    let fix = format!("it is {major}.{minor}.{patch}, on which tailcue has not been tried; update {name}");
    Some(Check::new(Some(found) >= numbers(oldest), format!("{name} is {oldest} or later"), fix))
}

/// The first version in a text such as `codex-cli 0.177.4`.
fn numbers(text: &str) -> Option<[u32; 3]> {
    text.split(|c: char| !c.is_ascii_digit() && c != '.').find_map(|word| {
        let mut parts = word.split('.').map(|part| part.parse().ok());
        Some([parts.next()??, parts.next()??, parts.next()??])
    })
}
