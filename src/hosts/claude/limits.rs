//! Claude Code's `Read` and shell rules and its sandbox, from every level of its settings.

use crate::hosts::agents::{self, Definition, Names};
use crate::hosts::checkout;
use crate::hosts::limits::{
    Limits, LimitsError, Settings, Sources, files_in, read_rules, rule_label, setting_label, shell_rules,
    system_folder, variable,
};
use serde_json::Value;
use std::path::{Path, PathBuf};
use tailcue_policy::HostLimits;

const READ_TOOLS: [&str; 1] = ["Read"];
const SHELL_TOOLS: [&str; 2] = ["Bash", "PowerShell"];

const AGENT_NAMES: Names<'_> = Names {
    shell_tools: &SHELL_TOOLS,
    tool_prefix: super::TOOL_PREFIX,
    built_in: &["general-purpose", "Explore", "Plan", "fork"],
};

/// One of its settings files.
struct Layer {
    /// It comes from an organization or from the command line.
    is_managed: bool,
    /// The folder that its own paths start at.
    anchor: PathBuf,
    settings: Settings,
}

/// Which of its lists a rule is in.
#[derive(Clone, Copy)]
enum List {
    Deny,
    Ask,
}

pub fn read(sources: &Sources<'_>) -> Result<Limits, LimitsError> {
    let root = sources.workspace.root();
    let layers = layers(sources)?;
    let mut limits = Limits::default();
    let mut folders = sources.workspace.folders().to_vec();
    folders.extend(sources.flag(&["--add-dir"]).iter().map(|folder| root.join(folder)));
    for Layer { anchor, settings, .. } in &layers {
        for (list, pointer) in [(List::Deny, "/permissions/deny"), (List::Ask, "/permissions/ask")] {
            for root in [root].into_iter().chain(config_root(sources)) {
                add_rules(&mut limits.reads, list, &settings.list(pointer)?, anchor, root, &settings.name)?;
            }
        }
        folders.extend(settings.list("/permissions/additionalDirectories")?.iter().map(|folder| root.join(folder)));
    }
    let flagged = sources.flag_list(&["--disallowedTools", "--disallowed-tools"]).unwrap_or_default();
    add_rules(&mut limits.reads, List::Deny, &flagged, root, root, "--disallowedTools")?;
    if let Some(tools) = sources.flag_list(&["--tools"]) {
        limit_to_tools(&mut limits.reads, &tools);
    }
    if has_unseen_rules(sources) {
        limits
            .reads
            .ask_command("*", "settings that Claude Code was sent on its input, where tailcue cannot read them");
    }
    // Unlike with other settings, `true` at any level wins.
    if let Some(layer) = layers.iter().find(|layer| layer.is("/permissions/blockReadsOutsideWorkingDirectories", true))
    {
        limits
            .reads
            .deny_outside(&folders, &setting_label("blockReadsOutsideWorkingDirectories", &layer.settings.name));
    }
    let deciding = layers.iter().rfind(|layer| layer.settings.value.pointer("/sandbox/enabled").is_some());
    if let Some(layer) = deciding.filter(|layer| layer.is("/sandbox/enabled", true)) {
        limits.sandbox = Some(layer.settings.name.clone());
        deny_as_the_sandbox(&mut limits.reads, &layers)?;
    }
    agents::limit(&mut limits.reads, sources, &AGENT_NAMES, || definitions(sources, &folders));
    Ok(limits)
}

/// The folder that takes the project's place as the source of settings.
fn config_root<'a>(sources: &'a Sources<'_>) -> Option<&'a Path> {
    sources.single_values("--project-config-root").last().map(Path::new)
}

fn system() -> PathBuf {
    system_folder("claude-code", "ClaudeCode", r"C:\Program Files\ClaudeCode")
}

/// The subagents of the user, the organization, the command line and the working `folders`.
fn definitions(sources: &Sources<'_>, folders: &[PathBuf]) -> Vec<Definition> {
    let root = sources.workspace.root();
    let others = [checkout::top(root).and_then(checkout::main_checkout), Some(system())];
    let given = root.ancestors().chain(config_root(sources));
    let owners = given.chain(folders.iter().chain(others.iter().flatten()).map(PathBuf::as_path));
    let all = owners.map(|owner| owner.join(".claude/agents")).chain([super::home(sources.target).join("agents")]);
    let mut definitions = Definition::in_folders(all.collect());
    definitions.extend(sources.single_values("--agents").flat_map(|text| Definition::in_json(text, "--agents")));
    definitions
}

