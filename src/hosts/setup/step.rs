//! One change that an install makes.

use super::json_edit::Document;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{fmt, fs};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "step", rename_all = "snake_case")]
pub enum Step {
    /// A file that is wholly ours.
    Write {
        path: PathBuf,
        text: String,
    },
    Remove {
        path: PathBuf,
    },
    /// One value in a JSON file of the user's. `None` removes it.
    Set {
        path: PathBuf,
        keys: Vec<String>,
        value: Option<Value>,
    },
    /// One item of a list in such a file.
    List {
        path: PathBuf,
        keys: Vec<String>,
        item: String,
        present: bool,
    },
    /// One of the host's own commands.
    Run {
        words: Vec<String>,
    },
    /// Something left to the user.
    Tell {
        text: String,
    },
}

fn owned(words: &[&str]) -> Vec<String> {
    words.iter().map(|&word| word.into()).collect()
}

impl Step {
    pub fn json_file(path: PathBuf, value: &Value) -> Self {
        Step::Write { path, text: format!("{value:#}\n") }
    }

    pub fn set(path: PathBuf, keys: &[&str], value: Value) -> Self {
        Step::Set { path, keys: owned(keys), value: Some(value) }
    }

    pub fn add_to_list(path: PathBuf, keys: &[&str], item: &str) -> Self {
        Step::List { path, keys: owned(keys), item: item.into(), present: true }
    }

    pub fn run(words: &[&str]) -> Self {
        Step::Run { words: owned(words) }
    }

    pub fn tell(text: impl Into<String>) -> Self {
        Step::Tell { text: text.into() }
    }

    /// Whether it would change nothing. A command is never done: a host lists it only when it is needed.
    pub fn is_done(&self) -> bool {
        match self {
            Step::Write { path, text } => fs::read(path).is_ok_and(|found| found == text.as_bytes()),
            Step::Remove { path } => !path.exists(),
            Step::Set { path, keys, value } => Document::read(path).is_ok_and(|file| file.get(keys) == *value),
            Step::List { path, keys, item, present } => {
                Document::read(path).is_ok_and(|file| file.lists(keys, item) == *present)
            }
            Step::Run { .. } | Step::Tell { .. } => false,
        }
    }

    /// What would put things back as they are now.
    pub(super) fn inverse(&self) -> Result<Option<Step>, Box<dyn Error>> {
        Ok(match self.clone() {
            Step::Write { path, .. } => Some(Step::Remove { path }),
            Step::Set { path, keys, .. } => Some(Step::Set { value: Document::read(&path)?.get(&keys), path, keys }),
            Step::List { path, keys, item, .. } => {
                Some(Step::List { present: Document::read(&path)?.lists(&keys, &item), path, keys, item })
            }
            Step::Remove { .. } | Step::Run { .. } | Step::Tell { .. } => None,
        })
    }

    pub(super) fn is_within(&self, folder: &Path) -> bool {
        self.target().is_some_and(|(path, ..)| path.starts_with(folder))
    }

    pub(super) fn has_same_target(&self, other: &Step) -> bool {
        self.target() == other.target()
    }

    pub(super) fn apply(&self) -> Result<(), Box<dyn Error>> {
        match self {
            Step::Write { path, text } => write(path, text),
            Step::Remove { path } if path.is_dir() => Ok(fs::remove_dir_all(path)?),
            Step::Remove { path } => Ok(fs::remove_file(path)?),
            Step::Set { path, keys, value } => write(path, &Document::read(path)?.with_value(keys, value.as_ref())?),
            Step::List { path, keys, item, present } => {
                write(path, &Document::read(path)?.with_item(keys, item, *present)?)
            }
            Step::Run { words } => run(words),
            Step::Tell { .. } => Ok(()),
        }
    }

    fn target(&self) -> Option<(&Path, &[String], &str)> {
        match self {
            Step::Write { path, .. } | Step::Remove { path } => Some((path, &[], "")),
            Step::Set { path, keys, .. } => Some((path, keys, "")),
            Step::List { path, keys, item, .. } => Some((path, keys, item)),
            Step::Run { .. } | Step::Tell { .. } => None,
        }
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Step::Write { path, .. } => write!(f, "write {}", path.display()),
            Step::Remove { path } => write!(f, "remove {}", path.display()),
            Step::Set { path, keys, value: Some(value) } => {
                write!(f, "set {} to {value} in {}", keys.join("."), path.display())
            }
            Step::Set { path, keys, value: None } => write!(f, "unset {} in {}", keys.join("."), path.display()),
            Step::List { path, keys, item, present } => {
                let (verb, preposition) = if *present { ("add", "to") } else { ("remove", "from") };
                write!(f, "{verb} {item:?} {preposition} {} in {}", keys.join("."), path.display())
            }
            Step::Run { words } => {
                write!(f, "run {}", shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default())
            }
            Step::Tell { text } => f.write_str(text),
        }
    }
}

fn write(path: &Path, text: &str) -> Result<(), Box<dyn Error>> {
    fs::create_dir_all(path.with_file_name(""))?;
    Ok(tailcue_policy::replace_file(path, text)?)
}

fn run(words: &[String]) -> Result<(), Box<dyn Error>> {
    let Some((program, arguments)) = words.split_first() else { return Ok(()) };
    // With no stdin, a host that asks a question fails instead of waiting unseen.
    let output = Command::new(which::which(program)?).args(arguments).stdin(Stdio::null()).output()?;
    if output.status.success() {
        return Ok(());
    }
    Err(format!("{}\n{}", output.status, String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).trim())
        .into())
}
