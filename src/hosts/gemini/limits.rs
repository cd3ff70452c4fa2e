//! Gemini CLI's ignore files, its policy rules for `read_file` and its shell, and its sandbox for tools.

use super::policies::{self, Rule};
use crate::hosts::limits::{Limits, Settings, Sources, from_wildcard, shell_rules, variable};
use regex_syntax::hir::{Hir, HirKind};
use tailcue_policy::ReadLimits;

const READ_TOOL: &str = "read_file";
const SHELL_TOOLS: [&str; 2] = ["run_shell_command", "ShellTool"];
const MAX_WILDCARDS: usize = 64;

/// The settings from the weakest to the strongest.
pub fn layers(sources: &Sources<'_>) -> Result<Vec<Settings>, String> {
    let system =
        variable("GEMINI_CLI_SYSTEM_SETTINGS_PATH").unwrap_or_else(|| policies::system().join("settings.json"));
    let defaults =
        variable("GEMINI_CLI_SYSTEM_DEFAULTS_PATH").unwrap_or_else(|| system.with_file_name("system-defaults.json"));
    let project = sources.workspace.root().join(".gemini/settings.json");
    Settings::read_all([defaults, super::settings_file(sources.target), project, system])
}

pub fn read(sources: &Sources<'_>) -> Result<Limits, String> {
    let (root, layers) = (sources.workspace.root(), layers(sources)?);
    let set_to = |pointer, wanted: bool| Settings::last(&layers, pointer).filter(|(_, value)| **value == wanted);
    // Its other sandbox holds the whole program, and so the server too.
    let sandbox = set_to("/security/toolSandboxing", true).map(|(layer, _)| layer.name.clone());
    let mut limits = Limits { sandbox, ..Default::default() };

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
        if layer.list("/tools/exclude")?.iter().any(|tool| tool == READ_TOOL || tool == "ReadFileTool") {
            limits.reads.deny("//**", root, &layer.name)?;
        }
    }
    for name in ignore_files {
        limits.reads.ignore_file(&root.join(&name), &name)?;
    }

    let reading = policies::rules_for(READ_TOOL, sources, &layers)?;
    // A regex that cannot be followed may match any path.
    let paths = |rule: &Rule| rule.args_pattern.as_deref().map_or(Some(vec!["*".into()]), path_wildcards);
    let mut exceptions = Vec::new();
    for rule in &reading {
        for pattern in paths(rule).unwrap_or_else(|| vec!["*".into()]).iter().map(|path| from_wildcard(path)) {
            let denies = rule.decision == "deny" && paths(rule).is_some();
            if denies {
                limits.reads.deny_except(&pattern, root, &exceptions, &rule.source)?;
            }
            // A stronger rule makes an exception to those after it. Our patterns cover more than its own, so that asks.
            if rule.decision != "allow" && !(denies && exceptions.is_empty()) {
                limits.reads.ask(&pattern, root, &rule.source)?;
            }
            if rule.decision != "deny" {
                exceptions.push((pattern, root.to_owned()));
            }
        }
    }
    limit_commands(sources, &layers, &mut limits.reads)?;
    Ok(limits)
}

fn limit_commands(sources: &Sources<'_>, layers: &[Settings], limits: &mut ReadLimits) -> Result<(), String> {
    for layer in layers {
        for (rule, command) in shell_rules(&layer.list("/tools/exclude")?, &SHELL_TOOLS) {
            limits.deny_command(command, &format!("{rule} in {}", layer.name));
        }
    }
    let mut lifted: Vec<String> = Vec::new();
    for rule in policies::rules_for(SHELL_TOOLS[0], sources, layers)? {
        let is_exact = rule.command_regex.is_none() && rule.args_pattern.is_none();
        // Our own rule for the waiter is no choice of the user's.
        let is_ours = std::path::Path::new(&rule.source)
            .file_name()
            .is_some_and(|name| name.to_string_lossy().starts_with("tailcue"));
        for command in commands(&rule).into_iter().filter(|_| !is_ours) {
            let start = command.split('*').next().unwrap_or_default().to_owned();
            let may_be_lifted = lifted.iter().any(|other| other.starts_with(&start) || start.starts_with(other));
            let source = format!("{command} in {}", rule.source);
            match &*rule.decision {
                "allow" => {}
                "deny" if is_exact && !may_be_lifted => limits.deny_command(&command, &source),
                _ => limits.ask_command(&command, &source),
            }
            if rule.decision != "deny" {
                lifted.push(start);
            }
        }
    }
    Ok(())
}

/// Patterns for at least the commands that a rule for the shell is about.
fn commands(rule: &Rule) -> Vec<String> {
    let of_regex = |regex: &String| wildcards(&regex_syntax::parse(regex).ok()?);
    let in_json = |text: &String| Some(text.split_once("command\":\"")?.1.split('"').next()?.to_owned());
    let starts = match (&rule.command_regex, &rule.args_pattern) {
        (Some(regex), _) => of_regex(regex),
        (None, Some(regex)) => of_regex(regex).and_then(|texts| texts.iter().map(in_json).collect()),
        (None, None) if rule.prefixes().is_empty() => None,
        (None, None) => return rule.prefixes(),
    };
    // What follows a start is not followed, since a wildcard may stand for a space.
    let pattern = |start: &String| format!("{}*", start.split('*').next().unwrap_or_default());
    starts.map_or_else(|| vec!["*".into()], |starts| starts.iter().map(pattern).collect())
}

/// Wildcards for at least the paths that make `{"file_path":"…"}` match `regex`.
fn path_wildcards(regex: &str) -> Option<Vec<String>> {
    let path = |text: &String| {
        let value =
            text.split_once("file_path").map(|(_, rest)| rest).or(text.split_once("path\"").map(|(_, rest)| rest));
        let value = value.map_or(format!("*{text}"), |rest| rest.trim_start_matches(['"', ':', ' ']).into());
        let path = value.split_once('"').map_or(format!("{value}*"), |(path, _)| path.into());
        path.contains(|c| !matches!(c, '*' | '?')).then_some(path)
    };
    wildcards(&regex_syntax::parse(regex).ok()?)?.iter().map(path).collect()
}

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
