//! What travels over the socket: one JSON object a line, each with the version in `v`.

use crate::{Cause, Task, TaskId};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::io::{self, BufRead, ErrorKind, Read, Write};

const VERSION: u32 = 1;
/// Sixteen commands of 64 KiB fit, even with every character escaped.
const MAX_MESSAGE_BYTES: u64 = 8 << 20;

/// What another process asks of a session.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "op", rename_all = "snake_case")]
pub enum Request {
    /// Its running monitors.
    List {
        /// Only those of this project root.
        #[serde(default)]
        project: Option<String>,
        /// Without a look at their ports and memory.
        #[serde(default)]
        is_brief: bool,
    },
    /// A person stops a monitor.
    Stop {
        /// Which.
        task_id: TaskId,
    },
    /// A host's hook asks for what is pending. It sends one byte once it has passed the answer on.
    Collect {
        /// What the host gave the hook.
        input: serde_json::Value,
    },
    /// `doctor` asks how events are reaching the agent.
    Diagnose,
    /// A keeper of the same host has monitors to be taken over. The answer lists those that the session has postponed.
    Announce,
    /// A new session asks which monitors it could take over.
    Offers,
    /// It takes one over. The connection then belongs to that monitor.
    Subscribe {
        /// Which.
        task_id: TaskId,
    },
    /// It cannot take one over, so that is to end now.
    Decline {
        /// Which.
        task_id: TaskId,
        /// The cause of the ending.
        cause: Cause,
    },
}

/// A session's answer.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "is", rename_all = "snake_case")]
pub enum Response {
    /// The monitors that were asked about, as they now are.
    Tasks {
        /// Their records.
        tasks: Vec<Task>,
    },
    /// The answer to a hook.
    Collected {
        /// What to give the host.
        reply: serde_json::Value,
    },
    /// The answer to `doctor`.
    Diagnosis {
        /// What the session has observed, a line each.
        lines: Vec<String>,
    },
    /// The monitors that wait for a successor.
    Offers(Offers),
    /// The hook belongs to another session.
    NotMine,
    /// The request was not carried out.
    Error {
        /// Why.
        message: String,
    },
}

/// What a keeper has to be taken over. Every version must be able to read this.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Offers {
    /// The keeper's version of tailcue.
    pub version: String,
    /// The project root of its session.
    pub root: String,
    /// When that session was opened, in milliseconds since the Unix epoch.
    pub opened_ms: u64,
    /// The monitors.
    pub monitors: Vec<Offer>,
}

/// A monitor that waits for a successor. It may have ended, with news that nobody has heard or a place in the checks.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Offer {
    /// Its record.
    pub task: Task,
    /// A person said yes to its command.
    pub was_asked: bool,
    /// It has ended, and was meant to run on.
    pub was_watching: bool,
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    v: u32,
    #[serde(flatten)]
    message: T,
}

/// Sends one message, in one write.
pub fn write_message(mut to: impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(&Versioned { v: VERSION, message })?;
    line.push(b'\n');
    to.write_all(&line)
}

/// Reads one message. One that is too long, malformed or of another version is `InvalidData`.
pub fn read_message<T: DeserializeOwned>(from: &mut impl BufRead) -> io::Result<T> {
    let invalid = |message: String| io::Error::new(ErrorKind::InvalidData, message);
    let mut line = Vec::new();
    if from.take(MAX_MESSAGE_BYTES).read_until(b'\n', &mut line)? == 0 {
        return Err(ErrorKind::UnexpectedEof.into());
    }
    #[derive(Deserialize)]
    struct Version {
        v: u32,
    }
    match serde_json::from_slice::<Version>(&line).map_err(|error| invalid(error.to_string()))?.v {
        VERSION => serde_json::from_slice::<Versioned<T>>(&line)
            .map(|read| read.message)
            .map_err(|error| invalid(error.to_string())),
        other => Err(invalid(format!("the other side speaks version {other} and this tailcue speaks {VERSION}"))),
    }
}
