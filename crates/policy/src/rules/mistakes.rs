//! Finds rules that can have no effect. A deny rule with a typo must not pass for a limit.

use super::{MONITOR_NAMES, READ_NAMES, RuleError};
use strsim::damerau_levenshtein;
use tailcue_shell::parse;

/// The hosts' tools whose names are one word in lower case. Any other such word is taken for a program.
const LOWER_CASE_TOOLS: &str = "agent bash codesearch edit exec fetch glob grep list ls lsp memory multiedit patch \
    question replace search shell skill task todoread todowrite webfetch websearch write";

/// Checks a rule from tailcue's own files. A well-formed rule for another tool passes.
pub(crate) fn check_effect(rule: &str, allows: bool) -> Result<(), RuleError> {
    let rule = rule.trim();
    match mistake(rule, allows) {
        Some(advice) => Err(RuleError::NoEffect { rule: rule.into(), advice }),
        None => Ok(()),
    }
}

/// Why the rule has no effect, and what was probably meant.
fn mistake(rule: &str, allows: bool) -> Option<String> {
    if rule.is_empty() {
        return Some("it is empty; remove it".into());
    }
    let name_length = rule.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(rule.len());
    let (tool, rest) = rule.split_at(name_length);
    let inside = rest.trim_start().strip_prefix('(').and_then(|rest| rest.strip_suffix(')')).map(str::trim);
    let is_well_formed = rest.is_empty() || inside.is_some();
    if is_well_formed && MONITOR_NAMES.contains(&tool) {
        return command_mistake(inside?, allows);
    } else if is_well_formed && READ_NAMES.contains(&tool) {
        return path_mistake(inside?);
    } else if let Some(meant) = similar_tool(tool) {
        let inside = inside.unwrap_or_else(|| rest.trim_matches([' ', ':', '(', ')', '[', ']']));
        let meant = if inside.is_empty() { meant.into() } else { format!("{meant}({inside})") };
        return Some(format!("you probably meant `{meant}`"));
    } else if is_for_another_tool(rule) {
        return None;
    } else if rest.starts_with('(') && !rest.ends_with(')') {
        return Some("it must end with `)`".into());
    }
    let is_path = !rule.contains(' ') && (rule.contains('/') || rule.starts_with(['.', '~']) || rule.starts_with("*."));
    let meant = match inside {
        Some(inside) => format!("Monitor({})", [tool, inside].join(" ").trim()),
        None if is_path => format!("Read({rule})"),
        None => format!("Monitor({rule})"),
    };
    Some(format!("it names no tool; you probably meant `{meant}`"))
}

/// The tool of ours that `name` is at most a typo or two away from.
fn similar_tool(name: &str) -> Option<&'static str> {
    let name = name.to_lowercase();
    let is_near =
        |names: &[&str], slips| names.iter().any(|own| damerau_levenshtein(&own.to_lowercase(), &name) <= slips);
    if is_near(MONITOR_NAMES, 2) {
        Some("Monitor")
    } else {
        // `head` is a program.
        (is_near(READ_NAMES, 1) && name != "head").then_some("Read")
    }
}

/// Whether it is `Name` or `Name(…)`, with a name that looks like a tool's.
fn is_for_another_tool(rule: &str) -> bool {
    let (name, rest) = rule.split_once('(').unwrap_or((rule, ")"));
    let name = name.trim_end();
    let punctuation = if name.contains("__") { "_-.*:" } else { "_-" };
    rest.ends_with(')')
        && name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || punctuation.contains(c))
        && (name.contains(|c: char| c.is_ascii_uppercase() || c == '_')
            || LOWER_CASE_TOOLS.split_ascii_whitespace().any(|tool| tool == name))
}

fn holds_another_rule(inside: &str) -> Option<String> {
    let holds = MONITOR_NAMES.iter().chain(READ_NAMES).any(|tool| inside.contains(&format!("{tool}(")));
    holds.then(|| "it holds another rule; give each rule a string of its own".into())
}

fn command_mistake(command: &str, allows: bool) -> Option<String> {
    // Text that bash cannot parse may still be a pattern, or a command for Windows' `cmd`.
    let Ok(script) = parse(command) else { return holds_another_rule(command) };
    if command.starts_with('#') && !command.contains('\n') {
        return Some("it holds only a comment; remove it".into());
    } else if allows && !script.substitutions.is_empty() {
        return Some("no rule allows command substitution; remove it".into());
    }
    let [only] = script.commands.as_slice() else { return None };
    let [word] = only.words.as_slice() else { return None };
    let quoted =
        word.literal().filter(|text| text.split_once(' ').is_some_and(|(name, _)| !name.contains(['/', '\\'])))?;
    Some(format!("the quotes make it one word; you probably meant `Monitor({quoted})`"))
}

fn path_mistake(path: &str) -> Option<String> {
    let unquoted = ['"', '\''].into_iter().find_map(|quote| path.strip_prefix(quote)?.strip_suffix(quote));
    let in_home = ["$HOME/", "${HOME}/"].into_iter().find_map(|home| path.strip_prefix(home));
    match (unquoted, in_home) {
        (Some(path), _) => Some(format!("a path takes no quotes; you probably meant `Read({path})`")),
        (_, Some(rest)) => Some(format!("variables are not expanded; you probably meant `Read(~/{rest})`")),
        _ => holds_another_rule(path),
    }
}
