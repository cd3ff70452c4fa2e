//! The one way for a test to say that it cannot run here.

use std::io::Write;

/// Reports a test that lacks something which `.ci/run` provides.
///
/// # Panics
/// If `CI` is set, where a skipped test would pass unseen.
#[track_caller]
pub fn skip(reason: &str) {
    assert!(std::env::var_os("CI").is_none(), "a test may not be skipped in CI: {reason}");
    report(reason);
}

/// Reports a test that needs Landlock, which is the kernel's and cannot be installed in a container.
pub fn skip_without_landlock() {
    report("the kernel's Landlock is missing or too old");
}

/// The test harness hides what `eprintln!` prints in a test that passes, but not a direct write.
fn report(reason: &str) {
    let test = std::thread::current().name().unwrap_or("a test").to_owned();
    let _ = writeln!(std::io::stderr(), "SKIPPED {test}: {reason}");
}
