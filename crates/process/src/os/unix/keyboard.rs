//! The input side of an interactive command's terminal.

use std::fs::File;
use std::io;
use std::mem::MaybeUninit;
use std::os::unix::process::CommandExt;
use std::process::Command;

use rustix::termios::{InputModes, LocalModes, SpecialCodeIndex, Termios, tcgetattr};

/// What the Enter key sends.
pub(crate) const ENTER: u8 = b'\r';

/// A terminal that edits lines drops what goes past this in silence.
const MAX_LINE_BYTES: usize = if cfg!(target_os = "linux") { 4095 } else { 1023 };

/// The longest line that can be typed now, unless the command reads key by key.
pub(crate) fn line_limit(master: &File) -> Option<usize> {
    tcgetattr(master).ok()?.local_modes.contains(LocalModes::ICANON).then_some(MAX_LINE_BYTES)
}

/// Keeps line editing and echo, but no key that freezes the command: there is no shell to resume it.
pub(super) fn set_modes(modes: &mut Termios) {
    modes.input_modes.remove(InputModes::IXON);
    modes.input_modes.insert(InputModes::ICRNL | InputModes::IUTF8);
    modes.special_codes[SpecialCodeIndex::VSUSP] = libc::_POSIX_VDISABLE;
}

/// Makes the guardian's stdout the controlling terminal of its session, with `command` in the foreground, so that
/// Ctrl-C and `/dev/tty` work. The command stays in that session, by which a sweep finds it. The terminal never
/// hangs up on the guardian, which holds both of its ends.
///
/// On macOS it does nothing: there a session's leader cannot exit until its terminal's output is read, and the owner
/// reads the last of it only after that exit.
#[allow(unsafe_code)]
pub(super) fn give_control(command: &mut Command) -> io::Result<()> {
    if cfg!(target_os = "macos") {
        return Ok(());
    }
    rustix::process::ioctl_tiocsctty(io::stdout())?;
    // SAFETY: the closure only makes calls that are safe after a fork, and each set is filled before it is read.
    unsafe {
        command.pre_exec(|| {
            // A group in the background is suspended for taking the terminal, unless it blocks this signal.
            let (mut blocked, mut before) = (MaybeUninit::uninit(), MaybeUninit::uninit());
            libc::sigemptyset(blocked.as_mut_ptr());
            libc::sigaddset(blocked.as_mut_ptr(), libc::SIGTTOU);
            libc::sigprocmask(libc::SIG_BLOCK, blocked.as_ptr(), before.as_mut_ptr());
            if libc::tcsetpgrp(libc::STDOUT_FILENO, libc::getpid()) != 0 {
                return Err(io::Error::last_os_error());
            }
            libc::sigprocmask(libc::SIG_SETMASK, before.as_ptr(), std::ptr::null_mut());
            Ok(())
        });
    }
    Ok(())
}
