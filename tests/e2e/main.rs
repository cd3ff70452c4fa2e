//! The real binary, with real commands and a real MCP conversation.
#![cfg(unix)]
#![allow(clippy::unwrap_used)]

mod approval;
mod config;
mod delivery;
mod logs;
mod mcp_contract;
mod people;
mod run;
mod support;
mod sweeping;
mod top;
