//! One agent session of tailcue: its monitors, inbox and logs.
