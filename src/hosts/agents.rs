//! The definitions of subagents in Claude Code, Qwen Code and Gemini CLI, which can take an agent's shell away.

use super::limits::{Sources, one_or_many, shell_rules, split_rules};
use serde_json::Value;
use std::collections::HashSet;
use std::path::PathBuf;
use tailcue_policy::HostLimits;

/// In a call's metadata: the name of the definition that its agent was started from, or a list of those it may be.
pub const KIND: &str = "tailcue/agent";

/// The name of the event by which a hook asks its server for that, where the host told an earlier hook.
pub const KIND_QUERY: &str = "TailcueAgentKind";

/// A link in a folder of definitions can lead to a large tree.
const MAX_FOLDERS: usize = 256;

/// What a host calls things.
pub struct Names<'a> {
    pub shell_tools: &'a [&'a str],
    /// What it puts before the names of our tools.
    pub tool_prefix: &'a str,
    /// The kinds of agent that have a shell and need no definition.
    pub built_in: &'a [&'a str],
}

pub struct Definition {
    name: String,
    source: String,
    /// `None` if it inherits all of them.
    tools: Option<Vec<String>>,
    disallowed: Vec<String>,
}

/// Makes every command ask if the calling agent may have no shell. Of several definitions with its name, each counts.
pub fn limit(
    limits: &mut HostLimits,
    sources: &Sources<'_>,
    names: &Names<'_>,
    find: impl FnOnce() -> Vec<Definition>,
) {
    let Some(kinds) = sources.meta.get(KIND) else { return };
    let all = find();
    for kind in one_or_many(kinds).iter().filter_map(Value::as_str) {
        let definitions: Vec<_> = all.iter().filter(|definition| definition.name.eq_ignore_ascii_case(kind)).collect();
        if definitions.is_empty() && !names.built_in.iter().any(|name| name.eq_ignore_ascii_case(kind)) {
            limits.ask_command("*", &format!("the definition of the agent `{kind}`, which tailcue cannot find"));
        }
        for definition in definitions.iter().filter(|definition| !definition.may_run_commands(names)) {
            limits.ask_command("*", &format!("the tools of the agent `{kind}` in {}", definition.source));
        }
    }
}

impl Definition {
    /// Those in the Markdown files in and below `folders`.
    pub fn in_folders(mut folders: Vec<PathBuf>) -> Vec<Self> {
        let mut definitions = Vec::new();
        let mut seen = HashSet::new();
        while let Some(folder) = folders.pop() {
            if seen.len() == MAX_FOLDERS {
                return Vec::new();
            }
            if !folder.canonicalize().is_ok_and(|real| seen.insert(real)) {
                continue;
            }
            for path in folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()) {
                if path.is_dir() {
                    folders.push(path);
                } else if path.extension().is_some_and(|extension| extension == "md") {
                    let text = tailcue_policy::read_settings(&path).unwrap_or_default();
                    definitions.extend(Definition::of_markdown(&text, path.display().to_string()));
                }
            }
        }
        definitions
    }

    /// Those in a JSON object that has one for each name.
    pub fn in_json(text: &str, source: &str) -> Vec<Self> {
        let all: serde_json::Map<String, Value> = serde_json::from_str(text).unwrap_or_default();
        let list = |value: &Value| one_or_many(value).iter().filter_map(Value::as_str).flat_map(items).collect();
        let definition = |(name, fields): (String, Value)| Definition {
            name,
            source: source.into(),
            tools: fields.get("tools").map(list),
            disallowed: list(&fields["disallowedTools"]),
        };
        all.into_iter().map(definition).collect()
    }

    fn of_markdown(text: &str, source: String) -> Option<Self> {
        let rest = text.trim_start_matches('\u{feff}').trim_start().strip_prefix("---")?;
        let (front_matter, _) = rest.split_once("\n---")?;
        Some(Definition {
            name: field(front_matter, "name")?.join(" "),
            source,
            tools: field(front_matter, "tools"),
            disallowed: field(front_matter, "disallowedTools").unwrap_or_default(),
        })
    }

    /// Whether it has the whole shell, or was given our monitor by name.
    fn may_run_commands(&self, names: &Names<'_>) -> bool {
        let lists = |wanted: &str| self.tools.iter().flatten().any(|tool| tool == wanted);
        let has_shell = self.tools.is_none() || lists("*") || names.shell_tools.iter().any(|shell| lists(shell));
        let loses_shell = !shell_rules(&self.disallowed, names.shell_tools).is_empty()
            || self
                .disallowed
                .iter()
                .any(|tool| tool.contains('*') && !tool.starts_with("mcp__") && !tool.contains('('));
        (has_shell && !loses_shell) || lists(&format!("{}monitor", names.tool_prefix))
    }
}

/// The items of a top-level field. It is read by lines, because the hosts also accept front matter that is not YAML.
fn field(front_matter: &str, key: &str) -> Option<Vec<String>> {
    let mut lines = front_matter.lines();
    let first = lines.find_map(|line| {
        let (name, value) = line.split_once(':')?;
        (name.trim_end().trim_matches(['"', '\'']) == key).then_some(value)
    })?;
    let further = lines.take_while(|line| line.starts_with([' ', '\t', '-', '#']) || !line.contains(':'));
    let without_comment = |line| str::split(line, '#').next().unwrap_or_default();
    Some(std::iter::once(first).chain(further).map(without_comment).flat_map(items).collect())
}

/// The names in one line of a list, in any of its notations.
fn items(line: &str) -> impl Iterator<Item = String> {
    let bare = split_rules(line).map(|item| item.trim().trim_matches(['[', ']', '"', '\'']));
    bare.filter(|item| !matches!(*item, "" | "-")).map(Into::into)
}
