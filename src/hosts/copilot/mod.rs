//! Copilot CLI: one extension starts the server, offers its tools, shows its questions, and passes on events.

use super::dialog::{Dialog, Size};
use super::limits::{Limits, LimitsError, Ruling, Settings, Sources, shell_rules, split_rules};
use super::setup::{Check, Step, Target};
use super::{Adapter, HookReply, Host, Integration, checkout, extension, hook, lineage};
use serde_json::{Value, json};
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

/// What the call to `monitor` in `input` would read unasked for being read-only. `None` if that is not known.
fn paths_read(mut input: Value) -> Option<Vec<String>> {
    let cwd = PathBuf::from(input["cwd"].as_str()?);
    let project = checkout::project_now(&std::env::current_dir().ok()?, &cwd);
    let directory = input["tool_input"].as_object_mut()?.entry("directory").or_insert(Value::Null);
    if directory.is_null() {
        *directory = checkout::default_directory(&project, &cwd).to_str()?.into();
    }
    match hook::ruling(Host::Copilot, &input, Some(project))? {
        Ruling::Allow(command) if command.read_only() => {
            command.reads()?.iter().map(|path| path.to_str().map(Into::into)).collect()
        }
        Ruling::Allow(_) | Ruling::Ask(_) => Some(Vec::new()),
        Ruling::Deny(_) => None,
    }
}

impl Integration for Copilot {
    fn is_client(&self, name: &str) -> bool {
        name == "copilot"
    }

    fn oldest_version(&self) -> &'static str {
        "1.0.102"
    }

    fn install(&self, target: &Target) -> Vec<Step> {
        let text = extension::source("copilot", target, include_str!("extension.js"));
        vec![
            Step::Write { path: home(target).join("extensions/tailcue/extension.mjs"), text },
            if target.experimental {
                Step::set(settings_file(target), &["experimental"], true.into())
            } else {
                Step::note("Copilot CLI loads extensions only in its experimental mode. --experimental turns that on.")
            },
            Step::note("Copilot CLI loads the extension when it next starts, and asks whether to allow it."),
            Step::note("`copilot -p` cannot prompt. To let it start a command that may write, use: tailcue allow"),
        ]
    }

    /// Copilot CLI asks before it reads outside the project and the temporary folder.
    fn limits(&self, sources: &Sources<'_>) -> Result<Limits, LimitsError> {
        let mut limits = Limits::default();
        let folders = [sources.workspace.folders(), &[std::env::temp_dir()]].concat();
        limits.reads.only_within(&folders, "Copilot CLI's path permissions");
        let settings = Settings::read(&settings_file(sources.target))?;
        let arguments = lineage::outer_arguments();
        limits.sandbox = if sources.meta.get("tailcue/sandbox").is_some_and(|required| *required == true) {
            Some("your organization's policy".into())
        } else if arguments.iter().any(|word| word == "--sandbox") {
            Some("--sandbox".into())
        } else {
            (settings.value["sandbox"]["enabled"] == true).then(|| settings.name.clone())
        };
        if limits.sandbox.is_some() {
            for path in settings.list("/sandbox/userPolicy/filesystem/deniedPaths")? {
                let slash = if path.starts_with('/') { "/" } else { "" };
                limits.reads.deny(&format!("{slash}{path}"), sources.workspace.root(), &settings.name)?;
            }
        }
        let denied = lineage::flag_values(&arguments, &["--deny-tool"]);
        let denied: Vec<String> = denied.into_iter().flat_map(split_rules).map(Into::into).collect();
        for (rule, command) in shell_rules(&denied, &["shell"]) {
            limits.reads.deny_command(command, &format!("{rule} in --deny-tool"));
        }
        if sources.meta.get("tailcue/mayBeExcluded").is_some_and(|may| *may == true) {
            limits.reads.ask_command("*", "your organization's content exclusion, which may cover what it reads");
        }
        Ok(limits)
    }

    fn hook(&self, input: Value) -> HookReply {
        if input["is"] == "reads" { Some(json!({"paths": paths_read(input)})).into() } else { hook::reply(&input) }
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

    /// Copilot CLI starts the extension's process anew at `/clear`.
    fn lasting_process(&self) -> Option<u32> {
        lineage::outer_pid()
    }

    fn adapter(&self, session: Arc<Session>, installed: bool) -> Arc<dyn Adapter> {
        let headless = installed && !lineage::flag_values(&lineage::outer_arguments(), &["-p", "--prompt"]).is_empty();
        Arc::new(extension::ExtensionAdapter::new(&session, installed, headless))
    }
}
