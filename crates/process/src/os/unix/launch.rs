//! Starts a guardian and hands it the command.

use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use rustix::fs::{Access, access};
use rustix::process::Pid;

use super::backstop::GuardianHandle;
use super::child::{Child, Stopper};
use super::output::Output;
use super::protocol::{self, GuardianReport, MARKER, Order, WireConfinement};
use super::{guardian, shell, window};
use crate::os::sys;
use crate::{Confinement, Environment, Shell, SpawnError, Spec};

/// A program that is silent for this long is not a guardian.
const ANSWER_LIMIT: Duration = Duration::from_secs(15);

/// About 25 days. The limit keeps a deadline from overflowing.
const MAX_GRACE: Duration = Duration::from_millis(i32::MAX as u64);

pub(crate) fn spawn(spec: &Spec) -> Result<(Child, Stopper), SpawnError> {
    if spec.shell != Shell::Bash {
        return Err(SpawnError::NoCmd);
    }
    let program = match &spec.guardian {
        Some(program) => program.clone(),
        None if guardian::is_built_in() => sys::own_executable(),
        None => return Err(SpawnError::NoGuardianEntry),
    };
    let order = order_for(spec)?;
    let (output, writer) = if spec.tty || spec.interactive {
        Output::pty(window::wide_window(spec).unwrap_or(window::USUAL), spec.interactive)
            .map_err(|error| explain(error, SpawnError::NoPty))?
    } else {
        Output::pipe().map_err(system_error)?
    };
    let (lifeline, far_end) = UnixStream::pair().map_err(system_error)?;
    let wake_pipe = io::pipe().map_err(system_error)?;
    rustix::io::ioctl_fionbio(&wake_pipe.1, true).map_err(|error| system_error(error.into()))?;
    let keyboard = match output.fd() {
        Some(master) if spec.interactive => Some(master.try_clone_to_owned().map_err(system_error)?.into()),
        _ => None,
    };
    let bad_guardian = |error| explain(error, |cause| SpawnError::Guardian { path: program.clone(), cause });

    let reader = output.duplicate().map_err(system_error)?;
    let guardian =
        start_guardian(&program, &order, &spec.environment, far_end, writer, reader).map_err(bad_guardian)?;
    match hand_over(&order, &lifeline) {
        Ok(Ok(shell)) => Ok(Child::new(guardian, shell, lifeline, output, keyboard, wake_pipe)),
        Ok(Err(refusal)) => {
            guardian.dismiss(false);
            Err(system_error(refusal))
        }
        Err(error) => {
            guardian.sweep_instead(None).finish();
            guardian.dismiss(false);
            Err(bad_guardian(error))
        }
    }
}

fn order_for(spec: &Spec) -> Result<Order, SpawnError> {
    if spec.script.contains('\0') {
        return Err(SpawnError::NulByte);
    }
    let directory =
        enterable(&spec.directory).map_err(|cause| SpawnError::Directory { path: spec.directory.clone(), cause })?;
    let bash = shell::find_bash(&directory).ok_or(SpawnError::NoBash)?;
    let confinement = match &spec.confinement {
        Some(confinement) if spec.wrapper.is_empty() => Some(to_wire(confinement, &bash)),
        _ => None,
    };
    Ok(Order {
        bash: bash.into(),
        directory: directory.into(),
        script: spec.script.clone(),
        keep_stdin: spec.keep_stdin,
        interactive: spec.interactive,
        wrapper: spec.wrapper.clone(),
        confinement,
        sweep: spec.sweep,
        stop_grace: spec.stop_grace.min(MAX_GRACE),
    })
}

fn to_wire(confinement: &Confinement, bash: &Path) -> WireConfinement {
    // Bash could not start from a hidden folder.
    let holds_bash = |hidden: &PathBuf| bash.canonicalize().is_ok_and(|real| real.starts_with(hidden));
    WireConfinement {
        denies_tcp: confinement.denies_tcp,
        hidden: confinement.hidden.clone().filter(|hidden| !holds_bash(hidden)).map(Into::into),
        readable: confinement.readable.iter().map(Into::into).collect(),
    }
}

fn enterable(directory: &Path) -> io::Result<PathBuf> {
    if !directory.metadata()?.is_dir() {
        return Err(ErrorKind::NotADirectory.into());
    }
    access(directory, Access::EXEC_OK)?;
    std::path::absolute(directory)
}

/// Closes this process's copies of `lifeline` and `output`, so that their other ends see the
/// guardian go.
fn start_guardian(
    program: &Path,
    order: &Order,
    environment: &Environment,
    lifeline: UnixStream,
    output: OwnedFd,
    reader: Stdio,
) -> io::Result<GuardianHandle> {
    let mut command = Command::new(program);
    command
        .arg0(OsStr::from_bytes(guardian::NAME.to_bytes()))
        .arg(MARKER)
        .stdin(OwnedFd::from(lifeline))
        .stdout(output)
        .stderr(reader);
    command.env_clear().envs(environment.for_script(Path::new(&order.directory)));
    GuardianHandle::spawn(&mut command, order.sweep, order.stop_grace)
}

/// The outer error is a guardian that did not answer, and the inner one a bash that did not start.
fn hand_over(order: &Order, lifeline: &UnixStream) -> io::Result<io::Result<Pid>> {
    lifeline.set_write_timeout(Some(ANSWER_LIMIT))?;
    lifeline.set_read_timeout(Some(ANSWER_LIMIT))?;
    let no_answer = || io::Error::other("it did not answer");
    match protocol::send(lifeline, order).and_then(|()| protocol::receive(lifeline)) {
        Ok(GuardianReport::Started { shell }) => Pid::from_raw(shell.max(0)).map(Ok).ok_or_else(no_answer),
        Ok(GuardianReport::Failed { errno }) => Ok(Err(io::Error::from_raw_os_error(errno))),
        Ok(GuardianReport::Ended(_)) | Err(_) => Err(no_answer()),
    }
}

fn system_error(error: io::Error) -> SpawnError {
    explain(error, SpawnError::System)
}

/// Names the limits that any step can meet, and leaves the rest to `otherwise`.
fn explain(error: io::Error, otherwise: impl FnOnce(io::Error) -> SpawnError) -> SpawnError {
    match error.raw_os_error() {
        Some(libc::EMFILE | libc::ENFILE) => SpawnError::NoDescriptors(error),
        Some(libc::E2BIG) => SpawnError::TooLong,
        Some(libc::EAGAIN | libc::ENOMEM) => SpawnError::System(error),
        _ => otherwise(error),
    }
}
