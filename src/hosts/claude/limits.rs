//! Claude Code's `Read` and shell rules and its sandbox, from every level of its settings.

use crate::hosts::checkout;
use crate::hosts::limits::{
    Limits, Settings, Sources, files_in, rule_path, shell_rules, split_rules, system_folder, variable,
};
use serde_json::Value;
use std::path::{Path, PathBuf};
use tailcue_policy::ReadLimits;

const READ_TOOLS: [&str; 1] = ["Read"];
const SHELL_TOOLS: [&str; 2] = ["Bash", "PowerShell"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Level {
    User,
    Project,
    Managed,
}

/// One of its settings files.
struct Layer {
    level: Level,
    /// The folder that its own paths start at.
    anchor: PathBuf,
    settings: Settings,
}

pub fn read(sources: &Sources<'_>) -> Result<Limits, String> {
    let root = sources.workspace.root();
    let layers = layers(sources)?;
    let mut limits = Limits::default();
    let mut folders = sources.workspace.folders().to_vec();
    folders.extend(sources.flag(&["--add-dir"]).iter().map(|folder| root.join(folder)));
    for Layer { anchor, settings, .. } in &layers {
        deny(&mut limits.reads, &settings.list("/permissions/deny")?, anchor, root, &settings.name)?;
        let asked = settings.list("/permissions/ask")?;
        for (pattern, base) in patterns(&asked, anchor, root) {
            limits.reads.ask(&pattern, base, &settings.name)?;
        }
        for (rule, command) in shell_rules(&asked, &SHELL_TOOLS) {
            limits.reads.ask_command(command, &format!("{rule} in {}", settings.name));
        }
        folders.extend(settings.list("/permissions/additionalDirectories")?.iter().map(|folder| root.join(folder)));
    }
    let flagged = sources.flag(&["--disallowedTools", "--disallowed-tools"]);
    let flagged: Vec<String> = flagged.into_iter().flat_map(split_rules).map(Into::into).collect();
    deny(&mut limits.reads, &flagged, root, root, "--disallowedTools")?;
    // Unlike with other settings, `true` at any level wins.
    if let Some(layer) = layers.iter().find(|layer| layer.is("/permissions/blockReadsOutsideWorkingDirectories", true))
    {
        limits.reads.deny_outside(&folders, &layer.settings.name);
    }
    let deciding = layers.iter().rfind(|layer| layer.settings.value.pointer("/sandbox/enabled").is_some());
    if let Some(layer) = deciding.filter(|layer| layer.is("/sandbox/enabled", true)) {
        limits.sandbox = Some(layer.settings.name.clone());
        deny_as_the_sandbox(&mut limits.reads, &layers)?;
    }
    Ok(limits)
}

fn deny(limits: &mut ReadLimits, rules: &[String], anchor: &Path, root: &Path, source: &str) -> Result<(), String> {
    for (pattern, base) in patterns(rules, anchor, root) {
        limits.deny(&pattern, base, source)?;
    }
    for (rule, command) in shell_rules(rules, &SHELL_TOOLS) {
        let source = format!("{rule} in {source}");
        if command.contains('*') {
            limits.deny_command(command, &source);
        } else {
            limits.deny_exact_command(command, &source);
        }
    }
    Ok(())
}

fn deny_as_the_sandbox(limits: &mut ReadLimits, layers: &[Layer]) -> Result<(), String> {
    // Here, unlike in a rule, one slash starts an absolute path.
    let pattern = |path: &str| if path.starts_with('/') { format!("/{path}") } else { path.to_owned() };
    let mut allowed = Vec::new();
    for layer in layers {
        let paths = layer.settings.list("/sandbox/filesystem/allowRead")?;
        allowed.extend(paths.iter().map(|path| (pattern(path), layer.anchor.clone())));
    }
    // Under these, Claude Code passes over some exceptions. Which ones is not worked out here, so all of them ask.
    let is_locked = |layer: &Layer| {
        let denies = layer.settings.value.pointer("/sandbox/filesystem/denyRead").is_some();
        layer.level == Level::Managed
            && (denies
                || layer.is("/sandbox/allowUnsandboxedCommands", false)
                || layer.is("/sandbox/filesystem/allowManagedReadPathsOnly", true))
    };
    let exceptions_ask = layers.iter().any(is_locked);
    for Layer { anchor, settings, .. } in layers {
        let source = format!("the sandbox of {}", settings.name);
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
    fn read(level: Level, anchor: &Path, path: &Path) -> Result<Self, String> {
        Ok(Layer { level, anchor: anchor.into(), settings: Settings::read(path)? })
    }

    fn is(&self, pointer: &str, value: bool) -> bool {
        self.settings.value.pointer(pointer).is_some_and(|set| *set == value)
    }
}

/// From the weakest to the strongest.
fn layers(sources: &Sources<'_>) -> Result<Vec<Layer>, String> {
    let (root, home) = (sources.workspace.root(), super::home(sources.target));
    let mut layers = vec![
        Layer::read(Level::User, &home, &home.join("settings.json"))?,
        Layer::read(Level::Project, root, &root.join(".claude/settings.json"))?,
    ];
    // Local settings are kept at the top of the main checkout, for its subfolders and its worktrees too.
    let main = checkout::top(root).map(|top| checkout::main_checkout(top).unwrap_or_else(|| top.into()));
    for folder in [root].into_iter().chain(main.as_deref().filter(|main| *main != root)) {
        layers.push(Layer::read(Level::Project, root, &folder.join(".claude/settings.local.json"))?);
    }
    for given in sources.flag(&["--settings"]).into_iter().take(1) {
        let path = root.join(given);
        layers.push(if given.trim_start().starts_with('{') {
            Layer { level: Level::Managed, anchor: root.into(), settings: Settings::parse("--settings", given)? }
        } else {
            Layer::read(Level::Managed, &path.with_file_name(""), &path)?
        });
    }
    let system = system_folder("claude-code", "ClaudeCode", r"C:\Program Files\ClaudeCode");
    let mut managed = vec![home.join("remote-settings.json")];
    for folder in [system].into_iter().chain(variable("CLAUDE_CODE_MANAGED_SETTINGS_PATH")) {
        managed.push(folder.join("managed-settings.json"));
        managed.extend(files_in(&folder.join("managed-settings.d"), "json")?);
    }
    let managed = Settings::read_all(managed)?.into_iter().chain(super::managed::layers()?);
    layers.extend(managed.map(|settings| Layer { level: Level::Managed, anchor: root.into(), settings }));
    Ok(layers)
}

/// The paths of the `Read` rules, which follow gitignore, each with the folder that it starts at.
fn patterns<'a>(rules: &[String], anchor: &'a Path, root: &'a Path) -> Vec<(String, &'a Path)> {
    let convert = |path: &str| {
        let name = path.trim_start_matches("./").trim_end_matches("/**").trim_end_matches('/');
        if path.starts_with("//") {
            (absolute(path, cfg!(windows)), root)
        } else if path.starts_with('~') {
            (path.into(), root)
        } else if path.starts_with('/') {
            (format!(".{path}"), anchor)
        } else if name.contains('/') {
            (path.into(), root)
        } else {
            // A lone name matches at any depth.
            (format!("**/{name}"), root)
        }
    };
    rules.iter().filter_map(|rule| rule_path(rule, &READ_TOOLS)).map(convert).collect()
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

#[cfg(test)]
mod tests {
    use tailcue_policy::{Permissions, Policy, ReadLimits, Verdict, Workspace};

    /// A folder named `C:` at the root stands in for the drive.
    #[cfg(unix)]
    #[test]
    fn a_rule_for_a_windows_drive_covers_that_drive() {
        let mut limits = ReadLimits::default();
        limits.deny(&super::absolute("//c/work/private/**", true), "/".as_ref(), "a rule").unwrap();
        let workspace = Workspace::new(vec![std::env::temp_dir()]).unwrap();
        let policy = Policy::new(workspace, Permissions::default()).with_limits(limits);
        for (path, is_denied) in
            [("/C:/work/private/a", true), (r"'/\\?\C:/work/private/a'", true), ("/D:/work/private/a", false)]
        {
            assert_eq!(matches!(policy.check(&format!("cat {path}"), None), Verdict::Deny(_)), is_denied, "{path}");
        }
    }
}
