//! Runs a command for tailcue under a guardian that leaves no process behind.
