//! Qwen Code's read and shell rules and ignore files. Its sandboxes either hold the server too or turn MCP off.

use crate::hosts::limits::{Limits, Settings, Sources, rule_path, shell_rules, split_rules, system_folder, variable};
use crate::hosts::setup::Target;
use std::path::Path;

const READ_TOOLS: [&str; 4] = ["Read", "ReadFile", "ReadFileTool", "read_file"];
const SHELL_TOOLS: [&str; 4] = ["Bash", "Shell", "ShellTool", "run_shell_command"];
const CUSTOM_IGNORE_FILES: &str = "/context/fileFiltering/customIgnoreFiles";

/// The settings from the weakest to the strongest.
pub fn layers(target: &Target, root: &Path) -> Result<Vec<Settings>, String> {
    let folder = system_folder("qwen-code", "QwenCode", r"C:\ProgramData\qwen-code");
    let system = variable("QWEN_CODE_SYSTEM_SETTINGS_PATH").unwrap_or_else(|| folder.join("settings.json"));
    let defaults =
        variable("QWEN_CODE_SYSTEM_DEFAULTS_PATH").unwrap_or_else(|| system.with_file_name("system-defaults.json"));
    Settings::read_all([defaults, super::home(target).join("settings.json"), root.join(".qwen/settings.json"), system])
}

pub fn read(sources: &Sources<'_>) -> Result<Limits, String> {
    let root = sources.workspace.root();
    let (layers, mut limits) = (layers(sources.target, root)?, Limits::default());
    for layer in &layers {
        let denied = [layer.list("/permissions/deny")?, layer.list("/tools/exclude")?].concat();
        for path in denied.iter().filter_map(|rule| rule_path(rule, &READ_TOOLS)) {
            limits.reads.deny(path, root, &layer.name)?;
        }
        for path in layer.list("/permissions/ask")?.iter().filter_map(|rule| rule_path(rule, &READ_TOOLS)) {
            limits.reads.ask(path, root, &layer.name)?;
        }
        // `tools.exclude` has no effect on its own monitors.
        for (rule, command) in shell_rules(&layer.list("/permissions/deny")?, &SHELL_TOOLS) {
            limits.reads.deny_command(command, &format!("{rule} in {}", layer.name));
        }
        for (rule, command) in shell_rules(&layer.list("/permissions/ask")?, &SHELL_TOOLS) {
            limits.reads.ask_command(command, &format!("{rule} in {}", layer.name));
        }
    }
    let flagged = sources.flag(&["--exclude-tools"]).into_iter().flat_map(split_rules);
    for path in flagged.filter_map(|rule| rule_path(rule, &READ_TOOLS)) {
        limits.reads.deny(path, root, "--exclude-tools")?;
    }
    // Its read tool obeys these whatever `respectQwenIgnore` says.
    let custom = match Settings::last(&layers, CUSTOM_IGNORE_FILES) {
        Some((layer, _)) => layer.list(CUSTOM_IGNORE_FILES)?,
        None => vec![".agentignore".into(), ".aiignore".into()],
    };
    for name in custom.iter().map(String::as_str).chain([".qwenignore"]) {
        limits.reads.ignore_file(&root.join(name), name)?;
    }
    Ok(limits)
}
