//! Parses bash commands for tailcue and makes their output unbuffered.
