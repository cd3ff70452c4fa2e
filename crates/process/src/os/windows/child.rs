//! The owner's view of a running command. A pipe cannot be waited on together with a process, so
//! one thread reads and another watches, and both report on one bounded channel.

use std::fs::File;
use std::io::{self, PipeReader, Read};
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::sync::{Arc, Weak};
use std::thread;
use std::time::{Duration, Instant};

use windows_sys::Win32::Foundation::WAIT_OBJECT_0;
use windows_sys::Win32::System::Threading::{
    CREATE_NO_WINDOW, GetExitCodeProcess, INFINITE, SetEvent, TerminateProcess, WaitForMultipleObjects,
    WaitForSingleObject,
};

use super::job::Job;
use super::shell::system_program;
use crate::{Activity, Exit, Input, Outcome};

/// How long processes that outlive the command may go on writing.
const LINGER: Duration = Duration::from_millis(200);
const KILL_TIMEOUT: Duration = Duration::from_secs(3);
const POLL_INTERVAL: Duration = Duration::from_millis(5);
const READ_BYTES: usize = 64 << 10;

enum Message {
    Output(Vec<u8>),
    Ended(Outcome),
    /// Only wakes the reader.
    Interrupt,
}

#[derive(Debug, Clone)]
pub(crate) struct Stopper {
    event: Arc<OwnedHandle>,
    interrupted: Arc<AtomicBool>,
    /// Weak, since the channel must close when the output and the command have ended.
    messages: Weak<SyncSender<Message>>,
}

impl Stopper {
    pub fn stop(&self) {
        // SAFETY: the handle is an open event.
        unsafe { SetEvent(self.event.as_raw_handle()) };
    }

    pub fn interrupt(&self) {
        self.interrupted.store(true, Ordering::SeqCst);
        if let Some(messages) = self.messages.upgrade() {
            // A channel that is full wakes the reader as well.
            let _ = messages.try_send(Message::Interrupt);
        }
    }
}

#[derive(Debug)]
pub(crate) struct Child {
    id: u32,
    messages: Receiver<Message>,
    unread: io::Cursor<Vec<u8>>,
    ending: Option<Outcome>,
    /// How many more pieces of output to take after the ending, since a spared daemon may write for ever.
    pieces_left: u32,
    stopper: Stopper,
    input: Option<Input>,
}

impl Child {
    pub(super) fn start(
        running: Running,
        mut output: PipeReader,
        stdin: Option<File>,
        interactive: bool,
    ) -> io::Result<(Self, Stopper)> {
        let (sender, messages) = sync_channel(2);
        let endings = Arc::new(sender.clone());
        let stopper = Stopper {
            event: Arc::new(super::event()?),
            interrupted: Arc::default(),
            messages: Arc::downgrade(&endings),
        };
        let id = running.id;
        let stop = stopper.clone();
        let stdin = stdin.map(Arc::new);
        let input = stdin.as_ref().filter(|_| interactive).map(|file| Input(Arc::downgrade(file)));
        thread::Builder::new().spawn(move || {
            let outcome = running.watch(&stop);
            drop(stdin);
            endings.send(Message::Ended(outcome))
        })?;
        let child = Child {
            id,
            messages,
            unread: Default::default(),
            ending: None,
            pieces_left: 64,
            stopper: stopper.clone(),
            input,
        };
        thread::Builder::new().spawn(move || {
            let mut buffer = vec![0; READ_BYTES];
            while let Ok(length @ 1..) = output.read(&mut buffer)
                && sender.send(Message::Output(buffer[..length].into())).is_ok()
            {}
        })?;
        Ok((child, stopper))
    }

    pub fn id(&self) -> u32 {
        self.id
    }

    pub fn input(&self) -> Option<Input> {
        self.input.clone()
    }

    pub fn next(&mut self, buf: &mut [u8], timeout: Option<Duration>) -> Activity {
        loop {
            if self.stopper.interrupted.swap(false, Ordering::SeqCst) {
                return Activity::Quiet;
            }
            if let Ok(length @ 1..) = self.unread.read(buf) {
                return Activity::Output(length);
            }
            let wait = if self.ending.is_some() { LINGER } else { timeout.unwrap_or(Duration::MAX) };
            let message = if self.pieces_left == 0 {
                Err(RecvTimeoutError::Disconnected)
            } else {
                self.messages.recv_timeout(wait)
            };
            match message {
                Ok(Message::Output(bytes)) => {
                    self.unread = io::Cursor::new(bytes);
                    if self.ending.is_some() {
                        self.pieces_left -= 1;
                    }
                }
                Ok(Message::Interrupt) => {}
                Ok(Message::Ended(outcome)) => self.ending = Some(outcome),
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
        let stopped = unsafe { WaitForMultipleObjects(2, [process, stop.event.as_raw_handle()].as_ptr(), 0, INFINITE) }
            != WAIT_OBJECT_0;
        if !stopped {
            self.wait_until_empty(LINGER);
        }
        let swept = if stopped { 0 } else { self.active() };
        if self.job.as_ref().is_none_or(|job| job.terminate().is_err()) && stopped {
            self.taskkill();
        }
        self.wait_until_empty(KILL_TIMEOUT);
        // SAFETY: the handle is an open process, and the pointer is to a local.
        let known = unsafe {
            WaitForSingleObject(process, KILL_TIMEOUT.as_millis() as u32) == WAIT_OBJECT_0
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
            thread::sleep(POLL_INTERVAL);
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
