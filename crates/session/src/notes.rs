//! tailcue's own words about a running monitor.

use std::path::Path;
use std::time::Duration;

/// What is said of a file that a command under `on_change` seems to write itself.
pub(crate) fn own_write(path: &Path) -> String {
    let name = crate::task::label(&path.file_name().unwrap_or_default().to_string_lossy());
    format!(
        "{name} keeps changing during runs, so this change starts none until task_check. If a command writes it, leave it out of on_change"
    )
}

/// How long ago something was, such as `0.4s` or `12 minutes`.
pub(crate) fn age(age: Duration) -> String {
    match age.as_secs() {
        ..10 => format!("{:.1}s", age.as_secs_f32()),
        seconds @ ..120 => format!("{seconds}s"),
        seconds => format!("{} minutes", seconds / 60),
    }
}

/// What is said of a silence.
pub(crate) fn stall(silence: Duration) -> String {
    let length = match silence.as_secs() {
        0 => format!("{} ms", silence.as_millis()),
        seconds @ ..120 => format!("{seconds} s"),
        seconds => format!("{} minutes", seconds / 60),
    };
    format!("stalled: no output for {length}. The command is still running")
}
