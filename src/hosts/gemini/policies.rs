//! The rules in Gemini CLI's policy files.

use crate::hosts::limits::{Settings, Sources, files_in, system_folder};
use serde::Deserialize;
use serde_json::Value;
use std::path::PathBuf;

#[derive(Deserialize)]
struct File {
    #[serde(default)]
    rule: Vec<Rule>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Rule {
    /// One name or a list.
    #[serde(default)]
    tool_name: Value,
    mcp_name: Option<String>,
    /// A regex for the call's arguments as JSON.
    pub args_pattern: Option<String>,
    /// For the shell: one start of a command or a list, and a regex for its start.
    #[serde(default)]
    command_prefix: Value,
    pub command_regex: Option<String>,
    pub decision: String,
    #[serde(default)]
    priority: u32,
    modes: Option<Vec<String>>,
    #[serde(skip)]
    pub source: String,
}

impl Rule {
    pub fn prefixes(&self) -> Vec<String> {
        let prefixes = self.command_prefix.as_array().map_or(std::slice::from_ref(&self.command_prefix), Vec::as_slice);
        prefixes.iter().filter_map(Value::as_str).map(Into::into).collect()
    }

    fn is_for_every_call(&self) -> bool {
        self.args_pattern.is_none() && self.command_regex.is_none() && self.command_prefix.is_null()
    }

    fn names(&self, tool: &str) -> bool {
        let names = self.tool_name.as_array().map_or(std::slice::from_ref(&self.tool_name), Vec::as_slice);
        names.iter().map(|name| name.as_str().unwrap_or("*")).any(|name| {
            let name = self.mcp_name.as_ref().map_or(name.into(), |server| format!("mcp_{server}_{name}"));
            name.split_once('*').map_or(name == tool, |(start, _)| tool.starts_with(start))
        })
    }
}

pub fn system() -> PathBuf {
    system_folder("gemini-cli", "GeminiCli", r"C:\ProgramData\gemini-cli")
}

/// The rules that can decide a call to `tool` in the default mode, the strongest first.
pub fn rules_for(tool: &str, sources: &Sources<'_>, layers: &[Settings]) -> Result<Vec<Rule>, String> {
    let tiers =
        [(system(), "--admin-policy", "/adminPolicyPaths"), (super::home(sources.target), "--policy", "/policyPaths")];
    let mut rules = Vec::new();
    for (folder, flag, setting) in tiers {
        let mut named: Vec<String> =
            sources.flag(&[flag]).iter().flat_map(|paths| paths.split(',')).map(Into::into).collect();
        for layer in layers {
            named.extend(layer.list(setting)?);
        }
        let named = named.iter().map(|path| sources.workspace.root().join(sources.target.expand_home(path)));
        let mut tier = Vec::new();
        for path in named.chain([folder.join("policies")]) {
            for file in if path.is_file() { vec![path] } else { files_in(&path, "toml")? } {
                let source = file.display().to_string();
                let text = tailcue_policy::read_settings(&file).map_err(|error| format!("{source}: {error}"))?;
                let File { rule } = toml_edit::de::from_str(&text).map_err(|error| format!("{source}: {error}"))?;
                tier.extend(rule.into_iter().map(|rule| Rule { source: source.clone(), ..rule }));
            }
        }
        tier.sort_by_key(|rule| (std::cmp::Reverse(rule.priority), rule.decision == "allow"));
        rules.extend(tier);
    }
    let in_default_mode = |modes: &Vec<String>| modes.is_empty() || modes.iter().any(|mode| mode == "default");
    rules.retain(|rule| rule.names(tool) && rule.modes.as_ref().is_none_or(in_default_mode));
    // A rule for every call hides those below it.
    rules.truncate(rules.iter().position(Rule::is_for_every_call).map_or(usize::MAX, |at| at + 1));
    Ok(rules)
}
