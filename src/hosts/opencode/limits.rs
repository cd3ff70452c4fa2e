//! OpenCode's `read`, `bash` and `external_directory` permissions.

use crate::hosts::AGENT_KIND;
use crate::hosts::limits::{
    Limits, LimitsError, Settings, Sources, from_wildcard, rule_label, system_folder, variable,
};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use tailcue_policy::HostLimits;

const NAMES: [&str; 2] = ["opencode.json", "opencode.jsonc"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Action {
    Allow,
    Ask,
    Deny,
}

/// In a list of these, the last that matches decides.
struct Rule<'a> {
    /// The permission that it is for, which may end in `*`.
    key: &'a str,
    /// `None` where a lone action stands in place of a table of patterns.
    written: Option<&'a str>,
    action: Action,
    source: &'a str,
}

impl Rule<'_> {
    fn pattern(&self) -> String {
        match self.written {
            None | Some("**") => "*".into(),
            Some(pattern) => pattern.replacen("$HOME", "~", 1),
        }
    }

    fn label(&self) -> String {
        let action = if self.action == Action::Deny { "deny" } else { "ask" };
        rule_label(&format!("{}: \"{action}\"", json!(self.written.unwrap_or(self.key))), self.source)
    }

    fn has_place_of(&self, other: &Rule<'_>) -> bool {
        self.key == other.key && self.written == other.written
    }
}

pub fn read(sources: &Sources<'_>) -> Result<Limits, LimitsError> {
    let root = sources.workspace.root();
    let worktree = root.ancestors().find(|folder| folder.join(".git").exists());
    let layers = layers(sources, worktree)?;
    // The plugin sends what OpenCode has merged, which adds agents in Markdown and settings from elsewhere.
    let sent = sources.meta.get("tailcue/settings").cloned();
    let sent = sent.map(|value| Settings { name: "OpenCode's settings".into(), value });
    let configured = Settings::last(&layers, "/default_agent").and_then(|(_, name)| name.as_str());
    let agent = sources.meta.get(AGENT_KIND).and_then(Value::as_str).or(configured).unwrap_or("build");
    let rules_for = |permission| rules_in_force(&layers, sent.as_ref(), agent, permission);

    let mut limits = Limits::default();
    // A path is matched from the top of the repository, which outside one is the root of the file system.
    limit_reading(&mut limits.reads, &rules_for("read")?, worktree.unwrap_or(Path::new("/")), root)?;
    limit_commands(&mut limits.reads, &rules_for("bash")?);
    limit_other_folders(&mut limits.reads, &rules_for("external_directory")?, sources, worktree)?;
    Ok(limits)
}

