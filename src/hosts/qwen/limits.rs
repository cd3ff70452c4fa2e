//! Qwen Code's read and shell rules and ignore files. Its sandboxes either hold the server too or turn MCP off.

use crate::hosts::agents::{self, Definition, Names};
use crate::hosts::limits::{
    Limits, LimitsError, Settings, Sources, read_rules, rule_label, setting_label, shell_rules, system_folder,
};
use crate::hosts::setup::Target;
use std::path::Path;
use tailcue_policy::HostLimits;

const READ_TOOLS: [&str; 4] = ["Read", "ReadFile", "ReadFileTool", "read_file"];
const MONITOR_TOOLS: [&str; 3] = ["Monitor", "MonitorTool", "monitor"];
/// A rule for any of these binds its own monitor tool.
const COMMAND_TOOLS: [&str; 7] =
    ["Bash", "Shell", "ShellTool", "run_shell_command", "Monitor", "MonitorTool", "monitor"];
const AGENT_NAMES: Names<'_> = Names {
    shell_tools: &["Bash", "Shell", "ShellTool", "run_shell_command"],
    tool_prefix: super::TOOL_PREFIX,
    built_in: &["general-purpose", "Explore", "review-agent", "fork"],
};
const CUSTOM_IGNORE_FILES: &str = "/context/fileFiltering/customIgnoreFiles";

/// The settings from the weakest to the strongest.
pub fn layers(target: &Target, root: &Path) -> Result<Vec<Settings>, LimitsError> {
    let folder = system_folder("qwen-code", "QwenCode", r"C:\ProgramData\qwen-code");
    let user = super::home(target).join("settings.json");
    Settings::with_system_layers("QWEN_CODE", &folder, user, root.join(".qwen/settings.json"))
}

pub fn read(sources: &Sources<'_>) -> Result<Limits, LimitsError> {
    let root = sources.workspace.root();
    let layers = layers(sources.target, root)?;
    let mut limits = HostLimits::default();
    for layer in &layers {
        deny(&mut limits, &layer.list("/permissions/deny")?, root, &layer.name)?;
        exclude(&mut limits, layer.list("/tools/exclude")?, root, &layer.name)?;
        let asked = layer.list("/permissions/ask")?;
        for (rule, path) in read_rules(&asked, &READ_TOOLS) {
            limits.ask(path, root, &rule_label(rule, &layer.name))?;
        }
        for (rule, command) in shell_rules(&asked, &COMMAND_TOOLS) {
            limits.ask_command(command, &rule_label(rule, &layer.name));
        }
    }
    let flagged = sources.flag_list(&["--exclude-tools", "--excludeTools"]).unwrap_or_default();
    exclude(&mut limits, flagged, root, "--exclude-tools")?;

    // This list is only about built-in tools. If it has none that runs commands, that may be meant for ours too.
    let (source, mut core) = Settings::last_list(&layers, "/tools/core")?.unwrap_or(("--core-tools", Vec::new()));
    core.extend(sources.flag_list(&["--core-tools", "--coreTools"]).unwrap_or_default());
    if !core.is_empty() && shell_rules(&core, &COMMAND_TOOLS).is_empty() {
        limits.ask_command("*", &setting_label("tools.core", source));
    }

    // Its read tool obeys these whatever `respectQwenIgnore` says.
    let custom = match Settings::last_list(&layers, CUSTOM_IGNORE_FILES)? {
        Some((_, names)) => names,
        None => vec![".agentignore".into(), ".aiignore".into()],
    };
    for name in custom.iter().map(String::as_str).chain([".qwenignore"]) {
        limits.ignore_file(&root.join(name), name)?;
    }
    let folders = vec![root.join(".qwen/agents"), super::home(sources.target).join("agents")];
    agents::limit(&mut limits, sources, &AGENT_NAMES, || Definition::in_folders(folders));
    Ok(Limits { reads: limits, ..Limits::default() })
}

fn deny(limits: &mut HostLimits, rules: &[String], root: &Path, source: &str) -> Result<(), LimitsError> {
    for (rule, path) in read_rules(rules, &READ_TOOLS) {
        limits.deny(path, root, &rule_label(rule, source))?;
    }
    for (rule, command) in shell_rules(rules, &COMMAND_TOOLS) {
        limits.deny_command(command, &rule_label(rule, source));
    }
    Ok(())
}

/// Qwen Code adds what is excluded to its deny rules. A bare `monitor` only removes the tool that ours stands in for.
fn exclude(limits: &mut HostLimits, mut rules: Vec<String>, root: &Path, source: &str) -> Result<(), LimitsError> {
    rules.retain(|rule| !MONITOR_TOOLS.contains(&rule.trim()));
    deny(limits, &rules, root, source)
}
