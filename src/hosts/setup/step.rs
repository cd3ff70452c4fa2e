//! One change that an install makes.

use super::json_edit::Document;
use super::{SetupError, binary};
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{fmt, fs};

#[derive(Clone, Debug)]
pub enum Step {
    /// Writes a file that is wholly ours.
    Write { path: PathBuf, text: String },
    /// Removes such a file, and the folders of ours that are then empty.
    Remove { path: PathBuf },
    /// Copies the binary.
    Copy { from: PathBuf, to: PathBuf },
    /// Saves an edit to a file of the user's.
    Edit { path: PathBuf, text: String },
    /// Sets one value in a JSON file of the user's.
    Set { path: PathBuf, keys: Vec<String>, value: Value },
    /// Removes such a value, and the empty containers around it that are more than `depth` keys deep.
    Unset { path: PathBuf, keys: Vec<String>, depth: usize },
    /// Adds an item to a list in such a file.
    Add { path: PathBuf, keys: Vec<String>, item: String },
    /// Removes such an item, and empty containers as `Unset` does.
    Drop { path: PathBuf, keys: Vec<String>, item: String, depth: usize },
    /// Runs one of the host's own commands.
    Run { words: Vec<String> },
    /// Tells the user something.
    Note { text: String },
}

fn owned(words: &[&str]) -> Vec<String> {
    words.iter().map(|&word| word.into()).collect()
}

impl Step {
    pub fn json_file(path: PathBuf, value: &Value) -> Self {
        Step::Write { path, text: format!("{value:#}\n") }
    }

    pub fn set(path: PathBuf, keys: &[&str], value: Value) -> Self {
        Step::Set { path, keys: owned(keys), value }
    }

    pub fn add_to_list(path: PathBuf, keys: &[&str], item: &str) -> Self {
        Step::Add { path, keys: owned(keys), item: item.into() }
    }

    pub fn run(words: &[&str]) -> Self {
        Step::Run { words: owned(words) }
    }

    pub fn note(text: impl Into<String>) -> Self {
        Step::Note { text: text.into() }
    }

    pub(super) fn is_command(&self) -> bool {
        matches!(self, Step::Run { .. })
    }

    /// Whether it would change nothing. A command is never done: a host lists it only when it is needed.
    pub fn is_done(&self) -> bool {
        match self {
            Step::Write { path, text } | Step::Edit { path, text } => {
                fs::read(path).is_ok_and(|found| found == text.as_bytes())
            }
            Step::Copy { from, to } => binary::is_copied(from, to),
            Step::Remove { path } => path.symlink_metadata().is_err(),
            Step::Set { path, keys, value } => {
                Document::open(path).is_ok_and(|file| file.get(keys).as_ref() == Some(value))
            }
            Step::Unset { path, keys, .. } => Document::open(path).is_ok_and(|file| file.get(keys).is_none()),
            Step::Add { path, keys, item } => Document::open(path).is_ok_and(|file| file.lists(keys, item)),
            Step::Drop { path, keys, item, .. } => Document::open(path).is_ok_and(|file| !file.lists(keys, item)),
            Step::Run { .. } | Step::Note { .. } => false,
        }
    }

    /// The file that it writes, and the text that this file would have.
    pub(super) fn new_content(&self) -> Result<Option<(&Path, String)>, SetupError> {
        let (path, text) = match self {
            Step::Write { path, text } | Step::Edit { path, text } => (path, text.clone()),
            Step::Set { path, keys, value } => (path, Document::open(path)?.with_value(keys, value)?),
            Step::Unset { path, keys, depth } => (path, Document::open(path)?.without_value(keys, *depth)?),
            Step::Add { path, keys, item } => (path, Document::open(path)?.with_item(keys, item)?),
            Step::Drop { path, keys, item, depth } => (path, Document::open(path)?.without_item(keys, item, *depth)?),
            Step::Copy { .. } | Step::Remove { .. } | Step::Run { .. } | Step::Note { .. } => return Ok(None),
        };
        Ok(Some((path, text)))
    }

    pub(super) fn apply(&self) -> Result<(), SetupError> {
        match self {
            Step::Copy { from, to } => Ok(binary::copy(from, to)?),
            Step::Remove { path } => remove(path),
            Step::Run { words } => run(words),
            _ => match self.new_content()? {
                Some((path, text)) => Ok(tailcue_policy::replace_file(path, &text)?),
                None => Ok(()),
            },
        }
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Step::Write { path, .. } => write!(f, "write {}", path.display()),
            Step::Remove { path } => write!(f, "remove {}", path.display()),
            Step::Copy { to, .. } => write!(f, "copy this binary to {}", to.display()),
            Step::Edit { path, .. } => write!(f, "edit {}", path.display()),
            Step::Set { path, keys, value } => write!(f, "set {} to {value} in {}", keys.join("."), path.display()),
            Step::Unset { path, keys, .. } => write!(f, "unset {} in {}", keys.join("."), path.display()),
            Step::Add { path, keys, item } => write!(f, "add {item:?} to {} in {}", keys.join("."), path.display()),
            Step::Drop { path, keys, item, .. } => {
                write!(f, "remove {item:?} from {} in {}", keys.join("."), path.display())
            }
            Step::Run { words } => {
                write!(f, "run {}", shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default())
            }
            Step::Note { text } => f.write_str(text),
        }
    }
}

fn remove(path: &Path) -> Result<(), SetupError> {
    fs::remove_file(path)?;
    let folders = path.ancestors().skip(1);
    let ours = folders.clone().position(|folder| folder.ends_with("tailcue")).map_or(0, |at| at + 1);
    // This stops at the first folder that still holds something.
    let _ = folders.take(ours).try_for_each(fs::remove_dir);
    Ok(())
}

fn run(words: &[String]) -> Result<(), SetupError> {
    let Some((program, arguments)) = words.split_first() else { return Ok(()) };
    // With no stdin, a host that asks a question fails instead of waiting unseen.
    let output = Command::new(which::which(program)?).args(arguments).stdin(Stdio::null()).output()?;
    if output.status.success() {
        return Ok(());
    }
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).trim().to_owned();
    Err(SetupError::CommandFailed { status: output.status, output: printed })
}
