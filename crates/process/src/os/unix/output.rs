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

/// This much at once from a pseudo-terminal suggests that more is coming.
const BURST: usize = 2048;

/// How long the rest of a burst is waited for.
const GATHER: Duration = Duration::from_millis(2);

/// The reading end. It never blocks.
#[derive(Debug)]
pub(super) struct Output {
    /// `None` once every writer has closed.
    fd: Option<OwnedFd>,
    is_pty: bool,
}

impl Output {
    /// A pipe, and its writing end.
    pub fn pipe() -> io::Result<(Self, OwnedFd)> {
        let (reader, writer) = io::pipe()?;
        sys::enlarge_pipe(&reader);
        Ok((Self::new(reader.into(), false)?, writer.into()))
    }

    /// A pseudo-terminal, raw unless it is `interactive`, and the command's end of it.
    pub fn pty(columns: u16, interactive: bool) -> io::Result<(Self, OwnedFd)> {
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
        Ok((Self::new(master, true)?, terminal))
    }

    fn new(fd: OwnedFd, is_pty: bool) -> io::Result<Self> {
        ioctl_fionbio(&fd, true)?;
        Ok(Self { fd: Some(fd), is_pty })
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
        if self.is_pty {
            return PTY_CAPACITY;
        }
        let bytes = self.fd().map_or(Ok(0), ioctl_fionread);
        bytes.ok().and_then(|bytes| usize::try_from(bytes).ok()).unwrap_or(usize::MAX)
    }

    /// Reads what there is, which may be nothing.
    pub fn read(&mut self, buf: &mut [u8]) -> usize {
        let mut filled = self.read_once(buf);
        if !self.is_pty || filled < BURST {
            return filled;
        }
        // A terminal gives 4 KB a read, and the caller pays for each piece that it is handed.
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
