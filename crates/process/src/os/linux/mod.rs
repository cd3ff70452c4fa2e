//! What only Linux has: subreapers, `/proc`, Landlock, and pipes that grow.

mod confine;
mod procfs;

use std::ffi::CStr;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::path::PathBuf;

use rustix::process::{Signal, getpid, set_child_subreaper, set_parent_process_death_signal};
use rustix::pty::{OpenptFlags, openpt};

pub(super) use confine::confine;
pub(super) use procfs::{environment, hold_input, own_children, processes, reads_from, sigterm_action};

/// Whether [`become_subreaper`] can do anything on this system.
pub(super) const HAS_SUBREAPER: bool = true;

/// Whether [`confine()`] can do anything on this system.
pub(super) const CAN_CONFINE: bool = true;

/// This program, even after its file has been replaced or removed.
pub(super) fn own_executable() -> PathBuf {
    PathBuf::from("/proc/self/exe")
}

/// Makes orphaned descendants children of this process rather than of init.
pub(super) fn become_subreaper() -> io::Result<()> {
    Ok(set_child_subreaper(Some(getpid()))?)
}

/// Names the guardian, and has the owner's death wake it if it is suspended at that moment.
pub(super) fn prepare_guardian(name: &CStr) {
    let _ = rustix::thread::set_name(name);
    let _ = set_parent_process_death_signal(Some(Signal::CONT));
}

/// Gives a flood fewer, larger reads. One read should empty the pipe: with more in it, reader and
/// writer spin on its lock. Over the user's quota the pipe keeps its size.
pub(super) fn enlarge_pipe(pipe: impl AsFd) {
    let _ = rustix::pipe::fcntl_setpipe_size(pipe, 512 * 1024);
}

/// glibc keeps the memory that a finished thread freed until another thread reuses it.
#[allow(unsafe_code)]
pub(crate) fn release_free_memory() {
    #[cfg(target_env = "gnu")]
    // SAFETY: the call takes no pointer, and touches only memory that is already free.
    unsafe {
        libc::malloc_trim(0);
    }
}

/// Opens the master side of a new pseudo-terminal.
pub(super) fn open_pty_master() -> io::Result<OwnedFd> {
    Ok(openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC)?)
}

/// Gives every signal its default action. It may be called between fork and exec.
///
/// This bypasses libc, whose `posix_spawn` ignores two reserved signals that its `sigaction`
/// then refuses to restore.
#[allow(unsafe_code)]
pub(super) fn reset_signal_actions() {
    const SIGNALS: libc::c_long = 64;
    let default_action = [0_u64; 8];
    for signal in 1..=SIGNALS {
        // SAFETY: the array is larger than the kernel's `sigaction`, in which all zeros mean
        // SIG_DFL with no flags. The old action is not asked for, so nothing is written.
        unsafe {
            libc::syscall(
                libc::SYS_rt_sigaction,
                signal,
                default_action.as_ptr(),
                std::ptr::null_mut::<libc::c_void>(),
                SIGNALS / 8,
            );
        }
    }
}

/// Names of the signals that other systems lack.
pub(super) fn signal_name(n: i32) -> Option<&'static str> {
    match n {
        libc::SIGPWR => Some("SIGPWR"),
        libc::SIGSTKFLT => Some("SIGSTKFLT"),
        _ => None,
    }
}
