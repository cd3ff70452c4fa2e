//! Codex's rules for commands: the `prefix_rule` calls in its `.rules` files that forbid or prompt.
//!
//! The files are Starlark, which is not run here. A rule whose pattern is not written out makes every command ask.

use crate::hosts::limits::{Sources, files_in, system_folder};
use serde_json::Value;
use tailcue_policy::ReadLimits;

/// A pattern with more alternatives than this is not followed.
const MAX_COMMANDS: usize = 256;

pub fn read(sources: &Sources<'_>, limits: &mut ReadLimits) -> Result<(), String> {
    let system = system_folder("codex", "Codex", r"C:\ProgramData\OpenAI\Codex");
    for folder in [system, super::home(sources.target), sources.workspace.root().join(".codex")] {
        for path in files_in(&folder.join("rules"), "rules")? {
            let text = tailcue_policy::read_settings(&path).map_err(|error| format!("{}: {error}", path.display()))?;
            let code: Vec<&str> = text.lines().filter(|line| !line.trim_start().starts_with('#')).collect();
            for call in code.join("\n").split("prefix_rule(").skip(1) {
                add(call, &path.display().to_string(), limits);
            }
        }
    }
    Ok(())
}

fn add(call: &str, file: &str, limits: &mut ReadLimits) {
    let decision = argument(call, "decision").map_or("allow", |rest| rest.get(1..).unwrap_or_default());
    if decision.starts_with("allow") {
        return;
    }
    let Some(commands) = argument(call, "pattern").and_then(commands) else {
        return limits.ask_command("*", &format!("a rule that tailcue cannot read in {file}"));
    };
    for command in commands {
        let source = format!("{command} in {file}");
        if decision.starts_with("forbidden") {
            limits.deny_command(&command, &source);
        } else {
            limits.ask_command(&command, &source);
        }
    }
}

/// The call from the value of this argument on.
fn argument<'a>(call: &'a str, name: &str) -> Option<&'a str> {
    let mut places = call.match_indices(name).map(|(at, _)| call[at + name.len()..].trim_start());
    places.find_map(|rest| rest.strip_prefix('=')).map(str::trim_start)
}

/// The commands of a pattern such as `["git", ["push", "pull"]]`, which `text` starts with.
fn commands(text: &str) -> Option<Vec<String>> {
    let parse = |(end, _): (usize, _)| {
        jsonc_parser::parse_to_serde_value::<Vec<Value>>(&text[..=end], &Default::default()).ok()
    };
    let mut commands = vec![String::new()];
    for word in text.match_indices(']').take(MAX_COMMANDS).find_map(parse)? {
        let choices = word.as_array().map_or(std::slice::from_ref(&word), Vec::as_slice);
        let mut longer = Vec::new();
        for choice in choices {
            let choice = shlex::try_quote(choice.as_str()?).ok()?;
            longer.extend(commands.iter().map(|start| format!("{start} {choice}").trim_start().to_owned()));
        }
        commands = Some(longer).filter(|longer| longer.len() <= MAX_COMMANDS)?;
    }
    Some(commands)
}
