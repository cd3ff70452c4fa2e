//! The variables that a command will start with.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::sync::Arc;

/// A fixed set of variables, so that every part of a check sees the same values.
#[derive(Clone, Default)]
pub(crate) struct Environment(Arc<BTreeMap<OsString, (OsString, OsString)>>);

/// Windows ignores the case of a name when it looks a variable up.
fn key(name: &OsStr) -> OsString {
    if cfg!(windows) { name.to_ascii_uppercase() } else { name.to_owned() }
}

impl Environment {
    /// A later entry overrides an earlier one.
    pub(crate) fn new(variables: impl IntoIterator<Item = (impl Into<OsString>, impl Into<OsString>)>) -> Self {
        let mut environment = Self::default();
        variables.into_iter().for_each(|(name, value)| environment.set(name.into(), value.into()));
        environment
    }

    pub(crate) fn set(&mut self, name: OsString, value: OsString) {
        Arc::make_mut(&mut self.0).insert(key(&name), (name, value));
    }

    pub(crate) fn get(&self, name: &str) -> Option<&OsStr> {
        self.0.get(&key(name.as_ref())).map(|(_, value)| value.as_os_str())
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&OsString, &OsString)> {
        self.0.values().map(|(name, value)| (name, value))
    }
}

/// The values may be secrets, so none is shown.
impl fmt::Debug for Environment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Environment").finish_non_exhaustive()
    }
}
