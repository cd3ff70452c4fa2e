//! The pipe or pseudo-terminal that carries the command's stdout and stderr.

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::process::Stdio;
use std::time::{Duration, Instant};

use rustix::fs::{Mode, OFlags};
use rustix::io::{Errno, ioctl_fionbio, ioctl_fionread, retry_on_intr};
use rustix::pty::{grantpt, ptsname, unlockpt};
use rustix::termios::{OptionalActions, Winsize, tcgetattr, tcsetattr, tcsetwinsize};

use super::{keyboard, wait};
use crate::os::sys;

const PTY_ROWS: u16 = 50;

/// More than a pseudo-terminal can hold.
const PTY_CAPACITY: usize = 256 * 1024;

/// How long the rest of a burst is waited for.
const GATHER: Duration = Duration::from_millis(2);

/// How a kernel's pseudo-terminals behave.
#[derive(Debug, Clone, Copy)]
struct Pty {
    /// The most that one read gives. Half of it at once suggests that more is coming.
    read_bytes: usize,
    /// Closing the last descriptor of the command's end discards what has not been read.
    discards_on_close: bool,
}

impl Pty {
    const LINUX: Self = Self { read_bytes: 4096, discards_on_close: false };
    const MACOS: Self = Self { read_bytes: 1024, discards_on_close: true };
    const NATIVE: Self = if cfg!(target_os = "macos") { Self::MACOS } else { Self::LINUX };
}

/// The reading end. It never blocks.
#[derive(Debug)]
pub(super) struct Output {
    /// `None` once every writer has closed.
    fd: Option<OwnedFd>,
    pty: Option<Pty>,
    /// Keeps the command's end open until the output is drained. It closes after `fd`, so that it does not wait.
    _far_end: Option<OwnedFd>,
}

impl Output {
    /// A pipe, and its writing end.
    pub fn pipe() -> io::Result<(Self, OwnedFd)> {
        let (reader, writer) = io::pipe()?;
        sys::enlarge_pipe(&reader);
        Ok((Self::new(reader.into(), None)?, writer.into()))
    }

    /// A pseudo-terminal, raw unless it is `interactive`, and the command's end of it.
    pub fn pty(columns: u16, interactive: bool) -> io::Result<(Self, OwnedFd)> {
        Self::open_pty(Pty::NATIVE, columns, interactive)
    }

    fn open_pty(pty: Pty, columns: u16, interactive: bool) -> io::Result<(Self, OwnedFd)> {
        let master = sys::open_pty_master()?;
        grantpt(&master)?;
        unlockpt(&master)?;
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let terminal = rustix::fs::open(ptsname(&master, Vec::new())?, flags, Mode::empty())?;
        let mut modes = tcgetattr(&terminal)?;
        if interactive {
            keyboard::set_modes(&mut modes);
        } else {
            modes.make_raw();
        }
        tcsetattr(&terminal, OptionalActions::Now, &modes)?;
        tcsetwinsize(&terminal, Winsize { ws_row: PTY_ROWS, ws_col: columns, ws_xpixel: 0, ws_ypixel: 0 })?;
        let far_end = if pty.discards_on_close { Some(terminal.try_clone()?) } else { None };
        Ok((Self { _far_end: far_end, ..Self::new(master, Some(pty))? }, terminal))
    }

    fn new(fd: OwnedFd, pty: Option<Pty>) -> io::Result<Self> {
        ioctl_fionbio(&fd, true)?;
        Ok(Self { fd: Some(fd), pty, _far_end: None })
    }

    pub fn fd(&self) -> Option<BorrowedFd<'_>> {
        self.fd.as_ref().map(AsFd::as_fd)
    }

    /// A second reading end, which keeps the output open if this process dies.
    pub fn duplicate(&self) -> io::Result<Stdio> {
        self.fd.as_ref().map_or(Ok(Stdio::null()), |fd| fd.try_clone().map(Stdio::from))
    }

    /// An upper bound on the bytes written and not yet read.
    pub fn backlog(&self) -> usize {
        // A terminal counts only the first of its buffers.
        if self.pty.is_some() {
            return PTY_CAPACITY;
        }
        let bytes = self.fd().map_or(Ok(0), ioctl_fionread);
        bytes.ok().and_then(|bytes| usize::try_from(bytes).ok()).unwrap_or(usize::MAX)
    }

    /// Reads what there is, which may be nothing.
    pub fn read(&mut self, buf: &mut [u8]) -> usize {
        let mut filled = self.read_once(buf);
        if self.pty.is_none_or(|pty| filled < pty.read_bytes / 2) {
            return filled;
        }
        // A terminal gives only a few KB a read. Gather them, since the caller has a fixed cost for each piece.
        let deadline = Instant::now() + GATHER;
        while let Some(room) = buf.get_mut(filled..).filter(|room| !room.is_empty()) {
            let count = self.read_once(room);
            filled += count;
            if self.fd.is_none() || Instant::now() >= deadline {
                break;
            }
            if count == 0 {
                wait::readable([self.fd()], Some(deadline));
            }
        }
        filled
    }

    fn read_once(&mut self, buf: &mut [u8]) -> usize {
        let Some(fd) = &self.fd else { return 0 };
        match retry_on_intr(|| rustix::io::read(fd, &mut *buf)) {
            Err(Errno::AGAIN) => 0,
            // A pipe ends with an empty read, and a terminal with EIO.
            Ok(0) | Err(_) => {
                self.fd = None;
                0
            }
            Ok(count) => count,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::os::unix::net::UnixDatagram;

    #[test]
    fn a_terminal_that_discards_on_close_stays_open_until_it_is_drained() {
        let (mut output, terminal) = Output::open_pty(Pty::MACOS, 80, false).unwrap();
        rustix::io::write(&terminal, b"FAILED").unwrap();
        drop(terminal);
        wait::readable([output.fd()], None);
        let mut buf = [0; 64];
        assert_eq!([output.read(&mut buf), output.read(&mut buf)], [6, 0]);
        assert!(output.fd().is_some(), "the command's end was closed");
    }

    /// Datagrams stand in for a queue that gives 1 KB a read.
    #[test]
    fn a_flood_through_a_small_queue_is_gathered() {
        let (reader, writer) = UnixDatagram::pair().unwrap();
        let mut output = Output::new(reader.into(), Some(Pty::MACOS)).unwrap();
        for _ in 0..2 {
            writer.send(&[b'x'; 1000]).unwrap();
        }
        assert_eq!(output.read(&mut [0; 8192]), 2000);
    }
}
