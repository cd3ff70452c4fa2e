//! Claude Code's `Read` rules and sandbox, from every level of its settings.

use crate::hosts::limits::{Limits, Settings, Sources, files_in, rule_path, split_rules, system_folder, variable};
use std::path::{Path, PathBuf};

const READ_TOOLS: [&str; 1] = ["Read"];

pub fn read(sources: &Sources<'_>) -> Result<Limits, String> {
    let root = sources.workspace.root();
    let (anchors, layers): (Vec<PathBuf>, Vec<Settings>) = layers(sources)?.into_iter().unzip();
    let is_on = |pointer| Settings::last(&layers, pointer).filter(|(_, value)| **value == true).map(|(layer, _)| layer);
    let mut limits =
        Limits { sandbox: is_on("/sandbox/enabled").map(|layer| layer.name.clone()), ..Default::default() };
    let mut folders = sources.workspace.folders().to_vec();
    folders.extend(sources.flag(&["--add-dir"]).iter().map(|folder| root.join(folder)));
    for (anchor, layer) in anchors.iter().zip(&layers) {
        for (pattern, base) in patterns(&layer.list("/permissions/deny")?, anchor, root) {
            limits.reads.deny(&pattern, base, &layer.name)?;
        }
        for (pattern, base) in patterns(&layer.list("/permissions/ask")?, anchor, root) {
            limits.reads.ask(&pattern, base, &layer.name)?;
        }
        if limits.sandbox.is_some() {
            for path in layer.list("/sandbox/filesystem/denyRead")? {
                // Here, unlike in a rule, one slash starts an absolute path.
                let slash = if path.starts_with('/') { "/" } else { "" };
                limits.reads.deny(&format!("{slash}{path}"), anchor, &format!("the sandbox of {}", layer.name))?;
            }
        }
        folders.extend(layer.list("/permissions/additionalDirectories")?.iter().map(|folder| root.join(folder)));
    }
    let flagged = sources.flag(&["--disallowedTools", "--disallowed-tools"]);
    let flagged: Vec<String> = flagged.into_iter().flat_map(split_rules).map(Into::into).collect();
    for (pattern, base) in patterns(&flagged, root, root) {
        limits.reads.deny(&pattern, base, "--disallowedTools")?;
    }
    if let Some(layer) = is_on("/permissions/blockReadsOutsideWorkingDirectories") {
        limits.reads.deny_outside(&folders, &layer.name);
    }
    Ok(limits)
}

/// The settings from the weakest to the strongest, each with the folder that its own paths start at.
fn layers(sources: &Sources<'_>) -> Result<Vec<(PathBuf, Settings)>, String> {
    let (root, home) = (sources.workspace.root(), super::home(sources.target));
    let mut layers = vec![(home.clone(), Settings::read(&home.join("settings.json"))?)];
    // Started in a subfolder of a repository, it also takes settings from the top.
    let top = root.ancestors().find(|folder| folder.join(".git").exists()).filter(|top| *top != root);
    for project in top.into_iter().chain([root]) {
        for name in [".claude/settings.json", ".claude/settings.local.json"] {
            layers.push((project.into(), Settings::read(&project.join(name))?));
        }
    }
    for given in sources.flag(&["--settings"]).into_iter().take(1) {
        let path = root.join(given);
        layers.push(match given.trim_start().starts_with('{') {
            true => (root.into(), Settings::parse("--settings", given)?),
            false => (path.with_file_name(""), Settings::read(&path)?),
        });
    }
    let system = system_folder("claude-code", "ClaudeCode", r"C:\Program Files\ClaudeCode");
    let mut managed = vec![home.join("remote-settings.json")];
    for folder in [system].into_iter().chain(variable("CLAUDE_CODE_MANAGED_SETTINGS_PATH")) {
        managed.push(folder.join("managed-settings.json"));
        managed.extend(files_in(&folder.join("managed-settings.d"), "json")?);
    }
    let managed = Settings::read_all(managed)?.into_iter().chain(super::managed::layers()?);
    layers.extend(managed.map(|layer| (root.into(), layer)));
    Ok(layers)
}

/// The paths of the `Read` rules, which follow gitignore, each with the folder that it starts at.
fn patterns<'a>(rules: &[String], anchor: &'a Path, root: &'a Path) -> Vec<(String, &'a Path)> {
    let convert = |path: &str| {
        let name = path.trim_start_matches("./").trim_end_matches("/**").trim_end_matches('/');
        if path.starts_with("//") || path.starts_with('~') {
            (path.into(), root)
        } else if path.starts_with('/') {
            (format!(".{path}"), anchor)
        } else if name.contains('/') {
            (path.into(), root)
        } else {
            // A lone name matches at any depth.
            (format!("**/{name}"), root)
        }
    };
    rules.iter().filter_map(|rule| rule_path(rule, &READ_TOOLS)).map(convert).collect()
}
