//! Follows an agent that moves to another checkout, as into a git worktree. Its server stays where it was started.

use serde_json::Value;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use tailcue::Agent;

/// In a call from one of our extensions: the folder that the agent works in.
pub const CWD: &str = "tailcue/cwd";

/// The folder that each agent's last hook fired in.
#[derive(Default)]
pub struct Folders(Mutex<HashMap<Agent, PathBuf>>);

impl Folders {
    pub fn note(&self, input: &Value) {
        let mut folders = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let agent = super::hook::agent(input);
        if super::hook::event(input) == "SubagentStop" {
            folders.remove(&agent);
        } else if let Some(folder) = input["cwd"].as_str() {
            folders.insert(agent, folder.into());
        }
    }

    pub fn of(&self, agent: &Agent) -> Option<PathBuf> {
        let folders = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        folders.get(agent).or(folders.get(&Agent::MAIN)).cloned()
    }
}

/// The project of an agent that began in `project` and now works in `cwd`. A `cd` within the checkout is no move,
/// not even into a submodule.
pub fn project_now(project: &Path, cwd: &Path) -> PathBuf {
    let (Ok(project), Ok(cwd)) = (project.canonicalize(), cwd.canonicalize()) else { return project.into() };
    let home = top(&project).unwrap_or(&project);
    let worktree = cwd.ancestors().take_while(|folder| *folder != home).find(|folder| main_checkout(folder).is_some());
    let Some(moved) = worktree.or_else(|| (!cwd.starts_with(home)).then(|| top(&cwd).unwrap_or(&cwd))) else {
        return project;
    };
    // An agent that began in a package of a monorepo is in that package of the worktree.
    let package = project.strip_prefix(home).map(|package| moved.join(package)).unwrap_or_default();
    if cwd.starts_with(&package) { package.components().collect() } else { moved.into() }
}

/// The top of the checkout that `folder` is in.
pub fn top(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|folder| folder.join(".git").exists())
}

/// If `top` is a linked worktree, the checkout that it belongs to.
pub fn main_checkout(top: &Path) -> Option<PathBuf> {
    let read = |path: &Path| tailcue_policy::read_settings(path).ok();
    let own = top.join(read(&top.join(".git"))?.strip_prefix("gitdir:")?.trim());
    // A submodule has a `.git` file too, but no common folder.
    let common = own.join(read(&own.join("commondir"))?.trim()).canonicalize().ok()?;
    common.parent().map(Path::to_owned)
}
