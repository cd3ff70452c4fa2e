//! Gemini CLI's ignore files, its policy rules for `read_file`, and its sandbox for tools.

use super::policies;
use crate::hosts::limits::{Limits, Settings, Sources, from_wildcard, variable};
use regex_syntax::hir::{Hir, HirKind};

const READ_TOOL: &str = "read_file";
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

    for rule in policies::rules_for(READ_TOOL, sources, &layers)?.iter().filter(|rule| rule.decision != "allow") {
        // A regex that cannot be followed may match any path, so every read asks.
        let known = rule.args_pattern.as_deref().map_or(Some(vec!["*".into()]), path_wildcards);
        let denies = rule.decision == "deny" && known.is_some();
        for wildcard in known.unwrap_or_else(|| vec!["*".into()]) {
            match denies {
                true => limits.reads.deny(&from_wildcard(&wildcard), root, &rule.source)?,
                false => limits.reads.ask(&from_wildcard(&wildcard), root, &rule.source)?,
            }
        }
    }
    Ok(limits)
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
