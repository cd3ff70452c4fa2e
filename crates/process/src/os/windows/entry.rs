//! The small jobs for which this binary runs a second time.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use super::{detached, sandboxed, terminal};

static WAS_CALLED: AtomicBool = AtomicBool::new(false);

pub(crate) fn guardian_entry() {
    let mut arguments = std::env::args_os().skip(1);
    let status = match arguments.next().as_deref().and_then(|first| first.to_str()) {
        Some(terminal::MARKER) => terminal::look(arguments),
        Some(detached::MARKER) => detached::run(arguments),
        Some(sandboxed::MARKER) => sandboxed::run(arguments),
        _ => return WAS_CALLED.store(true, Ordering::Relaxed),
    };
    std::process::exit(status);
}

/// This binary, if it will do those jobs when it is run again.
pub(super) fn own_executable() -> Option<PathBuf> {
    std::env::current_exe().ok().filter(|_| WAS_CALLED.load(Ordering::Relaxed))
}
