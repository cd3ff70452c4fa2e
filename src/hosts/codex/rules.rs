//! Codex's rules for commands: the `prefix_rule` calls in its `.rules` files that forbid or prompt.
//!
//! The files are Starlark, which is not run here. If a rule's decision is not written out, its commands ask.
//! If its pattern is not, every command asks.

use crate::hosts::limits::{LimitsError, files_in, one_or_many, read_text, rule_label};
use regex::Regex;
use serde_json::Value;
use std::path::PathBuf;
use tailcue_policy::HostLimits;

/// A pattern with more alternatives than this is not followed.
const MAX_COMMANDS: usize = 256;

/// A comment, a string in each kind of quotes, a name, or any other sign.
const TOKEN: &str = r#"(?s)#[^\n]*|"{3}(?:\\.|[^\\])*?"{3}|'{3}(?:\\.|[^\\])*?'{3}|"(?:\\.|[^\\"\n])*"|'(?:\\.|[^\\'\n])*'|(?-u:\w)+|[^ \t\r\n]"#;

pub fn read(folders: &[PathBuf], limits: &mut HostLimits) -> Result<(), LimitsError> {
    let token = Regex::new(TOKEN).map_err(std::io::Error::other)?;
    for folder in folders {
        for path in files_in(&folder.join("rules"), "rules")? {
            let file = path.display().to_string();
            let text = read_text(&path)?;
            let tokens = token.find_iter(&text).map(|token| token.as_str());
            let tokens: Vec<&str> = tokens.filter(|token| !token.starts_with('#')).collect();
            for (at, token) in tokens.iter().enumerate() {
                if *token == "prefix_rule" && add(&tokens[at + 1..], &file, limits).is_none() {
                    add_unreadable(&file, limits);
                }
            }
        }
    }
    Ok(())
}

pub fn add_unreadable(source: &str, limits: &mut HostLimits) {
    limits.ask_command("*", &format!("a rule in {source} that tailcue cannot read"));
}

/// Adds the call whose parenthesis `tokens` start with. `None` if it is not known which commands it is about.
fn add(tokens: &[&str], file: &str, limits: &mut HostLimits) -> Option<()> {
    let mut pattern = None;
    let mut decision = None;
    for (position, argument) in arguments(tokens)?.into_iter().enumerate() {
        match (position, argument) {
            (_, ["*", ..]) => return None,
            (_, ["pattern", "=", value @ ..]) => pattern = Some(value),
            (_, ["decision", "=", value @ ..]) => decision = Some(value),
            (_, [] | [_, "=", ..]) => {}
            (0, value) => pattern = Some(value),
            (1, value) => decision = Some(value),
            _ => {}
        }
    }
    let decision = match decision {
        None => "allow",
        Some([string]) if string.starts_with(['"', '\'']) => string.trim_matches(['"', '\'']),
        Some(_) => "prompt",
    };
    if decision == "allow" {
        return Some(());
    }
    let pattern = pattern?.concat();
    // If commas could be left out, `"""ps"""` would read as three words.
    let options = jsonc_parser::ParseOptions { allow_missing_commas: false, ..Default::default() };
    let words: Vec<Value> = jsonc_parser::parse_to_serde_value(&pattern, &options).ok()?;
    add_words(&words, decision, &rule_label(&pattern.replace(',', ", "), file), limits)
}

/// Adds a rule that does not allow. `None` if its `words` cannot be followed.
pub fn add_words(words: &[Value], decision: &str, label: &str, limits: &mut HostLimits) -> Option<()> {
    for command in commands(words)? {
        // To Codex a `*` is only a letter.
        if decision == "forbidden" && !command.contains('*') {
            limits.deny_command(&command, label);
        } else {
            limits.ask_command(&format!("{command} *"), label);
        }
    }
    Some(())
}

/// The tokens of each argument in the parentheses that `tokens` start with.
fn arguments<'a>(tokens: &'a [&'a str]) -> Option<Vec<&'a [&'a str]>> {
    let inside = tokens.strip_prefix(&["("])?;
    let mut arguments = Vec::new();
    let mut start = 0;
    let mut depth = 0;
    for (at, token) in inside.iter().enumerate() {
        match *token {
            "," | ")" if depth == 0 => {
                arguments.push(&inside[start..at]);
                start = at + 1;
                if *token == ")" {
                    return Some(arguments);
                }
            }
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth -= 1,
            _ => {}
        }
    }
    None
}

/// The commands of a pattern such as `["git", ["push", "pull"]]`.
fn commands(words: &[Value]) -> Option<Vec<String>> {
    let mut commands = vec![String::new()];
    for word in words {
        let mut longer = Vec::new();
        for choice in one_or_many(word) {
            let choice = shlex::try_quote(choice.as_str()?).ok()?;
            longer.extend(commands.iter().map(|start| format!("{start} {choice}").trim_start().to_owned()));
        }
        if longer.len() > MAX_COMMANDS {
            return None;
        }
        commands = longer;
    }
    if words.is_empty() { None } else { Some(commands) }
}
