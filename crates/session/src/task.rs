//! What is known about one monitor. This is also the record kept on disk.

use crate::UnknownTask;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::time::{SystemTime, UNIX_EPOCH};
use tailcue_stream::{Cleaner, Options, State, Tally};

const DESCRIPTION_CHARS: usize = 80;
const NAMED_PARTS: usize = 6;
const NAMED_PORTS: usize = 6;

/// `mon_` and 16 hex digits. It is always safe as a file name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct TaskId(pub(crate) u64);

impl TaskId {
    /// A new, random id.
    pub fn random() -> std::io::Result<Self> {
        getrandom::u64().map(TaskId).map_err(|error| std::io::Error::other(error.to_string()))
    }

    /// Reads a whole id.
    pub fn parse(text: &str) -> Option<Self> {
        let id = TaskId(u64::from_str_radix(text.strip_prefix("mon_")?, 16).ok()?);
        (id.to_string() == text).then_some(id)
    }
}

impl fmt::Display for TaskId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "mon_{:016x}", self.0)
    }
}

impl From<TaskId> for String {
    fn from(id: TaskId) -> String {
        id.to_string()
    }
}

impl TryFrom<String> for TaskId {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        TaskId::parse(&text).ok_or("not a monitor's id")
    }
}

/// Where a monitor stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// It has not ended.
    Running,
    /// The command succeeded, or a limit or `until` ended the watch.
    Completed,
    /// The command failed, or its owner died.
    Failed,
    /// The agent or a person stopped it.
    Cancelled,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Status::Running => "running",
            Status::Completed => "completed",
            Status::Failed => "failed",
            Status::Cancelled => "cancelled",
        })
    }
}

/// Why a monitor ended. It displays as the ending's result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// The command exited with this code.
    Exit(i32),
    /// The command died of this signal.
    Signal(i32),
    /// `max_events` was reached.
    MaxEvents,
    /// There was no output for `idle_timeout_ms`.
    Idle,
    /// It ran for `timeout_ms`.
    Timeout,
    /// A line matched `until`.
    Until,
    /// Its owner stopped it.
    Stopped,
    /// A person stopped it from another terminal.
    StoppedByUser,
    /// The process that owned it exited.
    OwnerExited,
    /// Its guardian was killed, and the command with it.
    GuardianKilled,
    /// It was to be run again or taken over, and the rules no longer allow it unasked.
    NoLongerAllowed,
    /// tailcue failed while watching it, and stopped the command.
    InternalError,
}

impl Cause {
    /// The status that this cause leaves.
    pub fn status(self) -> Status {
        match self {
            Cause::Exit(0) | Cause::MaxEvents | Cause::Idle | Cause::Timeout | Cause::Until => Status::Completed,
            Cause::Exit(_)
            | Cause::Signal(_)
            | Cause::OwnerExited
            | Cause::GuardianKilled
            | Cause::NoLongerAllowed
            | Cause::InternalError => Status::Failed,
            Cause::Stopped | Cause::StoppedByUser => Status::Cancelled,
        }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Cause::Exit(0) => f.write_str("Exited with code 0"),
            Cause::Exit(code) => write!(f, "Exit code {code}"),
            Cause::Signal(signal) => write!(f, "Killed by signal {}", tailcue_process::signal_name(signal)),
            Cause::MaxEvents => f.write_str("Max events reached"),
            Cause::Idle => f.write_str("Idle timeout"),
            Cause::Timeout => f.write_str("Timeout"),
            Cause::Until => f.write_str("Matched until pattern"),
            Cause::Stopped | Cause::StoppedByUser => f.write_str("Stopped"),
            Cause::OwnerExited => f.write_str("Owner exited"),
            Cause::GuardianKilled => f.write_str("Guardian killed"),
            Cause::NoLongerAllowed => f.write_str("No longer allowed"),
            Cause::InternalError => f.write_str("Internal error in tailcue"),
        }
    }
}

/// How a monitor ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ending {
    /// Why.
    pub cause: Cause,
    /// How many leftover processes were ended with it.
    pub swept: u32,
    /// When, in milliseconds since the Unix epoch.
    pub at_ms: u64,
}

/// One monitor, running or finished.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Task {
    /// Its id.
    pub task_id: TaskId,
    /// The command, less a final `&`.
    pub command: String,
    /// One printable line of at most 80 characters.
    pub description: String,
    /// Where the command runs.
    #[serde(serialize_with = "as_text")]
    pub directory: PathBuf,
    /// The project root.
    #[serde(serialize_with = "as_text")]
    pub project: PathBuf,
    /// The agent host or program that started it.
    pub host: String,
    /// The process that owns it.
    pub owner_pid: u32,
    /// The name of that process's socket.
    pub owner: String,
    /// The limit in force, if any.
    pub max_events: Option<u64>,
    /// The limit in force, if any.
    pub idle_timeout_ms: Option<u64>,
    /// When it started, in milliseconds since the Unix epoch.
    pub started_ms: u64,
    /// The width of its window, if that is not the usual one. Its log is read as such a window would show it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub columns: Option<u16>,
    /// Its events and lines so far.
    pub tally: Tally,
    /// What its output shows while it runs, if anything.
    #[serde(default)]
    pub state: Option<State>,
    /// While it runs, the state of each tagged program in its output for which there has been any evidence.
    #[serde(default)]
    pub parts: BTreeMap<String, Option<State>>,
    /// The TCP ports that it listens on. Only a listing, such as [`Store::all_tasks`](crate::Store::all_tasks), looks.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ports: Vec<u16>,
    /// The resident memory of all its processes. Only a listing looks, and there is none between two runs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub memory_bytes: Option<u64>,
    /// How it ended, if it has.
    pub ending: Option<Ending>,
    /// What else its ending has to say, a sentence each: a failed stage, a swept daemon, a limit that cut it short.
    #[serde(default)]
    pub notes: Vec<String>,
}

