//! What travels over the lifeline: one [`Order`] to the guardian, then [`Report`]s back.
//!
//! Everything is a 32-bit word, or a length in such a word followed by that many bytes.

use std::ffi::{OsStr, OsString};
use std::io::{self, Read, Write};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;
use std::time::Duration;

use rustix::process::Pid;

use crate::{Confinement, Exit, Outcome, Sweep};

/// The only argument of a guardian. Its number changes with the format below.
pub(super) const MARKER: &str = "--cue-guardian-4";

/// What the guardian is to run.
#[derive(Debug)]
pub(super) struct Order {
    pub bash: PathBuf,
    pub directory: PathBuf,
    pub script: OsString,
    pub wrapper: Vec<OsString>,
    pub keep_stdin: bool,
    pub interactive: bool,
    pub confinement: Option<Confinement>,
    pub sweep: Sweep,
    pub stop_grace: Duration,
}

impl Order {
    pub fn send(&self, mut to: impl Write) -> io::Result<()> {
        let mut message = Message::default();
        message.texts(&self.wrapper)?;
        for text in [self.bash.as_os_str(), self.directory.as_os_str(), &self.script] {
            message.text(text)?;
        }
        message.words([self.confinement.is_some().into()]);
        if let Some(confinement) = &self.confinement {
            message.texts(confinement.hidden.as_slice())?;
            message.texts(&confinement.readable)?;
            message.words([confinement.denies_tcp.into()]);
        }
        message.words([self.keep_stdin, self.interactive, self.sweep == Sweep::Group].map(i32::from));
        message.number(self.stop_grace.as_millis())?;
        to.write_all(&message.0)
    }

    pub fn receive(mut from: impl Read) -> io::Result<Self> {
        Ok(Self {
            wrapper: read_list(&mut from, read_text)?,
            bash: read_text(&mut from)?.into(),
            directory: read_text(&mut from)?.into(),
            script: read_text(&mut from)?,
            confinement: (read_word(&mut from)? != 0).then(|| read_confinement(&mut from)).transpose()?,
            keep_stdin: read_word(&mut from)? != 0,
            interactive: read_word(&mut from)? != 0,
            sweep: if read_word(&mut from)? != 0 { Sweep::Group } else { Sweep::Tree },
            stop_grace: Duration::from_millis(read_word(&mut from)?.cast_unsigned().into()),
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
        let mut message = Message::default();
        match self {
            Self::Started { shell } => message.words([STARTED, shell.as_raw_nonzero().get()]),
            Self::Failed { errno } => message.words([FAILED, errno]),
            Self::Ended(outcome) => {
                message.words(match outcome.exit {
                    Exit::Code(code) => [EXITED, code],
                    Exit::Signal(signal) => [SIGNALLED, signal],
                    Exit::Lost => [LOST, 0],
                });
                message.texts(&outcome.swept_names)?;
                message.texts(&outcome.spared)?;
                message.number(outcome.stages.len())?;
                message.words(outcome.stages);
                message.number(outcome.swept)?;
                message.words([outcome.stopped, outcome.daemonized, outcome.killed].map(i32::from));
            }
        }
        to.write_all(&message.0)
    }

    pub fn receive(mut from: impl Read) -> io::Result<Self> {
        let (kind, value) = (read_word(&mut from)?, read_word(&mut from)?);
        let exit = match (kind, Pid::from_raw(value.max(0))) {
            (STARTED, Some(shell)) => return Ok(Self::Started { shell }),
            (FAILED, _) => return Ok(Self::Failed { errno: value }),
            (EXITED, _) => Exit::Code(value),
            (SIGNALLED, _) => Exit::Signal(value),
            (LOST, _) => Exit::Lost,
            _ => return Err(io::ErrorKind::InvalidData.into()),
        };
        Ok(Self::Ended(Outcome {
            exit,
            swept_names: read_list(&mut from, read_name)?,
            spared: read_list(&mut from, read_name)?,
            stages: read_list(&mut from, read_word)?,
            swept: read_word(&mut from)?.cast_unsigned(),
            stopped: read_word(&mut from)? != 0,
            daemonized: read_word(&mut from)? != 0,
            killed: read_word(&mut from)? != 0,
        }))
    }
}

#[derive(Default)]
struct Message(Vec<u8>);

impl Message {
    fn words(&mut self, words: impl IntoIterator<Item = i32>) {
        self.0.extend(words.into_iter().flat_map(i32::to_le_bytes));
    }

    fn number(&mut self, number: impl TryInto<i32>) -> io::Result<()> {
        self.words([number.try_into().map_err(|_| io::ErrorKind::InvalidInput)?]);
        Ok(())
    }

    fn text(&mut self, text: &OsStr) -> io::Result<()> {
        self.number(text.len())?;
        self.0.extend(text.as_bytes());
        Ok(())
    }

    fn texts(&mut self, texts: &[impl AsRef<OsStr>]) -> io::Result<()> {
        self.number(texts.len())?;
        texts.iter().try_for_each(|text| self.text(text.as_ref()))
    }
}

fn read_list<R: Read, T>(from: &mut R, read_item: fn(&mut R) -> io::Result<T>) -> io::Result<Vec<T>> {
    (0..read_word(from)?).map(|_| read_item(from)).collect()
}

fn read_confinement(from: &mut impl Read) -> io::Result<Confinement> {
    Ok(Confinement {
        hidden: read_list(from, read_text)?.pop().map(PathBuf::from),
        readable: read_list(from, read_text)?.into_iter().map(PathBuf::from).collect(),
        denies_tcp: read_word(from)? != 0,
    })
}

fn read_name(from: &mut impl Read) -> io::Result<String> {
    Ok(read_text(from)?.to_string_lossy().into())
}

fn read_word(from: &mut impl Read) -> io::Result<i32> {
    let mut word = [0; 4];
    from.read_exact(&mut word)?;
    Ok(i32::from_le_bytes(word))
}

/// A text that is cut short shows as an error at the next word; every message ends with words.
fn read_text(from: &mut impl Read) -> io::Result<OsString> {
    let length = read_word(from)?.cast_unsigned();
    let mut bytes = Vec::new();
    from.take(length.into()).read_to_end(&mut bytes)?;
    Ok(OsString::from_vec(bytes))
}
