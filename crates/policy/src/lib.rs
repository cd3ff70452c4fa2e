//! Decides whether tailcue may run a command.
