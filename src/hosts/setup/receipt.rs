//! The record of what install changed. It lets uninstall tell our changes from the user's.

use super::json_edit::Document;
use super::{SetupError, Step, Target, version1};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

const VERSION: u32 = 2;
/// Ends a loop of symbolic links.
const MAX_LINKS: usize = 40;

#[derive(Default, Serialize, Deserialize)]
pub struct Receipt {
    /// The digests of the texts that each file may hold. There are two while one replaces the other.
    pub files: BTreeMap<PathBuf, Vec<String>>,
    pub settings: Vec<Setting>,
    pub items: Vec<Item>,
    /// The user's settings files that did not exist before install. Uninstall removes those that it leaves empty.
    #[serde(default)]
    pub created: BTreeSet<PathBuf>,
}

/// A value that install set.
#[derive(Serialize, Deserialize)]
pub struct Setting {
    pub path: PathBuf,
    pub keys: Vec<String>,
    /// How many of the keys were there before.
    pub depth: usize,
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "even_null")]
    pub before: Option<Value>,
    pub ours: Value,
}

/// An item that install added to a list.
#[derive(Serialize, Deserialize)]
pub struct Item {
    pub path: PathBuf,
    pub keys: Vec<String>,
    /// How many of the keys were there before.
    pub depth: usize,
    pub item: String,
}

/// Who wrote the file at a path that install writes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FileOrigin {
    Missing,
    Ours,
    /// We wrote it, and the user has changed it.
    Edited,
    Foreign,
}

/// Keeps a `null` that the user had set apart from a missing value.
fn even_null<'de, D: Deserializer<'de>>(value: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(value).map(Some)
}

pub fn digest(text: &str) -> String {
    Sha256::digest(text).iter().take(8).map(|byte| format!("{byte:02x}")).collect()
}

impl Receipt {
    pub fn path(target: &Target) -> PathBuf {
        target.folder.with_extension("receipt.json")
    }

    pub fn load(target: &Target) -> Result<Self, SetupError> {
        let path = Receipt::path(target);
        let receipt = match fs::read(&path) {
            Ok(bytes) => Receipt::parse(&bytes),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Receipt::default()),
            Err(error) => Err(error.into()),
        };
        receipt.map_err(|cause| SetupError::UnreadableReceipt { path, cause: cause.into() })
    }

    fn parse(bytes: &[u8]) -> Result<Self, SetupError> {
        let json: Value = serde_json::from_slice(bytes)?;
        let mut receipt = match &json["v"] {
            version if *version == 1 => version1::OldReceipt::deserialize(&json)?.into(),
            version if *version == VERSION => Receipt::deserialize(&json)?,
            version => return Err(SetupError::NewerReceipt(version.clone())),
        };
        // Earlier releases did not record this, so any file that they changed may be one that they created.
        if json.get("created").is_none() {
            receipt.created.extend(receipt.settings.iter().map(|setting| setting.path.clone()));
            receipt.created.extend(receipt.items.iter().map(|item| item.path.clone()));
        }
        Ok(receipt)
    }

    /// The step that saves it.
    pub fn to_step(&self, target: &Target) -> serde_json::Result<Step> {
        let mut json = serde_json::to_value(self)?;
        json["v"] = VERSION.into();
        Ok(Step::json_file(Receipt::path(target), &json))
    }

    /// `wanted` is the text that an install would write there now.
    pub fn origin(&self, target: &Target, path: &Path, wanted: Option<&str>) -> FileOrigin {
        let digests = self.files.get(path);
        let is_ours = |text: String| match digests {
            Some(digests) if !digests.is_empty() => wanted == Some(&text) || digests.contains(&digest(&text)),
            _ => {
                let template = version1::template_digest;
                version1::wrote(&text) || wanted.is_some_and(|wanted| template(wanted) == template(&text))
            }
        };
        if path.symlink_metadata().is_err() {
            FileOrigin::Missing
        } else if fs::read_to_string(path).is_ok_and(is_ours) {
            FileOrigin::Ours
        } else if digests.is_some() || path.starts_with(&target.folder) {
            FileOrigin::Edited
        } else {
            FileOrigin::Foreign
        }
    }

    /// Notes that writing to `path` will create a file, if it will. Behind a dangling link, that is the link's target.
    pub fn record_if_missing(&mut self, path: &Path) {
        let follow = |link: &PathBuf| Some(link.with_file_name("").join(link.read_link().ok()?));
        if !path.exists() {
            self.created.extend(std::iter::successors(Some(path.to_owned()), follow).take(MAX_LINKS).last());
        }
    }

    /// Notes a step that is about to be taken. The entry also holds if the step then fails.
    pub fn record(&mut self, step: &Step) -> Result<(), SetupError> {
        if let Step::Set { path, .. } | Step::Add { path, .. } = step {
            self.record_if_missing(path);
        }
        match step.clone() {
            Step::Write { path, text } => {
                let old = fs::read_to_string(&path).ok().filter(|old| *old != text);
                self.files.insert(path, old.iter().chain([&text]).map(|text| digest(text)).collect());
            }
            Step::Set { path, keys, value: ours } => {
                let file = Document::open(&path)?;
                let now = file.get(&keys);
                match self.settings.iter_mut().find(|known| known.path == path && known.keys == keys) {
                    Some(known) if now.as_ref() == Some(&known.ours) => known.ours = ours,
                    // The user's latest choice is the one to go back to.
                    Some(known) => {
                        known.before = now;
                        known.ours = ours;
                    }
                    None => self.settings.push(Setting { depth: file.depth(&keys), before: now, path, keys, ours }),
                }
            }
            Step::Add { path, keys, item }
                if !self.items.iter().any(|known| known.path == path && known.keys == keys && known.item == item) =>
            {
                self.items.push(Item { depth: Document::open(&path)?.depth(&keys), path, keys, item });
            }
            _ => {}
        }
        Ok(())
    }

    /// The steps that take back the settings that are still as install left them, newest first.
    pub fn undo_settings(&self) -> Result<Vec<Step>, SetupError> {
        let mut steps = Vec::new();
        for Item { path, keys, depth, item } in self.items.iter().rev() {
            if Document::open(path)?.lists(keys, item) {
                steps.push(Step::Drop { path: path.clone(), keys: keys.clone(), depth: *depth, item: item.clone() });
            }
        }
        for Setting { path, keys, depth, before, ours } in self.settings.iter().rev() {
            let now = Document::open(path)?.get(keys);
            if now == *before {
                continue;
            }
            steps.push(if now.as_ref() != Some(ours) {
                Step::note(format!("Kept {} in {}, which you changed.", keys.join("."), path.display()))
            } else if let Some(value) = before {
                Step::Set { path: path.clone(), keys: keys.clone(), value: value.clone() }
            } else {
                Step::Unset { path: path.clone(), keys: keys.clone(), depth: *depth }
            });
        }
        Ok(steps)
    }
}