/// Adds one list of rules from `source`, whose own paths start at `anchor`.
fn add_rules(
    limits: &mut HostLimits,
    list: List,
    rules: &[String],
    anchor: &Path,
    root: &Path,
    source: &str,
) -> Result<(), LimitsError> {
    let reading = read_rules(rules, &READ_TOOLS);
    for (at, (rule, path)) in reading.iter().enumerate().filter(|(_, (_, path))| !path.starts_with('!')) {
        let label = rule_label(rule, source);
        let base = if path.starts_with('/') { anchor } else { root };
        match (list, with_negations(path, &reading[at + 1..])) {
            (List::Deny, None) => limits.deny(&pattern(path), base, &label)?,
            (List::Ask, None) => limits.ask(&pattern(path), base, &label)?,
            (List::Deny, Some(lines)) => limits.deny_ignored(&lines, base, &label)?,
            (List::Ask, Some(lines)) => limits.ask_ignored(&lines, base, &label)?,
        }
    }
    for (rule, command) in shell_rules(rules, &SHELL_TOOLS) {
        let label = rule_label(rule, source);
        match list {
            List::Deny if command.contains('*') => limits.deny_command(command, &label),
            List::Deny => limits.deny_exact_command(command, &label),
            List::Ask => limits.ask_command(command, &label),
        }
    }
    Ok(())
}

/// `--tools` lists the built-in tools that are left. Claude Code denies the others.
fn limit_to_tools(limits: &mut HostLimits, tools: &[String]) {
    const LABEL: &str = "--tools, which leaves out Bash";
    if tools.iter().any(|tool| tool == "Bash" || tool == "default") {
        return;
    }
    // These run commands too, so the user may not have meant to rule all of them out.
    if shell_rules(tools, &["Bash", "PowerShell", "Monitor"]).is_empty() {
        limits.deny_command("*", LABEL);
    } else {
        limits.ask_command("*", LABEL);
    }
}

/// Whether the Agent SDK has sent rules in its first message, in place of a flag.
fn has_unseen_rules(sources: &Sources<'_>) -> bool {
    let fields = sources.flag_list(&["--initialize-fields"]).unwrap_or_default();
    fields.iter().any(|field| field == "settings" || field == "disallowedTools")
        || sources.flag_list(&["--managed-settings-in-initialize"]).is_some()
}

fn deny_as_the_sandbox(limits: &mut HostLimits, layers: &[Layer]) -> Result<(), LimitsError> {
    // Here, unlike in a rule, one slash starts an absolute path.
    let pattern = |path: &str| if path.starts_with('/') { format!("/{path}") } else { path.to_owned() };
    let mut allowed = Vec::new();
    for layer in layers {
        let paths = layer.settings.list("/sandbox/filesystem/allowRead")?;
        allowed.extend(paths.iter().map(|path| (pattern(path), layer.anchor.clone())));
    }
    // Under these settings Claude Code ignores some `allowRead` entries. Which ones is not worked out, so all ask.
    let is_locked = |layer: &Layer| {
        let denies = layer.settings.value.pointer("/sandbox/filesystem/denyRead").is_some();
        layer.is_managed
            && (denies
                || layer.is("/sandbox/allowUnsandboxedCommands", false)
                || layer.is("/sandbox/filesystem/allowManagedReadPathsOnly", true))
    };
    let exceptions_ask = layers.iter().any(is_locked);
    for Layer { anchor, settings, .. } in layers {
        let source = setting_label("sandbox", &settings.name);
        for path in settings.list("/sandbox/filesystem/denyRead")? {
            limits.deny_except(&pattern(&path), anchor, &allowed, &source)?;
            if exceptions_ask {
                limits.ask(&pattern(&path), anchor, &source)?;
            }
        }
        // A file that the sandbox masks would be read in clear here.
        let credentials = settings.value.pointer("/sandbox/credentials/files").and_then(Value::as_array);
        for path in credentials.into_iter().flatten().filter_map(|file| file["path"].as_str()) {
            limits.deny(&pattern(path), anchor, &source)?;
        }
    }
    Ok(())
}

impl Layer {
    fn unmanaged(anchor: &Path, path: &Path) -> Result<Self, LimitsError> {
        Ok(Layer { is_managed: false, anchor: anchor.into(), settings: Settings::read(path)? })
    }

    fn managed(anchor: &Path, settings: Settings) -> Self {
        Layer { is_managed: true, anchor: anchor.into(), settings }
    }

    fn is(&self, pointer: &str, value: bool) -> bool {
        self.settings.value.pointer(pointer).is_some_and(|set| *set == value)
    }
}

