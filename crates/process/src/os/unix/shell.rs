//! Finds bash and starts it.

use std::ffi::{OsStr, OsString};
use std::fs::Permissions;
use std::io::{self, PipeWriter, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use rustix::fs::{Access, access};
use rustix::process::Pid;

use super::protocol::Order;
use crate::environment::{self, SCRIPT_VARIABLE};
use crate::os::sys;

const FLAGS: [&str; 3] = ["--noprofile", "--norc", "-c"];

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
    let (mut command, silent_stdin) = match order.wrapper.split_first() {
        Some((wrapper, arguments)) => wrapped(order, wrapper, arguments)?,
        None => direct(order)?,
    };
    command.current_dir(&order.directory).stderr(io::stdout()).process_group(0);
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

fn direct(order: &Order) -> io::Result<(Command, Option<PipeWriter>)> {
    let (stdin, silent_stdin) = if order.keep_stdin {
        let (reader, writer) = io::pipe()?;
        (reader.into(), Some(writer))
    } else {
        (Stdio::null(), None)
    };
    let mut command = Command::new(&order.bash);
    command.arg0("bash").args(FLAGS).arg(environment::eval_script());
    command.env(SCRIPT_VARIABLE, environment::carried_script(&order.script)).stdin(stdin);
    Ok((command, silent_stdin))
}

/// A sandbox may filter the environment and choose its own working directory, so the folder and the
/// script reach bash on stdin, each ended by a NUL.
fn wrapped(order: &Order, wrapper: &OsStr, arguments: &[OsString]) -> io::Result<(Command, Option<PipeWriter>)> {
    let close_stdin = OsStr::new(if order.keep_stdin { "" } else { "exec </dev/null;" });
    let script = environment::carried_script(&[close_stdin, &order.script].join(OsStr::new(" ")));
    let message = [order.directory.as_os_str().as_bytes(), b"\0", script.as_bytes(), b"\0"].concat();
    let (reader, mut writer) = io::pipe()?;
    let silent_stdin = order.keep_stdin.then(|| writer.try_clone()).transpose()?;
    // The message may be more than a pipe holds.
    std::thread::Builder::new().spawn(move || writer.write_all(&message))?;
    let (read, text) = (format!("LC_ALL=C IFS= read -rd '' {SCRIPT_VARIABLE}"), format!("\"${SCRIPT_VARIABLE}\""));
    let mut command = Command::new(wrapper);
    command.args(arguments).arg(&order.bash).args(FLAGS);
    command.arg(format!("{read} && cd -- {text} && {read} && eval {text}")).arg("bash").stdin(reader);
    Ok((command, silent_stdin))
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
