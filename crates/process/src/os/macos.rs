//! macOS has no subreaper and no `/proc`. A command's processes are found by their session and
//! their parents, in the table that libproc gives.

use std::ffi::CStr;
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, OwnedFd};
use std::path::{Path, PathBuf};

use rustix::io::{FdFlags, fcntl_setfd};
use rustix::process::Pid;
use rustix::pty::{OpenptFlags, openpt};

use super::unix::{Process, SigtermAction, WireConfinement};

pub(super) const HAS_SUBREAPER: bool = false;
pub(super) const CAN_CONFINE: bool = false;

/// If the file has been replaced, this is the new one. The guardian's marker carries the protocol's version.
pub(super) fn own_executable() -> PathBuf {
    std::env::current_exe().unwrap_or_default()
}

pub(super) fn become_subreaper() -> io::Result<()> {
    Ok(())
}

pub(super) fn prepare_guardian(_: &CStr) {}

pub(super) fn enlarge_pipe(_: impl AsFd) {}

pub(super) fn confine(_: &WireConfinement, _: Option<&Path>, _: Option<&Path>) -> io::Result<()> {
    Ok(())
}

pub(super) fn open_pty_master() -> io::Result<OwnedFd> {
    let master = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY)?;
    fcntl_setfd(&master, FdFlags::CLOEXEC)?;
    Ok(master)
}

/// Gives every signal its default action. It may be called between fork and exec.
#[allow(unsafe_code)]
pub(super) fn reset_signal_actions() {
    for signal in 1..=libc::SIGUSR2 {
        // SAFETY: `signal` is async-signal-safe, and SIG_DFL installs no code of ours.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
    }
}

/// Names of the signals that other systems lack.
pub(super) fn signal_name(n: i32) -> Option<&'static str> {
    (n == libc::SIGEMT).then_some("SIGEMT")
}

/// There is no quicker way than [`processes`].
pub(super) fn own_children() -> Vec<Pid> {
    Vec::new()
}

/// Whether `reader` may be reading `writer`'s output. No table here shows pipes, so it goes by the usual filters' names.
pub(super) fn reads_from(reader: &Process, writer: &Process) -> bool {
    const FILTERS: [&str; 10] = ["tee", "cat", "grep", "sed", "awk", "cut", "tr", "jq", "rg", "ts"];
    reader.group == writer.group && FILTERS.contains(&reader.name.as_str())
}

/// Another process's pipe cannot be opened here. Those filters do no harm at the end of their input.
pub(super) fn hold_input(_: Pid) -> Option<OwnedFd> {
    None
}

/// Only the environment of an adopted orphan is needed, and macOS cannot adopt any.
pub(super) fn environment(_: Pid) -> Vec<u8> {
    Vec::new()
}

/// A 64-bit `kinfo_proc`, which the libc crate lacks, with only `p_sigignore` and `p_sigcatch` named.
#[repr(C, align(8))]
struct KinfoProc {
    _before: [u8; 232],
    ignored: u32,
    caught: u32,
    _after: [u8; 408],
}

/// What a process does on SIGTERM. If that cannot be read, it counts as not ignoring the signal.
#[allow(unsafe_code)]
pub(super) fn sigterm_action(pid: Pid) -> SigtermAction {
    let mut name = [libc::CTL_KERN, libc::KERN_PROC, libc::KERN_PROC_PID, pid.as_raw_nonzero().get()];
    let mut info = KinfoProc { _before: [0; 232], ignored: 0, caught: 0, _after: [0; 408] };
    let mut size = size_of_val(&info);
    // SAFETY: the name has four parts, the buffer is `size` long, and any bytes are a valid `KinfoProc`.
    unsafe { libc::sysctl(name.as_mut_ptr(), 4, (&raw mut info).cast(), &raw mut size, std::ptr::null_mut(), 0) };
    SigtermAction::from_masks(info.ignored.into(), info.caught.into())
}

/// Every live process that this user may look at.
#[allow(unsafe_code)]
pub(super) fn processes() -> Vec<Process> {
    // SAFETY: with a null buffer the call only counts.
    let count = unsafe { libc::proc_listallpids(std::ptr::null_mut(), 0) };
    let mut pids = vec![0; usize::try_from(count).unwrap_or(0) * 2];
    let bytes = i32::try_from(size_of_val(pids.as_slice())).unwrap_or(0);
    // SAFETY: the buffer is `bytes` long.
    let count = unsafe { libc::proc_listallpids(pids.as_mut_ptr().cast(), bytes) };
    pids.truncate(usize::try_from(count).unwrap_or(0));
    pids.into_iter().filter_map(read_process).collect()
}

#[allow(unsafe_code)]
fn read_process(pid: libc::pid_t) -> Option<Process> {
    let mut info = MaybeUninit::<libc::proc_bsdinfo>::uninit();
    let size = i32::try_from(size_of_val(&info)).ok()?;
    // SAFETY: the buffer is `size` long, and is read only once the call says that it filled all of it.
    let info = unsafe {
        let filled = libc::proc_pidinfo(pid, libc::PROC_PIDTBSDINFO, 0, info.as_mut_ptr().cast(), size);
        (filled == size).then(|| info.assume_init())?
    };
    // SAFETY: the call takes no pointer.
    let session = unsafe { libc::getsid(pid) };
    let id = |raw: i32| Pid::from_raw(raw.max(0));
    let name: Vec<_> = info.pbi_comm.iter().map(|byte| byte.cast_unsigned()).take_while(|&byte| byte != 0).collect();
    Some(Process {
        pid: id(pid)?,
        parent: id(info.pbi_ppid.cast_signed())?,
        group: id(info.pbi_pgid.cast_signed()),
        session: id(session),
        alive: info.pbi_status != libc::SZOMB,
        name: String::from_utf8_lossy(&name).into(),
    })
}