impl Task {
    /// Where it stands.
    pub fn status(&self) -> Status {
        self.ending.map_or(Status::Running, |ending| ending.cause.status())
    }

    /// The one that `description` names: the one that runs, or else the last to have started.
    pub fn named(tasks: impl IntoIterator<Item = Task>, description: &str) -> Result<Task, UnknownTask> {
        let name = label(description);
        let mut named: Vec<Task> = tasks.into_iter().filter(|task| task.description == name).collect();
        named.sort_by_key(|task| (task.ending.is_none(), task.started_ms));
        match named.iter().filter(|task| task.ending.is_none()).count() {
            running @ 2.. => Err(UnknownTask::SharedName(name, running)),
            _ => named.pop().ok_or(UnknownTask::Missing(name)),
        }
    }

    pub(crate) fn set_limits(&mut self, options: &Options) {
        self.max_events = options.max_events;
        self.idle_timeout_ms = options.idle_timeout.map(|timeout| timeout.as_millis() as u64);
    }

    /// Its parts in words, failing ones first, such as `api failing, web ready`.
    pub fn parts_in_words(&self) -> Option<String> {
        let mut parts: Vec<_> = self.parts.iter().collect();
        parts.sort_by_key(|(_, state)| (**state != Some(State::Failing), state.is_some()));
        let mut words: Vec<String> = Vec::new();
        for (name, state) in parts.iter().take(NAMED_PARTS) {
            words.push(state.map_or_else(|| format!("{name} not known"), |state| format!("{name} {state}")));
        }
        if parts.len() > NAMED_PARTS {
            words.push(format!("{} more", parts.len() - NAMED_PARTS));
        }
        (!words.is_empty()).then(|| words.join(", "))
    }

    /// Its ports in words, such as `3000, 9229`.
    pub fn ports_in_words(&self) -> Option<String> {
        let mut words: Vec<String> = self.ports.iter().take(NAMED_PORTS).map(u16::to_string).collect();
        if self.ports.len() > NAMED_PORTS {
            words.push(format!("{} more", self.ports.len() - NAMED_PORTS));
        }
        (!words.is_empty()).then(|| words.join(", "))
    }

    /// Its memory in words, such as `120 MB`.
    pub fn memory_in_words(&self) -> Option<String> {
        Some(match self.memory_bytes?.div_ceil(1_000_000) {
            megabytes @ ..1000 => format!("{megabytes} MB"),
            megabytes => format!("{:.1} GB", megabytes as f64 / 1000.0),
        })
    }

    /// An ended monitor has a status, and no state.
    pub(crate) fn end(&mut self, cause: Cause, swept: u32) {
        self.state = None;
        self.parts.clear();
        self.ending = Some(Ending { cause, swept, at_ms: now_ms() });
    }

    /// Milliseconds since it started. A clock set back gives 0.
    pub fn age_ms(&self) -> u64 {
        now_ms().saturating_sub(self.started_ms)
    }

    /// Its counts in words, such as `6 events, 200 lines, 170 omitted`.
    pub fn counts(&self) -> String {
        self.counts_with(Some(self.tally.omitted))
    }

    /// The same for an agent. A delivery picks its lines anew, so only the inbox knows how many it was never shown.
    pub fn counts_without_omitted(&self) -> String {
        self.counts_with(None)
    }

    fn counts_with(&self, omitted: Option<u64>) -> String {
        let count = |n: u64, one: &str, many: &str| format!("{n} {}", if n == 1 { one } else { many });
        let Tally { events, lines, filtered, .. } = self.tally;
        let swept = self.ending.map_or(0, |ending| ending.swept).into();
        let parts = [
            Some(count(events, "event", "events")),
            Some(count(lines, "line", "lines")),
            omitted.map(|omitted| format!("{omitted} omitted")),
            (filtered > 0).then(|| format!("{filtered} filtered")),
            (swept > 0).then(|| count(swept, "leftover process ended", "leftover processes ended")),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }
}

/// JSON cannot hold a path that is not Unicode, and these paths are only for show.
fn as_text<S: serde::Serializer>(path: &std::path::Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}

pub(crate) fn now_ms() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as u64)
}

/// One printable line of at most 80 characters, ellipsis included.
pub(crate) fn label(text: &str) -> String {
    one_line(text, DESCRIPTION_CHARS)
}

/// One printable line of at most `max_chars`, ellipsis included.
pub fn one_line(text: &str, max_chars: usize) -> String {
    let cleaned = Cleaner::clean(&text.replace('\r', " "));
    let label = cleaned.split_whitespace().take(max_chars).collect::<Vec<_>>().join(" ");
    match label.chars().nth(max_chars) {
        Some(_) => label.chars().take(max_chars - 1).chain(['…']).collect(),
        None => label,
    }
}
