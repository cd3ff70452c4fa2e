//! How a session is set up.

use crate::{SessionPolicy, Store};
use std::ffi::OsString;
use std::path::PathBuf;
use tailcue_process::Environment;
use tailcue_stream::Overflow;

/// The set-up of a session that follows the user's config files. [`SessionBuilder`] offers more.
#[derive(Clone, Debug, Default)]
pub struct SessionOptions {
    /// The workspace folders; the first is the project root. If empty, the working directory.
    pub workspace: Vec<PathBuf>,
    /// Overrides the `overflow` setting.
    pub overflow: Option<Overflow>,
    /// The name that `tailcue tasks` shows as the monitors' host.
    pub host: String,
    /// Where logs and records go. Defaults to [`Store::from_env`].
    pub store: Option<Store>,
    /// A `tailcue` binary to run as the guardian, for a program that does not call `guardian_entry`.
    pub guardian: Option<PathBuf>,
    /// A number by which hooks find this session's socket, such as their host's process id.
    pub group: Option<u32>,
}

/// Sets up a [`Session`](crate::Session). What is not given is the user's, as for the `tailcue` command.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct SessionBuilder {
    pub(crate) options: SessionOptions,
    pub(crate) policy: Option<SessionPolicy>,
    pub(crate) environment: Environment,
}

impl SessionBuilder {
    /// Adds a folder that commands may run in. The first is the project root; with none, the working directory is.
    pub fn workspace(mut self, folder: impl Into<PathBuf>) -> Self {
        self.options.workspace.push(folder.into());
        self
    }

    /// The name that `tailcue tasks` shows as the monitors' host.
    pub fn host(mut self, name: impl Into<String>) -> Self {
        self.options.host = name.into();
        self
    }

    /// Where logs and records go.
    pub fn store(mut self, store: Store) -> Self {
        self.options.store = Some(store);
        self
    }

    /// A `tailcue` binary to run as the guardian, for a program that does not call `guardian_entry`.
    pub fn guardian(mut self, program: impl Into<PathBuf>) -> Self {
        self.options.guardian = Some(program.into());
        self
    }

    /// Judges and runs commands by `policy`, and reads no config file.
    pub fn policy(mut self, policy: SessionPolicy) -> Self {
        self.policy = Some(policy);
        self
    }

    /// Gives commands these variables in place of this process's. They are judged with its `PATH` and `HOME`,
    /// and its secrets are masked.
    pub fn environment(
        mut self,
        variables: impl IntoIterator<Item = (impl Into<OsString>, impl Into<OsString>)>,
    ) -> Self {
        self.environment = Environment::new(variables);
        self
    }
}

impl From<SessionOptions> for SessionBuilder {
    fn from(options: SessionOptions) -> Self {
        SessionBuilder { options, ..Default::default() }
    }
}
