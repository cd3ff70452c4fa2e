//! A scratch home folder with a project in it.
#![allow(dead_code)]

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use tailcue_policy::{Approved, Permissions, Policy, Verdict, Workspace};

pub const PATH: &str = "/usr/bin:/bin";

pub struct Scratch {
    _folder: tempfile::TempDir,
    pub home: PathBuf,
    pub project: PathBuf,
    pub workspace: Workspace,
}

impl Scratch {
    /// Creates `files`, whose paths start at the project.
    pub fn new(files: &[&str]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let home = folder.path().canonicalize().unwrap().join("home");
        let project = home.join("project");
        std::fs::create_dir_all(&project).unwrap();
        for file in files.iter().map(|file| project.join(file)) {
            std::fs::create_dir_all(file.parent().unwrap()).unwrap();
            std::fs::write(file, "b 2\na 1\n").unwrap();
        }
        let workspace = Workspace::new(vec![project.clone()]).unwrap().with_home(&home);
        Self { _folder: folder, home, project, workspace }
    }

    pub fn rules(&self, allow: &[&str], ask: &[&str], deny: &[&str]) -> Permissions {
        Permissions::from_rules(&self.workspace, allow, ask, deny).unwrap()
    }

    pub fn policy(&self, permissions: Permissions) -> Policy {
        Policy::new(self.workspace.clone(), permissions).with_search_path(PATH)
    }

    /// Runs a script under bash in the project, and ends it if it takes longer than `limit`.
    pub fn run(&self, script: &str, limit: Duration) -> bool {
        let mut command = Command::new("bash");
        command.args(["--noprofile", "--norc", "-c", "eval \"$1\"", "bash", script]).current_dir(&self.project);
        command.env_clear().env("HOME", &self.home).env("PATH", PATH).env("GIT_CONFIG_NOSYSTEM", "1");
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let mut child = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let start = Instant::now();
        loop {
            if let Some(status) = child.try_wait().unwrap() {
                return status.success();
            } else if start.elapsed() > limit {
                Command::new("bash").args(["-c", &format!("kill -KILL -- -{}", child.id())]).status().unwrap();
                child.wait().unwrap();
                return false;
            }
            std::thread::sleep(Duration::from_micros(300));
        }
    }

    /// Each path in and beside the home folder, with its size and the time of its last change.
    pub fn snapshot(&self) -> Vec<(PathBuf, u64, i64, i64)> {
        use std::os::unix::fs::MetadataExt;
        let (mut open, mut found) = (vec![self.home.parent().unwrap().to_owned()], Vec::new());
        while let Some(path) = open.pop() {
            let metadata = path.symlink_metadata().unwrap();
            if metadata.is_dir() {
                open.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
            }
            found.push((path, metadata.len(), metadata.ctime(), metadata.ctime_nsec()));
        }
        found.sort();
        found
    }
}

pub fn allowed(policy: &Policy, command: &str) -> Approved {
    match policy.check(command, None) {
        Verdict::Allow(approved) => approved,
        other => panic!("{command}: {other:?}"),
    }
}

/// Checks rows of `verdict command`, where `⏎` is a newline, and reports all that are wrong.
pub fn assert_rows(policy: &Policy, rows: &str) {
    let mut wrong = Vec::new();
    for row in rows.lines().map(str::trim).filter(|row| !row.is_empty()) {
        let (expected, command) = row.split_once(' ').unwrap();
        let (verdict, reason) = match policy.check(&command.replace('⏎', "\n"), None) {
            Verdict::Allow(approved) => ("allow", approved.reason().to_owned()),
            Verdict::Ask(question) => ("ask", question.reason().to_owned()),
            Verdict::Deny(refusal) => ("deny", refusal.to_string()),
        };
        if verdict != expected {
            wrong.push(format!("{row}\n    {verdict}: {reason}"));
        }
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}
