//! Gemini CLI's ignore files, its policy rules for `read_file` and its shell, and its sandbox for tools.

use super::policies::{self, Rule, SHELL_TOOLS};
use crate::hosts::agents::{self, Definition, Names};
use crate::hosts::limits::{
    Limits, LimitsError, Settings, Sources, from_wildcard, rule_label, setting_label, shell_rules,
};
use regex_syntax::hir::{Hir, HirKind};
use std::path::Path;
use tailcue_policy::HostLimits;

const READ_TOOL: &str = "read_file";
const MAX_WILDCARDS: usize = 64;
const AGENT_NAMES: Names<'_> =
    Names { shell_tools: &SHELL_TOOLS, tool_prefix: super::TOOL_PREFIX, built_in: &["generalist"] };

/// The settings from the weakest to the strongest.
pub fn layers(sources: &Sources<'_>) -> Result<Vec<Settings>, LimitsError> {
    let project = sources.workspace.root().join(".gemini/settings.json");
    Settings::with_system_layers("GEMINI_CLI", &policies::system(), super::settings_file(sources.target), project)
}

pub fn read(sources: &Sources<'_>) -> Result<Limits, LimitsError> {
    let root = sources.workspace.root();
    let layers = layers(sources)?;
    let set_to = |pointer, wanted: bool| Settings::last(&layers, pointer).filter(|(_, value)| **value == wanted);
    // Its other sandbox holds the whole program, and so the server too.
    let sandbox = set_to("/security/toolSandboxing", true).map(|(layer, _)| layer.name.clone());
    let mut limits = Limits { sandbox, ..Default::default() };

    // These come first, because an allow rule lifts all that was added before it.
    limit_reading(&mut limits.reads, &policies::rules_for(READ_TOOL, sources, &layers)?, root)?;
    limit_commands(&mut limits.reads, &policies::rules_for(SHELL_TOOLS[0], sources, &layers)?);

    if let Some((source, tools)) = Settings::last_list(&layers, "/tools/core")?
        && shell_rules(&tools, &SHELL_TOOLS).is_empty()
    {
        limits.reads.deny_command("*", &setting_label("tools.core", source));
    }
    let mut ignore_files: Vec<String> = Vec::new();
    if set_to("/context/fileFiltering/respectGeminiIgnore", false).is_none() {
        ignore_files.push(".geminiignore".into());
    }
    // Most logs are in .gitignore, so it counts as a limit only where the user has said so.
    if set_to("/context/fileFiltering/respectGitIgnore", true).is_some() {
        ignore_files.push(".gitignore".into());
    }
    for layer in &layers {
        ignore_files.extend(layer.list("/context/fileFiltering/customIgnoreFilePaths")?);
        let excluded = layer.list("/tools/exclude")?;
        if excluded.iter().any(|tool| tool == READ_TOOL || tool == "ReadFileTool") {
            limits.reads.deny("//**", root, &setting_label("tools.exclude", &layer.name))?;
        }
        for (rule, command) in shell_rules(&excluded, &SHELL_TOOLS) {
            limits.reads.deny_command(command, &rule_label(rule, &layer.name));
        }
    }
    for name in ignore_files {
        limits.reads.ignore_file(&root.join(&name), &name)?;
    }
    let folders = vec![root.join(".gemini/agents"), super::home(sources.target).join("agents")];
    agents::limit(&mut limits.reads, sources, &AGENT_NAMES, || Definition::in_folders(folders));
    Ok(limits)
}

/// `rules` has the strongest first.
fn limit_reading(limits: &mut HostLimits, rules: &[Rule], root: &Path) -> Result<(), LimitsError> {
    for rule in rules.iter().rev() {
        let followed = rule.args_pattern.as_deref().map_or(Some(vec!["*".into()]), path_wildcards);
        let denies = rule.decision == "deny" && followed.is_some() && !rule.is_conditional();
        // A regex that cannot be followed may match any path.
        for path in followed.unwrap_or_else(|| vec!["*".into()]) {
            // The regex sees the path as the model spelled it, so whether an exception holds is never sure.
            if rule.decision != "deny" {
                limits.may_lift_paths(&path, if path.starts_with(['*', '/']) { Path::new("/") } else { root });
            }
            if denies {
                limits.deny(&from_wildcard(&path), root, &rule.label())?;
            } else if rule.decision != "allow" {
                limits.ask(&from_wildcard(&path), root, &rule.label())?;
            }
        }
    }
    Ok(())
}

