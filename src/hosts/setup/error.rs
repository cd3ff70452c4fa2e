//! Why an install or an uninstall can fail.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::process::ExitStatus;

#[derive(Debug, thiserror::Error)]
pub enum SetupError {
    #[error("{0} is not on PATH. Install the host first.")]
    HostMissing(String),
    #[error("{host} has a plugin named tailcue that was not installed from here. To remove it, {removal}")]
    ForeignPlugin { host: String, removal: String },
    #[error("{} is not tailcue's file. Move it away first.", .0.display())]
    ForeignFile(PathBuf),
    #[error("a host's settings cannot hold the path {0:?}")]
    PathNotUnicode(OsString),
    #[error("{}: {cause}. Correct that file first.", path.display())]
    UnreadableSettings { path: PathBuf, cause: String },
    #[error("{keys} is not {expected} in {}", path.display())]
    WrongType { path: PathBuf, keys: String, expected: &'static str },
    #[error("{}: {cause}", path.display())]
    UnreadableReceipt { path: PathBuf, cause: Box<SetupError> },
    #[error("a receipt of version {0} needs a newer tailcue")]
    NewerReceipt(serde_json::Value),
    #[error("could not {step}: {cause}")]
    StepFailed { step: String, cause: Box<SetupError> },
    #[error("{status}\n{output}")]
    CommandFailed { status: ExitStatus, output: String },
    #[error("could not restore the settings file's link or mode: {0}")]
    AttributesLost(io::Error),
    #[error(transparent)]
    NoHome(#[from] etcetera::HomeDirError),
    #[error(transparent)]
    NoProgram(#[from] which::Error),
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error(transparent)]
    Io(#[from] io::Error),
}
