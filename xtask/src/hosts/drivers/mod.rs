//! How to drive each host.

mod claude;
mod codex;
mod copilot;
mod gemini;
mod opencode;
mod pi;
mod qwen;

pub use claude::sdk::PACKAGE as AGENT_SDK;
pub use qwen::Qwen;

use super::rig::{Rig, Terminal};
use crate::model::Move;
use anyhow::Result;
use serde_json::Value;
use std::time::Duration;

pub const ALL: &[&dyn Driver] =
    &[&qwen::Qwen, &claude::Claude, &codex::Codex, &opencode::Opencode, &gemini::Gemini, &pi::Pi, &copilot::Copilot];

pub type Scenario = (&'static str, fn(&Rig) -> Result<()>);

/// A host's names, flags, words and keys.
pub struct Facts {
    /// Its program, and its name to `tailcue install`.
    pub name: &'static str,
    /// Its npm package, with the version.
    pub package: &'static str,
    /// The user's own settings file, which an install must keep and an uninstall restore.
    pub settings_file: &'static str,
    /// What it puts before the names of tailcue's tools.
    pub tool_prefix: &'static str,
    /// The command line of a run with no UI, up to the prompt.
    pub headless: &'static [&'static str],
    pub install_flags: &'static [&'static str],
    /// The flags under which [`Driver::create`] needs no approval.
    pub may_edit: &'static [&'static str],
    /// The arguments that open the last conversation again.
    pub resume: &'static [&'static str],
    /// On screen once the UI takes input.
    pub ready: &'static str,
    /// On screen while it asks for approval.
    pub asks: &'static str,
    /// Where the dialog starts. What is on screen above it is not part of it.
    pub dialog_top: &'static str,
    pub approve: &'static [&'static str],
    pub decline: &'static [&'static str],
    pub clear: &'static str,
    pub compact: &'static str,
    pub quit: &'static str,
    /// Its UI can miss Enter while it looks for a slash command's suggestions.
    pub drops_enter: bool,
    /// How long monitors may outlive the UI.
    pub lingers: Duration,
    /// Scenarios beyond the common ones.
    pub own_scenarios: &'static [Scenario],
}

impl Facts {
    const USUAL: Facts = Facts {
        name: "",
        package: "",
        settings_file: "",
        tool_prefix: "",
        headless: &[],
        install_flags: &[],
        may_edit: &[],
        resume: &["--continue"],
        ready: "",
        asks: "",
        dialog_top: "Run this command and watch",
        approve: &["Enter"],
        decline: &["Escape"],
        clear: "/clear",
        compact: "/compact",
        quit: "/quit",
        drops_enter: false,
        lingers: Duration::from_secs(5),
        own_scenarios: &[],
    };
}

pub trait Driver: Sync {
    fn facts(&self) -> Facts;
    /// What points it at the scripted model, with a dummy key.
    fn environment(&self, rig: &Rig) -> Vec<(&'static str, String)>;
    /// Writes the settings of a user who has run it before, with telemetry and updates off.
    fn configure(&self, rig: &Rig) -> Result<()>;
    /// Leaves the choice of model to the host, where it has a default for a provider of the user's own.
    fn use_default_model(&self, _: &Rig) -> Result<()> {
        Ok(())
    }
    /// Forbids reading this folder of the project, in the host's own settings if it has such a setting.
    fn deny_reading(&self, rig: &Rig, folder: &str) -> Result<()> {
        rig.set_rules("deny", &[&format!("Read(./{folder})")])
    }
    /// Runs `tailcue install`, and does any step that it leaves to the user.
    fn connect(&self, rig: &Rig) -> Result<()> {
        rig.tailcue(&[&["install", rig.host.name], rig.host.install_flags].concat()).map(drop)
    }
    fn await_ready(&self, terminal: &Terminal<'_>) -> Result<()> {
        terminal.shows(self.facts().ready)?;
        // The prompt is drawn before the MCP servers have answered, or the model is chosen.
        std::thread::sleep(Duration::from_secs(3));
        Ok(())
    }
    /// Answers the open dialog with yes, this once.
    fn approve(&self, terminal: &Terminal<'_>) {
        terminal.press(self.facts().approve);
    }
    /// A call to one of tailcue's tools.
    fn call(&self, tool: &str, arguments: Value) -> Move {
        Move::call(format!("{}{tool}", self.facts().tool_prefix), arguments)
    }
    /// A call to a tool of the host's own that needs no approval. Each `step` gives another.
    fn chore(&self, step: u32) -> Move;
    /// A call to the host's own tool that creates this file in the project.
    fn create(&self, name: &str) -> Move;
}
