//! Ctrl-C, and the other ways in which whoever started this process ends it.

use std::io;

use parking_lot::Mutex;
use windows_sys::Win32::System::Console::SetConsoleCtrlHandler;

const SIGINT: i32 = 2;

type Handler = Box<dyn FnMut(i32) + Send>;
static HANDLERS: Mutex<Vec<Handler>> = Mutex::new(Vec::new());

pub(crate) fn on_termination(f: impl FnMut(i32) + Send + 'static) -> io::Result<()> {
    extern "system" fn handle(_: u32) -> i32 {
        for handler in HANDLERS.lock().iter_mut() {
            handler(SIGINT);
        }
        1
    }
    HANDLERS.lock().push(Box::new(f));
    // SAFETY: the handler has the required signature and lives for ever. The system calls it on a thread of its own.
    super::checked(unsafe { SetConsoleCtrlHandler(Some(handle), 1) })
}

/// A closed pipe shows only at the next write.
pub(crate) fn wait_for_stdout_closed() {
    loop {
        std::thread::park();
    }
}
