//! OpenCode's `read`, `bash` and `external_directory` permissions.

use crate::hosts::limits::{Limits, Settings, Sources, from_wildcard, system_folder, variable};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use tailcue_policy::ReadLimits;

const NAMES: [&str; 2] = ["opencode.json", "opencode.jsonc"];

struct Rule<'a> {
    pattern: String,
    action: &'a str,
    source: &'a str,
}

pub fn read(sources: &Sources<'_>) -> Result<Limits, String> {
    let root = sources.workspace.root();
    let worktree = root.ancestors().find(|folder| folder.join(".git").exists());
    let layers = layers(sources, worktree)?;
    let configured = Settings::last(&layers, "/default_agent").and_then(|(_, name)| name.as_str());
    let agent = sources.meta.get("tailcue/agent").and_then(Value::as_str).or(configured).unwrap_or("build");
    let mut limits = Limits::default();
    let reading = rules(&layers, agent, "read")?;
    for (at, Rule { pattern, action, source }) in reading.iter().enumerate().filter(|(_, rule)| rule.action != "allow")
    {
        // A path is matched from the top of the repository, which outside one is the root of the file system.
        for anchor in [worktree.unwrap_or(Path::new("/")), root] {
            // The last rule that matches wins. Our patterns cover a little more than its own, so an exception asks.
            let exceptions: Vec<_> =
                exceptions(&reading, at).map(|rule| (from_wildcard(&rule.pattern), anchor.to_owned())).collect();
            if *action == "deny" {
                limits.reads.deny_except(&from_wildcard(pattern), anchor, &exceptions, source)?;
            }
            if *action == "ask" || !exceptions.is_empty() {
                limits.reads.ask(&from_wildcard(pattern), anchor, source)?;
            }
        }
    }
    let running = rules(&layers, agent, "bash")?;
    for (at, Rule { pattern, action, source }) in running.iter().enumerate().filter(|(_, rule)| rule.action != "allow")
    {
        let start = |pattern: &str| pattern.split(['*', '?']).next().unwrap_or_default().trim_end().to_owned();
        let may_overlap = |other: &Rule<'_>| {
            start(&other.pattern).starts_with(&start(pattern)) || start(pattern).starts_with(&start(&other.pattern))
        };
        let source = format!("bash \"{pattern}\" in {source}");
        if *action == "ask" || pattern.contains('?') || exceptions(&running, at).any(may_overlap) {
            limits.reads.ask_command(&pattern.replace('?', "*"), &source);
        } else if pattern.contains('*') {
            limits.reads.deny_command(pattern, &source);
        } else {
            limits.reads.deny_exact_command(pattern, &source);
        }
    }
    let outside = rules(&layers, agent, "external_directory")?;
    let mut folders: Vec<PathBuf> = sources.workspace.folders().to_vec();
    folders.extend(worktree.map(Into::into));
    for rule in outside.iter().filter(|rule| rule.pattern != "*") {
        match rule.action {
            "deny" => limits.reads.deny(&from_wildcard(&rule.pattern), root, rule.source)?,
            "ask" => limits.reads.ask(&from_wildcard(&rule.pattern), root, rule.source)?,
            _ => folders.push(sources.target.expand_home(rule.pattern.trim_end_matches('*'))),
        }
    }
    if let Some(rule) = outside.iter().find(|rule| rule.pattern == "*" && rule.action != "allow") {
        let limit = if rule.action == "deny" { ReadLimits::deny_outside } else { ReadLimits::only_within };
        limit(&mut limits.reads, &folders, &format!("external_directory in {}", rule.source));
    }
    Ok(limits)
}

/// The later rules that may lift the one at this place. A `*` may come from another layer, and is not taken to.
fn exceptions<'a>(rules: &'a [Rule<'a>], at: usize) -> impl Iterator<Item = &'a Rule<'a>> {
    rules.iter().skip(at + 1).filter(|rule| rule.action != "deny" && rule.pattern != "*")
}

/// The settings from the weakest to the strongest.
fn layers(sources: &Sources<'_>, worktree: Option<&Path>) -> Result<Vec<Settings>, String> {
    let both = |folder: &Path| NAMES.map(|name| folder.join(name));
    let home = super::home(sources.target);
    let in_project = |folder: &&Path| worktree.is_none_or(|top| folder.starts_with(top));
    let mut project: Vec<&Path> = sources.workspace.root().ancestors().take_while(in_project).collect();
    project.reverse();
    let mut files = vec![home.join("config.json")];
    files.extend(both(&home).into_iter().chain(variable("OPENCODE_CONFIG")));
    files.extend(project.iter().flat_map(|folder| both(folder)));
    files.extend(project.iter().flat_map(|folder| both(&folder.join(".opencode"))));
    files.extend(both(&sources.target.expand_home("~/.opencode")));
    files.extend(variable("OPENCODE_CONFIG_DIR").iter().flat_map(|folder| both(folder)));
    let inline = |name| std::env::var(name).ok().map(|text| Settings::parse(name, &text)).transpose();
    let mut layers = Settings::read_all(files)?;
    layers.extend(inline("OPENCODE_CONFIG_CONTENT")?);
    layers.extend(Settings::read_all(both(&system_folder("opencode", "opencode", r"C:\ProgramData\opencode")))?);
    let permission = inline("OPENCODE_PERMISSION")?;
    layers.extend(permission.map(|layer| Settings { value: json!({"permission": layer.value}), ..layer }));
    // The plugin sends what OpenCode has merged, which adds agents in Markdown and settings from elsewhere.
    let merged = sources.meta.get("tailcue/settings").cloned();
    layers.extend(merged.map(|value| Settings { name: "OpenCode's settings".into(), value }));
    Ok(layers)
}

/// The rules for one permission, less those that a later one replaces. An agent's come after the general ones.
fn rules<'a>(layers: &'a [Settings], agent: &str, permission: &str) -> Result<Vec<Rule<'a>>, String> {
    let general = layers.iter().map(|layer| (layer, &layer.value["permission"]));
    let own = layers.iter().map(|layer| (layer, &layer.value["agent"][agent]["permission"]));
    let mut rules: Vec<Rule<'a>> = Vec::new();
    for (layer, table) in general.chain(own) {
        let covers = |key: &str| key.strip_suffix('*').map_or(key == permission, |start| permission.starts_with(start));
        for (key, entry) in entries(table).into_iter().filter(|(key, _)| covers(key)) {
            for (pattern, action) in entries(entry) {
                let action = action.as_str().filter(|action| matches!(*action, "allow" | "ask" | "deny"));
                let action = action.ok_or(format!("{}: permission.{key} must be allow, ask or deny.", layer.name))?;
                let pattern = if pattern == "**" { "*".into() } else { pattern.replacen("$HOME", "~", 1) };
                // Layers are merged key by key, so a `*` in a later one does not replace an earlier one's paths.
                rules.retain(|earlier| earlier.pattern != pattern);
                rules.push(Rule { pattern, action, source: &layer.name });
            }
        }
    }
    Ok(rules)
}

/// A lone action stands for `{"*": action}`.
fn entries(value: &Value) -> Vec<(&str, &Value)> {
    match value {
        Value::Null => Vec::new(),
        Value::Object(entries) => entries.iter().map(|(key, value)| (key.as_str(), value)).collect(),
        action => vec![("*", action)],
    }
}
