//! The limits that a user has set in a host, and the verdict on a command under them.
//!
//! The server, the hooks and `tailcue check` all come here, so that they agree.

use super::dialog::Prompt;
use super::setup::{SetupError, Target, json_edit::Document};
use super::{AGENT_KIND, Host, lineage};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use std::error::Error;
use std::path::{Path, PathBuf};
use tailcue::{MonitorArgs, Session, Task};
use tailcue_policy::{Approved, HostLimits, Policy, Verdict, Workspace};
use tailcue_process::Shell;
use tailcue_session::{Clearance, hosting};

#[derive(Default)]
pub struct Limits {
    /// The limits on paths and on commands.
    pub reads: HostLimits,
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

/// A verdict in the form that a hook or `tailcue check` passes on.
pub enum Ruling {
    Allow(Box<Approved>),
    Ask(Prompt),
    Deny(String),
}

/// Why a host's limits cannot be read.
#[derive(Debug, thiserror::Error)]
pub enum LimitsError {
    #[error("The limits set in {host} cannot be read, so nothing may start. {cause}")]
    InHost { host: String, cause: Box<LimitsError> },
    #[error("{name}: {cause}")]
    Unreadable { name: String, cause: Box<dyn Error + Send + Sync> },
    #[error("{name}: {key} must be {expected}.")]
    WrongType { name: String, key: String, expected: &'static str },
    #[error(transparent)]
    Setup(#[from] SetupError),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

impl LimitsError {
    /// `name` is the file, or where else the settings came from.
    pub fn unreadable(name: impl ToString, cause: impl Error + Send + Sync + 'static) -> Self {
        LimitsError::Unreadable { name: name.to_string(), cause: cause.into() }
    }
}

impl Limits {
    /// Reads them afresh. A file that cannot be read is an error, since it may hold a limit.
    pub fn read(host: Option<Host>, workspace: &Workspace, meta: &Map<String, Value>) -> Result<Self, LimitsError> {
        let Some(host) = host else { return Ok(Limits::default()) };
        let target = Target::of(host)?;
        let sources = Sources { target: &target, workspace, arguments: lineage::host_arguments(), meta };
        let limits = host.integration().limits(&sources);
        limits.map_err(|cause| LimitsError::InHost { host: host.name(), cause: cause.into() })
    }
}

/// The question for a command that the policy allows, if it would do more than the `sandbox` lets it.
pub fn sandbox_prompt(command: &Approved, sandbox: Option<&str>) -> Option<Prompt> {
    let exceeds_sandbox = sandbox.is_some() && (command.connects() || !command.read_only());
    exceeds_sandbox.then(|| Prompt::of_allowed(command).outside(sandbox))
}

/// What the session's rules and its host's limits say of a monitor that another session has started.
pub fn clearance(host: Option<Host>, session: &Session, task: &Task, meta: &Map<String, Value>) -> Clearance {
    let workspace = hosting::workspace_of(session, task);
    match Limits::read(host, &workspace, meta) {
        Ok(limits) => hosting::clearance(session, task, &workspace, limits.reads.0),
        Err(error) => Clearance::Unknown(error.to_string()),
    }
}

/// The verdict that a server under `host` would give to an agent of this `kind`.
pub fn ruling(host: Option<Host>, folders: Vec<PathBuf>, kind: Option<&Value>, args: &MonitorArgs) -> Ruling {
    try_ruling(host, folders, kind, args).unwrap_or_else(|error| Ruling::Deny(error.to_string()))
}

fn try_ruling(
    host: Option<Host>,
    folders: Vec<PathBuf>,
    kind: Option<&Value>,
    args: &MonitorArgs,
) -> Result<Ruling, Box<dyn Error>> {
    let mut workspace = Workspace::new(folders)?;
    let meta = kind.map(|kind| (AGENT_KIND.into(), kind.clone())).into_iter().collect();
    let Limits { reads, sandbox, shell } = Limits::read(host, &workspace, &meta)?;
    if let Some(shell) = shell {
        workspace = workspace.with_shell(shell);
    }
    let policy = Policy::load(&workspace)?.with_limits(reads.0);
    Ok(match tailcue_session::verdict(&policy, args) {
        Verdict::Allow(command) => match sandbox_prompt(&command, sandbox.as_deref()) {
            Some(prompt) => Ruling::Ask(prompt),
            None => Ruling::Allow(command.into()),
        },
        Verdict::Ask(question) => Ruling::Ask(Prompt::of(&question).outside(sandbox.as_deref())),
        Verdict::Deny(refusal) => Ruling::Deny(refusal.to_string()),
    })
}

impl Sources<'_> {
    /// Every value of these flags on the host's command line.
    pub fn flag(&self, names: &[&str]) -> Vec<&str> {
        lineage::flag_values(self.arguments, names)
    }

    /// The rules or tools that these flags list. `None` if no such flag is given.
    pub fn flag_list(&self, names: &[&str]) -> Option<Vec<String>> {
        let uses = lineage::flag_uses(self.arguments, names);
        if uses.is_empty() {
            return None;
        }
        Some(uses.into_iter().flatten().flat_map(split_rules).map(Into::into).collect())
    }

    /// The value of each use of a flag that takes just one.
    pub fn single_values(&self, name: &str) -> impl Iterator<Item = &str> {
        lineage::flag_uses(self.arguments, &[name]).into_iter().filter_map(|values| values.first().copied())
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
    pub fn read(path: &Path) -> Result<Self, LimitsError> {
        Ok(Settings { name: path.display().to_string(), value: Document::open(path)?.value() })
    }

    pub fn read_all(paths: impl IntoIterator<Item = PathBuf>) -> Result<Vec<Self>, LimitsError> {
        paths.into_iter().map(|path| Settings::read(&path)).collect()
    }

    /// The layers of Gemini CLI or of its fork Qwen Code, the weakest first. `prefix` starts the names of the
    /// variables that move the system's files.
    pub fn with_system_layers(
        prefix: &str,
        folder: &Path,
        user: PathBuf,
        project: PathBuf,
    ) -> Result<Vec<Self>, LimitsError> {
        let moved = |file: &str| variable(&format!("{prefix}_SYSTEM_{file}_PATH"));
        let system = moved("SETTINGS").unwrap_or_else(|| folder.join("settings.json"));
        let defaults = moved("DEFAULTS").unwrap_or_else(|| system.with_file_name("system-defaults.json"));
        Settings::read_all([defaults, user, project, system])
    }

    pub fn parse(name: &str, text: &str) -> Result<Self, LimitsError> {
        let value = jsonc_parser::parse_to_serde_value(text, &Default::default());
        Ok(Settings { name: name.into(), value: value.map_err(|error| LimitsError::unreadable(name, error))? })
    }

    /// The list of strings at a JSON pointer.
    pub fn list(&self, pointer: &str) -> Result<Vec<String>, LimitsError> {
        let Some(list) = self.value.pointer(pointer).filter(|list| !list.is_null()) else { return Ok(Vec::new()) };
        let key = pointer.trim_start_matches('/').replace('/', ".");
        serde_json::from_value(list.clone()).map_err(|_| LimitsError::WrongType {
            name: self.name.clone(),
            key,
            expected: "a list of strings",
        })
    }

    /// The name of the last of `layers` that has a list at `pointer`, and that list.
    pub fn last_list<'a>(layers: &'a [Settings], pointer: &str) -> Result<Option<(&'a str, Vec<String>)>, LimitsError> {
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

/// The path in an environment variable, unless that is empty.
pub fn variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(Into::into)
}

/// The files in `folder` with this extension, in order. A missing folder has none.
pub fn files_in(folder: &Path, extension: &str) -> Result<Vec<PathBuf>, LimitsError> {
    let listed = std::fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut files: Vec<PathBuf> = match listed {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Vec::new(),
        listed => listed.map_err(|error| LimitsError::unreadable(folder.display(), error))?,
    };
    files.retain(|file| file.extension().is_some_and(|own| own == extension));
    files.sort();
    Ok(files)
}

pub fn read_text(path: &Path) -> Result<String, LimitsError> {
    tailcue_policy::read_settings(path).map_err(|error| LimitsError::unreadable(path.display(), error))
}

pub fn read_toml<T: DeserializeOwned>(path: &Path) -> Result<T, LimitsError> {
    toml_edit::de::from_str(&read_text(path)?).map_err(|error| LimitsError::unreadable(path.display(), error))
}

/// How a message names a rule, which is given as the user wrote it in `source`.
pub fn rule_label(rule: &str, source: &str) -> String {
    format!("the rule `{rule}` in {source}")
}

/// How a message names a setting in `source`.
pub fn setting_label(key: &str, source: &str) -> String {
    format!("`{key}` in {source}")
}

/// Each of these rules that is for one of the read `tools`, with its path. A bare name covers every path.
pub fn read_rules<'a>(rules: &'a [String], tools: &[&str]) -> Vec<(&'a str, &'a str)> {
    rules.iter().filter_map(|rule| split_rule(rule, tools, "//**")).collect()
}

/// Each of these rules that is for one of the shell `tools`, with its command. A bare name covers every command.
pub fn shell_rules<'a>(rules: &'a [String], tools: &[&str]) -> Vec<(&'a str, &'a str)> {
    rules.iter().filter_map(|rule| split_rule(rule, tools, "*")).collect()
}

/// A rule for one of `tools` and what is in its parentheses, or `everything` if that narrows nothing.
fn split_rule<'a>(rule: &'a str, tools: &[&str], everything: &'a str) -> Option<(&'a str, &'a str)> {
    let rule = rule.trim();
    let (tool, inside) = rule.split_once('(').unwrap_or((rule, ""));
    let inside = inside.strip_suffix(')').unwrap_or(inside).trim();
    tools.contains(&tool.trim()).then_some((rule, if matches!(inside, "" | ":*") { everything } else { inside }))
}

/// The rules in a flag's value, which commas or spaces separate outside parentheses.
pub fn split_rules(value: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    value.split(move |c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        depth == 0 && matches!(c, ',' | ' ')
    })
}

/// A list's items, or a lone value as the only one.
pub fn one_or_many(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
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
    // A `*` in the middle is text within one name, or text that runs through any number of folders.
    format!("{start}{}{end}", inner.join("{*,*/**/*}"))
}
