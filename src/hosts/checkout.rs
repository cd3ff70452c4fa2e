//! Follows an agent that moves to another checkout, as into a git worktree. Its server stays where it was started.

use parking_lot::Mutex;
use serde_json::Value;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use tailcue::Agent;
pub use tailcue_session::checkout::{main_checkout, top};

/// In a call from one of our extensions: the folder that the agent works in.
pub const CWD: &str = "tailcue/cwd";

/// The folder that each agent's last hook fired in.
#[derive(Default)]
pub struct Folders(Mutex<HashMap<Agent, PathBuf>>);

impl Folders {
    pub fn note(&self, input: &Value) {
        let mut folders = self.0.lock();
        let agent = super::hook::agent(input);
        if super::hook::event(input) == "SubagentStop" {
            folders.remove(&agent);
        } else if let Some(folder) = input["cwd"].as_str() {
            folders.insert(agent, folder.into());
        }
    }

    pub fn of(&self, agent: &Agent) -> Option<PathBuf> {
        let folders = self.0.lock();
        folders.get(agent).or(folders.get(&Agent::MAIN)).cloned()
    }
}

/// The project of an agent that began in `project` and now works in `cwd`. A `cd` within the checkout is no move.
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

/// Where a command runs that names no directory: in a submodule or other repository below `project` if the agent works
/// in one, and otherwise in `project`. The project's rules hold in both.
pub fn default_directory(project: &Path, cwd: &Path) -> PathBuf {
    let cwd = cwd.canonicalize().unwrap_or_default();
    top(&cwd).filter(|top| top.starts_with(project)).unwrap_or(project).into()
}
