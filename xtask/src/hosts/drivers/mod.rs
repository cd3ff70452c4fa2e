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

/// The words and keys of a host's UI.
pub struct Ui {
    /// On screen while it asks for approval.
    pub asks: &'static str,
    /// Where the dialog starts. What is on screen above it is not part of it.
    pub dialog_top: &'static str,
    pub approve: &'static [&'static str],
    pub decline: &'static [&'static str],
    pub clear: &'static str,
    pub compact: &'static str,
    /// The arguments that open the last conversation again.
    pub resume: &'static [&'static str],
    pub quit: &'static str,
    /// How soon an idle agent must be woken.
    pub wake_within: Duration,
    /// How long to wait between two idle wakes.
    pub wake_spacing: Duration,
    /// How long monitors may outlive the UI.
    pub lingers: Duration,
}

pub trait Driver: Sync {
    /// The host's program, and its name to `tailcue install`.
    fn name(&self) -> &'static str;
    /// Its npm package, with the version.
    fn package(&self) -> &'static str;
    fn ui(&self) -> Ui;
    /// What points it at the scripted model, with a dummy key.
    fn environment(&self, rig: &Rig) -> Vec<(&'static str, String)>;
    /// Writes the settings of a user who has run it before, with telemetry and updates off.
    fn configure(&self, rig: &Rig) -> Result<()>;
    /// Leaves the choice of model to the host, where it has a default for a provider of the user's own.
    fn use_default_model(&self, _: &Rig) -> Result<()> {
        Ok(())
    }
    /// The user's own settings file, which an install must keep and an uninstall restore.
    fn settings_file(&self) -> String;
    /// Forbids the host, in its own settings, to read this folder of the project.
    fn deny_reading(&self, rig: &Rig, folder: &str) -> Result<()>;
    /// Runs `tailcue install`, and does any step that it leaves to the user.
    fn connect(&self, rig: &Rig) -> Result<()> {
        rig.tailcue(&["install", self.name()]).map(drop)
    }
    fn await_ready(&self, terminal: &Terminal<'_>) -> Result<()>;
    /// Whether its UI can miss Enter while it looks for a slash command's suggestions.
    fn drops_enter(&self) -> bool {
        false
    }
    /// Answers the open dialog with yes, this once.
    fn approve(&self, terminal: &Terminal<'_>) {
        terminal.press(self.ui().approve);
    }
    /// The command line of a run with no UI.
    fn headless<'a>(&self, prompt: &'a str) -> Vec<&'a str>;
    /// A call to one of tailcue's tools.
    fn call(&self, tool: &str, arguments: Value) -> Move;
    /// A call to a tool of the host's own that needs no approval. Each `step` gives another.
    fn chore(&self, step: u32) -> Move;
    /// A call to the host's own tool that creates this file in the project.
    fn create(&self, name: &str) -> Move;
    /// The flags under which that needs no approval.
    fn may_edit(&self) -> &'static [&'static str] {
        &[]
    }
    /// Scenarios beyond the common ones.
    fn own_scenarios(&self) -> &'static [Scenario] {
        &[]
    }
}
