//! Typing into an interactive command.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::sync::Weak;
use std::time::{Duration, Instant};

use crate::os;

/// How long a command has to make room for the rest of a text.
const WRITE_TIMEOUT: Duration = Duration::from_millis(250);
const RETRY_INTERVAL: Duration = Duration::from_millis(5);

/// Types into an [interactive](crate::Spec::interactive) command from any thread.
/// It holds no descriptor once the command has ended.
#[derive(Debug, Clone)]
pub struct Input(pub(crate) Weak<File>);

impl Input {
    /// Types `text`. Each of `\n`, `\r` and `\r\n` is one press of Enter.
    ///
    /// # Errors
    /// [`ErrorKind::BrokenPipe`] if the command has ended, [`ErrorKind::WouldBlock`] if it has not made room within
    /// 250 ms, and [`ErrorKind::InvalidInput`], with nothing typed, for a line that the terminal would cut short.
    pub fn write(&self, text: &[u8]) -> io::Result<()> {
        let file = self.0.upgrade().ok_or_else(|| io::Error::new(ErrorKind::BrokenPipe, "the command has ended"))?;
        let keys = keys(text);
        if let Some(limit) = os::line_limit(&file)
            && keys.split(|&key| key == os::ENTER).any(|line| line.len() > limit)
        {
            let message = format!("the terminal takes at most {limit} bytes in a line");
            return Err(io::Error::new(ErrorKind::InvalidInput, message));
        }
        let deadline = Instant::now() + WRITE_TIMEOUT;
        let mut typed = 0;
        while typed < keys.len() {
            if Instant::now() >= deadline {
                let message = format!("the command is not reading its input; {typed} bytes were typed");
                return Err(io::Error::new(ErrorKind::WouldBlock, message));
            }
            match (&*file).write(&keys[typed..]) {
                Ok(count @ 1..) => typed += count,
                Err(error) if !matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {
                    return Err(error);
                }
                _ => std::thread::sleep(RETRY_INTERVAL),
            }
        }
        Ok(())
    }
}

/// Turns each line ending into the byte that the Enter key sends. A program that reads key by key may know no other.
fn keys(text: &[u8]) -> Vec<u8> {
    let mut keys = Vec::new();
    let mut previous = 0;
    for &byte in text {
        match byte {
            b'\n' if previous == b'\r' => {}
            b'\n' | b'\r' => keys.push(os::ENTER),
            _ => keys.push(byte),
        }
        previous = byte;
    }
    keys
}
