//! What travels over the lifeline: one [`Order`] to the guardian, then [`Report`]s back.
//!
//! Everything is a 32-bit word, or a length in such a word followed by that many bytes.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;

use rustix::process::Pid;

use crate::{Exit, Outcome, Sweep};

/// The only argument of a guardian. Its number changes with the format below.
pub(super) const MARKER: &str = "--cue-guardian-1";

/// What the guardian is to run.
#[derive(Debug)]
pub(super) struct Order {
    pub bash: PathBuf,
    pub directory: PathBuf,
    pub script: OsString,
    pub wrapper: Vec<OsString>,
    pub keep_stdin: bool,
    pub read_only: bool,
    pub sweep: Sweep,
}

impl Order {
    pub fn send(&self, mut to: impl Write) -> io::Result<()> {
        let mut bytes = Vec::from(i32::try_from(self.wrapper.len()).map_err(io::Error::other)?.to_le_bytes());
        let wrapper = self.wrapper.iter().map(OsString::as_os_str);
        for text in wrapper.chain([self.bash.as_os_str(), self.directory.as_os_str(), &self.script]) {
            bytes.extend(i32::try_from(text.len()).map_err(io::Error::other)?.to_le_bytes());
            bytes.extend(text.as_bytes());
        }
        for flag in [self.keep_stdin, self.read_only, self.sweep == Sweep::Group] {
            bytes.extend(i32::from(flag).to_le_bytes());
        }
        to.write_all(&bytes)
    }

    pub fn receive(mut from: impl Read) -> io::Result<Self> {
        Ok(Self {
            wrapper: (0..read_word(&mut from)?).map(|_| read_text(&mut from)).collect::<io::Result<_>>()?,
            bash: read_text(&mut from)?.into(),
            directory: read_text(&mut from)?.into(),
            script: read_text(&mut from)?,
            keep_stdin: read_word(&mut from)? != 0,
            read_only: read_word(&mut from)? != 0,
            sweep: if read_word(&mut from)? != 0 { Sweep::Group } else { Sweep::Tree },
        })
    }
}

/// What the guardian says: `Failed`, or `Started` and later `Ended`.
#[derive(Debug, Clone)]
pub(super) enum Report {
    Started { shell: Pid },
    Failed { errno: i32 },
    Ended(Outcome),
}

const STARTED: i32 = 1;
const FAILED: i32 = 2;
const EXITED: i32 = 3;
const SIGNALLED: i32 = 4;
const LOST: i32 = 5;

impl Report {
    /// Sends it in one write, so a reader that sees any of it can read all of it.
    pub fn send(self, mut to: impl Write) -> io::Result<()> {
        let words = match self {
            Self::Started { shell } => [STARTED, shell.as_raw_nonzero().get(), 0, 0],
            Self::Failed { errno } => [FAILED, errno, 0, 0],
            Self::Ended(Outcome { exit, swept, stopped, .. }) => {
                let (kind, value) = match exit {
                    Exit::Code(code) => (EXITED, code),
                    Exit::Signal(signal) => (SIGNALLED, signal),
                    Exit::Lost => (LOST, 0),
                };
                [kind, value, swept.cast_signed(), stopped.into()]
            }
        };
        to.write_all(words.map(i32::to_le_bytes).as_flattened())
    }

    pub fn receive(mut from: impl Read) -> io::Result<Self> {
        let mut words = [[0; 4]; 4];
        from.read_exact(words.as_flattened_mut())?;
        let [kind, value, swept, stopped] = words.map(i32::from_le_bytes);
        let ended =
            |exit| Self::Ended(Outcome { swept: swept.cast_unsigned(), stopped: stopped != 0, ..Outcome::new(exit) });
        let report = match kind {
            STARTED => Pid::from_raw(value.max(0)).map(|shell| Self::Started { shell }),
            FAILED => Some(Self::Failed { errno: value }),
            EXITED => Some(ended(Exit::Code(value))),
            SIGNALLED => Some(ended(Exit::Signal(value))),
            LOST => Some(ended(Exit::Lost)),
            _ => None,
        };
        report.ok_or_else(|| io::ErrorKind::InvalidData.into())
    }
}

fn read_word(from: &mut impl Read) -> io::Result<i32> {
    let mut word = [0; 4];
    from.read_exact(&mut word)?;
    Ok(i32::from_le_bytes(word))
}

/// A text that is cut short shows as an error at the next word; an order ends with words.
fn read_text(from: &mut impl Read) -> io::Result<OsString> {
    let length = read_word(from)?.cast_unsigned();
    let mut bytes = Vec::new();
    from.take(length.into()).read_to_end(&mut bytes)?;
    Ok(OsString::from_vec(bytes))
}