/// From the weakest to the strongest.
fn layers(sources: &Sources<'_>) -> Result<Vec<Layer>, LimitsError> {
    let root = sources.workspace.root();
    let home = super::home(sources.target);
    let project = config_root(sources).unwrap_or(root);
    let mut layers = vec![
        Layer::unmanaged(&home, &home.join("settings.json"))?,
        Layer::unmanaged(root, &project.join(".claude/settings.json"))?,
    ];
    // Local settings are kept at the top of the main checkout, for its subfolders and its worktrees too.
    let main = checkout::top(project).map(|top| checkout::main_checkout(top).unwrap_or_else(|| top.into()));
    for folder in [project].into_iter().chain(main.as_deref().filter(|main| *main != project)) {
        layers.push(Layer::unmanaged(root, &folder.join(".claude/settings.local.json"))?);
    }
    for given in sources.single_values("--settings") {
        let path = root.join(given);
        layers.push(if given.trim_start().starts_with('{') {
            Layer::managed(root, Settings::parse("--settings", given)?)
        } else {
            Layer::managed(&path.with_file_name(""), Settings::read(&path)?)
        });
    }
    for given in sources.single_values("--managed-settings") {
        layers.push(Layer::managed(root, without_widenings(Settings::parse("--managed-settings", given)?)));
    }
    let mut managed = vec![home.join("remote-settings.json")];
    for folder in [system()].into_iter().chain(variable("CLAUDE_CODE_MANAGED_SETTINGS_PATH")) {
        managed.push(folder.join("managed-settings.json"));
        managed.extend(files_in(&folder.join("managed-settings.d"), "json")?);
    }
    let managed = Settings::read_all(managed)?.into_iter().chain(super::managed::layers()?);
    layers.extend(managed.map(|settings| Layer::managed(root, settings)));
    Ok(layers)
}

/// Claude Code takes only restrictions from the program that starts it.
fn without_widenings(mut settings: Settings) -> Settings {
    if let Some(Value::Object(permissions)) = settings.value.get_mut("permissions") {
        permissions.remove("additionalDirectories");
    }
    if let Some(Value::Object(sandbox)) = settings.value.get_mut("sandbox") {
        sandbox.retain(|key, value| key != "enabled" || *value == true);
    }
    settings
}

/// Our pattern for the path of a `Read` rule, which follows gitignore.
fn pattern(path: &str) -> String {
    let name = gitignore_line(path);
    if path.starts_with("//") {
        absolute(path, cfg!(windows))
    } else if path.starts_with('/') {
        format!(".{path}")
    } else if path.starts_with('~') || name.contains('/') {
        path.into()
    } else {
        // A lone name matches at any depth.
        format!("**/{name}")
    }
}

fn gitignore_line(path: &str) -> &str {
    path.trim_start_matches("./").trim_end_matches("/**").trim_end_matches('/')
}

/// A relative `path` and the negations among the `later` rules of its list, as an ignore file. `None` if none applies.
fn with_negations(path: &str, later: &[(&str, &str)]) -> Option<String> {
    let paths = later.iter().map(|(_, path)| *path);
    let negations: Vec<&str> = paths.filter(|path| path.starts_with('!')).map(gitignore_line).collect();
    let line = gitignore_line(path);
    // An ignore file would read these forms as something narrower than the rule, or as nothing.
    let is_special = matches!(line, "" | ".") || line.starts_with(['/', '~', '#']) || line.contains(['{', '\\']);
    if negations.is_empty() || is_special || line.contains("..") {
        return None;
    }
    Some(format!("{line}\n{}", negations.join("\n")))
}

/// On Windows, Claude Code writes `C:\Users` as `//c/Users`. The drive's name is matched with any prefix, such as `\\?\`.
fn absolute(path: &str, is_windows: bool) -> String {
    match path.trim_start_matches('/').split_once('/') {
        Some((drive, rest)) if is_windows && drive.len() == 1 && drive != "*" => {
            format!("//*[{}{}]:/{rest}", drive.to_lowercase(), drive.to_uppercase())
        }
        _ => path.into(),
    }
}

#[cfg(all(test, unix))]
mod tests {
    use tailcue_policy::{HostLimits, Permissions, Policy, Verdict, Workspace};

    /// A folder named `C:` at the root stands in for the drive.
    #[test]
    fn a_rule_for_a_windows_drive_covers_that_drive() {
        let mut limits = HostLimits::default();
        limits.deny(&super::absolute("//c/work/private/**", true), "/".as_ref(), "a rule").unwrap();
        let workspace = Workspace::new(vec![std::env::temp_dir()]).unwrap();
        let policy = Policy::new(workspace, Permissions::default()).with_limits(limits.0);
        for (path, is_denied) in
            [("/C:/work/private/a", true), (r"'/\\?\C:/work/private/a'", true), ("/D:/work/private/a", false)]
        {
            assert_eq!(matches!(policy.check(&format!("cat {path}"), None), Verdict::Deny(_)), is_denied, "{path}");
        }
    }
}
