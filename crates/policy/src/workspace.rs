//! The folders where commands may start, and the shell and variables that they start with.

use crate::Refusal;
use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use tailcue_process::{Environment, Shell};

/// Hosts' folders under the home folder. Each keeps the user's skills in `skills`.
const HOST_FOLDERS: &[&str] =
    &[".qwen", ".agents", ".claude", ".codex", ".gemini", ".opencode", ".config/opencode", ".pi/agent", ".copilot"];

/// Variables that move a host's folder, with the path from their value to that folder.
const HOST_VARIABLES: &[(&str, &str)] = &[
    ("QWEN_HOME", ""),
    ("CLAUDE_CONFIG_DIR", ""),
    ("CODEX_HOME", ""),
    ("COPILOT_HOME", ""),
    ("GEMINI_CLI_HOME", ".gemini"),
    ("OPENCODE_CONFIG_DIR", ""),
    ("XDG_CONFIG_HOME", "opencode"),
    ("PI_CODING_AGENT_DIR", ""),
];

/// The workspace folders, with symlinks resolved, and the variables of the commands that run there.
#[derive(Debug, Clone)]
pub struct Workspace {
    root: PathBuf,
    /// All folders, the root first.
    folders: Vec<PathBuf>,
    /// The home folder of the user who runs this process. Hosts keep their settings there.
    user_home: Option<PathBuf>,
    /// What `~` and `$HOME` stand for in a command, if that is known.
    command_home: Option<PathBuf>,
    environment: Environment,
    shell: Shell,
    /// Skills folders named in a config file.
    more_skills: Vec<PathBuf>,
}

impl Workspace {
    /// A workspace whose project root is the first of `folders`. Its commands have this process's variables.
    ///
    /// # Errors
    /// When there is no folder, or one is missing or is a file.
    pub fn new(folders: Vec<PathBuf>) -> Result<Self, Refusal> {
        let folders: Vec<PathBuf> = folders.iter().map(|folder| existing(folder)).collect::<Result<_, _>>()?;
        let root = folders.first().ok_or(Refusal::NoWorkspace)?.clone();
        let user_home = etcetera::home_dir().ok().and_then(|home| home.canonicalize().ok());
        let environment = Environment::default();
        let shell = tailcue_process::shell();
        let workspace =
            Self { root, folders, user_home, command_home: None, environment, shell, more_skills: Vec::new() };
        Ok(workspace.with_environment(std::env::vars_os()))
    }

    /// Judges commands as starting with exactly these variables. The user's config files stay where they are.
    #[must_use]
    pub fn with_environment(
        mut self,
        variables: impl IntoIterator<Item = (impl Into<OsString>, impl Into<OsString>)>,
    ) -> Self {
        self.environment = Environment::new(variables);
        self.command_home = match self.environment.get("HOME").map(PathBuf::from) {
            Some(home) => home.canonicalize().ok().filter(|_| home.is_absolute()),
            // Git Bash fills in a missing `HOME`. Elsewhere it expands to nothing.
            None => self.user_home.clone().filter(|_| cfg!(windows)),
        };
        self
    }

    /// Judges and runs commands as written for `shell`, in place of the system's best.
    #[must_use]
    pub fn with_shell(self, shell: Shell) -> Self {
        Self { shell, ..self }
    }

    pub(crate) fn shell(&self) -> Shell {
        self.shell
    }

    /// Takes `home` as the user's home folder in place of the system's, and as the commands' `HOME`.
    #[must_use]
    pub fn with_home(mut self, home: &Path) -> Self {
        self.user_home = home.canonicalize().ok();
        self.command_home.clone_from(&self.user_home);
        let mut variables = self.environment.variables();
        variables.push(("HOME".into(), home.into()));
        self.environment = Environment::new(variables);
        self
    }

    /// Adds a folder, such as an MCP root. One that does not exist is ignored.
    pub fn add(&mut self, folder: &Path) {
        if let Ok(folder) = existing(folder)
            && !self.folders.contains(&folder)
        {
            self.folders.push(folder);
        }
    }

    /// Makes `folder` the project root, as when the agent has moved to a worktree. The others stay in the workspace.
    ///
    /// # Errors
    /// When it is missing or is a file.
    pub fn move_to(&mut self, folder: &Path) -> Result<(), Refusal> {
        self.root = existing(folder)?;
        self.folders.retain(|known| *known != self.root);
        self.folders.insert(0, self.root.clone());
        Ok(())
    }

    pub(crate) fn add_skills_folder(&mut self, folder: PathBuf) {
        self.more_skills.push(folder);
    }

    /// The project root.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Every folder, the root first.
    pub fn folders(&self) -> &[PathBuf] {
        &self.folders
    }

    pub(crate) fn environment(&self) -> &Environment {
        &self.environment
    }

    pub(crate) fn user_home(&self) -> Option<&Path> {
        self.user_home.as_deref()
    }

    pub(crate) fn command_home(&self) -> Option<&Path> {
        self.command_home.as_deref()
    }

    /// The home folder that rules mean by `~`, and whose files count as personal.
    pub(crate) fn home(&self) -> Option<&Path> {
        self.command_home().or(self.user_home())
    }

    /// Whether a path with no symlinks lies in a workspace folder.
    pub(crate) fn contains(&self, path: &Path) -> bool {
        self.folders.iter().any(|folder| path.starts_with(folder))
    }

    /// Where a command starts, with symlinks resolved: `requested`, or else the project root.
    ///
    /// # Errors
    /// When it is relative, missing, a file, outside the workspace or in a user-skills folder.
    pub fn directory(&self, requested: Option<&Path>) -> Result<PathBuf, Refusal> {
        let requested = requested.unwrap_or(&self.root);
        if !requested.is_absolute() {
            return Err(Refusal::RelativeDirectory(requested.to_owned()));
        }
        let path = existing(requested)?;
        if self.skills_folders().any(|skills| path.starts_with(skills)) {
            Err(Refusal::SkillsDirectory(path))
        } else if self.contains(&path) {
            Ok(path)
        } else {
            Err(Refusal::OutsideWorkspace { path, folders: self.folders.clone() })
        }
    }

    fn skills_folders(&self) -> impl Iterator<Item = PathBuf> {
        // A host may run with this process's variables or with the command's.
        let homes = self.user_home.iter().chain(&self.command_home);
        let usual = homes.flat_map(|home| HOST_FOLDERS.iter().map(|host| home.join(host)));
        let moved = HOST_VARIABLES.iter().flat_map(|(variable, host)| {
            let values =
                [std::env::var_os(variable).map(PathBuf::from), self.environment.get(variable).map(PathBuf::from)];
            values.into_iter().flatten().filter(|value| value.is_absolute()).map(move |value| value.join(host))
        });
        // OpenCode also reads the singular.
        (usual.chain(moved).flat_map(|host| [host.join("skills"), host.join("skill")]))
            .chain(self.more_skills.iter().cloned())
            .filter_map(|folder| folder.canonicalize().ok())
    }
}

/// `directory` with symlinks resolved, if it is one.
pub(crate) fn existing(directory: &Path) -> Result<PathBuf, Refusal> {
    let path = directory.to_owned();
    match directory.canonicalize() {
        Ok(real) if real.is_dir() => Ok(real),
        Ok(_) => Err(Refusal::NotADirectory(path)),
        Err(error) if error.kind() == ErrorKind::NotFound => Err(Refusal::MissingDirectory(path)),
        Err(error) => Err(Refusal::UnreadableDirectory { path, cause: error.to_string() }),
    }
}
