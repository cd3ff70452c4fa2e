//! A command in a folder of its own, by which its processes are found.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use tailcue_process::{Activity, Child, Exit, Outcome, Spec, Stopper, spawn};
use tempfile::TempDir;

pub const TIMEOUT: Duration = Duration::from_secs(20);

pub struct Run {
    pub child: Child,
    pub stopper: Stopper,
    pub folder: TempDir,
    pub text: String,
}

impl Run {
    pub fn start(script: &str) -> Self {
        Self::with(script, |_| {})
    }

    pub fn with(script: &str, adjust: impl FnOnce(&mut Spec)) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut spec = Spec::new(script, folder.path());
        adjust(&mut spec);
        let (child, stopper) = spawn(&spec).unwrap();
        Self { child, stopper, folder, text: String::new() }
    }

    fn step(&mut self) -> Option<Outcome> {
        let mut buf = [0; 65536];
        match self.child.next(&mut buf, Some(TIMEOUT)) {
            Activity::Output(n) => self.text.push_str(&String::from_utf8_lossy(&buf[..n])),
            Activity::Quiet => panic!("stuck after {:?}", self.text),
            Activity::Ended(outcome) => return Some(outcome),
        }
        None
    }

    pub fn read_until(&mut self, wanted: &str) {
        while !self.text.contains(wanted) {
            assert_eq!(self.step(), None, "ended after {:?}", self.text);
        }
    }

    pub fn finish(&mut self) -> Outcome {
        loop {
            if let Some(outcome) = self.step() {
                return outcome;
            }
        }
    }

    pub fn stop(&mut self) -> Outcome {
        self.stopper.stop();
        self.finish()
    }

    pub fn processes(&self) -> Vec<u32> {
        processes_in(self.folder.path())
    }
}

/// The exit, how many were swept, and whether it was a stop.
pub fn gist(outcome: Outcome) -> (Exit, u32, bool) {
    (outcome.exit, outcome.swept, outcome.stopped)
}

/// Whether a test that needs `check` to succeed can run. If not, it says so.
pub fn works(check: &str) -> bool {
    let works = Command::new("bash").args(["-c", check]).output().is_ok_and(|output| output.status.success());
    if !works {
        tailcue_testing::skip(&format!("`{check}` fails"));
    }
    works
}

pub fn output_of(script: &str, tty: bool) -> String {
    let mut run = Run::with(script, |spec| spec.tty = tty);
    run.finish();
    run.text
}

/// The living processes whose working directory is `folder`.
pub fn processes_in(folder: &Path) -> Vec<u32> {
    let folder = folder.canonicalize().unwrap();
    let entries = fs::read_dir("/proc").unwrap().flatten();
    entries
        .filter(|entry| fs::read_link(entry.path().join("cwd")).is_ok_and(|cwd| cwd == folder))
        .filter_map(|entry| entry.file_name().to_str()?.parse().ok())
        .collect()
}

/// One field of a process's status, such as `State`.
pub fn status(process: u32, field: &str) -> String {
    let status = fs::read_to_string(format!("/proc/{process}/status")).unwrap();
    let value = status.lines().find_map(|line| line.strip_prefix(field)?.strip_prefix(':'));
    value.unwrap().trim().to_owned()
}

pub fn pid(id: u32) -> Pid {
    Pid::from_raw(id.cast_signed()).unwrap()
}

pub fn signal(id: u32, signal: Signal) {
    kill_process(pid(id), signal).unwrap();
}

pub fn suspend(id: u32) {
    signal(id, Signal::STOP);
    eventually("the process is suspended", || status(id, "State").starts_with('T'));
}

pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + TIMEOUT;
    while !holds() {
        assert!(Instant::now() < deadline, "timed out until {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}
