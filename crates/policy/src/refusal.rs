//! Why a command is not run, whoever approves.

use std::path::PathBuf;
use tailcue_shell::ParseError;

/// A reason to start nothing. Each message names the cause and the way out.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// The command is blank or only a comment.
    #[error("The command is empty. Give a shell command to run and watch.")]
    Empty,
    /// The command is a lone `&`.
    #[error("The command is only `&`. Give a shell command to run and watch; it needs no `&`.")]
    OnlyAmpersand,
    /// The command holds a NUL character.
    #[error("The command contains a NUL character, which bash cannot read. Remove it.")]
    Nul,
    /// The command's length in bytes is over the limit.
    #[error("The command is {0} bytes long and the limit is 64 KiB. Put it in a script file and run that.")]
    TooLong(usize),
    /// The command does not parse.
    #[error("The command has a syntax error: {0}. Correct it, or write it more simply.")]
    Syntax(#[from] ParseError),
    /// The command starts a background job with this operator.
    #[error(
        "The command starts a background job with `{0}`. A monitor already runs in the background: remove the `{0}`, or start one monitor for each command."
    )]
    Background(String),
    /// The command holds this command or process substitution.
    #[error(
        "Command substitution is not allowed: {0}. Use a pipe or write the value out. To run a command again and again, set every_ms."
    )]
    Substitution(String),
    /// The command has several lines, and `cmd` will run it.
    #[error(
        "Without Git Bash the command runs under cmd, which takes one line. Join the lines with &&, or install Git for Windows."
    )]
    CmdLines,
    /// A config file cannot be used.
    #[error("Nothing can start while a config file is unusable. {0}")]
    Config(#[from] crate::ConfigError),
    /// A deny rule matches a part of the command.
    #[error("`{subject}` is denied by {rule}. Do without it, or ask the user to change that.")]
    Denied {
        /// The simple command or the path.
        subject: String,
        /// The rule or the host's setting, as the message names it.
        rule: String,
    },
    /// The deny rules could not be applied to all of the command.
    #[error("The command has too many parts or alternatives to check against the deny rules. Simplify or split it.")]
    TooComplex,
    /// A workspace was given no folder.
    #[error("There is no workspace folder. Name one with --workspace.")]
    NoWorkspace,
    /// The directory is a relative path.
    #[error(
        "The directory {0:?} is not an absolute path. Give its full path, or leave it out to use the project root."
    )]
    RelativeDirectory(PathBuf),
    /// The directory does not exist.
    #[error("The directory {0:?} does not exist. Create it or name another.")]
    MissingDirectory(PathBuf),
    /// The directory is a file.
    #[error("{0:?} is a file, not a directory. Name the folder that holds it.")]
    NotADirectory(PathBuf),
    /// The directory cannot be reached.
    #[error("The directory {path:?} cannot be opened: {cause}. Check its path and permissions.")]
    UnreadableDirectory {
        /// The directory as given.
        path: PathBuf,
        /// What the system said.
        cause: String,
    },
    /// The directory is in no workspace folder.
    #[error("The directory {path:?} is outside the workspace. Use one within {folders:?}, or add it with --workspace.")]
    OutsideWorkspace {
        /// The directory, with symlinks resolved.
        path: PathBuf,
        /// The workspace folders.
        folders: Vec<PathBuf>,
    },
    /// The directory is in a user-skills folder.
    #[error("The directory {0:?} is in a user skills folder, where commands may not run. Use a project folder.")]
    SkillsDirectory(PathBuf),
}

/// The start of `text`, short enough for a message.
pub(crate) fn excerpt(text: &str) -> String {
    let start = shortened(text, 60);
    if text.chars().nth(60).is_some() { start + "…" } else { start }
}

/// The first `length` characters of `text`, on one line.
pub(crate) fn shortened(text: &str, length: usize) -> String {
    text.chars().take(length).map(|c| if c.is_control() { ' ' } else { c }).collect()
}
