//! The limits that a user has set in a host, and the verdict on a command under them.
//!
//! The server, the hooks and `tailcue check` all come here, so that they agree.

use super::dialog::Prompt;
use super::setup::{Target, json_edit::Document};
use super::{Host, lineage};
use serde_json::{Map, Value};
use std::path::{Path, PathBuf};
use tailcue::{MonitorArgs, Shell};
use tailcue_policy::{Approved, Policy, ReadLimits, Verdict, Workspace};

/// Read-only programs that ask a daemon or the network, which a sandbox would not let them.
const CONNECTING: [&str; 10] =
    ["docker", "docker-compose", "podman", "kubectl", "helm", "systemctl", "gh", "ping", "dig", "pg_isready"];

#[derive(Default)]
pub struct Limits {
    pub reads: ReadLimits,
    /// The setting that turns on a sandbox that monitors run outside of.
    pub sandbox: Option<String>,
    /// The shell to use, where the system's best cannot start in the sandbox that monitors run inside.
    pub shell: Option<Shell>,
}

/// Where a host's limits are found.
pub struct Sources<'a> {
    pub target: &'a Target,
    pub workspace: &'a Workspace,
    /// The host's command line.
    pub arguments: &'a [String],
    /// What came with the tool call.
    pub meta: &'a Map<String, Value>,
}

pub enum Ruling {
    Allow(Box<Approved>),
    Ask(Prompt),
    Deny(String),
}

impl Limits {
    /// Reads them afresh. A file that cannot be read is an error, since it may hold a limit.
    pub fn read(host: Option<Host>, workspace: &Workspace, meta: &Map<String, Value>) -> Result<Self, String> {
        let Some(host) = host else { return Ok(Limits::default()) };
        let target = Target::of(host).map_err(|error| error.to_string())?;
        let sources = Sources { target: &target, workspace, arguments: lineage::host_arguments(), meta };
        let limits = host.integration().limits(&sources);
        limits
            .map_err(|cause| format!("The limits set in {} cannot be read, so nothing may start. {cause}", host.name()))
    }
}

/// The question for a command that the policy allows, if it would do more than the `sandbox` lets it.
pub fn sandbox_prompt(command: &Approved, sandbox: Option<&str>) -> Option<Prompt> {
    let mut words = command.command().split(|c: char| c.is_whitespace() || "|&;()'\"".contains(c));
    // The words miss a program that is named by its path or with escapes.
    let connects = command.connects() || words.any(|word| CONNECTING.contains(&word));
    (sandbox.is_some() && (connects || !command.read_only())).then(|| Prompt::of_allowed(command).outside(sandbox))
}

/// The verdict that a server under `host` would give.
pub fn ruling(host: Option<Host>, folders: Vec<PathBuf>, args: &MonitorArgs) -> Ruling {
    let judge = || -> Result<Ruling, Box<dyn std::error::Error>> {
        let workspace = Workspace::new(folders)?;
        let Limits { reads, sandbox, shell } = Limits::read(host, &workspace, &Map::new())?;
        let workspace = shell.into_iter().fold(workspace, Workspace::with_shell);
        let policy = Policy::load(&workspace)?.with_limits(reads);
        Ok(match tailcue_session::verdict(&policy, args) {
            Verdict::Allow(command) => {
                sandbox_prompt(&command, sandbox.as_deref()).map_or(Ruling::Allow(command.into()), Ruling::Ask)
            }
            Verdict::Ask(question) => Ruling::Ask(Prompt::of(&question).outside(sandbox.as_deref())),
            Verdict::Deny(refusal) => return Err(refusal.into()),
        })
    };
    judge().unwrap_or_else(|refusal| Ruling::Deny(refusal.to_string()))
}

impl Sources<'_> {
    /// Every value of these flags on the host's command line.
    pub fn flag(&self, names: &[&str]) -> Vec<&str> {
        lineage::flag_values(self.arguments, names)
    }

    /// The rules or tools that these flags list. `None` if no such flag is given.
    pub fn flag_list(&self, names: &[&str]) -> Option<Vec<String>> {
        let listed = self.flag(names).into_iter().flat_map(split_rules).map(Into::into);
        lineage::has_flag(self.arguments, names).then(|| listed.collect())
    }
}

/// One layer of a host's JSON settings.
pub struct Settings {
    /// Its path, or where else it came from.
    pub name: String,
    pub value: Value,
}

impl Settings {
    /// A missing file is empty.
    pub fn read(path: &Path) -> Result<Self, String> {
        Ok(Settings { name: path.display().to_string(), value: Document::read(path)?.value() })
    }

    pub fn read_all(paths: impl IntoIterator<Item = PathBuf>) -> Result<Vec<Self>, String> {
        paths.into_iter().map(|path| Settings::read(&path)).collect()
    }

