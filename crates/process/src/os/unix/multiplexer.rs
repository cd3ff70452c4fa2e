//! Tells a terminal multiplexer's server, which may hold the user's own work, from what is to be swept.

use std::collections::HashSet;
use std::os::unix::ffi::OsStrExt;

use rustix::process::Pid;

use super::tree::{self, Process};
use crate::os::sys;

/// The name of each server in the process table, and the name that people know it by.
const SERVERS: [(&str, &str); 11] = [
    ("tmux: server", "tmux"),
    ("tmux", "tmux"),
    ("tmate: server", "tmate"),
    ("tmate", "tmate"),
    ("screen", "screen"),
    ("SCREEN", "screen"),
    ("zellij", "zellij"),
    ("dtach", "dtach"),
    ("abduco", "abduco"),
    ("shpool", "shpool"),
    ("wezterm-mux-ser", "wezterm"),
];

/// A server sets one of these in its windows.
const WINDOW_VARIABLES: [&str; 6] =
    ["TMUX", "STY", "ZELLIJ_SESSION_NAME", "ABDUCO_SESSION", "SHPOOL_SESSION_NAME", "WEZTERM_UNIX_SOCKET"];

/// The servers that a command started, with all that runs in them.
#[derive(Debug, Default)]
pub(super) struct Spared {
    pub pids: HashSet<Pid>,
    pub names: Vec<String>,
}

/// Takes what is spared out of `members`. A client stays in the command's `session`, and a server leaves it.
pub(super) fn spare(members: &mut Vec<Process>, session: Pid) -> Spared {
    let has_left = |process: &Process| process.alive && process.session != Some(session);
    let server = |process: &Process| if has_left(process) { name(process) } else { None };
    let names = tree::names(members.iter().filter_map(server));
    if names.is_empty() {
        return Spared::default();
    }
    let spared = tree::below(members.clone(), |process| {
        server(process).is_some() || (has_left(process) && began_in_a_window(process.pid))
    });
    let pids: HashSet<_> = spared.iter().map(|process| process.pid).collect();
    members.retain(|member| !pids.contains(&member.pid));
    Spared { pids, names }
}

/// The multiplexer that `process` is a part of, if any.
fn name(process: &Process) -> Option<&'static str> {
    let (_, name) = SERVERS.iter().find(|(listed, _)| is_same_program(listed, &process.name))?;
    Some(name)
}

/// The process table may cut a long name at 15 bytes or later, and a packaged name may end in `-VERSION`.
fn is_same_program(listed: &str, name: &str) -> bool {
    let Some(rest) = name.strip_prefix(listed) else { return false };
    let is_version = rest.strip_prefix('-').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    rest.is_empty() || listed.len() >= 15 || is_version
}

/// A job that has lost its parent is no longer below the server, but its environment says where it began.
pub(super) fn began_in_a_window(pid: Pid) -> bool {
    sys::environment(pid).split(|&byte| byte == 0).any(|entry| {
        WINDOW_VARIABLES.iter().any(|name| {
            let value = entry.strip_prefix(name.as_bytes()).and_then(|rest| rest.strip_prefix(b"="));
            value
                .filter(|value| !value.is_empty())
                .is_some_and(|value| std::env::var_os(name).is_none_or(|own| own.as_bytes() != value))
        })
    })
}
