//! What differs between the systems that run a script.

use crate::SearchPath;
use std::path::Path;

/// The system that a script is rewritten for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum System {
    /// GNU or BusyBox tools.
    Linux,
    /// Apple's C library and, in `/usr/bin`, BSD tools.
    MacOs {
        /// The shell is Apple's bash 3.2.
        old_bash: bool,
    },
    /// Git Bash.
    Windows,
}

/// A program and its argument, which run another with C's stdout line-buffered.
#[derive(Clone, Copy)]
pub(super) struct LineBuffer {
    pub program: &'static str,
    pub argument: &'static str,
}

impl System {
    /// The one that this program runs on. `old_bash` counts only on macOS.
    pub fn native(old_bash: bool) -> Self {
        match std::env::consts::OS {
            "macos" => Self::MacOs { old_bash },
            "windows" => Self::Windows,
            _ => Self::Linux,
        }
    }

    pub(super) fn line_buffer(self, path: &SearchPath, directory: &Path) -> Option<LineBuffer> {
        let (programs, argument): (&[&'static str], _) = match self {
            Self::Linux => (&["/usr/bin/stdbuf", "/bin/stdbuf", "/run/current-system/sw/bin/stdbuf"], "-oL"),
            // macOS keeps `stdbuf` from loading into system programs, but its C library reads this variable.
            Self::MacOs { .. } => (&["/usr/bin/env"], "STDBUF1=L"),
            Self::Windows => return None,
        };
        let program = programs.iter().find(|program| path.find(program, directory).is_some())?;
        Some(LineBuffer { program, argument })
    }
}
