//! Where an install goes, and what the user asked of it.

use super::json_edit;
use crate::hosts::Host;
use etcetera::BaseStrategy;
use serde_json::Value;
use std::path::{Path, PathBuf};

pub struct Site {
    /// This binary.
    pub program: String,
    /// Our own folder for this host's extension or plugin.
    pub folder: PathBuf,
    /// Turn off the host's own monitor tool.
    pub replace_builtin: bool,
    /// Turn on the host's experimental settings, where an idle wake needs them.
    pub experimental: bool,
    host: Host,
    home: PathBuf,
}

impl Site {
    pub fn of(host: Host) -> Result<Self, Box<dyn std::error::Error>> {
        let dirs = etcetera::choose_base_strategy()?;
        let program = std::env::current_exe()?.into_os_string().into_string();
        Ok(Site {
            program: program.map_err(|path| format!("a host's settings cannot hold the path {path:?}"))?,
            folder: dirs.data_dir().join("tailcue/hosts").join(host.name()),
            replace_builtin: false,
            experimental: false,
            host,
            home: dirs.home_dir().into(),
        })
    }

    /// The folder that `variable` names, or else `default` in the home folder.
    pub fn variable_or_home(&self, variable: &str, default: &str) -> PathBuf {
        std::env::var_os(variable).filter(|value| !value.is_empty()).map_or_else(|| self.home.join(default), Into::into)
    }

    /// The shell command that every hook of this host runs.
    pub fn hook_command(&self) -> String {
        shlex::try_join([&*self.program, "hook", &self.host.name()]).unwrap_or_default()
    }

    pub fn host_program(&self) -> Option<PathBuf> {
        which::which(self.host.name()).ok()
    }

    /// A settings file, comments and all. Null if it is missing or does not parse.
    pub fn read_json(&self, path: &Path) -> Value {
        json_edit::Document::read(path).map(|document| document.value()).unwrap_or_default()
    }
}
