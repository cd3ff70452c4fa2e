//! Under a host, the process that the host starts only passes bytes. The session is in a *keeper* behind it.
//!
//! A host may end its server in any way, up to killing its whole process tree. To the keeper all of them are the end
//! of its input, after which it can keep the monitors for the host's next server.

use std::ffi::OsString;
use std::io::{self, ErrorKind, Read, Write};
use std::process::ExitCode;
use std::thread;

/// The keeper's last byte, which is in no JSON. It goes on running, so its output does not end.
const GOODBYE: u8 = 0;

/// Runs this program with these `arguments` as the keeper, and stands in front of it until it says goodbye or dies.
pub fn run(arguments: &[OsString]) -> io::Result<ExitCode> {
    let mut go_between = tailcue_process::spawn_detached(arguments)?;
    let (Some(input), Some(output), Some(errors)) =
        (go_between.stdin.take(), go_between.stdout.take(), go_between.stderr.take())
    else {
        return Err(ErrorKind::BrokenPipe.into());
    };
    thread::Builder::new().spawn(move || pass(io::stdin(), input, None))?;
    let errors = thread::Builder::new().spawn(move || pass(errors, io::stderr(), None))?;
    go_between.wait()?;
    if pass(output, io::stdout(), Some(GOODBYE))? {
        return Ok(ExitCode::SUCCESS);
    }
    // The keeper has died, and may have said why.
    let _ = errors.join();
    Ok(ExitCode::FAILURE)
}

/// Lets the front exit.
pub fn say_goodbye() {
    let mut output = io::stdout();
    let _ = output.write_all(&[GOODBYE]).and_then(|()| output.flush());
}

/// Copies bytes as they come, up to the end or to the `last` one. Says whether that one came.
fn pass(mut from: impl Read, mut to: impl Write, last: Option<u8>) -> io::Result<bool> {
    let mut buffer = [0; 16 << 10];
    loop {
        let bytes = match from.read(&mut buffer) {
            Ok(0) => return Ok(false),
            Ok(length) => &buffer[..length],
            Err(error) if error.kind() == ErrorKind::Interrupted => continue,
            Err(error) => return Err(error),
        };
        let end = bytes.iter().position(|byte| Some(*byte) == last);
        to.write_all(&bytes[..end.unwrap_or(bytes.len())])?;
        to.flush()?;
        if end.is_some() {
            return Ok(true);
        }
    }
}
