//! Pours a file through a reader, and measures the reader and its guardian but not the writer.

use super::Lab;
use super::shapes::Shape;
use crate::client::{Client, apart};
use crate::proc;
use crate::project::wait_for;
use anyhow::{Result, ensure};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::{OptionalActions, tcgetattr, tcsetattr};
use serde_json::{Value, json};
use std::fs::{self, File};
use std::os::fd::OwnedFd;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

#[derive(Clone, Copy, PartialEq)]
pub enum Reader {
    /// `cat` into a file.
    Floor,
    Run,
    Mcp,
    /// MCP under a host.
    Kept,
    /// The same, for a monitor that an earlier server started.
    TakenOver,
    Library,
}

pub struct Flood<'a> {
    pub shape: &'a Shape,
    pub file: &'a Path,
    pub copies: usize,
    pub tty: bool,
}

pub struct Cost {
    pub cpu_per_gb: f64,
    pub peak_kb: u64,
}

/// Ends a process that was started here.
pub struct Started(pub Child);

impl Drop for Started {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

impl Flood<'_> {
    /// It waits for the file `go`, so that no reader's start-up is counted, and lingers after the
    /// file `poured`, so that the reader can still be looked at.
    pub fn command(&self) -> String {
        let files = format!(" '{}'", self.file.display()).repeat(self.copies);
        format!(
            "touch ready; until [ -e go ]; do sleep 0.05; done; {}{files}; touch poured; while [ -e go ]; do sleep 0.05; done",
            self.shape.writer
        )
    }

    /// Runs the started command in `folder`, and measures the processes that `readers` then gives.
    pub fn measure(&self, folder: &Path, readers: impl Fn() -> Vec<u32>) -> Result<Cost> {
        wait_for("the command to start", 90, || folder.join("ready").exists().then_some(()))?;
        let readers = readers();
        let cpu = || readers.iter().map(|&pid| proc::cpu_seconds(pid)).sum::<Result<f64>>();
        let before = cpu()?;
        File::create(folder.join("go"))?;
        wait_for("the flood to end", 300, || folder.join("poured").exists().then_some(()))?;
        std::thread::sleep(Duration::from_millis(100));
        let gb = (self.file.metadata()?.len() * self.copies as u64) as f64 / 1e9;
        let peak_kb = readers.iter().filter_map(|&pid| proc::status(pid, "VmHWM").ok()).max().unwrap_or(0);
        let cost = Cost { cpu_per_gb: (cpu()? - before) / gb, peak_kb };
        fs::remove_file(folder.join("go"))?;
        Ok(cost)
    }

    pub fn through(&self, reader: Reader, lab: &Lab) -> Result<Cost> {
        let scratch = tempfile::tempdir_in(&lab.folder)?;
        let (folder, command) = (scratch.path(), self.command());
        let with_guardian = |pid: u32| self.measure(folder, || proc::with_children(pid));
        let quietly = |command: &mut Command| command.stdout(Stdio::null()).spawn().map(Started);
        match reader {
            Reader::Floor => {
                let (output, input) = if self.tty {
                    pty()?
                } else {
                    std::io::pipe().map(|(output, input)| (output.into(), input.into()))?
                };
                let mut writer = apart("bash".as_ref(), folder).args(["-c", &command]).stdout(input).spawn()?;
                let cat = Started(
                    Command::new("cat")
                        .stdin(output)
                        .stdout(File::create(folder.join("copy"))?)
                        .stderr(Stdio::null())
                        .spawn()?,
                );
                let cost = with_guardian(cat.0.id());
                writer.wait()?;
                cost
            }
            Reader::Run => {
                let mut run = apart(&lab.tailcue, folder);
                run.args(["run", "--format", "json", &command]).args(self.tty.then_some("--tty"));
                run.args(self.shape.patterns.iter().map(|(name, regex)| format!("--{name}={regex}")));
                with_guardian(quietly(&mut run)?.0.id())
            }
            Reader::Library => with_guardian(quietly(apart(&lab.example, folder).arg(&command))?.0.id()),
            Reader::Mcp => {
                let mut client = Client::start(&lab.tailcue, folder)?;
                client.monitor(self.arguments())?;
                self.while_waiting(client, folder, None)
            }
            Reader::Kept => {
                let mut client = Client::as_host(&lab.tailcue, folder)?;
                client.monitor(self.arguments())?;
                self.while_waiting(client, folder, None)
            }
            Reader::TakenOver => {
                let mut first = Client::as_host(&lab.tailcue, folder)?;
                first.monitor(self.arguments())?;
                let keeper = first.owner();
                drop(first);
                self.while_waiting(Client::as_host(&lab.tailcue, folder)?, folder, Some(keeper))
            }
        }
    }

    fn arguments(&self) -> Value {
        let mut arguments = json!({"command": self.command(), "tty": self.tty.then_some(true)});
        self.shape.patterns.iter().for_each(|&(name, regex)| arguments[name] = regex.into());
        arguments
    }

    /// Measures the client's processes, and those of an `earlier` keeper, while it takes the events.
    fn while_waiting(&self, mut client: Client, folder: &Path, earlier: Option<u32>) -> Result<Cost> {
        ensure!(client.call("task_list", json!({}))?.contains(" running for "), "the session has no monitor");
        let readers = [client.processes(), earlier.map(proc::with_children).unwrap_or_default()].concat();
        std::thread::scope(|scope| {
            scope.spawn(|| {
                while client.call("task_wait", json!({})).is_ok_and(|reply| !reply.starts_with("No monitor")) {}
            });
            self.measure(folder, || readers.clone())
        })
    }
}

/// The reading and the writing end of a raw pseudo-terminal.
fn pty() -> Result<(OwnedFd, OwnedFd)> {
    let master = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC)?;
    grantpt(&master).and_then(|()| unlockpt(&master))?;
    let flags = rustix::fs::OFlags::RDWR | rustix::fs::OFlags::NOCTTY | rustix::fs::OFlags::CLOEXEC;
    let terminal = rustix::fs::open(ptsname(&master, Vec::new())?, flags, rustix::fs::Mode::empty())?;
    let mut modes = tcgetattr(&terminal)?;
    modes.make_raw();
    tcsetattr(&terminal, OptionalActions::Now, &modes)?;
    Ok((master, terminal))
}
