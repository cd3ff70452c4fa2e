//! Finds bash and starts it.

use std::ffi::{OsStr, OsString};
use std::fs::Permissions;
use std::io::{self, PipeWriter};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use rustix::fs::{Access, access};
use rustix::process::Pid;

use super::protocol::Order;
use crate::environment;
use crate::os::sys;

/// Readers need somewhere for here-documents, the spill files of `sort`, and the caches of `gh` and `kubectl`.
const SCRATCH_VARIABLES: [&str; 3] = ["TMPDIR", "XDG_CACHE_HOME", "KUBECACHEDIR"];

/// The system's bash, else the first on `PATH` that the files in `directory` cannot supply.
pub(super) fn find_bash(directory: &Path) -> Option<PathBuf> {
    let mut system = ["/bin/bash", "/usr/bin/bash"].into_iter().map(PathBuf::from);
    system.find(|bash| is_program(bash)).or_else(|| search(&std::env::var_os("PATH")?, directory))
}

fn search(path: &OsStr, directory: &Path) -> Option<PathBuf> {
    let directory = directory.canonicalize().ok()?;
    let is_outside = |path: &Path| path.canonicalize().is_ok_and(|real| !real.starts_with(&directory));
    std::env::split_paths(path)
        .filter(|entry| entry.is_absolute() && is_outside(entry))
        .map(|entry| entry.join("bash"))
        .find(|bash| is_program(bash) && is_outside(bash))
}

fn is_program(path: &Path) -> bool {
    path.is_file() && access(path, Access::EXEC_OK).is_ok()
}

/// A running bash, which leads a process group of its own.
pub(super) struct Shell {
    pub pid: Pid,
    _silent_stdin: Option<PipeWriter>,
    /// The one folder that a read-only command may write to.
    _scratch: Option<tempfile::TempDir>,
}

/// Starts bash with this process's stdout as its stdout and stderr.
#[allow(unsafe_code)]
pub(super) fn start(order: &Order) -> io::Result<Shell> {
    let (stdin, silent_stdin) = if order.keep_stdin {
        let (reader, writer) = io::pipe()?;
        (reader.into(), Some(writer))
    } else {
        (Stdio::null(), None)
    };
    let mut command = Command::new(order.wrapper.first().map_or(order.bash.as_os_str(), OsString::as_os_str));
    match order.wrapper.split_first() {
        Some((_, arguments)) => command.args(arguments).arg(&order.bash),
        None => command.arg0("bash"),
    };
    command
        .args(["--noprofile", "--norc", "-c", &environment::eval_script()])
        .env(environment::SCRIPT_VARIABLE, environment::carried_script(&order.script))
        .current_dir(&order.directory)
        .stdin(stdin)
        .stderr(io::stdout())
        .process_group(0);
    // SAFETY: the closure only makes system calls. It takes no lock and does not allocate.
    unsafe {
        command.pre_exec(|| {
            sys::reset_signal_actions();
            Ok(())
        });
    }
    let confined = order.read_only && sys::CAN_DENY_WRITES;
    let scratch = confined
        .then(|| tempfile::Builder::new().prefix("tailcue-").permissions(Permissions::from_mode(0o700)).tempdir().ok())
        .flatten();
    let scratch_path = scratch.as_ref().map(|scratch| scratch.path());
    command.envs(scratch_path.iter().flat_map(|path| SCRATCH_VARIABLES.map(|name| (name, path))));
    let child = if confined {
        // Only a thread of its own is confined, so that the guardian can still remove the scratch folder.
        let spawn = || sys::deny_writes(scratch_path).and_then(|()| command.spawn());
        std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().spawn_scoped(scope, spawn)?;
            thread.join().unwrap_or_else(|_| Err(io::ErrorKind::Other.into()))
        })?
    } else {
        command.spawn()?
    };
    Ok(Shell { pid: Pid::from_child(&child), _silent_stdin: silent_stdin, _scratch: scratch })
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn the_working_directory_cannot_supply_bash() {
        let root = tempfile::tempdir().unwrap();
        let at = |name: &str| root.path().join(name);
        for folder in ["project/bin", "tools"] {
            fs::create_dir_all(at(folder)).unwrap();
            fs::write(at(folder).join("bash"), "").unwrap();
            fs::set_permissions(at(folder).join("bash"), fs::Permissions::from_mode(0o755)).unwrap();
        }
        symlink(at("project/bin"), at("link")).unwrap();
        let entries = [".".into(), at("project/bin"), at("link"), at("tools")];
        let find = |entries| search(&std::env::join_paths(entries).unwrap(), &at("project"));
        assert_eq!(find(&entries[..]), Some(at("tools/bash")));
        assert_eq!(find(&entries[..3]), None);
    }
}
