//! The paths that Codex's permission profile denies. Its sandbox enforces the profile; these give a clear refusal.

use crate::hosts::checkout;
use crate::hosts::limits::{Limits, LimitsError, Sources, read_toml};
use serde_json::Value;
use std::path::{Path, PathBuf};

const SOURCE: &str = "Codex's permission profile";

pub fn read(sources: &Sources<'_>) -> Result<Limits, LimitsError> {
    let system = PathBuf::from(if cfg!(windows) { r"C:\ProgramData\OpenAI\Codex" } else { "/etc/codex" });
    let home = super::home(sources.target);
    let mut folders = vec![system.clone(), home.clone()];
    folders.extend(project_layers(sources.workspace.root()));
    // A call carries the profile in force, with flags and managed settings applied. `tailcue check` has no call.
    let entries = match super::sandbox::state(sources.meta) {
        Some(state) => of_call(&state["permissionProfile"]["file_system"]["entries"]),
        None => of_config(&folders)?,
    };
    let is_denied = |access: &str| matches!(access, "deny" | "none");
    let mut limits = Limits { shell: super::sandbox::shell(sources.meta, cfg!(windows)), ..Limits::default() };
    for (path, _) in entries.iter().filter(|(_, access)| is_denied(access)) {
        // If an entry opens a part of the folder again, it is left to the sandbox to refuse the rest.
        if entries.iter().all(|(other, access)| is_denied(access) || !Path::new(other).starts_with(path)) {
            let slash = if path.starts_with('/') { "/" } else { "" };
            limits.reads.deny(&format!("{slash}{path}"), sources.workspace.root(), SOURCE)?;
        }
    }
    super::rules::read(&folders, &mut limits.reads)?;
    super::required_rules::read(&system, &home, &mut limits.reads)?;
    Ok(limits)
}

/// Codex reads the `.codex` of each folder from the checkout's top down to the one that it works in.
fn project_layers(folder: &Path) -> Vec<PathBuf> {
    let top = checkout::top(folder).unwrap_or(folder);
    let within = folder.ancestors().take_while(|above| above.starts_with(top));
    let mut layers: Vec<PathBuf> = within.map(|above| above.join(".codex")).collect();
    layers.reverse();
    layers
}

/// Each entry's path and access.
fn of_call(entries: &Value) -> Vec<(String, String)> {
    let entry = |entry: &Value| {
        let path = &entry["path"];
        let special = &path["value"];
        let in_project = special["subpath"].as_str().filter(|_| special["kind"] == "project_roots");
        let path = path["path"].as_str().or(path["pattern"].as_str()).or(in_project)?;
        let file = url::Url::parse(path).ok().and_then(|url| url.to_file_path().ok());
        Some((file.map_or(path.into(), |file| file.display().to_string()), entry["access"].as_str()?.into()))
    };
    entries.as_array().into_iter().flatten().filter_map(entry).collect()
}

/// The path and access of each entry in the default profile.
fn of_config(folders: &[PathBuf]) -> Result<Vec<(String, String)>, LimitsError> {
    let mut layers: Vec<Value> = Vec::new();
    for folder in folders {
        let path = folder.join("config.toml");
        if path.exists() {
            layers.push(read_toml(&path)?);
        }
    }
    let profile = layers.iter().rev().find_map(|layer| layer["default_permissions"].as_str()).unwrap_or_default();
    let tables = layers.iter().filter_map(|layer| layer["permissions"][profile]["filesystem"].as_object());
    let mut entries = Vec::new();
    for (key, value) in tables.flatten() {
        let base = if matches!(&**key, ":project_roots" | ":workspace_roots") { "." } else { key };
        let below = value.as_object().into_iter().flatten().map(|(path, access)| (format!("{base}/{path}"), access));
        let all = below.chain([(base.into(), value)]).filter(|(path, _)| !path.starts_with(':'));
        entries.extend(all.filter_map(|(path, access)| Some((path, access.as_str()?.into()))));
    }
    Ok(entries)
}
