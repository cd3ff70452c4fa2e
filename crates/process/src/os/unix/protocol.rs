//! What travels over the lifeline: one [`Order`] to the guardian, then [`GuardianReport`]s back.
//!
//! A message is its length in four bytes, and then JSON. Paths travel as `OsString`s, since serde refuses a `PathBuf`
//! that is not UTF-8.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Outcome, Sweep};

/// The only argument of a guardian. Its number changes whenever a message does.
pub(super) const MARKER: &str = "--cue-guardian-5";

/// What the guardian is to run.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Order {
    pub bash: OsString,
    pub directory: OsString,
    pub script: String,
    pub wrapper: Vec<OsString>,
    pub keep_stdin: bool,
    pub interactive: bool,
    pub confinement: Option<WireConfinement>,
    pub sweep: Sweep,
    pub stop_grace: Duration,
}

/// A [`Confinement`](crate::Confinement) as it is sent.
#[derive(Debug, Serialize, Deserialize)]
pub(in crate::os) struct WireConfinement {
    pub denies_tcp: bool,
    pub hidden: Option<OsString>,
    pub readable: Vec<OsString>,
}

/// What the guardian says: `Failed`, or `Started` and later `Ended`.
#[derive(Debug, Serialize, Deserialize)]
pub(super) enum GuardianReport {
    Started { shell: i32 },
    Failed { errno: i32 },
    Ended(Outcome),
}

/// Sends it in one write, so a reader that sees any of it can read all of it.
pub(super) fn send(mut to: impl Write, message: &impl Serialize) -> io::Result<()> {
    let json = serde_json::to_vec(message)?;
    let length = u32::try_from(json.len()).map_err(|_| io::ErrorKind::InvalidInput)?;
    to.write_all(&[&length.to_le_bytes()[..], &json].concat())
}

/// Reads one message and no byte more, so that the next one still makes the lifeline readable.
pub(super) fn receive<T: DeserializeOwned>(mut from: impl Read) -> io::Result<T> {
    let mut length = [0; 4];
    from.read_exact(&mut length)?;
    let mut json = Vec::new();
    from.take(u32::from_le_bytes(length).into()).read_to_end(&mut json)?;
    Ok(serde_json::from_slice(&json)?)
}
