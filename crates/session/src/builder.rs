//! How a session is set up.

use crate::hosting::HostProcesses;
use crate::{SessionPolicy, Store};
use std::ffi::OsString;
use std::path::PathBuf;
use tailcue_process::Environment;
use tailcue_stream::Overflow;

/// Sets up a [`Session`](crate::Session). What is not given is the user's, as for the `tailcue` command.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct SessionBuilder {
    pub(crate) folders: Vec<PathBuf>,
    pub(crate) host: String,
    pub(crate) store: Option<Store>,
    pub(crate) guardian: Option<PathBuf>,
    pub(crate) overflow: Option<Overflow>,
    pub(crate) host_processes: Option<HostProcesses>,
    pub(crate) policy: Option<SessionPolicy>,
    pub(crate) environment: Environment,
}

impl SessionBuilder {
    /// Adds a folder that commands may run in. The first is the project root; with none, the working directory is.
    pub fn workspace(mut self, folder: impl Into<PathBuf>) -> Self {
        self.folders.push(folder.into());
        self
    }

    /// The name that `tailcue tasks` shows as the monitors' host.
    pub fn host(mut self, name: impl Into<String>) -> Self {
        self.host = name.into();
        self
    }

    /// Where logs and records go.
    pub fn store(mut self, store: Store) -> Self {
        self.store = Some(store);
        self
    }

    /// A `tailcue` binary to run as the guardian, for a program that does not call `guardian_entry`.
    pub fn guardian(mut self, program: impl Into<PathBuf>) -> Self {
        self.guardian = Some(program.into());
        self
    }

    /// Overrides the `overflow` setting.
    pub fn overflow(mut self, overflow: Overflow) -> Self {
        self.overflow = Some(overflow);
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