/// `rules` has the strongest first.
fn limit_commands(limits: &mut HostLimits, rules: &[Rule]) {
    // Our own rule for the waiter is no choice of the user's.
    let is_ours = |rule: &Rule| {
        Path::new(&rule.source).file_name().is_some_and(|name| name.to_string_lossy().starts_with("tailcue"))
    };
    for rule in rules.iter().rev().filter(|rule| !is_ours(rule)) {
        let exact = exact_commands(rule).filter(|_| !rule.is_conditional());
        let is_exact = exact.is_some();
        for command in exact.unwrap_or_else(|| possible_commands(rule)) {
            match &*rule.decision {
                "deny" => {}
                _ if is_exact => limits.lift_commands(&command),
                _ => limits.may_lift_commands(&command),
            }
            match &*rule.decision {
                "allow" => {}
                "deny" if is_exact => limits.deny_command(&command, &rule.label()),
                _ => limits.ask_command(&command, &rule.label()),
            }
        }
    }
}

/// Patterns for just the commands that a rule for the shell is about, if there are such patterns.
fn exact_commands(rule: &Rule) -> Option<Vec<String>> {
    let prefixes = rule.prefixes();
    if prefixes.iter().any(|prefix| prefix.is_empty() || prefix.contains('*')) {
        None
    } else if !prefixes.is_empty() {
        Some(prefixes.iter().map(|prefix| format!("{prefix} *")).collect())
    } else if let Some(regex) = &rule.command_regex {
        // The regex is matched against JSON, in which a quote or a backslash does not stand for itself.
        let is_plain = regex.replace(".*", "").chars().all(|c| c.is_ascii_alphanumeric() || " -_/:=(|)".contains(c));
        let starts = wildcards(&regex_syntax::parse(regex).ok()?).filter(|_| is_plain)?;
        // `.*` could run on into the call's other arguments, so it is exact only at the end.
        let starts: Vec<&str> = starts.iter().map(|start| start.trim_end_matches('*')).collect();
        starts.iter().map(|start| (!start.contains('*')).then(|| format!("{start}*"))).collect()
    } else if rule.args_pattern.is_none() {
        Some(vec!["*".into()])
    } else {
        None
    }
}

/// Patterns for at least the commands that a rule for the shell is about.
fn possible_commands(rule: &Rule) -> Vec<String> {
    let of_regex = |regex: &String| wildcards(&regex_syntax::parse(regex).ok()?);
    let in_json = |text: &String| Some(text.split_once("command\":\"")?.1.split('"').next()?.to_owned());
    let starts = match (&rule.command_regex, &rule.args_pattern) {
        _ if !rule.prefixes().is_empty() => Some(rule.prefixes()),
        (Some(regex), _) => of_regex(regex),
        (None, Some(regex)) => of_regex(regex).and_then(|texts| texts.iter().map(in_json).collect()),
        (None, None) => None,
    };
    // Only the text before the first wildcard is kept, since a wildcard may stand for a space.
    let pattern = |start: &String| format!("{}*", start.split('*').next().unwrap_or_default());
    starts.map_or_else(|| vec!["*".into()], |starts| starts.iter().map(pattern).collect())
}

/// Wildcards for at least the paths that make `{"file_path":"…"}` match `regex`.
fn path_wildcards(regex: &str) -> Option<Vec<String>> {
    let path = |text: &String| {
        // A regex that does not name the argument may match anywhere in its value.
        let value = match text.split_once("file_path").or(text.split_once("path\"")) {
            Some((_, rest)) => rest.trim_start_matches(['"', ':', ' ']).into(),
            None => format!("*{text}"),
        };
        let path = value.split_once('"').map_or(format!("{value}*"), |(path, _)| path.into());
        path.contains(|c| !matches!(c, '*' | '?')).then_some(path)
    };
    wildcards(&regex_syntax::parse(regex).ok()?)?.iter().map(path).collect()
}

/// Wildcards that together match all that `regex` does, and maybe more. `None` if they would be too many.
fn wildcards(regex: &Hir) -> Option<Vec<String>> {
    let all = match regex.kind() {
        HirKind::Empty | HirKind::Look(_) => vec![String::new()],
        HirKind::Literal(text) => vec![String::from_utf8_lossy(&text.0).replace('\0', "")],
        HirKind::Capture(group) => wildcards(&group.sub)?,
        HirKind::Repetition(optional) if optional.max == Some(1) => {
            [vec![String::new()], wildcards(&optional.sub)?].concat()
        }
        HirKind::Class(_) | HirKind::Repetition(_) => vec!["*".into()],
        HirKind::Alternation(choices) => choices.iter().map(wildcards).collect::<Option<Vec<_>>>()?.concat(),
        HirKind::Concat(parts) => parts.iter().try_fold(vec![String::new()], |starts, part| {
            let ends = wildcards(part).filter(|ends| starts.len() * ends.len() <= MAX_WILDCARDS)?;
            Some(starts.iter().flat_map(|start| ends.iter().map(move |end| format!("{start}{end}"))).collect())
        })?,
    };
    Some(all)
}