    pub fn parse(name: &str, text: &str) -> Result<Self, String> {
        let value = jsonc_parser::parse_to_serde_value(text, &Default::default());
        Ok(Settings { name: name.into(), value: value.map_err(|error| format!("{name}: {error}"))? })
    }

    /// The list of strings at a JSON pointer.
    pub fn list(&self, pointer: &str) -> Result<Vec<String>, String> {
        let list = serde_json::from_value::<Option<_>>(self.value.pointer(pointer).cloned().unwrap_or_default());
        let key = pointer[1..].replace('/', ".");
        Ok(list.map_err(|_| format!("{}: {key} must be a list of strings.", self.name))?.unwrap_or_default())
    }

    /// The name of the last of `layers` that has a list at `pointer`, and that list.
    pub fn last_list<'a>(layers: &'a [Settings], pointer: &str) -> Result<Option<(&'a str, Vec<String>)>, String> {
        match Settings::last(layers, pointer) {
            Some((layer, list)) if !list.is_null() => Ok(Some((&layer.name, layer.list(pointer)?))),
            _ => Ok(None),
        }
    }

    /// The last of `layers` that has a value at `pointer`, and that value.
    pub fn last<'a>(layers: &'a [Settings], pointer: &str) -> Option<(&'a Settings, &'a Value)> {
        layers.iter().rev().find_map(|layer| Some((layer, layer.value.pointer(pointer)?)))
    }
}

/// The folder of a host's settings for all users, from its names on Linux, macOS and Windows.
pub fn system_folder(linux: &str, macos: &str, windows: &str) -> PathBuf {
    match std::env::consts::OS {
        "macos" => Path::new("/Library/Application Support").join(macos),
        "windows" => windows.into(),
        _ => Path::new("/etc").join(linux),
    }
}

pub fn variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(Into::into)
}

/// The files in `folder` with this extension, in order. A missing folder has none.
pub fn files_in(folder: &Path, extension: &str) -> Result<Vec<PathBuf>, String> {
    let listed = std::fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut files: Vec<PathBuf> = match listed {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Vec::new(),
        listed => listed.map_err(|error| format!("{}: {error}", folder.display()))?,
    };
    files.retain(|file| file.extension().is_some_and(|own| own == extension));
    files.sort();
    Ok(files)
}

/// How a message names a rule, which is given as the user wrote it in `source`.
pub fn rule_label(rule: &str, source: &str) -> String {
    format!("the rule `{rule}` in {source}")
}

/// How a message names a setting in `source`.
pub fn setting_label(key: &str, source: &str) -> String {
    format!("`{key}` in {source}")
}

/// The path in a rule such as `Read(./private)`, if it is for one of `tools`. A bare name covers every path.
pub fn rule_path<'a>(rule: &'a str, tools: &[&str]) -> Option<&'a str> {
    let rule = rule.trim();
    let (tool, path) = rule.split_once('(').unwrap_or((rule, ""));
    let path = path.strip_suffix(')').unwrap_or(path).trim();
    tools.contains(&tool.trim()).then_some(if path.is_empty() { "//**" } else { path })
}

/// Each of these rules that is for one of the shell `tools`, with its command. A bare name covers every command.
pub fn shell_rules<'a>(rules: &'a [String], tools: &[&str]) -> Vec<(&'a str, &'a str)> {
    let command = |rule: &'a String| {
        let (tool, command) = rule.trim().split_once('(').unwrap_or((rule.trim(), ""));
        let command = command.strip_suffix(')').unwrap_or(command).trim();
        tools.contains(&tool.trim()).then_some((rule.trim(), if matches!(command, "" | ":*") { "*" } else { command }))
    };
    rules.iter().filter_map(command).collect()
}

/// The rules in a flag's value, which commas or spaces separate outside parentheses.
pub fn split_rules(value: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    value.split(move |c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        depth == 0 && matches!(c, ',' | ' ')
    })
}

/// The `Read(…)` pattern for a wildcard whose `*` also crosses `/`.
pub fn from_wildcard(wildcard: &str) -> String {
    let parts: Vec<String> = wildcard.split('*').map(|part| part.replace(['[', ']', '{', '}', '\\'], "?")).collect();
    let inner: Vec<&str> = parts.iter().map(String::as_str).filter(|part| !part.is_empty()).collect();
    // A pattern covers all below what it matches, so a last `*` need not cross anything.
    let end = if wildcard.ends_with('*') { "*" } else { "" };
    let start = match wildcard.chars().next() {
        Some('*') if inner.first().is_some_and(|part| part.starts_with('/')) => "//**",
        Some('*') => "//**/*",
        Some('/') => "/",
        _ => "",
    };
    format!("{start}{}{end}", inner.join("{*,*/**/*}"))
}
