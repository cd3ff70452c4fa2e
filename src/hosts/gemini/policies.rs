//! The rules in Gemini CLI's policy files.

use crate::hosts::limits::{
    LimitsError, Settings, Sources, files_in, one_or_many, read_toml, rule_label, setting_label, shell_rules,
    system_folder,
};
use serde::Deserialize;
use serde_json::Value;
use std::path::PathBuf;

pub const SHELL_TOOLS: [&str; 2] = ["run_shell_command", "ShellTool"];

#[derive(Deserialize)]
struct File {
    #[serde(default)]
    rule: Vec<Rule>,
}

#[derive(Default, Deserialize)]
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
    subagent: Option<String>,
    interactive: Option<bool>,
    tool_annotations: Option<Value>,
    /// Its file, or the setting that it was made from.
    #[serde(skip)]
    pub source: String,
    #[serde(skip)]
    is_from_settings: bool,
}

impl Rule {
    pub fn prefixes(&self) -> Vec<String> {
        one_or_many(&self.command_prefix).iter().filter_map(Value::as_str).map(Into::into).collect()
    }

    fn is_for_every_call(&self) -> bool {
        self.written_pattern().is_none() && !self.is_conditional()
    }

    /// Whether it depends on more than the call's arguments.
    pub fn is_conditional(&self) -> bool {
        self.subagent.is_some() || self.interactive.is_some() || self.tool_annotations.is_some()
    }

    /// How a message names it.
    pub fn label(&self) -> String {
        if self.is_from_settings {
            return self.source.clone();
        }
        let written = self.written_pattern().unwrap_or_else(|| format!("toolName = {}", self.tool_name));
        rule_label(&written, &self.source)
    }

    /// The line that says which calls it is about. Gemini CLI looks at the first of these that is there.
    fn written_pattern(&self) -> Option<String> {
        if !self.command_prefix.is_null() {
            Some(format!("commandPrefix = {}", self.command_prefix))
        } else if let Some(regex) = &self.command_regex {
            Some(format!("commandRegex = '{regex}'"))
        } else {
            self.args_pattern.as_ref().map(|regex| format!("argsPattern = '{regex}'"))
        }
    }

    /// A rule for the shell that `setting` makes. With no `prefix` it is for every command.
    fn of_setting(setting: &str, decision: &str, priority: u32, prefix: Option<&str>) -> Self {
        Rule {
            tool_name: SHELL_TOOLS[0].into(),
            command_prefix: prefix.into(),
            decision: decision.into(),
            priority,
            source: setting.into(),
            is_from_settings: true,
            ..Rule::default()
        }
    }

    fn is_for(&self, tool: &str) -> bool {
        one_or_many(&self.tool_name).iter().map(|name| name.as_str().unwrap_or("*")).any(|name| {
            let name = self.mcp_name.as_ref().map_or(name.into(), |server| format!("mcp_{server}_{name}"));
            name.split_once('*').map_or(name == tool, |(start, _)| tool.starts_with(start))
        })
    }
}

pub fn system() -> PathBuf {
    system_folder("gemini-cli", "GeminiCli", r"C:\ProgramData\gemini-cli")
}

/// The rules that can decide a call to `tool` in the default mode, the strongest first.
pub fn rules_for(tool: &str, sources: &Sources<'_>, layers: &[Settings]) -> Result<Vec<Rule>, LimitsError> {
    let tiers = [
        (system(), "--admin-policy", "/adminPolicyPaths", Vec::new()),
        (super::home(sources.target), "--policy", "/policyPaths", rules_of_settings(sources, layers)?),
    ];
    let mut rules = Vec::new();
    for (folder, flag, setting, mut tier) in tiers {
        let mut named: Vec<String> =
            sources.flag(&[flag]).iter().flat_map(|paths| paths.split(',')).map(Into::into).collect();
        for layer in layers {
            named.extend(layer.list(setting)?);
        }
        let named = named.iter().map(|path| sources.workspace.root().join(sources.target.expand_home(path)));
        for path in named.chain([folder.join("policies")]) {
            for file in if path.is_file() { vec![path] } else { files_in(&path, "toml")? } {
                let source = file.display().to_string();
                let File { rule } = read_toml(&file)?;
                tier.extend(rule.into_iter().map(|rule| Rule { source: source.clone(), ..rule }));
            }
        }
        tier.sort_by_key(|rule| (std::cmp::Reverse(rule.priority), rule.decision == "allow"));
        rules.extend(tier);
    }
    let in_default_mode = |modes: &Vec<String>| modes.is_empty() || modes.iter().any(|mode| mode == "default");
    rules.retain(|rule| rule.is_for(tool) && rule.modes.as_ref().is_none_or(in_default_mode));
    // A rule for every call hides those below it.
    if let Some(at) = rules.iter().position(Rule::is_for_every_call) {
        rules.truncate(at + 1);
    }
    Ok(rules)
}

/// The rules for the shell that its lists of tools make, with the priorities that they have among the user's own.
fn rules_of_settings(sources: &Sources<'_>, layers: &[Settings]) -> Result<Vec<Rule>, LimitsError> {
    let list = |key: &str| -> Result<Option<(String, Vec<String>)>, LimitsError> {
        let found = Settings::last_list(layers, &format!("/tools/{key}"))?;
        Ok(found.map(|(source, tools)| (setting_label(&format!("tools.{key}"), source), tools)))
    };
    let mut rules = Vec::new();
    if let Some((label, tools)) = list("confirmationRequired")?
        && tools.iter().any(|tool| SHELL_TOOLS.contains(&tool.as_str()))
    {
        rules.push(Rule::of_setting(&label, "ask_user", 350, None));
    }
    let allowed = match sources.flag_list(&["--allowed-tools"]) {
        Some(tools) => Some(("--allowed-tools".into(), tools)),
        None => list("allowed")?,
    };
    for (priority, listed) in [(300, allowed), (250, list("core")?)] {
        let Some((label, tools)) = listed else { continue };
        for (rule, command) in shell_rules(&tools, &SHELL_TOOLS) {
            let prefix = rule.contains('(').then_some(command);
            rules.push(Rule::of_setting(&label, "allow", priority, prefix));
            // A list that names some commands denies the others.
            rules.push(Rule::of_setting(&label, "deny", priority - 10, None));
        }
    }
    Ok(rules)
}
