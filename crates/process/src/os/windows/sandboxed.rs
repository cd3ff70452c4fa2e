//! Starts the shell from inside a sandbox.
//!
//! A sandbox quotes its arguments anew by the C runtime's rules, which `cmd` does not follow. It may also filter the
//! environment and choose its own working directory. So it is given this binary, which undoes all three.

use std::ffi::OsString;
use std::os::windows::process::CommandExt;
use std::path::Path;
use std::process::Command;

use super::shell::Invocation;
use crate::environment::SCRIPT_VARIABLE;

/// The first argument of that second run.
pub(super) const MARKER: &str = "--tailcue-sandboxed";

/// What a shell gives for a command that it cannot run.
const CANNOT_RUN: i32 = 126;

/// The words that a sandbox is to run.
pub(super) fn words(this: &Path, directory: &Path, shell: Invocation) -> Vec<OsString> {
    let fixed = [this.into(), MARKER.into(), directory.into(), shell.program.into(), shell.arguments.into()];
    fixed.into_iter().chain(shell.script).collect()
}

/// Takes the [`words`] after the marker, and returns the shell's exit code.
pub(super) fn run(mut words: impl Iterator<Item = OsString>) -> i32 {
    let [directory, program, arguments] = [(); 3].map(|()| words.next().unwrap_or_default());
    let mut shell = Command::new(program);
    shell.raw_arg(arguments).current_dir(directory).envs(words.next().map(|script| (SCRIPT_VARIABLE, script)));
    match shell.status() {
        Ok(status) => status.code().unwrap_or(CANNOT_RUN),
        Err(error) => {
            eprintln!("tailcue: cannot start the shell in the sandbox: {error}");
            CANNOT_RUN
        }
    }
}
