//! The real binary, with real commands and a real MCP conversation.
#![cfg_attr(windows, allow(dead_code, unused_imports))]
#![allow(clippy::unwrap_used)]

#[cfg(unix)]
mod approval;
#[cfg(unix)]
mod checks;
#[cfg(unix)]
mod claude_settings;
#[cfg(unix)]
mod config;
#[cfg(target_os = "linux")]
mod confinement;
#[cfg(unix)]
mod daily_work;
#[cfg(unix)]
mod delivery;
#[cfg(unix)]
mod extensions;
#[cfg(unix)]
mod faults;
#[cfg(unix)]
mod front_ends;
#[cfg(unix)]
mod hooks;
#[cfg(unix)]
mod host_limits;
#[cfg(unix)]
mod host_shell_rules;
#[cfg(unix)]
mod install;
#[cfg(unix)]
mod library;
#[cfg(unix)]
mod limits;
#[cfg(unix)]
mod logs;
#[cfg(unix)]
mod mcp_contract;
#[cfg(unix)]
mod on_change;
#[cfg(unix)]
mod other_sessions;
#[cfg(unix)]
mod owners;
#[cfg(unix)]
mod people;
#[cfg(unix)]
mod reminders;
#[cfg(unix)]
mod repeats;
#[cfg(unix)]
mod routes;
#[cfg(unix)]
mod run;
#[cfg(unix)]
mod same_as_bash;
#[cfg(unix)]
mod states;
mod stopping;
#[cfg(unix)]
mod subagent_limits;
mod support;
mod sweeping;
#[cfg(target_os = "linux")]
mod systems;
mod takeover;
#[cfg(unix)]
mod takeover_at_random;
#[cfg(unix)]
mod top;
#[cfg(windows)]
mod windows;
#[cfg(unix)]
mod worktrees;
