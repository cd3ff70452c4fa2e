//! A terminal to type in and read, on a tmux server of the test's own.

use super::{TIMEOUT, World};
use std::time::{Duration, Instant};

pub struct Tmux<'a>(&'a World);

impl<'a> Tmux<'a> {
    /// Runs `script` under bash on an 80x24 screen.
    pub fn start(world: &'a World, script: &str) -> Self {
        let tmux = Tmux(world);
        tmux.call(&["new-session", "-d", "-x", "80", "-y", "24", "bash", "-c", script, env!("CARGO_BIN_EXE_tailcue")]);
        tmux
    }

    pub fn call(&self, args: &[&str]) -> String {
        let socket = self.0.home.join("tmux");
        let output = self.0.command("tmux").args(["-u", "-f", "/dev/null", "-S"]).arg(socket).args(args).output();
        String::from_utf8(output.unwrap().stdout).unwrap()
    }

    pub fn press(&self, keys: &[&str]) -> &Self {
        self.call(&[&["send-keys"], keys].concat());
        self
    }

    /// Waits until the screen matches a regex, and returns it.
    #[track_caller]
    pub fn shows(&self, pattern: &str) -> String {
        let (pattern, start) = (regex::Regex::new(&format!("(?m){pattern}")).unwrap(), Instant::now());
        loop {
            let screen = self.call(&["capture-pane", "-p"]);
            if pattern.is_match(&screen) {
                return screen;
            }
            assert!(start.elapsed() < TIMEOUT, "no {pattern} on:\n{screen}");
            std::thread::sleep(Duration::from_millis(20));
        }
    }
}

impl Drop for Tmux<'_> {
    fn drop(&mut self) {
        self.call(&["kill-server"]);
    }
}
