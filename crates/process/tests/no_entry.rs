//! A program that never called `guardian_entry` must not run itself again.
#![cfg(unix)]

use tailcue_process::{SpawnError, Spec, spawn};

#[test]
fn spawn_names_the_missing_entry_point() {
    let error = spawn(&Spec::new("true", "/")).unwrap_err();
    assert!(matches!(error, SpawnError::NoGuardianEntry), "{error}");
}
