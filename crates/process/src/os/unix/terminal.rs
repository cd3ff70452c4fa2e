//! The terminal that this process shares with whoever started it.

use rustix::termios::{LocalModes, tcgetattr};

pub(crate) fn terminal_shows_ui(_host: Option<u32>) -> bool {
    let modes = std::fs::File::open("/dev/tty").ok().and_then(|terminal| tcgetattr(terminal).ok());
    modes.is_some_and(|modes| !modes.local_modes.contains(LocalModes::ICANON))
}
