//! Copilot CLI: one extension starts the server, offers its tools, shows its questions, and passes on events.

use super::dialog::{Dialog, Size};
use super::limits::{Limits, Settings, Sources};
use super::setup::{Check, Step, Target};
use super::{Adapter, Integration, extension, lineage};
use std::path::PathBuf;
use std::sync::Arc;
use tailcue::Session;

pub struct Copilot;

fn home(target: &Target) -> PathBuf {
    target.variable_or_home("COPILOT_HOME", ".copilot")
}

fn settings_file(target: &Target) -> PathBuf {
    home(target).join("settings.json")
}

impl Integration for Copilot {
    fn is_client(&self, name: &str) -> bool {
        name == "copilot"
    }

    #[cfg(test)]
    fn profile(&self) -> &'static super::delivery::Profile {
        &extension::PROFILE
    }

    fn install(&self, target: &Target) -> Vec<Step> {
        let text = extension::source("copilot", target, include_str!("extension.js"));
        vec![
            Step::Write { path: home(target).join("extensions/tailcue/extension.mjs"), text },
            match target.experimental {
                true => Step::set(settings_file(target), &["experimental"], true.into()),
                false => Step::note(
                    "Copilot CLI loads extensions only in its experimental mode. --experimental turns that on.",
                ),
            },
            Step::note("Copilot CLI loads the extension when it next starts, and asks whether to allow it."),
            Step::note("`copilot -p` cannot prompt. To let it start a command that may write, use: tailcue allow"),
        ]
    }

    /// Copilot CLI asks before it reads outside the project and the temporary folder.
    fn limits(&self, sources: &Sources<'_>) -> Result<Limits, String> {
        let mut limits = Limits::default();
        let folders = [sources.workspace.folders(), &[std::env::temp_dir()]].concat();
        limits.reads.only_within(&folders, "Copilot CLI's path permissions");
        let settings = Settings::read(&settings_file(sources.target))?;
        limits.sandbox = (settings.value["sandbox"]["enabled"] == true).then_some(settings.name);
        if lineage::outer_arguments().iter().any(|word| word == "--sandbox") {
            limits.sandbox = Some("--sandbox".into());
        }
        Ok(limits)
    }

    /// The frame, the reason and the choices take the other rows.
    fn dialog(&self, terminal: Size) -> Option<Dialog> {
        Some(Dialog::Text(terminal.less(8, 22)))
    }

    fn diagnose(&self, target: &Target) -> Vec<Check> {
        let file = home(target).join("mcp-config.json");
        vec![
            Check::new(
                target.read_json(&settings_file(target))["experimental"] == true,
                "extensions are turned on",
                "tailcue install copilot --experimental",
            ),
            Check::new(
                target.read_json(&file)["mcpServers"]["tailcue"].is_null(),
                "no MCP entry doubles the extension's tools",
                format!("remove mcpServers.tailcue from {}", file.display()),
            ),
        ]
    }

    fn adapter(&self, session: Arc<Session>, installed: bool) -> Arc<dyn Adapter> {
        let headless = installed && !lineage::flag_values(&lineage::outer_arguments(), &["-p", "--prompt"]).is_empty();
        Arc::new(extension::ExtensionAdapter::new(&session, installed).unattended(headless))
    }
}
