//! Sleeping on descriptors.

use std::os::fd::{AsFd, BorrowedFd};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{FileType, fstat};
use rustix::io::Errno;

/// Sleeps until a descriptor can be read or is closed, a signal arrives or `deadline` passes,
/// and says which descriptors are ready. A `None` among them never is.
pub(super) fn readable<const N: usize>(fds: [Option<BorrowedFd<'_>>; N], deadline: Option<Instant>) -> [bool; N] {
    let mut polled: Vec<_> = fds.iter().flatten().map(|fd| PollFd::from_borrowed_fd(*fd, PollFlags::IN)).collect();
    poll_until(&mut polled, deadline);
    let mut ready = polled.iter().map(|fd| !fd.revents().is_empty());
    fds.map(|fd| fd.is_some() && ready.next() == Some(true))
}

pub(crate) fn wait_for_stdout_closed() {
    let stdout = std::io::stdout();
    let mut polled = [PollFd::new(&stdout, closing_events(stdout.as_fd()))];
    while polled.iter().all(|fd| fd.revents().is_empty()) {
        poll_until(&mut polled, None);
    }
}

/// Linux reports a hang-up unasked. macOS must be asked, and then watches the descriptor as if for reading,
/// which means a lost reader only on a pipe.
fn closing_events(fd: BorrowedFd<'_>) -> PollFlags {
    let is_pipe = fstat(fd).is_ok_and(|stat| FileType::from_raw_mode(stat.st_mode) == FileType::Fifo);
    if is_pipe { PollFlags::HUP } else { PollFlags::empty() }
}

fn poll_until(fds: &mut [PollFd<'_>], deadline: Option<Instant>) {
    let left = deadline.map(|at| at.saturating_duration_since(Instant::now()));
    let timeout = left.and_then(|left| Timespec::try_from(left).ok());
    if poll(fds, timeout.as_ref()).is_err_and(|error| error != Errno::INTR) {
        // Callers try again, and must not spin while the kernel is short of memory.
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hang_up_is_asked_for_only_on_a_pipe() {
        assert_eq!(closing_events(std::io::pipe().unwrap().1.as_fd()), PollFlags::HUP);
        assert_eq!(closing_events(std::fs::File::open("/dev/null").unwrap().as_fd()), PollFlags::empty());
    }
}
