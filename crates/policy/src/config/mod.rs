//! The config files: the user's, the project's, and Qwen Code's of each.

mod edit;
mod file;
mod schema;

pub use edit::{UserConfig, replace_file};
pub use file::ConfigError;
pub use schema::{LogSettings, OverflowSetting};

use crate::limits::Effect;
use crate::permissions::{Permissions, Saved};
use crate::{Policy, Refusal, Workspace};
use file::File;
use schema::{Contents, RuleLists, Substitution};
use sha2::{Digest, Sha256};
use std::path::{Path, PathBuf};
use std::time::Duration;
use tailcue_process::Sweep;

const DEFAULT_STOP_GRACE: Duration = Duration::from_secs(10);

/// Everything that the config files say about one workspace.
#[derive(Debug, Clone)]
pub struct Config {
    /// What becomes of lines over the rate.
    pub overflow: OverflowSetting,
    /// Which processes end with a command.
    pub sweep: Sweep,
    /// Whether the default limits are lifted, for a start that does not say. `None` leaves it to the command.
    pub persistent: Option<bool>,
    /// How long SIGKILL waits for a process that is handling SIGTERM.
    pub stop_grace: Duration,
    /// How much output is kept.
    pub logs: LogSettings,
    /// The project's own files, and whether the user trusts them.
    pub project: ProjectFiles,
    workspace: Workspace,
    permissions: Permissions,
}

/// A project's config files as they are now.
#[derive(Debug, Clone)]
pub struct ProjectFiles {
    /// The project root.
    pub root: PathBuf,
    /// The files that exist.
    pub paths: Vec<PathBuf>,
    /// What they ask for that takes effect only with trust, a line each.
    pub requests: Vec<String>,
    /// The user has trusted exactly these contents.
    pub trusted: bool,
    fingerprint: String,
}

impl Config {
    /// Reads every config file that applies to `workspace`.
    ///
    /// # Errors
    /// When a file cannot be read or does not parse: a rule that was missed could have been a deny.
    pub fn load(workspace: &Workspace) -> Result<Self, Refusal> {
        let root = workspace.root();
        crate::workspace::existing(root)?;
        let qwen_home = absolute_variable("QWEN_HOME").or_else(|| Some(workspace.user_home()?.join(".qwen")));
        let user = [UserConfig::path(), qwen_home.map(|home| home.join("settings.json"))];
        let user: Vec<File> = File::read_all(user.into_iter().flatten())?;
        let project: Vec<File> = File::read_all([root.join(".tailcue.toml"), root.join(".qwen/settings.json")])?;

        let mut config = Config {
            overflow: OverflowSetting::default(),
            sweep: Sweep::default(),
            persistent: None,
            stop_grace: DEFAULT_STOP_GRACE,
            logs: LogSettings::default(),
            project: ProjectFiles {
                root: root.into(),
                paths: project.iter().map(|file| file.path.clone()).collect(),
                requests: Vec::new(),
                trusted: false,
                fingerprint: fingerprint(&project),
            },
            workspace: workspace.clone(),
            permissions: Permissions::default(),
        };
        for file in &user {
            let contents = file.parse()?;
            config.apply_user_only(&contents);
            config.apply(file, &contents, true)?;
        }
        for file in &project {
            let contents = file.parse()?;
            config.project.requests.extend(contents.widenings());
            config.apply(file, &contents, config.project.trusted)?;
        }
        Ok(config)
    }

    /// The policy that these files make.
    pub fn into_policy(self) -> Policy {
        Policy::new(self.workspace, self.permissions)
    }

    /// The settings that no project can make, trusted or not.
    fn apply_user_only(&mut self, contents: &Contents) {
        let root = &self.project.root;
        self.logs = contents.logs.unwrap_or(self.logs);
        self.project.trusted |= contents.trusted.get(root) == Some(&self.project.fingerprint);
        self.permissions.substitution_asks |= contents.permissions.substitution == Substitution::Ask;
        let here = contents.always.iter().filter(|entry| entry.project == *root);
        self.permissions.always.extend(here.map(|entry| Saved {
            command: entry.command.clone(),
            directory: root.join(&entry.directory),
            repeats: entry.repeats,
        }));
    }

    /// Applies one file. Unless it is `trusted`, it can only tighten.
    fn apply(&mut self, file: &File, contents: &Contents, trusted: bool) -> Result<(), ConfigError> {
        let RuleLists { allow, ask, deny, .. } = &contents.permissions;
        let allow = file.rules("allow", allow, &self.workspace)?;
        self.permissions.limits.add_rules(Effect::Ask, file.rules("ask", ask, &self.workspace)?);
        self.permissions.limits.add_rules(Effect::Deny, file.rules("deny", deny, &self.workspace)?);
        for folder in &contents.skills_folders {
            self.workspace.add_skills_folder(self.locate(folder, file));
        }
        if trusted {
            self.permissions.allow.extend(allow);
            self.overflow = contents.overflow.unwrap_or(self.overflow);
            self.sweep = contents.sweep.unwrap_or(self.sweep);
            self.persistent = contents.persistent.or(self.persistent);
            self.stop_grace = contents.stop_grace_ms.map_or(self.stop_grace, |ms| Duration::from_millis(ms.into()));
            for folder in &contents.workspace_folders {
                self.workspace.add(&self.locate(folder, file));
            }
        }
        Ok(())
    }

    /// `~` is the home folder, and a relative path starts from the file that holds it.
    fn locate(&self, folder: &Path, file: &File) -> PathBuf {
        match (folder.strip_prefix("~"), self.workspace.user_home()) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => file.path.with_file_name("").join(folder),
        }
    }
}

fn absolute_variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute())
}

/// A hash of the text that was parsed, and not of a second read, so that a file cannot change in between.
fn fingerprint(files: &[File]) -> String {
    let mut hasher = Sha256::new();
    for file in files {
        hasher.update(Sha256::digest(file.path.as_os_str().as_encoded_bytes()));
        hasher.update(Sha256::digest(&file.text));
    }
    hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
}
