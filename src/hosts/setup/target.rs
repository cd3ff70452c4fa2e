//! Where an install goes, and what the user asked of it.

use super::binary::Binary;
use super::receipt::{FileOrigin, Receipt};
use super::{SetupError, Step, json_edit};
use crate::hosts::Host;
use etcetera::BaseStrategy;
use serde_json::Value;
use std::path::{Path, PathBuf};

const MAX_NUMBER: usize = 9;

pub struct Target {
    /// This binary, by a path that lasts.
    pub program: String,
    /// Our own folder for this host's extension or plugin.
    pub folder: PathBuf,
    /// Turn off the host's own monitor tool.
    pub replace_builtin: bool,
    /// Turn on the host's experimental settings, where an idle wake needs them.
    pub experimental: bool,
    pub(super) host: Host,
    pub(super) binary: Binary,
    home: PathBuf,
}

impl Target {
    pub fn of(host: Host) -> Result<Self, SetupError> {
        let dirs = etcetera::choose_base_strategy()?;
        let binary = Binary::find(&dirs.data_dir().join("tailcue"))?;
        let program = binary.lasting_path().as_os_str().to_owned().into_string();
        Ok(Target {
            program: program.map_err(SetupError::PathNotUnicode)?,
            folder: dirs.data_dir().join("tailcue/hosts").join(host.name()),
            replace_builtin: false,
            experimental: false,
            host,
            binary,
            home: dirs.home_dir().into(),
        })
    }

    /// The folder that `variable` names, or else `default` in the home folder.
    pub fn variable_or_home(&self, variable: &str, default: &str) -> PathBuf {
        std::env::var_os(variable).filter(|value| !value.is_empty()).map_or_else(|| self.home.join(default), Into::into)
    }

    /// `path`, with a leading `~` standing for the home folder.
    pub fn expand_home(&self, path: &str) -> PathBuf {
        Path::new(path).strip_prefix("~").map_or_else(|_| path.into(), |below| self.home.join(below))
    }

    /// Writes a file into a folder from which the host loads every file. If the user has one by that name,
    /// ours gets a number, so that both are loaded.
    pub fn drop_in(&self, folder: &Path, stem: &str, extension: &str, text: String) -> Step {
        // A receipt that cannot be read is reported by install and uninstall themselves.
        let receipt = Receipt::load(self).unwrap_or_default();
        let numbered = |number: usize| match number {
            1 => folder.join(format!("{stem}.{extension}")),
            _ => folder.join(format!("{stem}-{number}.{extension}")),
        };
        let names = || (1..=MAX_NUMBER).map(numbered);
        let recorded = names().find(|path| receipt.files.contains_key(path));
        let free = || names().find(|path| receipt.origin(self, path, Some(&text)) != FileOrigin::Foreign);
        Step::Write { path: recorded.or_else(free).unwrap_or_else(|| numbered(1)), text }
    }

    /// The step that puts this binary at `program`, if it is not there by itself.
    pub(super) fn copy_binary(&self) -> Option<Step> {
        let Binary { running, copy } = &self.binary;
        self.binary.needs_copy().then(|| Step::Copy { from: running.clone(), to: copy.clone() })
    }

    pub fn host_program(&self) -> Option<PathBuf> {
        which::which(self.host.name()).ok()
    }

    /// A settings file, comments and all. Null if it is missing or does not parse.
    pub fn read_json(&self, path: &Path) -> Value {
        json_edit::Document::open(path).map(|document| document.value()).unwrap_or_default()
    }
}
