//! Signal names, masks and handlers.

use std::io;
use std::mem::MaybeUninit;

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::os::sys;

/// The signals that ask a process to end.
pub(super) const TERMINATION: [i32; 3] = [SIGINT, SIGTERM, SIGHUP];

pub(crate) fn signal_name(n: i32) -> Option<&'static str> {
    signal_hook::low_level::signal_name(n).or_else(|| sys::signal_name(n))
}

pub(crate) fn on_termination(f: impl FnMut(i32) + Send + 'static) -> io::Result<()> {
    let mut signals = Signals::new(TERMINATION.into_iter().filter(|&signal| !is_ignored(signal)))?;
    std::thread::Builder::new().name("signals".into()).spawn(move || signals.forever().for_each(f))?;
    Ok(())
}

/// Whoever started this process with a signal ignored, as `nohup` does, wants it to outlive that signal.
#[allow(unsafe_code)]
fn is_ignored(signal: i32) -> bool {
    let mut action = MaybeUninit::<libc::sigaction>::zeroed();
    // SAFETY: with no new action the call only reads, and all zeros are a valid `sigaction`.
    unsafe {
        libc::sigaction(signal, std::ptr::null(), action.as_mut_ptr());
        action.assume_init().sa_sigaction == libc::SIG_IGN
    }
}

/// Clears the calling thread's signal mask, which survives exec.
#[allow(unsafe_code)]
pub(super) fn unblock_all() {
    let mut empty = MaybeUninit::<libc::sigset_t>::uninit();
    // SAFETY: `sigemptyset` initialises the set before it is read, and the old mask is not
    // asked for.
    unsafe {
        libc::sigemptyset(empty.as_mut_ptr());
        libc::pthread_sigmask(libc::SIG_SETMASK, empty.as_ptr(), std::ptr::null_mut());
    }
}
