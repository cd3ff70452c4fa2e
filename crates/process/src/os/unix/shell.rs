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
use super::{keyboard, stages};
use crate::environment::{self, SCRIPT_VARIABLE};
use crate::os::sys;

const FLAGS: [&str; 3] = ["--noprofile", "--norc", "-c"];

/// Where `gh` and `kubectl` keep their caches.
const CACHE_VARIABLES: [&str; 2] = ["XDG_CACHE_HOME", "KUBECACHEDIR"];

/// Where Homebrew, MacPorts and Nix put a bash that is newer than Apple's 3.2.
const NEWER_THAN_SYSTEM: &str = if cfg!(target_os = "macos") {
    "/opt/homebrew/bin:/usr/local/bin:/opt/local/bin:/run/current-system/sw/bin"
} else {
    ""
};

/// A package manager's bash on macOS, else the system's, else the first on `PATH`.
/// The files in `directory` can supply only the system's.
pub(super) fn find_bash(directory: &Path) -> Option<PathBuf> {
    newest(NEWER_THAN_SYSTEM.as_ref(), directory).or_else(|| search(&std::env::var_os("PATH")?, directory))
}

fn newest(newer: &OsStr, directory: &Path) -> Option<PathBuf> {
    let mut system = ["/bin/bash", "/usr/bin/bash"].into_iter().map(PathBuf::from);
    search(newer, directory).or_else(|| system.find(|bash| is_program(bash)))
}

pub(crate) fn bash_is_old(directory: &Path) -> bool {
    cfg!(target_os = "macos") && search(NEWER_THAN_SYSTEM.as_ref(), directory).is_none()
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
pub(super) struct Bash {
    pub pid: Pid,
    _silent_stdin: Option<PipeWriter>,
    /// A private folder for the codes of the stages, and for what a read-only command has to write.
    scratch: Option<tempfile::TempDir>,
}

impl Bash {
    /// The exit codes of the last pipeline's stages, once bash has ended.
    pub fn stages(&self) -> Vec<i32> {
        self.scratch.as_ref().map(|scratch| stages::read(scratch.path())).unwrap_or_default()
    }
}

/// Starts bash with this process's stdout as its stdout and stderr.
#[allow(unsafe_code)]
pub(super) fn start(order: &Order) -> io::Result<Bash> {
    let confinement = if sys::CAN_CONFINE { order.confinement.as_ref() } else { None };
    let reports_stages = order.wrapper.is_empty() && stages::can_report(&order.script, Path::new(&order.bash));
    // Here-documents and `sort` write to `$TMPDIR`. Landlock can only grant a folder with all that is below it,
    // so a confined command gets a private one, unless it mentions the variable and may expect the real one.
    let needs_real_tmpdir = order.script.contains("TMPDIR");
    let scratch = if confinement.is_some() || reports_stages { make_scratch(needs_real_tmpdir) } else { None };
    let scratch_path = scratch.as_ref().map(|scratch| scratch.path());
    let (mut command, silent_stdin) = match (order.wrapper.split_first(), scratch_path) {
        (Some((wrapper, arguments)), _) => wrapped(order, wrapper, arguments)?,
        (None, Some(folder)) if reports_stages => direct(order, &stages::with_trailer(&order.script, folder))?,
        (None, _) => direct(order, &order.script)?,
    };
    command.current_dir(&order.directory).stderr(io::stdout()).process_group(0);
    if order.interactive {
        keyboard::give_control(&mut command)?;
    }
    // SAFETY: the closure only makes system calls. It takes no lock and does not allocate.
    unsafe {
        command.pre_exec(|| {
            sys::reset_signal_actions();
            Ok(())
        });
    }
    let child = if let Some(confinement) = confinement {
        if let Some(scratch) = scratch_path {
            command.envs(CACHE_VARIABLES.map(|name| (name, scratch)));
            if !needs_real_tmpdir {
                command.env("TMPDIR", scratch);
            }
        }
        // Programs fall back to `/tmp` where `$TMPDIR` names no folder.
        let real_tmpdir = || Some(std::env::temp_dir()).filter(|path| path.is_dir()).unwrap_or_else(|| "/tmp".into());
        let tmpdir = needs_real_tmpdir.then(real_tmpdir);
        // Only a thread of its own is confined, so that the guardian can still remove the scratch folder.
        let spawn = || sys::confine(confinement, scratch_path, tmpdir.as_deref()).and_then(|()| command.spawn());
        std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().spawn_scoped(scope, spawn)?;
            thread.join().unwrap_or_else(|_| Err(io::ErrorKind::Other.into()))
        })?
    } else {
        command.spawn()?
    };
    Ok(Bash { pid: Pid::from_child(&child), _silent_stdin: silent_stdin, scratch })
}

/// A command that looks at `$TMPDIR` should not find the scratch folder in it.
fn make_scratch(avoid_tmpdir: bool) -> Option<tempfile::TempDir> {
    let mut builder = tempfile::Builder::new();
    builder.prefix("tailcue-").permissions(Permissions::from_mode(0o700));
    builder.tempdir_in(if avoid_tmpdir { "/var/tmp".into() } else { std::env::temp_dir() }).ok()
}

fn direct(order: &Order, script: &str) -> io::Result<(Command, Option<PipeWriter>)> {
    let (stdin, silent_stdin) = if order.interactive {
        (io::stdout().into(), None)
    } else if order.keep_stdin {
        let (reader, writer) = io::pipe()?;
        (reader.into(), Some(writer))
    } else {
        (Stdio::null(), None)
    };
    let mut command = Command::new(&order.bash);
    command.arg0("bash").args(FLAGS).arg(environment::eval_script());
    command.env(SCRIPT_VARIABLE, environment::carried_script(script)).stdin(stdin);
    Ok((command, silent_stdin))
}

/// A sandbox may filter the environment and choose its own working directory, so the folder and the
/// script reach bash on stdin, each ended by a NUL.
fn wrapped(order: &Order, wrapper: &OsStr, arguments: &[OsString]) -> io::Result<(Command, Option<PipeWriter>)> {
    let set_stdin = if order.interactive {
        "exec <&1;"
    } else if order.keep_stdin {
        ""
    } else {
        "exec </dev/null;"
    };
    let script = environment::carried_script(&format!("{set_stdin} {}", order.script));
    let message = [order.directory.as_bytes(), b"\0", script.as_bytes(), b"\0"].concat();
    let (reader, mut writer) = io::pipe()?;
    let silent_stdin = if order.keep_stdin { Some(writer.try_clone()?) } else { None };
    // The message may be more than a pipe holds.
    std::thread::Builder::new().spawn(move || writer.write_all(&message))?;
    let read = format!("LC_ALL=C IFS= read -rd '' {SCRIPT_VARIABLE}");
    let text = format!("\"${SCRIPT_VARIABLE}\"");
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
    fn an_installed_bash_is_preferred_unless_the_working_directory_supplies_it() {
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
        assert_eq!(newest(at("tools").as_ref(), &at("project")), Some(at("tools/bash")));
        assert_eq!(newest(at("project/bin").as_ref(), &at("project")), Some("/bin/bash".into()));
    }
}
