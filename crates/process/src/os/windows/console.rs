//! Ctrl-C, and the console that this process shares with whoever started it.

use std::io;
use std::os::windows::io::AsRawHandle;
use std::sync::{Mutex, PoisonError};

use windows_sys::Win32::System::Console::{ENABLE_LINE_INPUT, GetConsoleMode, SetConsoleCtrlHandler};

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

pub(crate) fn terminal_shows_ui() -> bool {
    let Ok(console) = std::fs::File::options().read(true).write(true).open("CONIN$") else { return false };
    let mut mode = 0;
    // SAFETY: the handle is open, and the pointer is to a local.
    unsafe { GetConsoleMode(console.as_raw_handle(), &raw mut mode) != 0 && mode & ENABLE_LINE_INPUT == 0 }
}
