//! A scratch home and project, and ways to look at processes.

mod client;
#[cfg(unix)]
mod host;
mod tmux;

pub use client::{Client, delivered, task_id};
#[cfg(unix)]
pub use host::StandIn;
pub use tmux::Tmux;

use serde_json::Value;
use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};

/// How long a test waits for something that should take milliseconds.
pub const TIMEOUT: Duration = Duration::from_secs(30);

pub struct World {
    _root: tempfile::TempDir,
    pub home: PathBuf,
    pub project: PathBuf,
    pub state: PathBuf,
}

impl World {
    pub fn new() -> Self {
        let root = tempfile::tempdir().unwrap();
        let real = if cfg!(unix) { root.path().canonicalize().unwrap() } else { root.path().into() };
        let [home, project, state] = ["home", "project", "state"].map(|name| real.join(name));
        fs::create_dir(&home).unwrap();
        fs::create_dir(&project).unwrap();
        World { _root: root, home, project, state }
    }

    /// Any program, in the project and with this world's home and state.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        // Windows programs need more of the environment than this to start.
        if cfg!(unix) {
            command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("LANG", "C.UTF-8");
        }
        command.env("XDG_CONFIG_HOME", self.home.join(".config")).env("QWEN_HOME", self.home.join(".qwen"));
        command.env("HOME", &self.home).env("TAILCUE_STATE_DIR", &self.state).current_dir(&self.project);
        command.stdin(Stdio::null());
        command
    }

    pub fn tailcue(&self, args: &[&str]) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_tailcue"));
        command.args(args);
        command
    }

    pub fn output(&self, args: &[&str]) -> Output {
        self.tailcue(args).output().unwrap()
    }

    /// The stdout of a call that must succeed.
    pub fn stdout(&self, args: &[&str]) -> String {
        let output = self.output(args);
        assert!(output.status.success(), "{args:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// `tailcue run --format json`: its exit status and its objects.
    pub fn run(&self, args: &[&str]) -> (i32, Vec<Value>) {
        let output = self.output(&[&["run", "--format", "json"], args].concat());
        let objects = str::from_utf8(&output.stdout).unwrap().lines().map(|line| serde_json::from_str(line).unwrap());
        (output.status.code().unwrap(), objects.collect())
    }

    /// A server for which the host's prompt is the approval.
    pub fn server(&self) -> Client {
        Client::start(self.tailcue(&["mcp", "--approval", "host"]), "2025-11-25", serde_json::json!({}))
    }

    /// The same under Claude Code's name. The test's own process is its host.
    pub fn hosted(&self) -> Client {
        Client::start(self.hosted_command(), "2025-11-25", serde_json::json!({}))
    }

    pub fn hosted_command(&self) -> Command {
        self.tailcue(&["mcp", "--approval", "host", "--host", "claude"])
    }

    /// Appends to a file in the project, making it and its folders if need be.
    pub fn append(&self, path: impl AsRef<std::path::Path>, text: &str) {
        let path = self.project.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::OpenOptions::new().append(true).create(true).open(path).unwrap().write_all(text.as_bytes()).unwrap();
    }

    /// Runs git in the project. It must succeed.
    pub fn git(&self, args: &[&str]) {
        let mut git = self.command("git");
        let output = git.args(["-c", "user.name=a", "-c", "user.email=a@example.com"]).args(args).output().unwrap();
        assert!(output.status.success(), "{args:?}: {}", String::from_utf8_lossy(&output.stderr));
    }

    /// Makes the project a repository, with all that it holds in one commit.
    pub fn commit_all(&self) {
        self.git(&["init"]);
        self.git(&["add", "."]);
        self.git(&["commit", "--allow-empty", "-m", "first"]);
    }

    pub fn config_path(&self) -> PathBuf {
        self.home.join(".config/tailcue/config.toml")
    }

    /// Appends to the user's config file.
    pub fn configure(&self, text: &str) {
        self.append(self.config_path(), text);
    }

    pub fn tasks(&self) -> Vec<Value> {
        serde_json::from_str(&self.stdout(&["tasks", "--json"])).unwrap()
    }

    pub fn check(&self, command: &str) -> Value {
        serde_json::from_str(&self.stdout(&["check", "--json", command])).unwrap()
    }

    pub fn verdict(&self, command: &str) -> Value {
        self.check(command)["verdict"].clone()
    }

    /// Runs tailcue with a terminal as its stdin, on which `answer` has been typed.
    #[cfg(unix)]
    pub fn typing(&self, answer: &str, args: &[&str]) -> Output {
        Self::type_into(&mut self.tailcue(args), answer)
    }

    #[cfg(unix)]
    pub fn type_into(command: &mut Command, answer: &str) -> Output {
        use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
        let master = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        grantpt(&master).and_then(|()| unlockpt(&master)).unwrap();
        let terminal = rustix::fs::open(
            ptsname(&master, Vec::new()).unwrap(),
            rustix::fs::OFlags::RDWR | rustix::fs::OFlags::NOCTTY,
            rustix::fs::Mode::empty(),
        );
        rustix::io::write(&master, format!("{answer}\n").as_bytes()).unwrap();
        command.stdin(terminal.unwrap()).output().unwrap()
    }

    /// Runs `script` with mounts of its own, in which `$0` is tailcue. `None` where that is not possible.
    pub fn with_own_mounts(&self, mounts: &str, script: &str) -> Option<String> {
        let run = |script: &str| {
            self.command("unshare")
                .args(["-rm", "bash", "-c", &format!("{mounts} && {script}"), env!("CARGO_BIN_EXE_tailcue")])
                .output()
        };
        if !run("true").is_ok_and(|output| output.status.success()) {
            tailcue_testing::skip("cannot mount");
            return None;
        }
        run(script).ok().map(|output| String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into())
    }

    /// The process ids that a command has written to `pids` in the project.
    pub fn pids(&self) -> Vec<u32> {
        let text = fs::read_to_string(self.project.join("pids")).unwrap_or_default();
        text.lines().map(|pid| pid.trim().parse().unwrap()).collect()
    }
}

/// The texts of `run`'s line and digest events.
pub fn texts(objects: &[Value]) -> Vec<&str> {
    objects.iter().filter(|object| object["seq"].is_u64()).map(|object| object["text"].as_str().unwrap()).collect()
}

#[track_caller]
pub fn eventually(what: &str, mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < TIMEOUT, "timed out waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Signals a process that the test started; a negative id is a group.
pub fn signal(name: &str, pid: impl ToString) -> bool {
    let script = format!("kill -{name} -- {} 2>/dev/null", pid.to_string());
    Command::new("bash").args(["-c", &script]).status().unwrap().success()
}

/// A zombie that nobody has reaped yet is not alive.
pub fn is_alive(pid: u32) -> bool {
    let zombie = if cfg!(target_os = "linux") {
        fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| stat.contains(") Z "))
    } else {
        let state = Command::new("ps").args(["-o", "stat=", "-p", &pid.to_string()]).output();
        state.is_ok_and(|state| state.stdout.trim_ascii_start().starts_with(b"Z"))
    };
    !zombie && signal("0", pid)
}

/// Whether a test that needs `program` can run. If not, it says so.
pub fn has(program: &str) -> bool {
    let found = Command::new("bash").args(["-c", "command -v \"$0\"", program]).output().unwrap().status.success();
    if !found {
        tailcue_testing::skip(&format!("{program} is not installed"));
    }
    found
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}

/// A port that is free. Below those that the system hands out, it can be a server's without being named.
pub fn free_port(from: u16) -> u16 {
    (from..).find(|&port| std::net::TcpListener::bind(("127.0.0.1", port)).is_ok()).unwrap()
}
