//! What a scenario has to work with: a fresh home and project, the model, and terminals.

use super::drivers::{Driver, Facts};
use crate::model::{Model, Move, Request};
use crate::project::wait_for;
use anyhow::{Result, ensure};
use serde_json::{Value, json};
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

/// Both are in the sandbox's own /tmp.
pub const HOME: &str = "/tmp/home";
pub const PROJECT: &str = "/tmp/project";

pub struct Rig {
    pub driver: &'static dyn Driver,
    pub host: Facts,
    pub model: Model,
    pub tailcue: PathBuf,
    /// How many scenarios share the processors. A wake may take that many times as long.
    pub jobs: u32,
}

/// A host's UI in a tmux session of this name.
pub struct Terminal<'a>(&'a Rig, &'static str);

impl Rig {
    /// The host is set up for the scripted model, and knows nothing of tailcue yet.
    pub fn new(driver: &'static dyn Driver, tailcue: PathBuf) -> Result<Self> {
        [HOME, PROJECT].iter().try_for_each(fs::create_dir_all)?;
        let rig = Rig { driver, host: driver.facts(), model: Model::start()?, tailcue, jobs: 1 };
        driver.configure(&rig)?;
        Ok(rig)
    }

    /// The same host and model, with another copy of tailcue.
    pub fn with_binary(&self, tailcue: PathBuf) -> Self {
        Rig { driver: self.driver, host: self.driver.facts(), model: self.model.clone(), tailcue, jobs: self.jobs }
    }

    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .envs([("HOME", HOME), ("TERM", "xterm-256color"), ("SHELL", "/bin/bash"), ("PWD", PROJECT)])
            .envs(self.driver.environment(self));
        command.current_dir(PROJECT).stdin(Stdio::null());
        command
    }

    /// Runs a program to its end, and returns what it printed.
    pub fn run(&self, seconds: u32, words: &[&str]) -> Result<String> {
        let output = self.command("timeout").args(["-k", "5", &seconds.to_string()]).args(words).output()?;
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        ensure!(output.status.success(), "{words:?}: {}\n{text}", output.status);
        Ok(text)
    }

    pub fn tailcue(&self, arguments: &[&str]) -> Result<String> {
        self.run(120, &[&[&*self.tailcue.to_string_lossy()], arguments].concat())
    }

    /// A relative path is in the project.
    pub fn write(&self, path: impl AsRef<Path>, text: impl ToString) -> Result<()> {
        let path = Path::new(PROJECT).join(path);
        fs::create_dir_all(path.with_file_name(""))?;
        Ok(fs::write(path, text.to_string())?)
    }

    /// Adds a line to a file in the project, and says when.
    pub fn append(&self, name: &str, line: &str) -> Result<Instant> {
        fs::File::options()
            .append(true)
            .open(Path::new(PROJECT).join(name))?
            .write_all(format!("{line}\n").as_bytes())?;
        Ok(Instant::now())
    }

    pub fn exists(&self, name: &str) -> bool {
        Path::new(PROJECT).join(name).exists()
    }

    /// Sets one key in the host's JSON settings.
    pub fn set(&self, key: &str, value: Value) -> Result<()> {
        let mut settings: Value = serde_json::from_slice(&fs::read(self.host.settings_file)?)?;
        settings[key] = value;
        self.write(self.host.settings_file, settings)
    }

    /// Replaces tailcue's own config with one list of permission rules.
    pub fn set_rules(&self, list: &str, rules: &[&str]) -> Result<()> {
        let config = self.folder("XDG_CONFIG_HOME", ".config");
        self.write(format!("{config}/tailcue/config.toml"), format!("permissions.{list} = {rules:?}"))
    }

    /// The folder that the host's environment gives in `variable`, or else `default` in the home folder.
    fn folder(&self, variable: &str, default: &str) -> String {
        let set = self.driver.environment(self).into_iter().find(|(name, _)| *name == variable);
        set.map_or_else(|| format!("{HOME}/{default}"), |(_, folder)| folder)
    }

    /// Runs the host with no UI, and returns what it printed.
    pub fn headless(&self, seconds: u32, prompt: &str) -> Result<String> {
        self.run(seconds, &[self.host.headless, &[prompt]].concat())
    }

    pub fn monitor(&self, command: &str) -> Move {
        self.driver.call("monitor", json!({"command": command}))
    }

    /// The move that starts a monitor on a new, empty log.
    pub fn tail(&self, name: &str) -> Result<Move> {
        self.write(name, "")?;
        Ok(self.monitor(&format!("tail -f {name}")))
    }

    pub fn tasks(&self) -> Result<Vec<Value>> {
        Ok(serde_json::from_str(&self.tailcue(&["tasks", "--json"])?)?)
    }

    pub fn running_monitors(&self) -> Result<usize> {
        Ok(self.tasks()?.iter().filter(|task| task["status"] == "running").count())
    }

    /// What the servers have traced of hooks, routes and pushes.
    pub fn trace(&self) -> String {
        let state = self.folder("TAILCUE_STATE_DIR", ".local/state/tailcue");
        fs::read_to_string(format!("{state}/trace.log")).unwrap_or_default()
    }

    pub fn hear(&self, text: &str, seconds: u64) -> Result<Request> {
        wait_for(&format!("the model to be sent {text:?}"), seconds, || self.model.first_with(text))
    }

    /// Waits until the plans are used up and the host has stopped asking.
    pub fn settle(&self) -> Result<()> {
        let quiet = || self.model.last().is_ok_and(|last| last.at.elapsed() > Duration::from_secs(3));
        wait_for("the turn to end", 90, || (self.model.moves_left() == 0 && quiet()).then_some(()))
    }

    /// Connects the host and opens its UI.
    pub fn start(&self, flags: &[&str]) -> Result<Terminal<'_>> {
        self.driver.connect(self)?;
        self.open("a", flags)
    }

    /// Starts the host, and has the model monitor `a.log` at the prompt "watch the log".
    pub fn start_watching(&self, flags: &[&str]) -> Result<Terminal<'_>> {
        let terminal = self.start(flags)?;
        terminal.turn("watch the log", [self.tail("a.log")?])?;
        Ok(terminal)
    }

    /// Starts the host's UI, and waits until it takes input.
    pub fn open(&self, name: &'static str, flags: &[&str]) -> Result<Terminal<'_>> {
        let host = shlex::try_join([self.host.name].iter().chain(flags).copied())?;
        let command = format!("{host}; echo HOST-EXITED; sleep infinity");
        self.tmux(&["new-session", "-d", "-s", name, "-x", "150", "-y", "50", &command]);
        let terminal = Terminal(self, name);
        self.driver.await_ready(&terminal)?;
        Ok(terminal)
    }

    /// Every terminal's screen, to go with a failure.
    pub fn screens(&self) -> String {
        let names = self.tmux(&["list-sessions", "-F", "#S"]);
        let screens = names.lines().map(|name| self.tmux(&["capture-pane", "-p", "-t", name])).collect::<String>();
        screens
            .lines()
            .filter(|line| line.chars().any(char::is_alphanumeric))
            .map(|line| format!("\n | {}", line.trim_end()))
            .collect()
    }

    fn tmux(&self, arguments: &[&str]) -> String {
        let output = self.command("tmux").args(["-u", "-f", "/dev/null", "-S", "/tmp/tmux"]).args(arguments).output();
        output.map(|output| String::from_utf8_lossy(&output.stdout).into_owned()).unwrap_or_default()
    }
}

