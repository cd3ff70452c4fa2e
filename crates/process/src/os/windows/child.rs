//! The owner's view of a running command. A pipe cannot be waited on together with a process, so
//! one thread reads and another watches, and both report on one bounded channel.

use std::io::{self, PipeReader, PipeWriter, Read};
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::thread;
use std::time::{Duration, Instant};

use windows_sys::Win32::Foundation::WAIT_OBJECT_0;
use windows_sys::Win32::System::Threading::{
    CREATE_NO_WINDOW, GetExitCodeProcess, INFINITE, SetEvent, TerminateProcess, WaitForMultipleObjects,
    WaitForSingleObject,
};

use super::job::Job;
use super::shell::system_program;
use crate::{Activity, Exit, Outcome};

/// How long processes that outlive the command may go on writing.
const LINGER: Duration = Duration::from_millis(200);
const GIVE_UP: Duration = Duration::from_secs(3);
const ROUND: Duration = Duration::from_millis(5);
const READ_BYTES: usize = 64 << 10;

enum Report {
    Output(Vec<u8>),
    Ended(Outcome),
}

#[derive(Debug, Clone)]
pub(crate) struct Stopper(Arc<OwnedHandle>);

impl Stopper {
    pub fn stop(&self) {
        // SAFETY: the handle is an open event.
        unsafe { SetEvent(self.0.as_raw_handle()) };
    }
}

#[derive(Debug)]
pub(crate) struct Child {
    id: u32,
    reports: Receiver<Report>,
    unread: io::Cursor<Vec<u8>>,
    ending: Option<Outcome>,
    /// How many more pieces of output to take after the ending, since a spared daemon may write for ever.
    pieces_left: u32,
    stopper: Stopper,
    _silent_stdin: Option<PipeWriter>,
}

impl Child {
    pub(super) fn start(
        running: Running,
        mut output: PipeReader,
        stdin: Option<PipeWriter>,
    ) -> io::Result<(Self, Stopper)> {
        let stopper = Stopper(Arc::new(super::event()?));
        let (sender, reports) = sync_channel(2);
        let (id, stop, endings) = (running.id, stopper.clone(), sender.clone());
        thread::Builder::new().spawn(move || endings.send(Report::Ended(running.watch(&stop))))?;
        let child = Child {
            id,
            reports,
            unread: Default::default(),
            ending: None,
            pieces_left: 64,
            stopper: stopper.clone(),
            _silent_stdin: stdin,
        };
        thread::Builder::new().spawn(move || {
            let mut buffer = vec![0; READ_BYTES];
            while let Ok(length @ 1..) = output.read(&mut buffer)
                && sender.send(Report::Output(buffer[..length].into())).is_ok()
            {}
        })?;
        Ok((child, stopper))
    }

    pub fn id(&self) -> u32 {
        self.id
    }

    pub fn next(&mut self, buf: &mut [u8], timeout: Option<Duration>) -> Activity {
        loop {
            if let Ok(length @ 1..) = self.unread.read(buf) {
                return Activity::Output(length);
            }
            let wait = if self.ending.is_some() { LINGER } else { timeout.unwrap_or(Duration::MAX) };
            let report = if self.pieces_left == 0 {
                Err(RecvTimeoutError::Disconnected)
            } else {
                self.reports.recv_timeout(wait)
            };
            match report {
                Ok(Report::Output(bytes)) => {
                    self.unread = io::Cursor::new(bytes);
                    self.pieces_left -= u32::from(self.ending.is_some());
                }
                Ok(Report::Ended(outcome)) => self.ending = Some(outcome),
                Err(RecvTimeoutError::Timeout) if self.ending.is_none() => return Activity::Quiet,
                Err(_) => {
                    self.pieces_left = 0;
                    return self.ending.take().map_or(Activity::Quiet, Activity::Ended);
                }
            }
        }
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.stopper.stop();
        while self.pieces_left > 0 {
            self.next(&mut [0; 16 << 10], None);
        }
    }
}

/// The shell, and the job that holds it if there is one.
pub(super) struct Running {
    pub process: OwnedHandle,
    pub id: u32,
    pub job: Option<Job>,
}

impl Running {
    fn watch(self, stop: &Stopper) -> Outcome {
        let (process, mut code) = (self.process.as_raw_handle(), 0);
        // SAFETY: the array holds two open handles.
        let stopped = unsafe { WaitForMultipleObjects(2, [process, stop.0.as_raw_handle()].as_ptr(), 0, INFINITE) }
            != WAIT_OBJECT_0;
        if !stopped {
            self.wait_until_empty(LINGER);
        }
        let swept = if stopped { 0 } else { self.active() };
        if self.job.as_ref().is_none_or(|job| job.terminate().is_err()) && stopped {
            self.taskkill();
        }
        self.wait_until_empty(GIVE_UP);
        // SAFETY: the handle is an open process, and the pointer is to a local.
        let known = unsafe {
            WaitForSingleObject(process, GIVE_UP.as_millis() as u32) == WAIT_OBJECT_0
                && GetExitCodeProcess(process, &raw mut code) != 0
        };
        Outcome { swept, stopped, ..Outcome::new(if known { Exit::Code(code.cast_signed()) } else { Exit::Lost }) }
    }

    fn active(&self) -> u32 {
        self.job.as_ref().map_or(0, Job::active)
    }

    fn wait_until_empty(&self, limit: Duration) {
        let start = Instant::now();
        while self.active() > 0 && start.elapsed() < limit {
            thread::sleep(ROUND);
        }
    }

    /// Our open handle keeps the id from being given to a stranger.
    fn taskkill(&self) {
        let mut taskkill = Command::new(system_program("taskkill.exe"));
        taskkill.args(["/f", "/t", "/pid", &self.id.to_string()]).creation_flags(CREATE_NO_WINDOW);
        let _ = taskkill.stdin(Stdio::null()).output();
        // SAFETY: the handle is an open process.
        unsafe { TerminateProcess(self.process.as_raw_handle(), 1) };
    }
}
