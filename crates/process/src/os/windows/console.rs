//! Ctrl-C, and the other ways in which whoever started this process ends it.

use std::io;
use std::sync::{Mutex, PoisonError};

use windows_sys::Win32::System::Console::SetConsoleCtrlHandler;

const SIGINT: i32 = 2;

type Handler = Box<dyn FnMut(i32) + Send>;
static HANDLERS: Mutex<Vec<Handler>> = Mutex::new(Vec::new());

pub(crate) fn on_termination(f: impl FnMut(i32) + Send + 'static) -> io::Result<()> {
    extern "system" fn handle(_: u32) -> i32 {
        HANDLERS.lock().unwrap_or_else(PoisonError::into_inner).iter_mut().for_each(|handler| handler(SIGINT));
        1
    }
    HANDLERS.lock().unwrap_or_else(PoisonError::into_inner).push(Box::new(f));
    // SAFETY: the handler has the required signature and lives for ever. The system calls it on a thread of its own.
    super::checked(unsafe { SetConsoleCtrlHandler(Some(handle), 1) })
}

/// A closed pipe shows only at the next write.
pub(crate) fn wait_for_stdout_closed() {
    loop {
        std::thread::park();
    }
}
