//! Turns a command's bytes into tailcue's events, with no I/O and no clock.
