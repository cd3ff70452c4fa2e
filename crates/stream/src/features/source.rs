//! Lines that quote code instead of reporting something: stack frames and echoed scripts.

use super::keywords::Keywords;
use std::sync::LazyLock;

/// Where package managers and runtimes keep code that is not the project's.
const LIBRARY_PATHS: &[&str] = &[
    "site-packages",
    "dist-packages",
    "/lib/python",
    "<frozen ",
    "node_modules",
    "node:",
    "(internal/",
    "(<anonymous>)",
    "/rustc/",
    ".cargo/registry",
    "/pkg/mod/",
    "/go/src/runtime/",
    "/go/src/testing/",
    "/go/src/net/",
    "/src/runtime/",
    "/gems/",
    "/lib/ruby/",
    "<internal:",
    "/vendor/",
    "/usr/lib/",
    "/usr/include/",
];
/// The namespaces of runtimes, and of the frameworks that call a project's code, where frames have no path.
const LIBRARY_NAMES: &[&str] = &[
    "java.",
    "javax.",
    "jakarta.",
    "jdk.",
    "sun.",
    "kotlin.",
    "kotlinx.",
    "scala.",
    "android.",
    "org.junit.",
    "org.gradle.",
    "org.springframework.",
    "org.apache.catalina.",
    "org.apache.maven.",
    "io.netty.",
    "System.",
    "Microsoft.",
    "std::",
    "core::",
    "alloc::",
    "tokio::",
];

static LIBRARY_PATH: LazyLock<Keywords> = LazyLock::new(|| Keywords::new(&[LIBRARY_PATHS]));

/// Whether the trimmed line `text` is a stack frame outside the project.
pub(super) fn is_library_frame(text: &str, has_location: bool) -> bool {
    let numbered = text.trim_start_matches(|c: char| c.is_ascii_digit() || c == '#');
    let numbered = numbered.strip_prefix([':', ' ']).filter(|_| numbered.len() < text.len());
    let call = ["at ", "from ", "File \"", "❯ ", "# "].iter().find_map(|mark| text.strip_prefix(mark)).or(numbered);
    if let Some(call) = call
        && LIBRARY_NAMES.iter().any(|name| call.trim_start().starts_with(name))
    {
        // An exception's name can follow a number too, but its message has a colon.
        return !call.contains(": ");
    }
    // Go, Ruby and pytest start a frame with its path. A message after the path makes it a diagnostic.
    let is_bare_path = || text.split_once(' ').is_none_or(|(path, rest)| path.ends_with(":in") || is_frame_end(rest));
    let is_frame = if has_location { call.is_some() || is_bare_path() } else { text.starts_with("at ") };
    is_frame && LIBRARY_PATH.find(text.as_bytes(), 0).is_some()
}

fn is_frame_end(rest: &str) -> bool {
    rest.starts_with("+0x") || rest.starts_with("in ")
}

/// Whether the trimmed line `text` is shell source, as `set -x` and CI runners echo it.
/// Its failure words are about what might happen.
pub(super) fn is_script(text: &str) -> bool {
    let command = text.trim_start_matches('+').trim_start();
    ["echo ", "printf ", "if [", "elif [", "set -", "trap '"].iter().any(|start| command.starts_with(start))
        && !command.contains("command not found")
        || ["; then", "; do", "; fi", "; done"].iter().any(|end| command.ends_with(end))
        || command
            .strip_prefix("export ")
            .is_some_and(|rest| rest.starts_with(char::is_uppercase) && rest.contains('='))
        || matches!(command, "fi" | "esac")
}
