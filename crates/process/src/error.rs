//! Why a command did not start.

use std::io;
use std::path::PathBuf;

/// Why a command did not start. Nothing is left running, and each message includes its cause.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SpawnError {
    /// No usable bash was found.
    #[error(
        "bash was not found in /bin, /usr/bin or on PATH (relative entries and those inside the \
         working directory are skipped); install bash 3.2 or later"
    )]
    NoBash,
    /// `cmd` was asked for on another system than Windows.
    #[error("only Windows has cmd; write the command for bash")]
    NoCmd,
    /// The working directory is missing, is a file or may not be entered.
    #[error("cannot run in {}: {cause}; name an existing directory that you can enter", path.display())]
    Directory {
        /// The directory that was asked for.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The script holds a NUL byte.
    #[error("the command holds a NUL byte, which bash cannot read; remove it")]
    NulByte,
    /// The script and the environment are more than a process can be given.
    #[error("the command is too long for this system; put it in a script file and run that")]
    TooLong,
    /// The limit on open files was reached.
    #[error("no file descriptors are left: {0}; stop a monitor or raise the limit (ulimit -n)")]
    NoDescriptors(io::Error),
    /// No pseudo-terminal could be opened.
    #[error("cannot open a pseudo-terminal: {0}; turn tty off to use a pipe")]
    NoPty(io::Error),
    /// This program cannot be its own guardian.
    #[error(
        "this program cannot act as a guardian; call guardian_entry() first in main, or name a \
         guardian binary"
    )]
    NoGuardianEntry,
    /// The guardian did not start or did not answer.
    #[error(
        "the guardian {} did not start: {cause}; it must be a program that calls guardian_entry() \
         first in main",
        path.display()
    )]
    Guardian {
        /// The program that was run.
        path: PathBuf,
        /// What went wrong.
        cause: io::Error,
    },
    /// The system refused for another reason, such as the limit on processes.
    #[error("cannot start the command: {0}")]
    System(io::Error),
}
