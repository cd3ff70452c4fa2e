//! The one way for a test to say that it cannot run here.

/// Reports a test that lacks something which `.ci/run` provides.
///
/// # Panics
/// If `CI` is set, where a skipped test would pass unseen.
#[track_caller]
pub fn skip(reason: &str) {
    assert!(std::env::var_os("CI").is_none(), "a test may not be skipped in CI: {reason}");
    eprintln!("skipped: {reason}");
}

/// Reports a test that needs Landlock, which is the kernel's and cannot be installed in a container.
pub fn skip_without_landlock() {
    eprintln!("skipped: the kernel's Landlock is missing or too old");
}
