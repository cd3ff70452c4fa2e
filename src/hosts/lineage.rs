//! The host's process, as seen from a hook or a server that it started.

use std::ffi::OsString;
use std::sync::LazyLock;
use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

const SHELLS: &[&str] = &["sh", "bash", "dash", "zsh", "fish", "ksh", "cmd", "pwsh", "powershell"];
const MAX_SHELLS: usize = 6;

fn with_process<T>(pid: Pid, detail: ProcessRefreshKind, read: impl FnOnce(&Process) -> T) -> Option<T> {
    let mut system = System::new();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, detail.without_tasks());
    system.process(pid).map(read)
}

/// The nearest ancestor that is not a shell. A hook and a server with the same one belong together,
/// which neither a working directory nor a session id can show.
pub fn host_pid() -> Option<u32> {
    let describe = |process: &Process| {
        let name = process.name().to_string_lossy().to_lowercase();
        (SHELLS.contains(&name.trim_end_matches(".exe")), process.parent())
    };
    let mut pid = with_process(sysinfo::get_current_pid().ok()?, ProcessRefreshKind::nothing(), Process::parent)??;
    for _ in 0..MAX_SHELLS {
        match with_process(pid, ProcessRefreshKind::nothing(), describe)? {
            (true, Some(parent)) => pid = parent,
            _ => break,
        }
    }
    Some(pid.as_u32())
}

/// The host's command line. It is read once, since some adapters look at it on every hook.
pub fn host_arguments() -> &'static [String] {
    static ARGUMENTS: LazyLock<Vec<String>> = LazyLock::new(|| arguments_of(host_pid().map(Pid::from_u32)));
    &ARGUMENTS
}

/// The command line of a host that starts its server from an extension's own process.
pub fn outer_arguments() -> Vec<String> {
    let parent = |pid| with_process(Pid::from_u32(pid), ProcessRefreshKind::nothing(), Process::parent)?;
    arguments_of(host_pid().and_then(parent))
}

fn arguments_of(pid: Option<Pid>) -> Vec<String> {
    let read = |process: &Process| process.cmd().iter().map(|word| word.to_string_lossy().into_owned()).collect();
    let detail = ProcessRefreshKind::nothing().with_cmd(UpdateKind::Always);
    pid.and_then(|pid| with_process(pid, detail, read)).unwrap_or_default()
}

/// The variables that the host was started with, if the system shows them.
pub fn host_environment() -> Option<Vec<(OsString, OsString)>> {
    let split = |entry: &OsString| entry.to_str()?.split_once('=').map(|(name, value)| (name.into(), value.into()));
    let read = |process: &Process| process.environ().iter().filter_map(split).collect::<Vec<(OsString, _)>>();
    let detail = ProcessRefreshKind::nothing().with_environ(UpdateKind::Always);
    let mut variables = with_process(Pid::from_u32(host_pid()?), detail, read)?;
    // Windows keeps each drive's current folder in an entry with no name.
    variables.retain(|(name, _)| !name.is_empty());
    Some(variables).filter(|variables| !variables.is_empty())
}

/// Whether the host's command line has one of these flags, with or without `=value`.
pub fn host_has_flag(flags: &[&str]) -> bool {
    has_flag(host_arguments(), flags)
}

pub fn has_flag(arguments: &[String], flags: &[&str]) -> bool {
    arguments.iter().any(|word| flags.contains(&word.split('=').next().unwrap_or(word)))
}

/// The value that each use of `flag` has, for a flag that takes just one.
pub fn single_values<'a>(arguments: &'a [String], flag: &str) -> Vec<&'a str> {
    let mut values = Vec::new();
    let mut words = arguments.iter();
    while let Some(word) = words.next() {
        match word.split_once('=') {
            Some((name, value)) if name == flag => values.push(value),
            None if word == flag => values.extend(words.next().map(String::as_str)),
            _ => {}
        }
    }
    values
}

/// The values of these flags: what follows `=`, or the words up to the next flag.
pub fn flag_values<'a>(arguments: &'a [String], flags: &[&str]) -> Vec<&'a str> {
    let (mut values, mut follows) = (Vec::new(), false);
    for word in arguments {
        if word.starts_with('-') {
            follows = flags.contains(&word.as_str());
            values.extend(word.split_once('=').filter(|(flag, _)| flags.contains(flag)).map(|(_, value)| value));
        } else if follows {
            values.push(word);
        }
    }
    values
}

/// Whether the user started Qwen Code or Gemini CLI with a flag that lets `tool` run unasked.
pub fn host_allows(tool: &str) -> bool {
    let values = |flag| flag_values(host_arguments(), &[flag]);
    host_has_flag(&["--yolo", "-y"])
        || values("--approval-mode").contains(&"yolo")
        || values("--allowed-tools").iter().any(|tools| tools.split(',').any(|allowed| allowed == tool))
}