/// `top` is where OpenCode starts a path. In case the user meant `root`, a rule also counts from there.
fn limit_reading(limits: &mut HostLimits, rules: &[Rule<'_>], top: &Path, root: &Path) -> Result<(), LimitsError> {
    for rule in rules {
        let pattern = rule.pattern();
        if rule.action != Action::Deny {
            // `*.log` matches outside the repository too.
            let is_ending = pattern.strip_prefix('*').is_some_and(|rest| !rest.contains(['*', '/']));
            limits.lift_paths(&pattern, if is_ending { Path::new("/") } else { top });
            limits.may_lift_paths(&pattern.replace('?', "*"), root);
        }
        for anchor in [top, root] {
            match rule.action {
                Action::Allow => {}
                Action::Ask => limits.ask(&from_wildcard(&pattern), anchor, &rule.label())?,
                Action::Deny => limits.deny(&from_wildcard(&pattern), anchor, &rule.label())?,
            }
        }
    }
    Ok(())
}

fn limit_commands(limits: &mut HostLimits, rules: &[Rule<'_>]) {
    for rule in rules {
        // Our patterns have nothing for one letter, so a rule with a `?` is widened, and only asks.
        let is_exact = !rule.pattern().contains('?');
        let pattern = rule.pattern().replace('?', "*");
        match rule.action {
            Action::Deny => {}
            _ if is_exact => limits.lift_commands(&pattern),
            _ => limits.may_lift_commands(&pattern),
        }
        match rule.action {
            Action::Allow => {}
            Action::Deny if is_exact && pattern.contains('*') => limits.deny_command(&pattern, &rule.label()),
            Action::Deny if is_exact => limits.deny_exact_command(&pattern, &rule.label()),
            _ => limits.ask_command(&pattern, &rule.label()),
        }
    }
    // OpenCode holds a `cd` only to `external_directory`.
    limits.lift_commands("cd *");
}

fn limit_other_folders(
    limits: &mut HostLimits,
    rules: &[Rule<'_>],
    sources: &Sources<'_>,
    worktree: Option<&Path>,
) -> Result<(), LimitsError> {
    let root = sources.workspace.root();
    let mut folders: Vec<PathBuf> = sources.workspace.folders().to_vec();
    folders.extend(worktree.map(Into::into));
    // A `*` hides the rules before it.
    let last_star = rules.iter().rposition(|rule| rule.pattern() == "*");
    for rule in rules.iter().skip(last_star.map_or(0, |at| at + 1)) {
        let pattern = rule.pattern();
        match rule.action {
            Action::Deny => limits.deny(&from_wildcard(&pattern), root, &rule.label())?,
            Action::Ask => limits.ask(&from_wildcard(&pattern), root, &rule.label())?,
            Action::Allow => folders.push(sources.target.expand_home(pattern.trim_end_matches('*'))),
        }
    }
    match last_star.and_then(|at| rules.get(at)) {
        Some(rule) if rule.action == Action::Deny => limits.deny_outside(&folders, &rule.label()),
        Some(rule) if rule.action == Action::Ask => limits.only_within(&folders, &rule.label()),
        _ => {}
    }
    Ok(())
}

/// The settings from the weakest to the strongest.
fn layers(sources: &Sources<'_>, worktree: Option<&Path>) -> Result<Vec<Settings>, LimitsError> {
    let both = |folder: &Path| NAMES.map(|name| folder.join(name));
    let home = super::home(sources.target);
    let in_project = |folder: &&Path| worktree.is_none_or(|top| folder.starts_with(top));
    let mut project: Vec<&Path> = sources.workspace.root().ancestors().take_while(in_project).collect();
    project.reverse();
    let mut files = vec![home.join("config.json")];
    files.extend(both(&home).into_iter().chain(variable("OPENCODE_CONFIG")));
    files.extend(project.iter().flat_map(|folder| both(folder)));
    files.extend(project.iter().flat_map(|folder| both(&folder.join(".opencode"))));
    files.extend(both(&sources.target.expand_home("~/.opencode")));
    files.extend(variable("OPENCODE_CONFIG_DIR").iter().flat_map(|folder| both(folder)));
    let inline = |name| std::env::var(name).ok().map(|text| Settings::parse(name, &text)).transpose();
    let mut layers = Settings::read_all(files)?;
    layers.extend(inline("OPENCODE_CONFIG_CONTENT")?);
    layers.extend(Settings::read_all(both(&system_folder("opencode", "opencode", r"C:\ProgramData\opencode")))?);
    let permission = inline("OPENCODE_PERMISSION")?;
    layers.extend(permission.map(|layer| Settings { value: json!({"permission": layer.value}), ..layer }));
    Ok(layers)
}

/// The rules for one permission. If OpenCode has `sent` its own, a file that has changed since can only tighten them.
fn rules_in_force<'a>(
    layers: &'a [Settings],
    sent: Option<&'a Settings>,
    agent: &str,
    permission: &str,
) -> Result<Vec<Rule<'a>>, LimitsError> {
    let in_files = rules(layers, agent, permission)?;
    let Some(sent) = sent else { return Ok(in_files) };
    let mut in_force = rules(std::slice::from_ref(sent), agent, permission)?;
    for rule in in_files {
        match in_force.iter_mut().find(|known| known.has_place_of(&rule) && known.action == rule.action) {
            Some(known) => known.source = rule.source,
            None if rule.action == Action::Allow => {}
            None if rule.action == Action::Deny => in_force.push(rule),
            // As the last rule, it would turn what is denied into a question.
            None => {
                let at = in_force.iter().position(|known| known.action == Action::Deny);
                in_force.insert(at.unwrap_or(in_force.len()), rule);
            }
        }
    }
    Ok(in_force)
}

/// The rules of `layers` for one permission. An agent's come after the general ones.
fn rules<'a>(layers: &'a [Settings], agent: &str, permission: &str) -> Result<Vec<Rule<'a>>, LimitsError> {
    let mut all = Vec::new();
    for is_agents in [false, true] {
        let owner = |layer: &'a Settings| if is_agents { &layer.value["agent"][agent] } else { &layer.value };
        let mut merged = Vec::new();
        // `tools` is the older form, and is weaker than any `permission`.
        for table in ["tools", "permission"] {
            for layer in layers {
                for rule in parse(&owner(layer)[table], permission, &layer.name)? {
                    merge(&mut merged, rule);
                }
            }
        }
        all.append(&mut merged);
    }
    Ok(all)
}

/// Layers are merged as JSON objects are: a key keeps its first place, and a lone action and a table replace each other.
fn merge<'a>(rules: &mut Vec<Rule<'a>>, rule: Rule<'a>) {
    if let Some(known) = rules.iter_mut().find(|known| known.has_place_of(&rule)) {
        *known = rule;
        return;
    }
    let key = rule.key;
    let is_table = rule.written.is_some();
    let at = rules.iter().rposition(|known| known.key == key).map_or(rules.len(), |last| last + 1);
    rules.insert(at, rule);
    rules.retain(|known| known.key != key || known.written.is_some() == is_table);
}

/// The rules for `permission` in one table of `source`.
fn parse<'a>(table: &'a Value, permission: &str, source: &'a str) -> Result<Vec<Rule<'a>>, LimitsError> {
    let mut rules = Vec::new();
    for (key, entry) in entries(table) {
        let key = key.unwrap_or("*");
        if key != permission && !key.strip_suffix('*').is_some_and(|start| permission.starts_with(start)) {
            continue;
        }
        for (written, action) in entries(entry) {
            let action = match (action.as_str(), action.as_bool()) {
                (Some("allow"), _) | (_, Some(true)) => Action::Allow,
                (Some("ask"), _) => Action::Ask,
                (Some("deny"), _) | (_, Some(false)) => Action::Deny,
                _ => {
                    let key = format!("permission.{key}");
                    return Err(LimitsError::WrongType { name: source.into(), key, expected: "allow, ask or deny" });
                }
            };
            rules.push(Rule { key, written, action, source });
        }
    }
    Ok(rules)
}

/// A lone action is one entry with no key.
fn entries(value: &Value) -> Vec<(Option<&str>, &Value)> {
    match value {
        Value::Null => Vec::new(),
        Value::Object(entries) => entries.iter().map(|(key, value)| (Some(key.as_str()), value)).collect(),
        action => vec![(None, action)],
    }
}