impl Terminal<'_> {
    pub fn screen(&self) -> String {
        self.0.tmux(&["capture-pane", "-p", "-t", self.1])
    }

    /// Waits for `text`, and returns the screen.
    pub fn shows(&self, text: &str) -> Result<String> {
        wait_for(&format!("{text:?} on screen"), 90, || Some(self.screen()).filter(|screen| screen.contains(text)))
    }

    /// Keys by their tmux names. A UI takes keys that come too fast for a paste.
    pub fn press(&self, keys: &[&str]) {
        for key in keys {
            sleep(Duration::from_millis(700));
            self.0.tmux(&["send-keys", "-t", self.1, key]);
        }
    }

    pub fn enter(&self, text: &str) -> Result<()> {
        self.0.tmux(&["send-keys", "-t", self.1, "-l", text]);
        self.shows(text)?;
        self.press(&["Enter"]);
        // On an empty prompt the key does nothing.
        if text.starts_with('/') && self.0.host.drops_enter {
            self.press(&["Enter", "Enter"]);
        }
        Ok(())
    }

    /// Sends `prompt`, which must be unique, and has the model answer it with `moves`.
    pub fn turn(&self, prompt: &str, moves: impl IntoIterator<Item = Move>) -> Result<()> {
        self.0.model.plan(prompt, moves);
        self.enter(prompt)?;
        self.0.hear(prompt, 60).map(drop)
    }
}
