//! Notices a silence that may mean that the command is stuck.

use std::time::Duration;

/// When a silence is reported. Each silence is reported once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stall {
    /// Never.
    #[default]
    Never,
    /// After this long.
    After(Duration),
    /// After this long, unless the program is a server or a watcher, for which silence is normal.
    /// A job that goes on after all is given twice as long the next time.
    UnlessAtRest(Duration),
}

impl Stall {
    pub(crate) fn after(self, is_at_rest: bool) -> Option<Duration> {
        match self {
            Stall::Never => None,
            Stall::After(silence) => Some(silence),
            Stall::UnlessAtRest(silence) => (!is_at_rest).then_some(silence),
        }
    }

    pub(crate) fn next_time(self) -> Self {
        match self {
            Stall::UnlessAtRest(silence) => Stall::UnlessAtRest(silence * 2),
            other => other,
        }
    }
}
