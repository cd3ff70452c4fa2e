//! The host's process, as seen from a hook or a server that it started.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::{LazyLock, OnceLock};
use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

const SHELLS: &[&str] = &["sh", "bash", "dash", "zsh", "fish", "ksh", "cmd", "pwsh", "powershell"];
const MAX_SHELLS: usize = 6;

fn with_process<T>(pid: Pid, detail: ProcessRefreshKind, read: impl FnOnce(&Process) -> T) -> Option<T> {
    let mut system = System::new();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, detail.without_tasks());
    system.process(pid).map(read)
}

fn parent_of(pid: Pid) -> Option<Pid> {
    with_process(pid, ProcessRefreshKind::nothing(), Process::parent)?
}

/// In a keeper, which is not its server's descendant: that server, and its host.
static KEPT_FOR: OnceLock<(u32, Option<u32>)> = OnceLock::new();

/// Says that this process is the keeper behind `server`, which `host` has started.
pub fn keep_for(server: u32, host: Option<u32>) {
    let _ = KEPT_FOR.set((server, host));
}

/// The process that the host knows as its server.
pub fn server_pid() -> u32 {
    KEPT_FOR.get().map_or_else(std::process::id, |(server, _)| *server)
}

/// The server's nearest ancestor that is not a shell. It pairs a hook with its server: two hosts can share a working
/// directory, and a session id changes at `/clear`.
pub fn host_pid() -> Option<u32> {
    if let Some((_, host)) = KEPT_FOR.get() {
        return *host;
    }
    let describe = |process: &Process| {
        let name = process.name().to_string_lossy().to_lowercase();
        (SHELLS.contains(&name.trim_end_matches(".exe")), process.parent())
    };
    let mut pid = parent_of(sysinfo::get_current_pid().ok()?)?;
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

/// A host that starts its server from an extension's own process.
pub fn outer_pid() -> Option<u32> {
    parent_of(Pid::from_u32(host_pid()?)).map(Pid::as_u32)
}

/// The command line of that host.
pub fn outer_arguments() -> Vec<String> {
    arguments_of(outer_pid().map(Pid::from_u32))
}

/// The host's program.
pub fn host_executable() -> Option<PathBuf> {
    let detail = ProcessRefreshKind::nothing().with_exe(UpdateKind::Always);
    with_process(Pid::from_u32(host_pid()?), detail, |process| process.exe().map(Into::into))?
}

/// Whether a full-screen UI has the host's terminal.
pub fn host_shows_ui() -> bool {
    tailcue_process::terminal_shows_ui(host_pid())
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
    if variables.is_empty() { None } else { Some(variables) }
}

/// For each use of one of `flags`, its values: what follows `=`, or else the words up to the next flag.
pub fn flag_uses<'a>(arguments: &'a [String], flags: &[&str]) -> Vec<Vec<&'a str>> {
    let mut uses = Vec::new();
    for (at, word) in arguments.iter().enumerate() {
        match word.split_once('=') {
            Some((flag, value)) if flags.contains(&flag) => uses.push(vec![value]),
            None if flags.contains(&word.as_str()) => {
                let following = arguments[at + 1..].iter().map(String::as_str);
                uses.push(following.take_while(|word| !word.starts_with('-')).collect());
            }
            _ => {}
        }
    }
    uses
}

/// The values of all uses of these flags.
pub fn flag_values<'a>(arguments: &'a [String], flags: &[&str]) -> Vec<&'a str> {
    flag_uses(arguments, flags).concat()
}

pub fn host_has_flag(flags: &[&str]) -> bool {
    !flag_uses(host_arguments(), flags).is_empty()
}

/// Whether the user started Qwen Code or Gemini CLI with a flag that lets `tool` run unasked.
pub fn host_allows(tool: &str) -> bool {
    let values = |flag| flag_values(host_arguments(), &[flag]);
    host_has_flag(&["--yolo", "-y"])
        || values("--approval-mode").contains(&"yolo")
        || values("--allowed-tools").iter().any(|tools| tools.split(',').any(|allowed| allowed == tool))
}
