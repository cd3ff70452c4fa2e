//! Runs a part of xtask with no network but loopback, an empty environment, and its own /tmp and
//! process ids. A host under test can then reach nothing of the user's, and nothing outlives it.

use crate::project::{root, run, tools};
use anyhow::{Result, ensure};
use std::path::Path;
use std::process::Command;

/// Mounts an empty /tmp, keeps `$1` and `$2` in sight if they lie under the old one, runs the rest, and
/// leaves the model's requests and tailcue's trace in `$0`. bash stays as process 1, to reap orphans.
/// The mount is moved and not bound, since Codex's sandbox trips over a folder that has two paths.
const PRIVATE_TMP: &str = r#"
mount -t tmpfs none "$0" || exit
for kept in "$1" "$2"; do
  case $kept in /tmp/*) mkdir -p "$0/${kept#/tmp/}" && mount --bind "$kept" "$0/${kept#/tmp/}" ;; esac
done
shift 2; mount --move "$0" /tmp && cd /tmp && "$@"
status=$?; cp /tmp/requests.jsonl /tmp/trace.log "$0" 2>/dev/null; exit $status"#;

/// The command that runs `xtask`, isolated, with these arguments. `scratch` gets `requests.jsonl` and `trace.log`.
pub fn isolated(xtask: &Path, scratch: &Path, path: &str, arguments: &[&str]) -> Result<Command> {
    if scratch.exists() {
        std::fs::remove_dir_all(scratch)?;
    }
    std::fs::create_dir_all(scratch)?;
    let is_root = Command::new("id").arg("-u").output()?.stdout == b"0\n";
    let mut command = Command::new("unshare");
    command.args((!is_root).then_some("--map-root-user"));
    command.args(["--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]);
    command.args(["bash", "-c", PRIVATE_TMP]).args([scratch, &root(), &tools()]);
    command.arg(xtask).args(arguments);
    command.env_clear().env("PATH", format!("{path}:/usr/sbin:/sbin")).env("LANG", "C.UTF-8");
    Ok(command)
}

/// The first thing that the isolated run does.
pub fn enter() -> Result<()> {
    let up = Command::new("ip").args(["-o", "link", "show", "up"]).output()?;
    ensure!(up.status.success() && up.stdout.is_empty(), "this is not a fresh network namespace");
    run(Command::new("ip").args(["link", "set", "lo", "up"]))
}

/// The id and command line of every live process in the sandbox.
pub fn processes() -> Vec<(u32, String)> {
    let read = |entry: std::fs::DirEntry| {
        let pid = entry.file_name().to_str()?.parse().ok()?;
        let words = String::from_utf8_lossy(&std::fs::read(entry.path().join("cmdline")).ok()?).replace('\0', " ");
        (!words.is_empty()).then_some((pid, words))
    };
    std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(read).collect()
}
